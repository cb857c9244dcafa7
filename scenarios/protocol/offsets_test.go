package protocol

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

var offsetBehaviours = map[string]behaviour{
	"offsets are found by place and by time, at every version": func(c *client) {
		topic := c.topic(2)
		c.append(topic, 0,
			rawclient.NewBatch(now, "a", "b"),
			rawclient.NewBatch(now+100, "c", "d", "e").Compressed(kgo.Lz4Compression()),
			rawclient.NewBatch(now+50, "f"))
		for v := range c.versions(1, 11) {
			for _, q := range []struct {
				since             int16
				partition         int32
				asked             int64
				offset, timestamp int64
			}{
				{1, 0, -1, 6, -1}, {1, 0, -2, 0, -1}, {1, 1, -1, 0, -1}, {1, 1, -2, 0, -1},
				{1, 0, 0, 0, now}, {1, 0, now + 2, 2, now + 100}, {1, 0, now + 101, 3, now + 101}, {1, 0, now + 103, -1, -1}, {1, 1, 0, -1, -1},
				{7, 0, -3, 4, now + 102}, {7, 1, -3, -1, -1}, {8, 0, -4, 0, -1}, {9, 0, -5, -1, -1}, {11, 0, -6, -1, -1}, {12, 0, -7, -1, -1},
			} {
				want := kmsg.NewListOffsetsResponseTopicPartition()
				if want.Partition = q.partition; v < q.since {
					want.ErrorCode = kerr.UnsupportedVersion.Code
				} else if want.Offset, want.Timestamp = q.offset, q.timestamp; v >= 4 && q.offset >= 0 {
					want.LeaderEpoch = 0
				}
				expect(c, "row", call[*kmsg.ListOffsetsResponse](c, topic.ListOffsets(v, q.asked, q.partition)).Topics[0].Partitions[0], want)
			}
		}
	},

	"a partition that is unknown or named twice gets its own error": func(c *client) {
		got := map[int32]int16{}
		for _, row := range call[*kmsg.ListOffsetsResponse](c, c.topic(2).ListOffsets(7, -1, 0, 1, 1, 2)).Topics[0].Partitions {
			got[row.Partition] = row.ErrorCode
		}
		expect(c, "codes", got, map[int32]int16{0: 0, 1: kerr.InvalidRequest.Code, 2: kerr.UnknownTopicOrPartition.Code})
	},

	"an epoch's end is told at every version": func(c *client) {
		topic := c.topic(3)
		c.append(topic, 0, batch("a", "b"))
		for v := range c.versions(2, 4) {
			req := &kmsg.OffsetForLeaderEpochRequest{Version: v, ReplicaID: -1, Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{
				Topic: topic.Name, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{
					{Partition: 0}, {Partition: 1, LeaderEpoch: 1}, {Partition: 2, CurrentLeaderEpoch: 1}, {Partition: 3},
				},
			}}}
			expect(c, "rows", call[*kmsg.OffsetForLeaderEpochResponse](c, req).Topics[0].Partitions, []kmsg.OffsetForLeaderEpochResponseTopicPartition{
				{Partition: 0, EndOffset: 2},
				{Partition: 1, LeaderEpoch: -1, EndOffset: -1},
				{Partition: 2, LeaderEpoch: -1, EndOffset: -1, ErrorCode: kerr.UnknownLeaderEpoch.Code},
				{Partition: 3, LeaderEpoch: -1, EndOffset: -1, ErrorCode: kerr.UnknownTopicOrPartition.Code},
			})
		}
	},
}
