package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/checker"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

const (
	kills      = 20
	producers  = 3
	partitions = 4
	// A value is padded so that segments roll, and a write spans pages and can be cut short.
	paddingBytes = 1500
)

// A recording is the history of a topic's partitions, as real clients see it.
type recording struct {
	clock        atomic.Int64
	acknowledged chan struct{} // one for each record, when someone listens

	mu      sync.Mutex
	history checker.History
}

func (r *recording) now() checker.Time { return checker.Time(r.clock.Add(1)) }

// produce writes until stop ends, and then waits for every answer.
func (r *recording) produce(stop context.Context, t *testing.T, id int, client *kgo.Client) {
	for n := 0; stop.Err() == nil; n++ {
		name, called := fmt.Sprintf("%d/%d", id, n), r.now()
		record := &kgo.Record{Partition: int32(n % partitions), Value: []byte(name + strings.Repeat(" ", paddingBytes))}
		client.Produce(t.Context(), record, func(record *kgo.Record, err error) {
			if err != nil {
				t.Errorf("the producer gave up on %s: %v", name, err)
				return
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			p := r.history.Partitions[record.Partition]
			p.Appends = append(p.Appends, checker.Append{
				Client: id, Call: called, Return: r.now(), Values: []string{name}, Outcome: checker.Acknowledged, Offset: record.Offset,
			})
			select {
			case r.acknowledged <- struct{}{}:
			default:
			}
		})
	}
	if err := client.Flush(t.Context()); err != nil {
		t.Error(err)
	}
}

// readLogs fills in what each partition holds.
func (r *recording) readLogs(t *testing.T, address string, topic rawclient.Topic) {
	conn, left := dial(t, address), int64(0)
	ends, err := rawclient.Call[*kmsg.ListOffsetsResponse](conn, topic.ListOffsets(7, -1, 0, 1, 2, 3))
	rig.Must(t, err)
	for _, p := range ends.Topics[0].Partitions {
		left += p.Offset
	}
	consumer := rig.Client(t, address, kgo.ConsumeTopics(topic.Name))
	for left > 0 {
		fetches := consumer.PollFetches(t.Context())
		rig.Must(t, fetches.Err())
		for record := range fetches.RecordsAll() {
			p := r.history.Partitions[record.Partition]
			p.Log, left = append(p.Log, strings.TrimSpace(string(record.Value))), left-1
		}
	}
}

func dial(t *testing.T, address string) *rawclient.Conn {
	t.Helper()
	conn, err := rawclient.Dial(address)
	rig.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestKillUnderLoadLosesAndRepeatsNoAcknowledgedRecord(t *testing.T) {
	for _, flush := range []string{"1", "9223372036854775807"} {
		t.Run("flush.messages="+flush, func(t *testing.T) {
			t.Parallel()
			node := rig.StartNode(t, "log.flush.offset.checkpoint.interval.ms=20")
			topic, err := dial(t, node.Address).Create(rawclient.NewTopic("orders", partitions, "segment.bytes", "1048576", "flush.messages", flush))
			rig.Must(t, err)
			r := &recording{acknowledged: make(chan struct{}, 64)}
			for p := range partitions {
				r.history.Partitions = append(r.history.Partitions, &checker.Partition{Name: fmt.Sprint("orders-", p)})
			}

			stop, stopProducers := context.WithCancel(t.Context())
			var load sync.WaitGroup
			for id := range producers {
				client := rig.Client(t, node.Address, kgo.DefaultProduceTopic(topic.Name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
					kgo.ProducerLinger(0), kgo.MaxBufferedRecords(64), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(8<<10),
					kgo.MetadataMinAge(10*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }))
				load.Go(func() { r.produce(stop, t, id, client) })
			}
			random := rand.New(rand.NewPCG(1, 2))
			for range kills {
				for range 300 + random.IntN(600) {
					<-r.acknowledged
				}
				node.Kill()
				rig.Must(t, node.Start())
			}
			stopProducers()
			load.Wait()

			r.readLogs(t, node.Address, topic)
			for _, violation := range checker.Check(&r.history) {
				t.Error(violation)
			}
		})
	}
}
