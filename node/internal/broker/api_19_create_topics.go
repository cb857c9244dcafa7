package broker

import (
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

func (c *connection) createTopics(req *kmsg.CreateTopicsRequest) {
	c.propose(c.broker.withDefaults(req))
}

// withDefaults puts this broker's own defaults in, where it has any. An operator who
// sets default.replication.factor on the brokers alone must not get single replicas.
func (b *Broker) withDefaults(req *kmsg.CreateTopicsRequest) *kmsg.CreateTopicsRequest {
	settings := b.settings
	for i := range req.Topics {
		t := &req.Topics[i]
		switch {
		case t.Topic == metadata.OffsetsTopic:
			shapeInternalTopic(t, settings.Groups.TopicPartitions, settings.Groups.TopicFactor, settings.Groups.TopicSegmentBytes)
		case t.Topic == metadata.TransactionsTopic:
			own := &settings.Transactions
			presetTopic(t, "min.insync.replicas", strconv.Itoa(own.TopicMinISR))
			presetTopic(t, "unclean.leader.election.enable", "false")
			shapeInternalTopic(t, own.TopicPartitions, own.TopicFactor, own.TopicSegmentBytes)
		case t.Topic == metadata.SchemasTopic && settings.HTTP.Used(): // an id that is lost would be given to another schema
			presetTopic(t, "min.insync.replicas", "2")
			presetTopic(t, "unclean.leader.election.enable", "false")
			presetTopic(t, "flush.messages", "1")
			presetTopic(t, "max.message.bytes", strconv.Itoa(MaxVisitBytes))
			shapeInternalTopic(t, 1, settings.HTTP.TopicFactor, settings.HTTP.TopicSegmentBytes)
		case len(t.ReplicaAssignment) == 0:
			if t.NumPartitions == -1 && settings.DefaultPartitions > 1 {
				t.NumPartitions = settings.DefaultPartitions
			}
			if t.ReplicationFactor == -1 && settings.DefaultReplicationFactor > 1 {
				t.ReplicationFactor = settings.DefaultReplicationFactor
			}
		}
	}
	return req
}

// presetTopic gives a topic a setting, unless the request does: the last value of a name wins.
func presetTopic(t *kmsg.CreateTopicsRequestTopic, name, value string) {
	t.Configs = slices.Insert(t.Configs, 0, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
}

// shapeInternalTopic also holds for an operator who creates the topic, and might forget to have it compacted.
func shapeInternalTopic(t *kmsg.CreateTopicsRequestTopic, partitions int32, factor int16, segmentBytes int) {
	presetTopic(t, "cleanup.policy", "compact")
	presetTopic(t, "compression.type", "producer")
	presetTopic(t, segmentSetting(segmentBytes), strconv.Itoa(segmentBytes))
	if t.NumPartitions == -1 && len(t.ReplicaAssignment) == 0 {
		t.NumPartitions = partitions
	}
	if t.ReplicationFactor == -1 && len(t.ReplicaAssignment) == 0 {
		t.ReplicationFactor = factor
	}
}

// segmentSetting names the one that takes a size. segment.bytes starts at 1 MiB.
func segmentSetting(sizeBytes int) string {
	if sizeBytes < 1<<20 {
		return "internal.segment.bytes"
	}
	return "segment.bytes"
}

// creationOf asks for one of the brokers' own topics.
func (b *Broker) creationOf(name string) *kmsg.CreateTopicsRequest {
	return b.withDefaults(&kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: autoCreateTimeoutMs, Topics: []kmsg.CreateTopicsRequestTopic{
		{Topic: name, NumPartitions: -1, ReplicationFactor: -1},
	}})
}

// notCreated says why such a topic is not there. Its creation may be nil.
func notCreated(name, settings string, creation *Proposal) *kafka.Error {
	if creation != nil && creation.Err == nil {
		for _, row := range creation.Response.(*kmsg.CreateTopicsResponse).Topics {
			if row.ErrorMessage != nil {
				return kafka.CoordinatorNotAvailable.Errorf("%s cannot be created; check the settings %s. %s", name, settings, *row.ErrorMessage)
			}
		}
	}
	return kafka.CoordinatorNotAvailable.Errorf("%s has not been created yet.", name)
}
