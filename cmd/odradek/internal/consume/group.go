package consume

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/properties"
)

// A membership is how the command reads as one of a group. It commits only what it has printed.
type membership struct {
	options []kgo.Opt
	commits bool
	client  *kgo.Client // for pinEnds
}

// newMembership returns nil without group.id.
func newMembership(p *properties.Set) *membership {
	id, _ := p.Lookup("group.id")
	if id == "" {
		return nil
	}
	m := &membership{commits: p.Bool("enable.auto.commit", true), options: []kgo.Opt{
		kgo.ConsumerGroup(id),
		kgo.SessionTimeout(p.Millis("session.timeout.ms", 45*time.Second, 100*time.Millisecond)),
		kgo.HeartbeatInterval(p.Millis("heartbeat.interval.ms", 3*time.Second, time.Millisecond)),
		// Range is first among the defaults of Java and librdkafka, so it can share a group with them.
		kgo.Balancers(kgo.RangeBalancer(), kgo.CooperativeStickyBalancer()),
	}}
	if instance, _ := p.Lookup("group.instance.id"); instance != "" {
		m.options = append(m.options, kgo.InstanceID(instance))
	}
	if p.Choice("group.protocol", "classic", "consumer") == "consumer" {
		m.options = append(m.options, kgo.ServerSideBalancer())
	}
	if m.commits {
		m.options = append(m.options,
			kgo.AutoCommitMarks(), kgo.AutoCommitInterval(p.Millis("auto.commit.interval.ms", 5*time.Second, 100*time.Millisecond)),
			kgo.OnOffsetsFetched(func(_ context.Context, c *kgo.Client, _ *kmsg.OffsetFetchResponse) error { m.client = c; return nil }),
			kgo.AdjustFetchOffsetsFn(m.pinEnds),
		)
	} else {
		m.options = append(m.options, kgo.DisableAutoCommit())
	}
	return m
}

// pinEnds commits where a partition without an offset starts. Otherwise a run that
// reads nothing would leave the next to start at a later end, and skip what came between.
func (m *membership) pinEnds(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	pinned := map[string]map[int32]kgo.EpochOffset{}
	for topic, partitions := range offsets {
		var ends kadm.ListedOffsets
		for index, from := range partitions {
			if from.EpochOffset().Offset != int64(Latest) {
				continue
			}
			if ends == nil {
				ends, _ = kadm.NewClient(m.client).ListEndOffsets(ctx, topic) // the consumer asks again for what is missing
				pinned[topic] = map[int32]kgo.EpochOffset{}
			}
			if end, ok := ends.Lookup(topic, index); ok && end.Err == nil {
				partitions[index], pinned[topic][index] = kgo.NewOffset().At(end.Offset), kgo.EpochOffset{Epoch: -1, Offset: end.Offset}
			}
		}
	}
	if len(pinned) > 0 {
		m.client.CommitOffsetsSync(ctx, pinned, nil)
	}
	return offsets, nil
}

func (m *membership) printed(consumer *kgo.Client, records []*kgo.Record) {
	if m != nil && m.commits {
		consumer.MarkCommitRecords(records...)
	}
}

// finish commits even after an interrupt.
func (m *membership) finish(ctx context.Context, consumer *kgo.Client, timeout time.Duration, warnings io.Writer) {
	if m == nil || !m.commits {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	if err := consumer.CommitMarkedOffsets(ctx); err != nil {
		fmt.Fprintf(warnings, "warning: the last offsets were not committed, so the group will read some records again: %v\n", err)
	}
}

// rejoins reports whether the end of a session is no more than an eviction, or a lost coordinator.
func rejoins(err error) bool {
	refusal, ok := errors.AsType[*kerr.Error](err)
	return !ok || refusal.Retriable || slices.Contains([]*kerr.Error{
		kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress, kerr.FencedMemberEpoch, kerr.StaleMemberEpoch,
	}, refusal)
}
