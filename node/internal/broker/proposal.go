package broker

import (
	"log/slog"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// propose serves the APIs that are the controller's to answer.
func (c *connection) propose(req kmsg.Request) { c.await(c.submit(req)) }

func (c *connection) submit(req kmsg.Request) *Proposal {
	p := &Proposal{From: c.env.Mail.Self(), Request: req}
	c.away++
	c.env.Mail.Send(c.broker.control, p)
	return p
}

func (p *Proposal) finish(c *connection) {
	if p.Err != nil {
		c.complain(&c.header, slog.Any("error", p.Err))
		p.Response = refusal(p.Request, p.Err)
	}
	c.reply(p.Response)
}

// refusal is the response that gives all that a request names the same error.
func refusal(request kmsg.Request, err *kafka.Error) kmsg.Response {
	code, message := err.Wire()
	response := request.ResponseKind()
	switch resp := response.(type) {
	case *kmsg.CreateTopicsResponse:
		for _, t := range request.(*kmsg.CreateTopicsRequest).Topics {
			resp.Topics = append(resp.Topics, kmsg.CreateTopicsResponseTopic{Topic: t.Topic, ErrorCode: code, ErrorMessage: message, NumPartitions: -1, ReplicationFactor: -1})
		}
	case *kmsg.DeleteTopicsResponse:
		req := request.(*kmsg.DeleteTopicsRequest)
		for _, name := range req.TopicNames {
			resp.Topics = append(resp.Topics, kmsg.DeleteTopicsResponseTopic{Topic: &name, ErrorCode: code, ErrorMessage: message})
		}
		for _, t := range req.Topics {
			resp.Topics = append(resp.Topics, kmsg.DeleteTopicsResponseTopic{Topic: t.Topic, TopicID: t.TopicID, ErrorCode: code, ErrorMessage: message})
		}
	case *kmsg.CreatePartitionsResponse:
		for _, t := range request.(*kmsg.CreatePartitionsRequest).Topics {
			resp.Topics = append(resp.Topics, kmsg.CreatePartitionsResponseTopic{Topic: t.Topic, ErrorCode: code, ErrorMessage: message})
		}
	case *kmsg.AlterConfigsResponse:
		for _, r := range request.(*kmsg.AlterConfigsRequest).Resources {
			resp.Resources = append(resp.Resources, kmsg.AlterConfigsResponseResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName, ErrorCode: code, ErrorMessage: message})
		}
	case *kmsg.IncrementalAlterConfigsResponse:
		for _, r := range request.(*kmsg.IncrementalAlterConfigsRequest).Resources {
			resp.Resources = append(resp.Resources, kmsg.IncrementalAlterConfigsResponseResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName, ErrorCode: code, ErrorMessage: message})
		}
	case *kmsg.ElectLeadersResponse:
		resp.ErrorCode = code
		for _, t := range request.(*kmsg.ElectLeadersRequest).Topics {
			rows := kmsg.ElectLeadersResponseTopic{Topic: t.Topic}
			for _, index := range t.Partitions {
				rows.Partitions = append(rows.Partitions, kmsg.ElectLeadersResponseTopicPartition{Partition: index, ErrorCode: code})
			}
			resp.Topics = append(resp.Topics, rows)
		}
	case *kmsg.AlterPartitionAssignmentsResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.ListPartitionReassignmentsResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.DescribeQuorumResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.DescribeClusterResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.InitProducerIDResponse: // this is the code on which every producer tries again
		resp.ErrorCode, resp.ProducerID, resp.ProducerEpoch = int16(kafka.CoordinatorLoadInProgress), int64(kafka.NoProducer), -1
	}
	return response
}
