package perf

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/cmd/odradek/internal/properties"
)

// StampBytes is the least size of a record whose latency is measured from end to end.
// It begins with a number that tells the run from other producers, and with its turn.
const StampBytes = 16

type stamper struct {
	run   uint64
	began time.Time
}

func (s stamper) stamp(value []byte, t turn) []byte {
	value, since := bytes.Clone(value), uint64(t.since.Sub(s.began))<<1
	if t.measured {
		since |= 1
	}
	binary.BigEndian.PutUint64(value, s.run)
	binary.BigEndian.PutUint64(value[8:], since)
	return value
}

func (s stamper) read(value []byte) (t turn, ours bool) {
	if len(value) < StampBytes || binary.BigEndian.Uint64(value) != s.run {
		return t, false
	}
	since := binary.BigEndian.Uint64(value[8:])
	return turn{s.began.Add(time.Duration(since >> 1)), since&1 == 1}, true
}

// A relay is a producer and a consumer of one topic.
type relay struct {
	stamper
	writer
	source
	consumer *kgo.Client
	meter    *meter
	underway atomic.Int64
	arrival  chan struct{}
}

// EndToEnd times each record until a waiting consumer has it. Without a rate, one is under way at a time.
func EndToEnd(p *properties.Set, topic string, load Load) Test {
	p.Put("linger.ms", p.Text("linger.ms", "0"))
	producer, s := producerOf(p, topic), sourceOf(p, topic)
	return func(ctx context.Context, progress Progress) (Report, error) {
		connection, err := producer.Connect(ctx)
		if err != nil {
			return Report{}, err
		}
		defer connection.Close()
		consumer, err := s.openAtEnd(ctx)
		if err != nil {
			return Report{}, err
		}
		defer consumer.Close()
		running, fail, failure := failable(ctx)
		r := &relay{
			stamper: stamper{rand.Uint64(), time.Now()}, writer: writer{connection, fail}, source: s,
			consumer: consumer, meter: newMeter("end to end", load.Rate, progress), arrival: make(chan struct{}, 1),
		}
		var listening sync.WaitGroup
		defer listening.Wait()
		defer fail(nil)
		listening.Go(func() { r.listen(running) })
		r.run(running, load)
		return r.meter.report(), failure()
	}
}

func (s source) openAtEnd(ctx context.Context) (*kgo.Client, error) {
	extents, err := s.extents(ctx)
	if err != nil {
		return nil, err
	}
	from := map[int32]kgo.Offset{}
	for partition, e := range extents {
		from[partition] = kgo.NewOffset().At(e.end)
	}
	return s.open(ctx, from)
}

func (r *relay) run(ctx context.Context, load Load) {
	value := load.values()
	send := func(t turn) {
		r.underway.Add(1)
		r.meter.expect(t)
		r.send(ctx, r.stamp(value(), t), func() {})
	}
	send(turn{since: time.Now()}) // which waits for the connections
	r.awaitAll(ctx)
	for t := range load.turns(ctx) {
		if send(t); load.Rate == 0 {
			r.awaitAll(ctx)
		}
	}
	r.awaitAll(ctx)
}

func (r *relay) awaitAll(ctx context.Context) {
	for r.underway.Load() > 0 && ctx.Err() == nil {
		select {
		case <-r.arrival:
		case <-ctx.Done():
		case <-time.After(r.cluster.RequestTimeout):
			r.fail(fmt.Errorf("%d records did not arrive within %v, which is request.timeout.ms", r.underway.Load(), r.cluster.RequestTimeout))
		}
	}
}

func (r *relay) listen(ctx context.Context) {
	for ctx.Err() == nil {
		fetches := r.consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			r.fail(err)
		}
		fetches.EachRecord(func(record *kgo.Record) {
			t, ours := r.read(record.Value)
			if t.measured {
				r.meter.note(1, len(record.Value), t.since)
			}
			if ours {
				r.underway.Add(-1)
				select {
				case r.arrival <- struct{}{}:
				default:
				}
			}
		})
	}
}
