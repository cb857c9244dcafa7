//go:build peers

package clients

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rig"
)

func TestAConsumerWaitsForItsOffsetsWhileTooFewReplicasAreInSync(t *testing.T) {
	rig.Need(t, rig.Kcat)
	t.Parallel()
	r := newReading(t, false)
	for value := range 2 {
		rig.Must(t, r.client.ProduceSync(bounded(t), &kgo.Record{Topic: "orders", Value: fmt.Append(nil, value)}).FirstErr())
	}
	admin, offsets := kadm.NewClient(r.client), kadm.Offsets{}
	offsets.AddOffset("orders", 0, 1, -1)
	rig.Must(t, rig.Await(func() error { return admin.CommitAllOffsets(t.Context(), readingGroup, offsets) }))
	altered, err := admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "min.insync.replicas", Value: new("3")}}, "__consumer_offsets")
	rig.Must(t, err)
	rig.Must(t, altered[0].Err)

	coordinator := admin.FindGroupCoordinators(t.Context(), readingGroup)[readingGroup].NodeID
	rig.Must(t, r.Node(coordinator%3+1).Stop())
	rig.Must(t, rig.Await(func() error {
		resp, err := (&kmsg.OffsetFetchRequest{RequireStable: true, Groups: []kmsg.OffsetFetchRequestGroup{{
			Group: readingGroup, MemberEpoch: -1, Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: "orders", Partitions: []int32{0}}},
		}}}).RequestWith(t.Context(), r.client)
		if err == nil && (len(resp.Groups[0].Topics) == 0 || resp.Groups[0].Topics[0].Partitions[0].ErrorCode != kerr.UnstableOffsetCommit.Code) {
			return fmt.Errorf("a stable fetch gets %+v", resp.Groups[0])
		}
		return err
	}))

	consumer := r.start(func(ctx context.Context, _, group string, out io.Writer) error {
		return rig.RunUntil(ctx, exec.Command("kcat", "-b", r.Node(coordinator).Address, "-C", "-u", "-t", "orders", "-p", "0", "-o", "stored", "-X", "group.id="+group), out)
	})
	time.Sleep(2 * time.Second) // for it to be refused
	if read := consumer.values(); len(read) > 0 {
		t.Fatalf("it has read %v from an offset that was not confirmed", read)
	}
	rig.Must(t, r.Start())
	rig.Must(t, rig.Await(func() error {
		if read := consumer.values(); !slices.Equal(read, []int{1}) {
			return fmt.Errorf("it has read %v", read)
		}
		return nil
	}))
}
