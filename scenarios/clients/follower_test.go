//go:build peers

package clients

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// A follower reads topics from their start for the rest of a test.
type follower struct {
	t      *testing.T
	client *kgo.Client
	topics []string

	mu   sync.Mutex
	read []*kgo.Record // with the markers
}

func follow(t *testing.T, addresses string, level kgo.IsolationLevel, topics ...string) *follower {
	f := &follower{t: t, topics: topics, client: rig.Client(t, addresses, kgo.ConsumeTopics(topics...), kgo.FetchIsolationLevel(level),
		kgo.KeepControlRecords(), kgo.MetadataMinAge(100*time.Millisecond), kgo.FetchMaxWait(500*time.Millisecond))}
	go func() {
		for t.Context().Err() == nil {
			records := f.client.PollFetches(t.Context()).Records()
			f.mu.Lock()
			f.read = append(f.read, records...)
			f.mu.Unlock()
		}
	}()
	return f
}

func (f *follower) matching(keep func(*kgo.Record) bool) []*kgo.Record {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.read), func(r *kgo.Record) bool { return !keep(r) })
}

// records returns what has been read of a topic, partition by partition.
func (f *follower) records(topic string) []*kgo.Record {
	records := f.matching(func(r *kgo.Record) bool { return r.Topic == topic && !r.Attrs.IsControl() })
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	return records
}

func (f *follower) values(topic string) (values []string) {
	for _, r := range f.records(topic) {
		values = append(values, string(r.Value))
	}
	return values
}

// toEnd waits until all is read up to the high watermarks. With read_committed, no transaction is open then.
func (f *follower) toEnd() *follower {
	f.t.Helper()
	rig.Must(f.t, rig.Await(func() error {
		ends, err := kadm.NewClient(f.client).ListEndOffsets(f.t.Context(), f.topics...)
		err = cmp.Or(err, ends.Error())
		ends.Each(func(end kadm.ListedOffset) {
			last := func(r *kgo.Record) bool {
				return r.Topic == end.Topic && r.Partition == end.Partition && r.Offset == end.Offset-1
			}
			if end.Offset > 0 && len(f.matching(last)) == 0 {
				err = fmt.Errorf("the reader has not come to offset %d of %s-%d", end.Offset, end.Topic, end.Partition)
			}
		})
		return err
	}))
	return f
}

// hasRepeats shows, to a reader with read_uncommitted, that something was aborted and done again.
func (f *follower) hasRepeats(topic string) bool {
	values := f.values(topic)
	return len(distinct(values)) < len(values)
}

func distinct(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
