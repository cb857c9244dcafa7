package protocol

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

var produceBehaviours = map[string]behaviour{
	"offsets are given out at every version": func(c *client) {
		topic := c.topic(1)
		for v := range c.versions(3, 13) {
			want := kmsg.NewProduceResponseTopicPartition()
			if want.BaseOffset = 2 * int64(v-3); v >= 5 {
				want.LogStartOffset = 0
			}
			expect(c, "row", c.produce(topic.Produce(v, 0, batch("a", "b").Bytes())), want)
		}
	},

	"versions before 3 close the connection": func(c *client) {
		c.must(c.conn.Send(c.topic(1).Produce(2, 0, batch("a").Bytes())))
		c.expectClosed("v2")
	},

	"every partition gets a row with its own error": func(c *client) {
		topic := c.topic(3)
		for v, unknownTopic := range map[int16]*kerr.Error{9: kerr.UnknownTopicOrPartition, 13: kerr.UnknownTopicID} {
			req := topic.Produce(v, 0, batch("a").Bytes())
			for _, partition := range []int32{1, 2, 3, -1} {
				req.Topics[0].Partitions = append(req.Topics[0].Partitions, topic.Produce(v, partition, batch("a").Bytes()).Topics[0].Partitions...)
			}
			req.Topics[0].Partitions[1].Records[67]++ // the value
			req.Topics = append(req.Topics, rawclient.Topic{Name: newName(), ID: [16]byte{9}}.Produce(v, 7, batch("a").Bytes()).Topics...)
			got := map[int32]int16{}
			for _, t := range call[*kmsg.ProduceResponse](c, req).Topics {
				for _, p := range t.Partitions {
					got[p.Partition] = p.ErrorCode
				}
			}
			unknown := kerr.UnknownTopicOrPartition.Code
			expect(c, "codes", got, map[int32]int16{0: 0, 1: kerr.CorruptMessage.Code, 2: 0, 3: unknown, -1: unknown, 7: unknownTopic.Code})
		}
	},

	"bad batches are refused and nothing is stored": func(c *client) {
		topic := c.topic(1, "max.message.bytes", "1000", "message.timestamp.before.max.ms", "86400000", "max.decompressed.message.bytes", "5000")
		edited := func(edit func(*rawclient.Batch)) []byte {
			b := batch("a", "b")
			edit(b)
			return b.Bytes()
		}
		for name, bad := range map[string]struct {
			records []byte
			want    *kerr.Error
		}{
			"base offset":   {edited(func(b *rawclient.Batch) { b.FirstOffset = 5 }), kerr.InvalidRecord},
			"count":         {edited(func(b *rawclient.Batch) { b.NumRecords = 3 }), kerr.InvalidRecord},
			"short records": {edited(func(b *rawclient.Batch) { b.Records = b.Records[:9] }), kerr.InvalidRecord},
			"control":       {edited(func(b *rawclient.Batch) { b.Attributes = 0x20 }), kerr.InvalidRecord},
			"no sequence":   {batch("a").From(1, 0, -1).Bytes(), kerr.InvalidRecord},
			"two batches":   {slices.Concat(batch("a").Bytes(), batch("b").Bytes()), kerr.InvalidRecord},
			"no batch":      {[]byte{}, kerr.InvalidRecord},
			"too large":     {batch(strings.Repeat("x", 1000)).Bytes(), kerr.MessageTooLarge},
			"bomb":          {batch(strings.Repeat("x", 9000)).Compressed(kgo.GzipCompression()).Bytes(), kerr.InvalidRecord},
			"too old":       {rawclient.NewBatch(1000, "a").Bytes(), kerr.InvalidTimestamp},
			"too new":       {rawclient.NewBatch(now+86_400_000, "a").Bytes(), kerr.InvalidTimestamp},
		} {
			c.expectCode(name, c.produce(topic.Produce(9, 0, bad.records)).ErrorCode, bad.want)
		}
		c.expectCode("zstd at v6", c.produce(topic.Produce(6, 0, batch("a").Compressed(kgo.ZstdCompression()).Bytes())).ErrorCode, kerr.UnsupportedCompressionType)
		twoAcks := topic.Produce(9, 0, batch("a").Bytes())
		twoAcks.Acks = 2
		c.expectCode("acks=2", c.produce(twoAcks).ErrorCode, kerr.InvalidRequiredAcks)
		expect(c, "end", c.fetch(topic.Fetch(12, 0))[0].HighWatermark, 0)
	},

	"a compacted topic names the records without a key": func(c *client) {
		row := c.produce(c.topic(1, "cleanup.policy", "compact").Produce(9, 0, batch("a", "b").Bytes()))
		c.expectCode("code", row.ErrorCode, kerr.InvalidRecord)
		if len(row.ErrorRecords) != 2 || row.ErrorRecords[1].RelativeOffset != 1 || row.ErrorMessage == nil {
			c.Errorf("got %+v", row)
		}
	},

	"one replica meets any min ISR": func(c *client) {
		c.expectCode("acks=all", c.produce(c.topic(1, "min.insync.replicas", "2").Produce(9, 0, batch("a").Bytes())).ErrorCode, nil)
	},

	"the broker stamps the epoch, and the time and codec if the topic says so": func(c *client) {
		topic := c.topic(1, "message.timestamp.type", "LogAppendTime", "compression.type", "snappy")
		b := rawclient.NewBatch(now-5000, "a", "b").Compressed(kgo.GzipCompression())
		b.PartitionLeaderEpoch = 77
		row := c.produce(topic.Produce(9, 0, b.Bytes()))
		got := c.stored(topic, 0)
		const logAppendTime, snappy = 8, 2
		if got.PartitionLeaderEpoch != 0 || got.Attributes != logAppendTime|snappy || got.MaxTimestamp != row.LogAppendTime || row.LogAppendTime < now {
			c.Errorf("answered %+v and stored %+v", row, got)
		}
	},

	"acks=0 gets no reply, and a failure closes the connection": func(c *client) {
		topic := c.topic(1)
		silent := topic.Produce(9, 0, batch("a").Bytes())
		silent.Acks = 0
		c.must(c.conn.Send(silent, silent))
		expect(c, "stored", ends(c.fetch(topic.Fetch(12, 0))), map[int32][]int64{0: {1, 2}})
		silent.Topics[0].Partitions[0].Partition = 1
		c.must(c.conn.Send(silent))
		c.expectClosed("an unknown partition")
	},

	"what was sent with acks=0 before a close is stored": func(c *client) {
		topic, sender := c.topic(1), c.another()
		silent := topic.Produce(9, 0, batch("a").Bytes())
		silent.Acks = 0
		c.must(sender.conn.Send(slices.Repeat([]kmsg.Request{silent}, 300)...))
		c.must(sender.conn.Close())
		for end := int64(0); end < 300; {
			req := topic.Fetch(12, end)
			req.MaxWaitMillis = 30_000
			row := c.fetch(req)[0]
			if row.HighWatermark == end && len(row.RecordBatches) == 0 { // Kafka notes the watermark before it reads
				c.Fatalf("only %d records came", end)
			}
			end = row.HighWatermark
		}
	},

	"a producer's last five batches are known again": func(c *client) {
		topic := c.topic(1)
		id := c.producerID()
		send := func(epoch int16, sequence int32) kmsg.ProduceResponseTopicPartition {
			return c.produce(topic.Produce(9, 0, batch("a", "b").From(id, epoch, sequence).Bytes()))
		}
		if !c.kafka { // which takes it, and then refuses the real first batch for good (KAFKA-15591)
			c.expectCode("a first batch that overtook", send(0, 2).ErrorCode, kerr.OutOfOrderSequenceNumber)
		}
		for sequence := int32(0); sequence < 12; sequence += 2 {
			expect(c, "offset", send(0, sequence).BaseOffset, int64(sequence))
		}
		for sequence := int32(2); sequence < 12; sequence += 2 {
			expect(c, "offset of a retry", send(0, sequence).BaseOffset, int64(sequence))
		}
		c.expectCode("the sixth last", send(0, 0).ErrorCode, kerr.OutOfOrderSequenceNumber)
		c.expectCode("a gap", send(0, 14).ErrorCode, kerr.OutOfOrderSequenceNumber)
		c.expectCode("a new epoch that goes on counting", send(1, 12).ErrorCode, kerr.OutOfOrderSequenceNumber)
		expect(c, "a new epoch", send(1, 0).BaseOffset, 12)
		c.expectCode("the old epoch", send(0, 12).ErrorCode, kerr.InvalidProducerEpoch)
	},

	"producer ids differ at every version": func(c *client) {
		seen := map[int64]bool{c.producerID(): true}
		for v := range c.versions(0, 5) {
			req := kmsg.NewPtrInitProducerIDRequest()
			req.Version = v
			resp := call[*kmsg.InitProducerIDResponse](c, req)
			if resp.ErrorCode != 0 || resp.ProducerEpoch != 0 || seen[resp.ProducerID] {
				c.Errorf("got %+v", resp)
			}
			seen[resp.ProducerID], req.TransactionalID = true, new("")
			c.expectCode("an empty transactional id", call[*kmsg.InitProducerIDResponse](c, req).ErrorCode, kerr.InvalidRequest)
		}
	},
}

func (c *client) producerID() (id int64) {
	c.eventually("a producer id is given", func() bool {
		resp := call[*kmsg.InitProducerIDResponse](c, kmsg.NewPtrInitProducerIDRequest())
		id = resp.ProducerID
		return resp.ErrorCode == 0
	})
	return id
}
