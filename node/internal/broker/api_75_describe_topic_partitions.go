package broker

import (
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// describeTopicPartitions is Metadata in pages, with the eligible leaders (KIP-966).
func (c *connection) describeTopicPartitions(req *kmsg.DescribeTopicPartitionsRequest) {
	image, resp := c.image(), kmsg.NewPtrDescribeTopicPartitionsResponse()
	names, cursor := c.topicNames(image, req), kmsg.DescribeTopicPartitionsRequestCursor{}
	if req.Cursor != nil {
		cursor = *req.Cursor
	}
	first, listed := slices.BinarySearch(names, cursor.Topic)
	if cursor.Partition < 0 || req.Cursor != nil && len(req.Topics) > 0 && !listed {
		for _, t := range req.Topics {
			resp.Topics = append(resp.Topics, kmsg.DescribeTopicPartitionsResponseTopic{Topic: &t.Topic, ErrorCode: int16(kafka.InvalidRequest), AuthorizedOperations: math.MinInt32})
		}
		c.reply(resp)
		return
	}
	room := max(min(int(req.ResponsePartitionLimit), c.broker.settings.Cluster.DescribedPartitions), 1)
	for _, name := range names[first:] {
		from := 0
		if name == cursor.Topic {
			from = int(cursor.Partition)
		}
		if !c.mayTopic(name) {
			resp.Topics = append(resp.Topics, kmsg.DescribeTopicPartitionsResponseTopic{Topic: &name, ErrorCode: int16(kafka.TopicAuthorizationFailed), AuthorizedOperations: math.MinInt32})
			continue
		}
		row, next := describePage(image, name, from, room)
		row.AuthorizedOperations = c.judge().Operations(acl.Topic, name)
		if room > 0 {
			resp.Topics, room = append(resp.Topics, row), room-len(row.Partitions)
		} else {
			next = from
		}
		if next >= 0 {
			resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name, Partition: int32(next)}
			break
		}
	}
	c.reply(resp)
}

// topicNames returns those that are asked for, or else all that the client may see, in order.
func (c *connection) topicNames(image *metadata.Image, req *kmsg.DescribeTopicPartitionsRequest) (names []string) {
	for _, t := range req.Topics {
		names = append(names, t.Topic)
	}
	if len(names) == 0 {
		for t := range image.Topics() {
			if c.sees(c.rule.topics, acl.Topic, t.Name) {
				names = append(names, t.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// describePage also returns the first partition that had no room, or -1.
func describePage(image *metadata.Image, name string, from, room int) (row kmsg.DescribeTopicPartitionsResponseTopic, next int) {
	row = kmsg.DescribeTopicPartitionsResponseTopic{Topic: &name}
	t := image.Topic(name)
	if t == nil {
		if row.ErrorCode = int16(kafka.UnknownTopicOrPartition); kafka.CheckTopicName(name) != nil {
			row.ErrorCode = int16(kafka.InvalidTopic)
		}
		return row, -1
	}
	row.TopicID, row.IsInternal = t.ID, metadata.Internal(name)
	for index := from; index < len(t.Partitions); index++ {
		if len(row.Partitions) == room {
			return row, index
		}
		p := t.Partitions[index]
		row.Partitions = append(row.Partitions, kmsg.DescribeTopicPartitionsResponseTopicPartition{
			Partition: int32(index), LeaderID: int32(p.Leader), LeaderEpoch: int32(p.LeaderEpoch),
			Replicas: kafka.Numbers(t.Replicas[index]), ISR: kafka.Numbers(p.ISR), OfflineReplicas: offlineReplicas(image, t, index),
			EligibleLeaderReplicas: kafka.Numbers(p.ELR), LastKnownELR: kafka.Numbers(p.LastKnown),
		})
	}
	return row, -1
}
