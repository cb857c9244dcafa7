package perf

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/consume"
	"odradek/cmd/odradek/internal/properties"
)

// A source is a topic to read, without a group.
type source struct {
	cluster   client.Config
	topic     string
	committed bool
	options   []kgo.Opt
}

// sourceOf reads the properties of Kafka's consumer.
func sourceOf(p *properties.Set, topic string) source {
	return source{client.Configure(p, "odradek-perf"), topic, consume.ReadsCommitted(p), consume.FetchOptions(p)}
}

// An extent is where a partition starts and ends.
type extent struct{ start, end int64 }

func (s source) extents(ctx context.Context) (map[int32]extent, error) {
	connection, err := s.cluster.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	if err := (client.Target{Topic: s.topic, Partition: client.AnyPartition}).Await(ctx, connection); err != nil {
		return nil, err
	}
	admin := kadm.NewClient(connection)
	listEnds := admin.ListEndOffsets
	if s.committed {
		listEnds = admin.ListCommittedOffsets
	}
	starts, startErr := admin.ListStartOffsets(ctx, s.topic)
	ends, endErr := listEnds(ctx, s.topic)
	if err := cmp.Or(startErr, endErr, starts.Error(), ends.Error()); err != nil {
		return nil, fmt.Errorf("cannot list the offsets of %s: %w", s.topic, err)
	}
	extents := map[int32]extent{}
	for partition, end := range ends[s.topic] {
		extents[partition] = extent{starts[s.topic][partition].Offset, end.Offset}
	}
	return extents, nil
}

// open shows the markers of transactions too, as one may be the last of a partition.
func (s source) open(ctx context.Context, from map[int32]kgo.Offset) (*kgo.Client, error) {
	assignment := kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{s.topic: from})
	return s.cluster.Connect(ctx, append(slices.Clip(s.options), assignment, kgo.KeepControlRecords())...)
}

// poll fails if nothing comes for as long as a request may take.
func (s source) poll(ctx context.Context, consumer *kgo.Client) (kgo.Fetches, error) {
	patience, cancel := context.WithTimeout(ctx, s.cluster.RequestTimeout)
	defer cancel()
	fetches := consumer.PollFetches(patience)
	if fetches.NumRecords() == 0 && patience.Err() != nil {
		return nil, fmt.Errorf("no record of %s came within %v, which is request.timeout.ms", s.topic, s.cluster.RequestTimeout)
	}
	return fetches, fetches.Err()
}

// Consume reads what a topic holds at the start, or so many records of it, and times the wait for each poll.
func Consume(p *properties.Set, topic string, most int64) Test {
	s := sourceOf(p, topic)
	return func(ctx context.Context, progress Progress) (Report, error) {
		extents, err := s.extents(ctx)
		if err != nil {
			return Report{}, err
		}
		from, unread := map[int32]kgo.Offset{}, map[int32]int64{}
		for partition, e := range extents {
			if e.start < e.end {
				from[partition], unread[partition] = kgo.NewOffset().At(e.start), e.end
			}
		}
		if len(unread) == 0 {
			return Report{}, fmt.Errorf("topic %q is empty; odradek perf produce fills it", topic)
		}
		consumer, err := s.open(ctx, from)
		if err != nil {
			return Report{}, err
		}
		defer consumer.Close()

		m, read := newMeter("a poll", 0, progress), int64(0)
		for len(unread) > 0 && (most == 0 || read < most) {
			asked, records, bytes := time.Now(), 0, 0
			fetches, err := s.poll(ctx, consumer)
			if ctx.Err() != nil {
				break
			} else if err != nil {
				return m.report(), err
			}
			fetches.EachPartition(func(p kgo.FetchTopicPartition) {
				end := unread[p.Partition]
				for _, r := range p.Records {
					if r.Offset+1 >= end {
						delete(unread, p.Partition)
					}
					if r.Offset < end && !r.Attrs.IsControl() && (most == 0 || read < most) {
						read, records, bytes = read+1, records+1, bytes+len(r.Key)+len(r.Value)
					}
				}
			})
			m.note(records, bytes, asked)
		}
		return m.report(), nil
	}
}
