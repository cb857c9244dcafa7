package broker

import (
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/metadata"
)

func (c *connection) createTopics(req *kmsg.CreateTopicsRequest) { c.propose(c.withDefaults(req)) }

// withDefaults puts this broker's own defaults in, where it has any. An operator who
// sets default.replication.factor on the brokers alone must not get single replicas.
func (c *connection) withDefaults(req *kmsg.CreateTopicsRequest) *kmsg.CreateTopicsRequest {
	settings := c.broker.settings
	for i := range req.Topics {
		t := &req.Topics[i]
		switch {
		case t.Topic == metadata.OffsetsTopic:
			shapeOffsetsTopic(t, &settings.Groups)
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

// shapeOffsetsTopic also holds for an operator who creates the topic, and might forget to have it compacted.
func shapeOffsetsTopic(t *kmsg.CreateTopicsRequestTopic, settings *config.Groups) {
	t.Configs = slices.Insert(t.Configs, 0, // the last value of a name wins
		kmsg.CreateTopicsRequestTopicConfig{Name: "cleanup.policy", Value: new("compact")},
		kmsg.CreateTopicsRequestTopicConfig{Name: "compression.type", Value: new("producer")},
		kmsg.CreateTopicsRequestTopicConfig{Name: segmentSetting(settings.TopicSegmentBytes), Value: new(strconv.Itoa(settings.TopicSegmentBytes))},
	)
	if t.NumPartitions == -1 && len(t.ReplicaAssignment) == 0 {
		t.NumPartitions = settings.TopicPartitions
	}
	if t.ReplicationFactor == -1 && len(t.ReplicaAssignment) == 0 {
		t.ReplicationFactor = settings.TopicFactor
	}
}

// segmentSetting names the one that takes a size. segment.bytes starts at 1 MiB.
func segmentSetting(sizeBytes int) string {
	if sizeBytes < 1<<20 {
		return "internal.segment.bytes"
	}
	return "segment.bytes"
}
