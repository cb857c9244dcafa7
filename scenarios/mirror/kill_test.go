package mirror

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// end sums the offsets at which a topic's partitions end, for a reader with read_committed and for any other.
func (s site) end(topic string) (stable, written int64) {
	stables, _ := s.admin.ListCommittedOffsets(s.Context(), topic) // a topic that is not there yet has none
	ends, _ := s.admin.ListEndOffsets(s.Context(), topic)
	stables.Each(func(o kadm.ListedOffset) { stable += max(o.Offset, 0) })
	ends.Each(func(o kadm.ListedOffset) { written += max(o.Offset, 0) })
	return stable, written
}

// awaitGrowth waits until more of a topic is committed than now.
func (s site) awaitGrowth(topic string) {
	s.Helper()
	_, before := s.end(topic)
	rig.Must(s, rig.Await(func() error {
		if stable, _ := s.end(topic); stable <= before {
			return errors.New("nothing more is copied")
		}
		return nil
	}))
}

func TestAMirrorThatIsKilledInATransactionCopiesEachRecordOnce(t *testing.T) {
	t.Parallel()
	// A sync for each append makes the target's transactions long enough to be hit.
	source, target := newSite(t), newSite(t, "log.flush.interval.messages=1")
	source.create("orders", 3)
	orders, args := &till{topic: "orders", partitions: 3}, between(source, target, "--override", "linger.ms=0")
	closeTill := orders.open(source)
	for kills, hit := 0, false; kills < 2 || !hit; kills++ {
		if kills == 100 {
			t.Fatal("no kill has left a transaction open")
		}
		job := rig.StartJob(t, args...)
		target.awaitGrowth("orders")
		rig.Must(t, rig.Await(func() error {
			if stable, written := target.end("orders"); stable >= written {
				return errors.New("no transaction is open")
			}
			return nil
		}))
		job.Kill()
		described, err := target.admin.DescribeTransactions(target.bounded(), "mm2-state.source.internal")
		rig.Must(t, err)
		open := described["mm2-state.source.internal"]
		hit = hit || open.State == "Ongoing" && open.Topics.Lookup("orders", 0)
	}
	orders.awaitMore(source)
	closeTill()
	if lag := status(t, args).Partitions[0].Lag; lag <= 0 {
		t.Errorf("a mirror that is down has the lag %d", lag)
	}
	rig.StartJob(t, args...)
	sameRecords(t, source.read("orders", orders.count()), target.read("orders", orders.count()), withoutOffsets)
	rig.Must(t, rig.Await(func() error {
		if report := status(t, args); len(report.Partitions) != 3 || report.Partitions[0].Lag+report.Partitions[1].Lag+report.Partitions[2].Lag != 0 {
			return fmt.Errorf("the status is %+v", report)
		}
		return nil
	}))
}

func TestOffsetsAreKeptOverEveryKindOfGapAndThroughKills(t *testing.T) {
	t.Parallel()
	cleaning := []string{"log.cleaner.backoff.ms=50", "log.flush.offset.checkpoint.interval.ms=50"}
	source, target := newSite(t, cleaning...), newSite(t)
	source.create("orders", 2)
	source.write("orders", 2, 1000, 1100)
	var deleted kadm.Offsets
	deleted.AddOffset("orders", 0, 50, -1)
	deleted.AddOffset("orders", 1, 20, -1)
	_, err := source.admin.DeleteRecords(source.bounded(), deleted)
	rig.Must(t, err)
	const left = 30
	source.commit("billing", "orders", 0, 50)

	source.create("prices", 1, "cleanup.policy=compact", "segment.ms=1", "min.cleanable.dirty.ratio=0")
	prices := source.producer(kgo.DefaultProduceTopic("prices"))
	rig.Must(t, prices.ProduceSync(source.bounded(), kgo.KeyStringRecord("first", "1")).FirstErr())
	rig.Must(t, rig.Await(func() error {
		rig.Must(t, prices.ProduceSync(source.Context(), kgo.KeyStringRecord("tea", "2")).FirstErr())
		if source.read("prices", 2)[1].Offset < 3 {
			return errors.New("nothing is compacted")
		}
		return nil
	}))
	source.set("prices", "min.compaction.lag.ms", "86400000")

	orders, args := &till{topic: "orders", partitions: 2}, between(source, target, "--keep-offsets")
	closeTill := orders.open(source)
	for range 2 {
		job := rig.StartJob(t, args...)
		target.awaitGrowth("orders")
		job.Kill()
	}
	if err := target.producer().ProduceSync(target.bounded(), order("orders", 2, 0)).FirstErr(); err == nil {
		t.Error("a copy that is not finished has taken a producer's record")
	}
	closeTill()
	rig.StartJob(t, append(args, "--finish")...).Wait(0)

	sameRecords(t, source.read("orders", left+orders.count()), target.read("orders", left+orders.count()), withOffsets)
	// A pass of the cleaner that was under way may have taken more since.
	if copied := target.read("prices", 2); copied[0].Offset != 0 || copied[1].Offset < 3 {
		t.Errorf("the compacted topic begins with the offsets %d and %d", copied[0].Offset, copied[1].Offset)
	}
	for _, topic := range []string{"orders", "prices"} {
		if want, got := source.bounds(topic), target.bounds(topic); !slices.Equal(want, got) {
			t.Errorf("the partitions of %s start and end at %v, and those of its copy at %v", topic, want, got)
		}
	}
	target.awaitOffset("billing", "orders", func(at int64) bool { return at == 50 })
	target.write("orders", 2, 0, 2)
}

func (s site) bounds(topic string) (offsets []int64) {
	starts, errStarts := s.admin.ListStartOffsets(s.bounded(), topic)
	ends, errEnds := s.admin.ListEndOffsets(s.bounded(), topic)
	rig.Must(s, errors.Join(errStarts, errEnds))
	for i := range int32(len(ends[topic])) {
		offsets = append(offsets, starts[topic][i].Offset, ends[topic][i].Offset)
	}
	return offsets
}
