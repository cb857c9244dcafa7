package protocol

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

// A behaviour is one case. It runs against a broker with node.id 1, whose groups do not dawdle.
type behaviour func(*client)

// A client is a test with a connection.
type client struct {
	*testing.T
	conn    *rawclient.Conn
	address string
	// kafka says that the broker is Apache Kafka, for the few places where we differ on purpose.
	kafka bool
}

func connect(t *testing.T, address string, kafka bool) *client {
	t.Helper()
	conn, err := rawclient.Dial(address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return &client{t, conn, address, kafka}
}

func (c *client) another() *client { return connect(c.T, c.address, c.kafka) }

func (c *client) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func call[Response kmsg.Response](c *client, req kmsg.Request) Response {
	c.Helper()
	c.must(c.conn.Send(req))
	return receive[Response](c, req)
}

func receive[Response kmsg.Response](c *client, req kmsg.Request) Response {
	c.Helper()
	resp, err := c.conn.Receive(req)
	if err != nil {
		c.Fatalf("%s v%d: %v", kmsg.NameForKey(req.Key()), req.GetVersion(), err)
	}
	return resp.(Response)
}

func expect[T any](c *client, what string, got, want T) {
	c.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreTypes(kmsg.Tags{})); diff != "" {
		c.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectCode takes nil for success.
func (c *client) expectCode(what string, got int16, want *kerr.Error) {
	c.Helper()
	if kerr.TypedErrorForCode(got) != want {
		c.Errorf("%s: got %v, want %v", what, kerr.ErrorForCode(got), want)
	}
}

func (c *client) expectClosed(why string) {
	c.Helper()
	if _, err := c.conn.NextFrame(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		c.Errorf("%s: the connection stayed open (%v)", why, err)
	}
}

// eventually waits for a change of metadata to reach Apache Kafka's broker.
// Odradek shows a change as soon as it has acknowledged it.
func (c *client) eventually(what string, holds func() bool) {
	c.Helper()
	for tries := 0; !holds(); tries++ {
		if !c.kafka || tries == 1000 {
			c.Fatalf("%s: not so", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

var names atomic.Int64

func newName() string { return fmt.Sprintf("topic-%d-%d", os.Getpid(), names.Add(1)) }

func (c *client) topic(partitions int32, settings ...string) rawclient.Topic {
	c.Helper()
	topic, err := c.conn.Create(rawclient.NewTopic(newName(), partitions, settings...))
	c.must(err)
	return topic
}

// versions yields from first to last, and names the version if something fails.
func (c *client) versions(first, last int16) iter.Seq[int16] {
	return func(yield func(int16) bool) {
		for v := first; v <= last && !c.Failed() && yield(v); v++ {
			if c.Failed() {
				c.Logf("that was at v%d", v)
			}
		}
	}
}

// now is recent enough that Kafka's retention leaves the records alone.
var now = time.Now().UnixMilli()

func batch(values ...string) *rawclient.Batch { return rawclient.NewBatch(now, values...) }

func (c *client) produce(req *kmsg.ProduceRequest) kmsg.ProduceResponseTopicPartition {
	c.Helper()
	return call[*kmsg.ProduceResponse](c, req).Topics[0].Partitions[0]
}

func (c *client) append(topic rawclient.Topic, partition int32, batches ...*rawclient.Batch) {
	c.Helper()
	for _, b := range batches {
		c.must(kerr.ErrorForCode(c.produce(topic.Produce(9, partition, b.Bytes())).ErrorCode))
	}
}

func (c *client) fetch(req *kmsg.FetchRequest) []kmsg.FetchResponseTopicPartition {
	c.Helper()
	return rows(call[*kmsg.FetchResponse](c, req))
}

func rows(resp *kmsg.FetchResponse) (rows []kmsg.FetchResponseTopicPartition) {
	for _, t := range resp.Topics {
		rows = append(rows, t.Partitions...)
	}
	return rows
}

// ends lists for each partition in a reply the end offsets of its whole batches.
func ends(rows []kmsg.FetchResponseTopicPartition) map[int32][]int64 {
	all := map[int32][]int64{}
	for _, row := range rows {
		all[row.Partition] = nil
		for _, end := range rawclient.Batches(row.RecordBatches) {
			all[row.Partition] = append(all[row.Partition], end)
		}
	}
	return all
}

// stored returns the header of the batch at an offset of partition 0.
func (c *client) stored(topic rawclient.Topic, offset int64) (b kmsg.RecordBatch) {
	c.Helper()
	c.must(b.ReadFrom(c.fetch(topic.Fetch(12, offset))[0].RecordBatches))
	return b
}
