package client

import "github.com/twmb/franz-go/pkg/kmsg"

// The calls in this file are an operator's, and make one attempt each.

// Reassign moves a partition to these replicas. Nil cancels a reassignment.
func (c *Client) Reassign(p Partition, replicas []int32, done func(error)) {
	request := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	request.TimeoutMillis = c.brokerTimeoutMs()
	request.Topics = []kmsg.AlterPartitionAssignmentsRequestTopic{{
		Topic: p.Topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Partition: p.Index, Replicas: replicas}},
	}}
	c.sendAnywhere(newCall(request, func(response *kmsg.AlterPartitionAssignmentsResponse, err error) {
		var topic kmsg.AlterPartitionAssignmentsResponseTopic
		var row kmsg.AlterPartitionAssignmentsResponseTopicPartition
		if err == nil {
			err = orRefusal(nil, response.ErrorCode, response.ErrorMessage)
		}
		if err == nil {
			topic, err = onlyRow(c, response.Topics)
		}
		if err == nil {
			row, err = onlyRow(c, topic.Partitions)
		}
		done(c.verdict(err, row.ErrorCode, row.ErrorMessage))
	}))
}

// An Election is a way to choose a leader.
type Election int8

// The elections, as ElectLeaders numbers them.
const (
	Preferred Election = iota
	Unclean
)

// Elect asks for an election in a partition.
func (c *Client) Elect(p Partition, election Election, done func(error)) {
	request := kmsg.NewPtrElectLeadersRequest()
	request.ElectionType, request.TimeoutMillis = int8(election), c.brokerTimeoutMs()
	request.Topics = []kmsg.ElectLeadersRequestTopic{{Topic: p.Topic, Partitions: []int32{p.Index}}}
	c.sendAnywhere(newCall(request, func(response *kmsg.ElectLeadersResponse, err error) {
		var topic kmsg.ElectLeadersResponseTopic
		var row kmsg.ElectLeadersResponseTopicPartition
		if err == nil {
			err = orRefusal(nil, response.ErrorCode, nil)
		}
		if err == nil {
			topic, err = onlyRow(c, response.Topics)
		}
		if err == nil {
			row, err = onlyRow(c, topic.Partitions)
		}
		done(c.verdict(err, row.ErrorCode, row.ErrorMessage))
	}))
}

// SetTopicSetting changes one setting of a topic.
func (c *Client) SetTopicSetting(topic, key, value string, done func(error)) {
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Op: kmsg.IncrementalAlterConfigOpSet, Value: &value}},
	}}
	c.sendAnywhere(newCall(request, func(response *kmsg.IncrementalAlterConfigsResponse, err error) {
		var row kmsg.IncrementalAlterConfigsResponseResource
		if err == nil {
			row, err = onlyRow(c, response.Resources)
		}
		done(c.verdict(err, row.ErrorCode, row.ErrorMessage))
	}))
}
