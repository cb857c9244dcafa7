package controller

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// useDefault in place of a count asks for the broker's setting (KIP-464).
const useDefault = -1

// CreateTopics decides each topic on its own.
func (d *Decision) CreateTopics(req *kmsg.CreateTopicsRequest) *kmsg.CreateTopicsResponse {
	topics, repeated := distinct(req.Topics, func(t kmsg.CreateTopicsRequestTopic) string { return t.Topic })
	var partitions int64
	for i := range topics {
		partitions += int64(max(d.partitionCount(&topics[i]), 1))
	}
	tooMany := checkNewPartitions(partitions)

	resp := kmsg.NewPtrCreateTopicsResponse()
	for _, asked := range topics {
		row := kmsg.NewCreateTopicsResponseTopic()
		row.Topic = asked.Topic
		err := tooMany
		if repeated[asked.Topic] {
			err = kafka.InvalidRequest.Errorf("The request names this topic twice.")
		}
		if err == nil {
			err = d.createTopic(&asked, req.ValidateOnly, &row)
		}
		row.ErrorCode, row.ErrorMessage = err.Wire()
		resp.Topics = append(resp.Topics, row)
	}
	return resp
}

func (d *Decision) createTopic(asked *kmsg.CreateTopicsRequestTopic, validateOnly bool, row *kmsg.CreateTopicsResponseTopic) *kafka.Error {
	err := d.checkNewName(asked.Topic)
	if err != nil {
		return err
	}
	topic := &metadata.TopicRecord{Name: asked.Topic, ID: kafka.NewUUID(d.random)}
	if topic.Overrides, err = overrides(asked.Configs); err != nil {
		return err
	}
	if err := config.CheckTopic(topic.ConfigOverrides()); err != nil {
		return kafka.InvalidConfig.Errorf("%v", err)
	}
	if len(asked.ReplicaAssignment) > 0 {
		topic.Replicas, err = d.assignedReplicas(asked)
	} else {
		if topic.Fits = slices.Contains(fittedTopics, asked.Topic) && asked.ReplicationFactor == useDefault; topic.Fits {
			asked.ReplicationFactor = int16(min(max(len(d.acrossRacks(false)), 1), fullFactor))
		}
		topic.Replicas, err = d.placedReplicas(asked)
	}
	if err != nil {
		return err
	}
	if !validateOnly {
		d.setTopic(topic, 0)
	}
	row.TopicID, row.NumPartitions, row.ReplicationFactor = topic.ID, int32(len(topic.Replicas)), int16(len(topic.Replicas[0]))
	for _, e := range d.Local.DescribeTopic(topic.ConfigOverrides()) {
		row.Configs = append(row.Configs, kmsg.CreateTopicsResponseTopicConfig{
			Name: e.Name, Value: e.Value, ReadOnly: e.ReadOnly, Source: int8(e.Source), IsSensitive: e.Sensitive,
		})
	}
	return nil
}

func (d *Decision) checkNewName(name string) *kafka.Error {
	if err := kafka.CheckTopicName(name); err != nil {
		return err
	}
	switch other := d.Colliding(name); {
	case name == "__cluster_metadata":
		return kafka.InvalidRequest.Errorf("The name %s is reserved.", name)
	case other == nil:
		return nil
	case other.Name == name:
		return kafka.TopicAlreadyExists.Errorf("Topic '%s' already exists.", name)
	default:
		return kafka.InvalidTopic.Errorf("Topic '%s' collides with '%s': names must differ in more than '.' and '_'.", name, other.Name)
	}
}

// overrides returns the settings by name. The last value of a name wins.
func overrides(asked []kmsg.CreateTopicsRequestTopicConfig) ([]metadata.Override, *kafka.Error) {
	values := map[string]string{}
	for _, c := range asked {
		if c.Value == nil {
			return nil, kafka.InvalidConfig.Errorf("The topic setting %q has a null value.", c.Name)
		}
		values[c.Name] = *c.Value
	}
	return byName(values), nil
}

func (d *Decision) partitionCount(asked *kmsg.CreateTopicsRequestTopic) int {
	if asked.NumPartitions == useDefault {
		return cmp.Or(len(asked.ReplicaAssignment), int(d.Local.DefaultPartitions))
	}
	return cmp.Or(len(asked.ReplicaAssignment), int(asked.NumPartitions))
}

func (d *Decision) placedReplicas(asked *kmsg.CreateTopicsRequestTopic) ([][]kafka.BrokerID, *kafka.Error) {
	partitions, factor := d.partitionCount(asked), asked.ReplicationFactor
	if factor == useDefault {
		factor = d.Local.DefaultReplicationFactor
	}
	if factor < 1 {
		return nil, kafka.InvalidReplicationFactor.Errorf("The replication factor is %d. It must be at least 1, or -1 for the default.", factor)
	}
	if partitions < 1 {
		return nil, kafka.InvalidPartitions.Errorf("The number of partitions is %d. It must be at least 1, or -1 for the default.", partitions)
	}
	return d.place(partitions, int(factor))
}

func (d *Decision) assignedReplicas(asked *kmsg.CreateTopicsRequestTopic) ([][]kafka.BrokerID, *kafka.Error) {
	if asked.NumPartitions != useDefault || asked.ReplicationFactor != useDefault {
		return nil, kafka.InvalidRequest.Errorf("With a replica assignment, the number of partitions and the replication factor must be -1.")
	}
	replicas := make([][]kafka.BrokerID, len(asked.ReplicaAssignment))
	for _, a := range asked.ReplicaAssignment {
		if a.Partition < 0 || int(a.Partition) >= len(replicas) || replicas[a.Partition] != nil {
			return nil, kafka.InvalidReplicaAssignment.Errorf("The assignment must name each partition from 0 to %d once.", len(replicas)-1)
		}
		var err *kafka.Error
		if replicas[a.Partition], err = d.checkNewReplicas(a.Replicas, len(asked.ReplicaAssignment[0].Replicas)); err != nil {
			return nil, err
		}
	}
	return replicas, nil
}
