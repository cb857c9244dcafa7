package protocol

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// These cases are what readers see of transactions, which franz-go writes.
func TestIsolation(t *testing.T) {
	properties := []string{
		"log.cleaner.backoff.ms=20", "log.initial.task.delay.ms=0",
		"transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1", "transaction.state.log.num.partitions=1",
	}
	run := func(t *testing.T, broker *rig.Broker, kafka bool) {
		for _, name := range slices.Sorted(maps.Keys(isolationBehaviours)) {
			t.Run(name, func(t *testing.T) { isolationBehaviours[name](connect(t, broker.Address, kafka)) })
		}
	}
	t.Run("odradek", func(t *testing.T) { run(t, rig.StartNode(t, properties...), false) })
	if rig.Long {
		t.Run("kafka", func(t *testing.T) { run(t, rig.StartKafka(t, properties...), true) })
	}
}

// An author writes transactions to partition 0 of a topic.
type author struct {
	c     *client
	topic rawclient.Topic
	kgo   *kgo.Client
	id    int64
}

// author begins a transaction with a batch for each record such as "key=value".
func (c *client) author(topic rawclient.Topic, pairs ...string) *author {
	c.Helper()
	a := &author{c: c, topic: topic, kgo: rig.Client(c.T, c.address, kgo.TransactionalID(newName()), kgo.DefaultProduceTopic(topic.Name), kgo.MetadataMinAge(10*time.Millisecond))}
	c.must(a.kgo.BeginTransaction())
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		r, err := a.kgo.ProduceSync(c.Context(), kgo.KeyStringRecord(key, value)).First()
		c.must(err)
		a.id = r.ProducerID
	}
	return a
}

// end returns once the marker is in the log.
func (a *author) end(how kgo.TransactionEndTry) {
	a.c.Helper()
	before := a.c.offsetAt(a.topic, -1)
	a.c.must(a.kgo.EndTransaction(a.c.Context(), how))
	await(a.c, "the end", func() int64 { return a.c.offsetAt(a.topic, -1) }, before+1)
}

func readCommitted(req *kmsg.FetchRequest) *kmsg.FetchRequest {
	req.IsolationLevel = 1
	return req
}

type abortedTransactions = []kmsg.FetchResponseTopicPartitionAbortedTransaction

