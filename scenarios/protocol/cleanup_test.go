package protocol

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// These cases need a broker that looks at its logs more often than by default.
func TestRetentionAndCompaction(t *testing.T) {
	eager := []string{"log.retention.check.interval.ms=20", "log.cleaner.backoff.ms=20", "log.initial.task.delay.ms=0"}
	run := func(t *testing.T, broker *rig.Broker, kafka bool) {
		for _, name := range slices.Sorted(maps.Keys(cleanupBehaviours)) {
			t.Run(name, func(t *testing.T) { cleanupBehaviours[name](connect(t, broker.Address, kafka)) })
		}
	}
	t.Run("odradek", func(t *testing.T) { run(t, rig.StartNode(t, eager...), false) })
	if rig.Long {
		t.Run("kafka", func(t *testing.T) { run(t, rig.StartKafka(t, eager...), true) })
	}
}

func (c *client) deleteRecords(version int16, topic string, partition int32, before int64) kmsg.DeleteRecordsResponseTopicPartition {
	c.Helper()
	return call[*kmsg.DeleteRecordsResponse](c, &kmsg.DeleteRecordsRequest{Version: version, TimeoutMillis: 30_000, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: before}}},
	}}).Topics[0].Partitions[0]
}

func (c *client) offsetAt(topic rawclient.Topic, timestamp int64) int64 {
	c.Helper()
	return call[*kmsg.ListOffsetsResponse](c, topic.ListOffsets(7, timestamp, 0)).Topics[0].Partitions[0].Offset
}

// await waits for work in the background.
func await[T comparable](c *client, what string, get func() T, want T) {
	c.Helper()
	c.must(rig.Await(func() error {
		if got := get(); got != want {
			return fmt.Errorf("%s: got %v, want %v", what, got, want)
		}
		return nil
	}))
}

// keyed is a batch of records such as "key=value". One without a value is a tombstone.
func keyed(timestampMs int64, pairs ...string) *rawclient.Batch {
	b := rawclient.NewBatch(timestampMs, pairs...)
	b.Records = nil
	for i, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		r := kmsg.Record{TimestampDelta64: int64(i), OffsetDelta: int32(i), Key: []byte(key)}
		if value != "" {
			r.Value = []byte(value)
		}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		b.Records = r.AppendTo(b.Records)
	}
	return b
}

// table reads partition 0 from an offset to its end, as franz-go does.
func (c *client) table(topic rawclient.Topic, offset int64) string {
	c.Helper()
	var pairs []string
	for end := c.offsetAt(topic, -1); offset < end; {
		row := c.fetch(topic.Fetch(12, offset))[0]
		got, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: offset}, &row, kgo.DefaultDecompressor(), nil)
		if c.must(got.Err); next <= offset {
			c.Fatalf("a fetch at %d does not advance", offset)
		}
		for _, r := range got.Records {
			pairs = append(pairs, fmt.Sprintf("%d:%s=%s", r.Offset, r.Key, r.Value))
		}
		offset = next
	}
	return strings.Join(pairs, " ")
}

const hour = 60 * 60 * 1000

