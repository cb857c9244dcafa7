package rawclient

import (
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Topic is named both ways, so that a request can be of any version.
type Topic struct {
	Name string
	ID   [16]byte
}

// Produce returns a request with acks=all that carries one batch.
func (t Topic) Produce(version int16, partition int32, batch []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: version, Acks: -1, TimeoutMillis: 30_000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: t.Name, TopicID: t.ID, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch}}},
	}}
}

// Fetch returns a request without a session that does not wait, for partitions
// 0, 1 and so on from these offsets, with a consumer's usual limits.
func (t Topic) Fetch(version int16, offsets ...int64) *kmsg.FetchRequest {
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.ReplicaID, req.MinBytes, req.MaxBytes = version, -1, 1, 50<<20
	if len(offsets) > 0 {
		req.Topics = []kmsg.FetchRequestTopic{{Topic: t.Name, TopicID: t.ID}}
	}
	for partition, offset := range offsets {
		row := kmsg.NewFetchRequestTopicPartition()
		row.Partition, row.FetchOffset, row.PartitionMaxBytes = int32(partition), offset, 1<<20
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, row)
	}
	return req
}

// ListOffsets returns a request for one timestamp in partitions.
func (t Topic) ListOffsets(version int16, timestamp int64, partitions ...int32) *kmsg.ListOffsetsRequest {
	topic := kmsg.ListOffsetsRequestTopic{Topic: t.Name}
	for _, partition := range partitions {
		topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: partition, CurrentLeaderEpoch: -1, Timestamp: timestamp})
	}
	return &kmsg.ListOffsetsRequest{Version: version, ReplicaID: -1, TimeoutMillis: 30_000, Topics: []kmsg.ListOffsetsRequestTopic{topic}}
}

// CreateTopics returns a request for topics.
func CreateTopics(version int16, topics ...kmsg.CreateTopicsRequestTopic) *kmsg.CreateTopicsRequest {
	return &kmsg.CreateTopicsRequest{Version: version, TimeoutMillis: 30_000, Topics: topics}
}

// NewTopic describes a topic with one replica. Settings are names and values in turn.
func NewTopic(name string, partitions int32, settings ...string) kmsg.CreateTopicsRequestTopic {
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}
	for i := 0; i < len(settings); i += 2 {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: settings[i], Value: &settings[i+1]})
	}
	return topic
}