var isolationBehaviours = map[string]behaviour{
	"read_committed ends at the oldest open transaction and names the aborted, at every version": func(c *client) {
		topic := c.topic(1)
		c.append(topic, 0, batch("plain"))
		aborted := c.author(topic, "a=1")
		c.author(topic, "b=1").end(kgo.TryCommit)
		c.author(topic, "c=1")
		aborted.end(kgo.TryAbort)
		for v := range c.versions(4, 18) {
			all := c.fetch(topic.Fetch(v, 0))
			expect(c, "all batches", ends(all)[0], []int64{1, 2, 3, 4, 5, 6})
			stable := c.fetch(readCommitted(topic.Fetch(v, 0)))
			expect(c, "stable batches", ends(stable)[0], []int64{1, 2, 3, 4})
			expect(c, "offsets", []int64{all[0].HighWatermark, all[0].LastStableOffset, stable[0].HighWatermark, stable[0].LastStableOffset}, []int64{6, 4, 6, 4})
			expect(c, "aborted", []abortedTransactions{all[0].AbortedTransactions, stable[0].AbortedTransactions}, []abortedTransactions{nil, {{ProducerID: aborted.id, FirstOffset: 1}}})
			beyond := c.fetch(readCommitted(topic.Fetch(v, 5)))[0]
			expect(c, "code and bytes past the last stable offset", []int{int(beyond.ErrorCode), len(beyond.RecordBatches)}, []int{0, 0})
		}
	},

	"a fetch with room for nothing still gets an aborted batch": func(c *client) {
		topic := c.topic(1)
		a := c.author(topic, "a=1", "a=2")
		a.end(kgo.TryAbort)
		req := readCommitted(topic.Fetch(12, 1))
		req.Topics[0].Partitions[0].PartitionMaxBytes = 1
		got := c.fetch(req)
		expect(c, "batches", ends(got)[0], []int64{2})
		expect(c, "aborted", got[0].AbortedTransactions, abortedTransactions{{ProducerID: a.id}})
	},

	"a marker wakes a fetch that waits at the last stable offset": func(c *client) {
		topic, waiter := c.topic(1), c.another()
		a := c.author(topic, "a=1")
		req := readCommitted(topic.Fetch(12, 0))
		req.MinBytes, req.MaxWaitMillis = 1, 60_000
		c.must(waiter.conn.Send(req))
		a.end(kgo.TryCommit)
		expect(c, "batches", ends(rows(receive[*kmsg.FetchResponse](waiter, req)))[0], []int64{1, 2})
	},

	"ListOffsets with read_committed finds nothing in an open transaction": func(c *client) {
		topic := c.topic(1)
		c.append(topic, 0, rawclient.NewBatch(now-hour, "plain"))
		c.author(topic, "a=1")
		for v := range c.versions(2, 10) {
			var got []int64
			for _, timestamp := range []int64{-1, now - hour, now} {
				for level := range int8(2) {
					req := topic.ListOffsets(v, timestamp, 0)
					req.IsolationLevel = level
					got = append(got, call[*kmsg.ListOffsetsResponse](c, req).Topics[0].Partitions[0].Offset)
				}
			}
			expect(c, "offsets at both levels", got, []int64{2, 1, 0, 0, 1, -1})
		}
	},

	"DeleteRecords takes the last stable offset along": func(c *client) {
		topic := c.topic(1)
		a := c.author(topic, "a=1", "a=2", "a=3")
		c.expectCode("DeleteRecords", c.deleteRecords(2, topic.Name, 0, 2).ErrorCode, nil)
		expect(c, "the last stable offset", c.fetch(topic.Fetch(12, 2))[0].LastStableOffset, 2)
		a.end(kgo.TryAbort)
		expect(c, "aborted", c.fetch(readCommitted(topic.Fetch(12, 2)))[0].AbortedTransactions, abortedTransactions{{ProducerID: a.id}})
	},

	"DescribeProducers shows epochs and open transactions": func(c *client) {
		topic := c.topic(1)
		ended, open := c.author(topic, "a=1"), c.author(topic, "b=1", "b=2")
		ended.end(kgo.TryCommit)
		resp := call[*kmsg.DescribeProducersResponse](c, &kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: topic.Name, Partitions: []int32{0, 1}}}})
		got := map[int64]string{}
		for _, p := range resp.Topics[0].Partitions[0].ActiveProducers {
			got[p.ProducerID] = fmt.Sprint(p.ProducerEpoch, p.LastSequence, p.CurrentTxnStartOffset, p.CoordinatorEpoch >= 0, p.LastTimestamp >= now)
		}
		expect(c, "epoch, sequence, transaction, marked, seen", got, map[int64]string{ended.id: "1 -1 -1 true true", open.id: "0 1 1 false true"})
		c.expectCode("no such partition", resp.Topics[0].Partitions[1].ErrorCode, kerr.UnknownTopicOrPartition)
	},

	"compaction drops aborted records, which replace nothing": func(c *client) {
		topic := c.topic(1, "cleanup.policy", "compact", "internal.segment.bytes", "100", "min.cleanable.dirty.ratio", "0")
		c.author(topic, "a=1", "b=1").end(kgo.TryCommit)
		c.author(topic, "a=2").end(kgo.TryAbort)
		c.append(topic, 0, keyed(now, "b=2"), keyed(now, "c=1"))
		await(c, "the table", func() string { return c.table(topic, 0) }, "0:a=1 5:b=2 6:c=1")
	},
}
