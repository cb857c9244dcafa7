package process

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/checker"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

const (
	partitions = 4
	// A value is padded so that segments roll, and a write spans pages and can be cut short.
	paddingBytes = 1500
	// window is how many records a producer may have unanswered.
	window = 64
)

// A producer sends a record, and tells its offset or why the application lost it.
type producer func(partition int32, value string, done func(offset int64, err error))

// impatient makes a client notice soon that a cluster has changed.
func impatient(more ...kgo.Opt) []kgo.Opt {
	return append(more, kgo.MetadataMinAge(10*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }),
		kgo.ProduceRequestTimeout(time.Second), kgo.RequestTimeoutOverhead(time.Second), kgo.FetchMaxWait(200*time.Millisecond))
}

func franzProducer(t *testing.T, addresses string, topic rawclient.Topic) producer {
	client := rig.Client(t, addresses, impatient(kgo.DefaultProduceTopic(topic.Name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(8<<10))...)
	return func(partition int32, value string, done func(int64, error)) {
		client.Produce(context.Background(), &kgo.Record{Partition: partition, Value: []byte(value)}, func(r *kgo.Record, err error) { done(r.Offset, err) })
	}
}

// A recording is the history of a topic's partitions, as real clients see it.
// Any error that reaches an application fails the test.
type recording struct {
	t         *testing.T
	addresses string
	topic     rawclient.Topic
	clock     atomic.Int64
	running   context.Context
	stop      func()
	clients   sync.WaitGroup

	mu           sync.Mutex
	history      checker.History
	acknowledged [][partitions]checker.Time // by producer, when its last acknowledged record was sent
	unanswered   int
	errs         []error
}

func record(t *testing.T, addresses string, topic rawclient.Topic) *recording {
	r := &recording{t: t, addresses: addresses, topic: topic}
	r.running, r.stop = context.WithCancel(t.Context())
	for p := range partitions {
		r.history.Partitions = append(r.history.Partitions, &checker.Partition{Name: fmt.Sprint(topic.Name, "-", p)})
	}
	return r
}

func (r *recording) now() checker.Time { return checker.Time(r.clock.Add(1)) }

func (r *recording) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

// produce writes to all partitions in turn from now on, with a pause after each record.
func (r *recording) produce(send producer, pause time.Duration) {
	var id int
	r.locked(func() { id, r.acknowledged = len(r.acknowledged), append(r.acknowledged, [partitions]checker.Time{}) })
	inFlight := make(chan struct{}, window)
	r.clients.Go(func() {
		for n := 0; r.running.Err() == nil; n++ {
			select {
			case inFlight <- struct{}{}:
			case <-r.running.Done():
				return
			}
			name, partition, called := fmt.Sprintf("%d/%d", id, n), int32(n%partitions), r.now()
			r.locked(func() { r.unanswered++ })
			send(partition, name+strings.Repeat(" ", paddingBytes), func(offset int64, err error) {
				<-inFlight
				r.mu.Lock()
				defer r.mu.Unlock()
				if r.unanswered--; err != nil {
					r.errs = append(r.errs, fmt.Errorf("the producer gave up on %s: %w", name, err))
					return
				}
				p := r.history.Partitions[partition]
				p.Appends = append(p.Appends, checker.Append{
					Client: id, Call: called, Return: r.now(), Values: []string{name}, Outcome: checker.Acknowledged, Offset: offset,
				})
				r.acknowledged[id][partition] = called
			})
			time.Sleep(pause)
		}
	})
}

func nameOf(record *kgo.Record) string { return strings.TrimSpace(string(record.Value)) }

// consume reads all partitions from now on.
func (r *recording) consume() {
	const id = 100
	client := rig.Client(r.t, r.addresses, impatient(kgo.ConsumeTopics(r.topic.Name))...)
	r.clients.Go(func() {
		for {
			called, fetches := r.now(), client.PollFetches(r.running)
			if r.running.Err() != nil {
				return
			}
			r.locked(func() {
				if err := fetches.Err(); err != nil {
					r.errs = append(r.errs, fmt.Errorf("the consumer: %w", err))
				}
				fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
					poll := checker.Poll{Client: id, Call: called, Return: r.now()}
					for _, record := range fetched.Records {
						poll.Entries = append(poll.Entries, checker.Entry{Offset: record.Offset, Value: nameOf(record)})
					}
					if len(poll.Entries) > 0 {
						p := r.history.Partitions[fetched.Partition]
						p.Polls = append(p.Polls, poll)
					}
				})
			})
		}
	})
}

// await repeats a check of the recording until it passes.
func (r *recording) await(check func() error) {
	r.t.Helper()
	var failure error
	err := rig.Await(func() (err error) {
		r.locked(func() {
			if failure = errors.Join(r.errs[:min(len(r.errs), 5)]...); failure == nil {
				err = check()
			}
		})
		return err
	})
	rig.Must(r.t, errors.Join(failure, err))
}

// awaitAcknowledged waits for that many more records, of any producer.
func (r *recording) awaitAcknowledged(more int) {
	r.t.Helper()
	total := func() (sum int) {
		for _, p := range r.history.Partitions {
			sum += len(p.Appends)
		}
		return sum
	}
	r.locked(func() { more += total() })
	r.await(func() error {
		if missing := more - total(); missing > 0 {
			return fmt.Errorf("%d records are not acknowledged", missing)
		}
		return nil
	})
}

// awaitProgress waits until each partition has acknowledged a record that each producer sent from now on.
func (r *recording) awaitProgress() {
	r.t.Helper()
	from := r.now()
	r.await(func() error {
		for id, byPartition := range r.acknowledged {
			for p, sent := range byPartition {
				if sent < from {
					return fmt.Errorf("producer %d is stuck on partition %d", id, p)
				}
			}
		}
		return nil
	})
}

// judge ends the load, waits for every answer, reads the logs and checks the history.
func (r *recording) judge() {
	r.t.Helper()
	r.stop()
	r.clients.Wait()
	r.await(func() error {
		if r.unanswered > 0 {
			return fmt.Errorf("%d records have no answer", r.unanswered)
		}
		return nil
	})
	r.readLogs()
	for _, violation := range checker.Check(&r.history) {
		r.t.Error(violation)
	}
}

// readLogs fills in what each partition holds.
func (r *recording) readLogs() {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	client, left := rig.Client(r.t, r.addresses, impatient(kgo.ConsumeTopics(r.topic.Name))...), int64(0)
	rig.Must(r.t, rig.Await(func() error {
		ends, err := kadm.NewClient(client).ListEndOffsets(ctx, r.topic.Name)
		left = 0
		ends.Each(func(end kadm.ListedOffset) { left += end.Offset })
		return errors.Join(err, ends.Error())
	}))
	for left > 0 {
		fetches := client.PollFetches(ctx)
		rig.Must(r.t, fetches.Err())
		for record := range fetches.RecordsAll() {
			p := r.history.Partitions[record.Partition]
			p.Log, left = append(p.Log, nameOf(record)), left-1
		}
	}
}
