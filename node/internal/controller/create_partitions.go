package controller

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// CreatePartitions grows each topic to the count that is asked for.
func (d *Decision) CreatePartitions(req *kmsg.CreatePartitionsRequest) *kmsg.CreatePartitionsResponse {
	topics, repeated := distinct(req.Topics, func(t kmsg.CreatePartitionsRequestTopic) string { return t.Topic })
	var added int64
	for _, asked := range topics {
		if t := d.Topic(asked.Topic); t != nil {
			added += max(int64(asked.Count)-int64(len(t.Partitions)), 0)
		}
	}
	tooMany := checkNewPartitions(added)

	resp := kmsg.NewPtrCreatePartitionsResponse()
	for _, asked := range topics {
		row := kmsg.NewCreatePartitionsResponseTopic()
		row.Topic = asked.Topic
		err := tooMany
		if repeated[asked.Topic] {
			err = kafka.InvalidRequest.Errorf("The request names this topic twice.")
		}
		if err == nil {
			err = d.grow(&asked, req.ValidateOnly)
		}
		row.ErrorCode, row.ErrorMessage = err.Wire()
		resp.Topics = append(resp.Topics, row)
	}
	return resp
}

func (d *Decision) grow(asked *kmsg.CreatePartitionsRequestTopic, validateOnly bool) *kafka.Error {
	t := d.Topic(asked.Topic)
	if t == nil {
		return kafka.UnknownTopicOrPartition.Errorf("There is no topic %q.", asked.Topic)
	}
	if metadata.Internal(t.Name) {
		return kafka.InvalidTopic.Errorf("%s cannot grow: each key would be looked for in another partition.", t.Name)
	}
	have := len(t.Partitions)
	if int(asked.Count) <= have {
		return kafka.InvalidPartitions.Errorf("The topic has %d partition(s), so %d would not be an increase.", have, asked.Count)
	}
	added, err := d.addedReplicas(asked.Assignment, int(asked.Count)-have, replicationFactor(t, 0))
	if err == nil && !validateOnly {
		grown := t.TopicRecord
		grown.Replicas = slices.Concat(t.Replicas, added)
		d.setTopic(&grown, have)
	}
	return err
}

func (d *Decision) addedReplicas(assigned []kmsg.CreatePartitionsRequestTopicAssignment, count, factor int) ([][]kafka.BrokerID, *kafka.Error) {
	if assigned == nil {
		return d.place(count, factor)
	}
	if len(assigned) != count {
		return nil, kafka.InvalidReplicaAssignment.Errorf("The request adds %d partition(s) but assigns %d.", count, len(assigned))
	}
	added := make([][]kafka.BrokerID, count)
	for i, a := range assigned {
		var err *kafka.Error
		if added[i], err = d.checkNewReplicas(a.Replicas, factor); err != nil {
			return nil, err
		}
	}
	return added, nil
}
