package envoy

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// The times that stand for a log's ends.
const (
	Latest   = -1
	Earliest = -2
)

// Offsets finds where each partition is at a time, and -1 if no record is that late. One that has no
// leader, or that the user may not see, is left out. With an error, it has what the other brokers have said.
func (m Mission) Offsets(partitions []kafka.TopicPartition, timeMs int64, done func(map[kafka.TopicPartition]int64, error)) {
	requests, found := map[kafka.BrokerID]*kmsg.ListOffsetsRequest{}, map[kafka.TopicPartition]int64{}
	var leaders []kafka.BrokerID
	for _, p := range partitions {
		leader := m.Leader(p)
		if _, twice := found[p]; twice || leader == kafka.NoBroker {
			continue
		}
		if found[p] = 0; requests[leader] == nil {
			requests[leader], leaders = &kmsg.ListOffsetsRequest{Version: 6, ReplicaID: -1}, append(leaders, leader)
		}
		r := requests[leader]
		if n := len(r.Topics); n == 0 || r.Topics[n-1].Topic != p.Topic {
			r.Topics = append(r.Topics, kmsg.ListOffsetsRequestTopic{Topic: p.Topic})
		}
		t := &r.Topics[len(r.Topics)-1]
		t.Partitions = append(t.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: -1, Timestamp: timeMs})
	}
	clear(found)
	All(leaders, func(leader kafka.BrokerID, finish func(error)) {
		Ask(m, leader, requests[leader], func(response *kmsg.ListOffsetsResponse, err error) {
			for i := 0; err == nil && i < len(response.Topics); i++ {
				for _, p := range response.Topics[i].Partitions {
					if p.ErrorCode == 0 {
						found[kafka.TopicPartition{Topic: response.Topics[i].Topic, Partition: p.Partition}] = p.Offset
					}
				}
			}
			finish(err)
		})
	}, func(err error) { done(found, err) })
}
