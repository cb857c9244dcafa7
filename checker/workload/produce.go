package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/checker"
)

const (
	// window is how many records a producer may have unanswered.
	window = 64
	// maxCatchUp bounds the burst with which a producer makes up for a delay.
	maxCatchUp = 20 * time.Millisecond
)

// A Producer sends a record, and tells once its offset or why the application lost it.
// It is idempotent, or never retries.
type Producer func(partition int32, value string, done func(offset int64, err error))

// Produce starts a franz-go producer, as [Recording.ProduceWith] does any.
func (r *Recording) Produce(interval time.Duration) error {
	options := r.producerOptions()
	if r.options.LeaderAck {
		options = append(options, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite(), kgo.RecordRetries(0))
	}
	client, err := r.keep(options...)
	if err == nil {
		r.ProduceWith(producerOf(client), interval)
	}
	return err
}

func (r *Recording) producerOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.DefaultProduceTopic(r.options.Topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()),
	}
}

func producerOf(client *kgo.Client) Producer {
	return func(partition int32, value string, done func(int64, error)) {
		client.Produce(context.Background(), &kgo.Record{Partition: partition, Value: []byte(value)}, func(r *kgo.Record, err error) { done(r.Offset, err) })
	}
}

// ProduceWith writes to all partitions in turn from now on, a record in each
// interval. It waits while 64 are unanswered.
func (r *Recording) ProduceWith(send Producer, interval time.Duration) {
	r.mu.Lock()
	id := len(r.reached)
	r.reached = append(r.reached, slices.Repeat([]int{-1}, r.options.Partitions))
	r.mu.Unlock()
	inFlight := make(chan struct{}, window)
	r.loops.Go(func() {
		for n, due := 0, time.Now(); sleep(r.running, time.Until(due)); n++ {
			select {
			case inFlight <- struct{}{}:
			case <-r.running.Done():
				return
			}
			r.produceOne(send, id, n, func() { <-inFlight })
			due = due.Add(interval + max(time.Since(due)-maxCatchUp, 0))
		}
	})
}

func (r *Recording) produceOne(send Producer, id, n int, answered func()) {
	name, partition := fmt.Sprintf("%d/%d", id, n), n%r.options.Partitions
	r.mu.Lock()
	serial, acknowledge := r.progress.Sent, r.call(id, partition, name)
	r.progress.Sent++
	r.mu.Unlock()
	send(int32(partition), r.pad(name), func(offset int64, err error) {
		answered()
		r.mu.Lock()
		defer r.mu.Unlock()
		switch {
		case r.deaf:
		case err != nil:
			r.progress.Failed++
			r.note(fmt.Errorf("a producer gave up on %s: %w", name, err))
		default:
			acknowledge(offset)
			r.progress.Acknowledged++
			r.reached[id][partition] = max(r.reached[id][partition], serial)
		}
	})
}

// call notes an append. Its outcome stays unknown unless it is acknowledged, as no
// error tells of all attempts. The lock is held for both.
func (r *Recording) call(client, partition int, name string) (acknowledge func(offset int64)) {
	p := r.history.Partitions[partition]
	i := len(p.Appends)
	p.Appends = append(p.Appends, checker.Append{Client: client, Call: r.now(), Values: []string{name}})
	return func(offset int64) {
		a := &p.Appends[i]
		a.Return, a.Outcome, a.Offset = r.now(), checker.Acknowledged, offset
	}
}
