package topics

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/client"
)

// BrokerDefault leaves a count to the broker.
const BrokerDefault = -1

// An Assignment is the brokers of each partition, the preferred leader first.
type Assignment [][]int32

// ParseAssignment reads a list such as 1:2,2:3. The broker judges whether it makes sense.
func ParseAssignment(text string) (Assignment, error) {
	var assignment Assignment
	for partition := range strings.SplitSeq(text, ",") {
		var replicas []int32
		for replica := range strings.SplitSeq(partition, ":") {
			id, err := client.ParseBroker(replica)
			if err != nil {
				return nil, err
			}
			replicas = append(replicas, id)
		}
		assignment = append(assignment, replicas)
	}
	return assignment, nil
}

// ParseConfigs reads name=value pairs. Of a repeated name the last wins.
func ParseConfigs(pairs []string) ([]kmsg.CreateTopicsRequestTopicConfig, error) {
	type config = kmsg.CreateTopicsRequestTopicConfig
	var configs []config
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not name=value", pair)
		}
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if err := client.CheckValue(name, value); err != nil {
			return nil, err
		}
		configs = slices.DeleteFunc(configs, func(c config) bool { return c.Name == name })
		configs = append(configs, config{Name: name, Value: &value})
	}
	return configs, nil
}

// A NewTopic has either its two counts or an assignment.
type NewTopic struct {
	Name              string
	Partitions        int32
	ReplicationFactor int16
	Assignment        Assignment
	Configs           []kmsg.CreateTopicsRequestTopicConfig
	MayExist          bool
}

// Create makes a topic.
func (a Admin) Create(ctx context.Context, t NewTopic) error {
	topic := kmsg.CreateTopicsRequestTopic{Topic: t.Name, NumPartitions: t.Partitions, ReplicationFactor: t.ReplicationFactor, Configs: t.Configs}
	for partition, replicas := range t.Assignment {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: replicas})
	}
	request := kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{topic}, TimeoutMillis: a.TimeoutMs()}
	response, err := request.RequestWith(ctx, a.Client)
	if err != nil {
		return err
	}
	for _, result := range response.Topics {
		if result.ErrorCode == 0 {
			fmt.Fprintf(a.Out, "Created topic %s.\n", result.Topic)
		} else if result.ErrorCode != kerr.TopicAlreadyExists.Code || !t.MayExist {
			return client.Refusal(result.ErrorCode, result.ErrorMessage)
		}
	}
	return nil
}

// Grow raises each selected topic to count partitions. An assignment covers the
// old partitions too, which stay where they are.
func (a Admin) Grow(ctx context.Context, s Selection, count int32, assignment Assignment) error {
	found, err := a.find(ctx, s)
	if len(found) == 0 {
		return err
	}
	request := kmsg.CreatePartitionsRequest{TimeoutMillis: a.TimeoutMs()}
	for _, old := range found {
		topic := kmsg.CreatePartitionsRequestTopic{Topic: old.Topic, Count: count}
		for _, replicas := range assignment[min(len(old.Partitions), len(assignment)):] {
			topic.Assignment = append(topic.Assignment, kmsg.CreatePartitionsRequestTopicAssignment{Replicas: replicas})
		}
		request.Topics = append(request.Topics, topic)
	}
	response, err := request.RequestWith(ctx, a.Client)
	if err != nil {
		return err
	}
	for _, result := range response.Topics {
		err = multierr.Append(err, refusal(result.Topic, result.ErrorCode, result.ErrorMessage))
	}
	return err
}

// Delete removes the selected topics.
func (a Admin) Delete(ctx context.Context, s Selection) error {
	found, err := a.find(ctx, s)
	if len(found) == 0 {
		return err
	}
	request := kmsg.DeleteTopicsRequest{TimeoutMillis: a.TimeoutMs()}
	for _, topic := range found {
		request.TopicNames = append(request.TopicNames, topic.Topic) // up to version 5
		request.Topics = append(request.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &topic.Topic})
	}
	response, err := request.RequestWith(ctx, a.Client)
	if err != nil {
		return err
	}
	for _, result := range response.Topics {
		name := s.Name
		if result.Topic != nil {
			name = *result.Topic
		}
		err = multierr.Append(err, refusal(name, result.ErrorCode, result.ErrorMessage))
	}
	return err
}

func refusal(topic string, code int16, message *string) error {
	if err := client.Refusal(code, message); err != nil {
		return fmt.Errorf("topic %q: %w", topic, err)
	}
	return nil
}
