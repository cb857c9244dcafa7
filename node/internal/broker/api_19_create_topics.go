package broker

import "github.com/twmb/franz-go/pkg/kmsg"

func (c *connection) createTopics(req *kmsg.CreateTopicsRequest) { c.propose(c.withDefaults(req)) }

// withDefaults puts this broker's own defaults in, where it has any. An operator who
// sets default.replication.factor on the brokers alone must not get single replicas.
func (c *connection) withDefaults(req *kmsg.CreateTopicsRequest) *kmsg.CreateTopicsRequest {
	settings := c.broker.settings
	for i := range req.Topics {
		t := &req.Topics[i]
		if len(t.ReplicaAssignment) > 0 {
			continue
		}
		if t.NumPartitions == -1 && settings.DefaultPartitions > 1 {
			t.NumPartitions = settings.DefaultPartitions
		}
		if t.ReplicationFactor == -1 && settings.DefaultReplicationFactor > 1 {
			t.ReplicationFactor = settings.DefaultReplicationFactor
		}
	}
	return req
}
