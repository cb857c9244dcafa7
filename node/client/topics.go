package client

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// DescribeTopics makes one attempt to find topics, and returns them in the order of their names.
// One that the broker does not know has no partitions, and the next call goes to another broker.
// With create, a broker that creates topics on demand is asked to.
func (c *Client) DescribeTopics(names []string, create bool, done func([]Topic, error)) {
	request := &kmsg.MetadataRequest{AllowAutoTopicCreation: create, Topics: []kmsg.MetadataRequestTopic{}}
	topics, turn := make([]Topic, len(names)), c.bootstraps
	for i, name := range names {
		request.Topics, topics[i].Name = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name}), name
	}
	c.sendAnywhere(newCall(request, func(response *kmsg.MetadataResponse, err error) {
		if err != nil {
			done(nil, err)
			return
		}
		for _, row := range response.Topics {
			i := slices.IndexFunc(names, func(name string) bool { return row.Topic != nil && *row.Topic == name })
			switch refusal := kerr.ErrorForCode(row.ErrorCode); {
			case i < 0:
			case refusal == nil:
				topics[i].ID, topics[i].Partitions = row.TopicID, int32(len(row.Partitions))
			case !kerr.IsRetriable(refusal):
				done(nil, fmt.Errorf("topic %q: %w", names[i], refusal))
				return
			}
		}
		if slices.ContainsFunc(topics, func(t Topic) bool { return t.Partitions == 0 }) {
			c.moveOn(turn)
		}
		done(topics, nil)
	}))
}

// DeleteRecords makes one attempt to move a partition's log start offset up. It fails if the leader is not known.
func (c *Client) DeleteRecords(p Partition, before int64, done func(error)) {
	leader, ok := c.routes.find(p)
	if !ok {
		c.soon(func() { done(kerr.LeaderNotAvailable) })
		return
	}
	request := &kmsg.DeleteRecordsRequest{TimeoutMillis: c.brokerTimeoutMs(), Topics: []kmsg.DeleteRecordsRequestTopic{{
		Topic: p.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: p.Index, Offset: before}},
	}}}
	c.send(leader.address, controlLane, newCall(request, func(response *kmsg.DeleteRecordsResponse, err error) {
		var topic kmsg.DeleteRecordsResponseTopic
		var row kmsg.DeleteRecordsResponseTopicPartition
		if err == nil {
			topic, err = onlyRow(c, response.Topics)
		}
		if err == nil {
			row, err = onlyRow(c, topic.Partitions)
		}
		done(orRefusal(err, row.ErrorCode, nil))
	}))
}