var cleanupBehaviours = map[string]behaviour{
	"DeleteRecords moves the start, also into a batch, at every version": func(c *client) {
		for v := range c.versions(0, 2) {
			topic := c.topic(1)
			c.append(topic, 0, batch("a", "b"), batch("c", "d", "e"))
			for _, step := range []struct{ before, start int64 }{{0, 0}, {3, 3}, {1, 3}} {
				expect(c, "row", c.deleteRecords(v, topic.Name, 0, step.before), kmsg.DeleteRecordsResponseTopicPartition{LowWatermark: step.start})
			}
			expect(c, "earliest and by time", []int64{c.offsetAt(topic, -2), c.offsetAt(topic, 0)}, []int64{3, 3})
			c.expectCode("a deleted offset", c.fetch(topic.Fetch(12, 2))[0].ErrorCode, kerr.OffsetOutOfRange)
			expect(c, "a fetch's start", c.fetch(topic.Fetch(12, 3))[0].LogStartOffset, 3)
			expect(c, "what is left", c.table(topic, 3), "3:=d 4:=e")
			expect(c, "up to the high watermark", c.deleteRecords(v, topic.Name, 0, -1).LowWatermark, 5)
			row := c.produce(topic.Produce(9, 0, batch("f").Bytes()))
			expect(c, "a produce's offset and start", []int64{row.BaseOffset, row.LogStartOffset}, []int64{5, 5})
		}
	},

	"DeleteRecords refuses what cannot be deleted": func(c *client) {
		topic, compacted := c.topic(1), c.topic(1, "cleanup.policy", "compact")
		c.append(topic, 0, batch("a"))
		c.append(compacted, 0, keyed(now, "a=1"))
		for what, r := range map[string]struct {
			row  kmsg.DeleteRecordsResponseTopicPartition
			code *kerr.Error
		}{
			"past the end": {c.deleteRecords(2, topic.Name, 0, 2), kerr.OffsetOutOfRange},
			"negative":     {c.deleteRecords(2, topic.Name, 0, -2), kerr.OffsetOutOfRange},
			"no partition": {c.deleteRecords(2, topic.Name, 1, 0), kerr.UnknownTopicOrPartition},
			"no topic":     {c.deleteRecords(2, newName(), 0, 0), kerr.UnknownTopicOrPartition},
			"compact only": {c.deleteRecords(2, compacted.Name, 0, 1), kerr.PolicyViolation},
		} {
			c.expectCode(what, r.row.ErrorCode, r.code)
			expect(c, what, r.row.LowWatermark, -1)
		}
	},

	"retention.bytes takes whole segments, oldest first": func(c *client) {
		size := len(batch("a").Bytes())
		topic := c.topic(1, "internal.segment.bytes", fmt.Sprint(2*size), "retention.bytes", fmt.Sprint(3*size))
		c.append(topic, 0, slices.Repeat([]*rawclient.Batch{batch("a")}, 8)...)
		await(c, "earliest", func() int64 { return c.offsetAt(topic, -2) }, 4)
	},

	"an idle partition expires whole, and remembers its producer": func(c *client) {
		topic, producer := c.topic(1, "retention.ms", "1000"), c.producerID()
		sent := rawclient.NewBatch(now-hour, "a", "b").From(producer, 0, 0)
		c.append(topic, 0, sent)
		await(c, "earliest", func() int64 { return c.offsetAt(topic, -2) }, 2)
		c.append(topic, 0, sent)
		expect(c, "the end after a retry", c.offsetAt(topic, -1), 2)
	},

	"compaction leaves the latest of each key at its offset, and tombstones for a while": func(c *client) {
		topic := c.topic(1, "cleanup.policy", "compact", "segment.ms", "1000", "min.cleanable.dirty.ratio", "0", "delete.retention.ms", "2000")
		c.append(topic, 0,
			keyed(now-hour, "a=1", "b=1", "c=1").Compressed(kgo.GzipCompression()), keyed(now-hour, "a=2"), keyed(now-hour, "c=2", "b="), keyed(now-hour, "a=3"),
			keyed(now, "c=3")) // this one rolls, and the active segment replaces nothing
		table := func() string { return c.table(topic, 0) }
		await(c, "the table", table, "4:c=2 5:b= 6:a=3 7:c=3")
		if b := c.stored(topic, 1); b.FirstOffset != 4 || b.Attributes&0x40 == 0 || b.FirstTimestamp < now+2000 {
			c.Errorf("a fetch in the gap gets %+v, not the tombstone's batch with its horizon", b)
		}
		expect(c, "earliest and by time", []int64{c.offsetAt(topic, -2), c.offsetAt(topic, now-hour+1)}, []int64{0, 5})
		if !c.kafka { // which drops it only when something else makes the log dirty
			await(c, "the table", table, "4:c=2 6:a=3 7:c=3")
		}
	},

	"a producer's last batch stays when its records are gone": func(c *client) {
		topic, producer := c.topic(1, "cleanup.policy", "compact", "segment.ms", "1000", "min.cleanable.dirty.ratio", "0"), c.producerID()
		c.append(topic, 0, keyed(now-hour, "a=1", "a=2").From(producer, 0, 0), keyed(now-hour, "a=3"), keyed(now, "b=1"))
		await(c, "the table", func() string { return c.table(topic, 0) }, "2:a=3 3:b=1")
		b := c.stored(topic, 0)
		expect(c, "its producer, last offset and count", []int64{b.ProducerID, int64(b.LastOffsetDelta), int64(b.NumRecords)}, []int64{producer, 1, 0})
	},
}
