package process

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

func TestAWipedReplicaOfACleanedLogLeadsWithTheSameTable(t *testing.T) {
	t.Parallel()
	c := rig.StartCluster(t, rig.Layout{Brokers: 2, Controllers: 1, Properties: []string{
		"log.cleaner.backoff.ms=20", "log.cleaner.dedupe.buffer.size=4096", "log.flush.offset.checkpoint.interval.ms=50", "min.insync.replicas=1",
	}})
	topic, leaders, err := c.Create("table", 1, "cleanup.policy", "compact,delete", "internal.segment.bytes", "2000", "delete.retention.ms", "0",
		"min.cleanable.dirty.ratio", "0", "min.insync.replicas", "1")
	rig.Must(t, err)
	leader, follower := leaders[0], c.Brokers[0]
	if follower == leader {
		follower = c.Brokers[1]
	}

	const count, deleted = 2000, 500
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	client, want := rig.Client(t, c.Addresses(), kgo.DefaultProduceTopic(topic.Name), kgo.ProducerBatchMaxBytes(512)), map[string]string{}
	var records []*kgo.Record
	for i := range count {
		r := &kgo.Record{Key: fmt.Append(nil, "key-", i%(1+i/4))}
		if delete(want, string(r.Key)); i%5 > 0 {
			r.Value = fmt.Append(nil, i)
		}
		if r.Value != nil && i >= deleted {
			want[string(r.Key)] = string(r.Value)
		}
		records = append(records, r)
	}
	rig.Must(t, client.ProduceSync(ctx, records...).FirstErr())
	answers, err := kadm.NewClient(client).DeleteRecords(ctx, kadm.OffsetsList{{Topic: topic.Name, At: deleted}}.Offsets())
	rig.Must(t, err)
	rig.Must(t, answers.Error())
	logged := func(b *rig.Broker, parts ...string) {
		t.Helper()
		rig.Must(t, rig.Await(func() error {
			for _, part := range parts {
				if !strings.Contains(b.Log(), part) {
					return fmt.Errorf("node %d has not logged %q", b.ID, part)
				}
			}
			return nil
		}))
	}
	logged(leader, "compacted a partition", "deleted old segments")

	rig.Must(t, follower.Wipe())
	rig.Must(t, follower.Start())
	logged(follower, "started the log afresh")
	_, err = c.AwaitInSync(topic)
	rig.Must(t, err)
	leader.Kill()

	consumer, got := rig.Client(t, follower.Address, kgo.ConsumeTopics(topic.Name)), map[string]string{}
	for next := int64(deleted); next < count; {
		fetches := consumer.PollFetches(ctx)
		rig.Must(t, fetches.Err())
		for r := range fetches.RecordsAll() {
			if r.Offset < next {
				t.Fatalf("got offset %d, want at least %d", r.Offset, next)
			}
			if got[string(r.Key)], next = string(r.Value), r.Offset+1; r.Value == nil {
				delete(got, string(r.Key))
			}
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the table has %d keys, want %d: %v", len(got), len(want), got)
	}
}
