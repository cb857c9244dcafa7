package broker

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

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
	case *kmsg.AddRaftVoterResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.RemoveRaftVoterResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.UnregisterBrokerResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.UpdateFeaturesResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.DescribeClusterResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.DescribeConfigsResponse:
		for _, r := range request.(*kmsg.DescribeConfigsRequest).Resources {
			resp.Resources = append(resp.Resources, kmsg.DescribeConfigsResponseResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName, ErrorCode: code, ErrorMessage: message})
		}
	case *kmsg.WriteTxnMarkersResponse:
		return markersResponse(request.(*kmsg.WriteTxnMarkersRequest), func(_ *kmsg.WriteTxnMarkersRequestMarker, _ kafka.TopicPartition, row *int16) { *row = code })
	case *kmsg.DescribeLogDirsResponse:
		resp.ErrorCode = code
	case *kmsg.ListConfigResourcesResponse:
		resp.ErrorCode = code
	case *kmsg.OffsetCommitResponse, *kmsg.TxnOffsetCommitResponse:
		return refuseGroups(request, err)
	case *kmsg.InitProducerIDResponse: // this is the code on which every producer tries again
		resp.ErrorCode, resp.ProducerID, resp.ProducerEpoch = int16(kafka.CoordinatorLoadInProgress), int64(kafka.NoProducer), -1
	default:
		refuseAccess(request, response, code, message)
	}
	return response
}

// refuseAccess is refusal for the APIs of ACLs, users and quotas.
func refuseAccess(request kmsg.Request, response kmsg.Response, code int16, message *string) {
	switch resp := response.(type) {
	case *kmsg.DescribeACLsResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.CreateACLsResponse:
		resp.Results = slices.Repeat([]kmsg.CreateACLsResponseResult{{ErrorCode: code, ErrorMessage: message}}, len(request.(*kmsg.CreateACLsRequest).Creations))
	case *kmsg.DeleteACLsResponse:
		resp.Results = slices.Repeat([]kmsg.DeleteACLsResponseResult{{ErrorCode: code, ErrorMessage: message}}, len(request.(*kmsg.DeleteACLsRequest).Filters))
	case *kmsg.DescribeClientQuotasResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
	case *kmsg.AlterClientQuotasResponse:
		for _, e := range request.(*kmsg.AlterClientQuotasRequest).Entries {
			row := kmsg.AlterClientQuotasResponseEntry{ErrorCode: code, ErrorMessage: message}
			for _, part := range e.Entity {
				row.Entity = append(row.Entity, kmsg.AlterClientQuotasResponseEntryEntity(part))
			}
			resp.Entries = append(resp.Entries, row)
		}
	case *kmsg.DescribeUserSCRAMCredentialsResponse:
		resp.ErrorCode, resp.ErrorMessage = code, message
		for _, u := range request.(*kmsg.DescribeUserSCRAMCredentialsRequest).Users {
			resp.Results = append(resp.Results, kmsg.DescribeUserSCRAMCredentialsResponseResult{User: u.Name, ErrorCode: code, ErrorMessage: message})
		}
	case *kmsg.AlterUserSCRAMCredentialsResponse:
		req, users := request.(*kmsg.AlterUserSCRAMCredentialsRequest), map[string]bool{}
		for _, d := range req.Deletions {
			users[d.Name] = true
		}
		for _, u := range req.Upsertions {
			users[u.Name] = true
		}
		for _, name := range slices.Sorted(maps.Keys(users)) {
			resp.Results = append(resp.Results, kmsg.AlterUserSCRAMCredentialsResponseResult{User: name, ErrorCode: code, ErrorMessage: message})
		}
	}
}

// addRows appends those of another response of the same API.
func addRows(whole, part kmsg.Response) {
	switch resp := whole.(type) {
	case *kmsg.CreateTopicsResponse:
		resp.Topics = append(resp.Topics, part.(*kmsg.CreateTopicsResponse).Topics...)
	case *kmsg.CreatePartitionsResponse:
		resp.Topics = append(resp.Topics, part.(*kmsg.CreatePartitionsResponse).Topics...)
	case *kmsg.OffsetCommitResponse:
		resp.Topics = append(resp.Topics, part.(*kmsg.OffsetCommitResponse).Topics...)
	case *kmsg.TxnOffsetCommitResponse:
		resp.Topics = append(resp.Topics, part.(*kmsg.TxnOffsetCommitResponse).Topics...)
	case *kmsg.DescribeConfigsResponse:
		resp.Resources = append(resp.Resources, part.(*kmsg.DescribeConfigsResponse).Resources...)
	case *kmsg.AlterConfigsResponse:
		resp.Resources = append(resp.Resources, part.(*kmsg.AlterConfigsResponse).Resources...)
	case *kmsg.IncrementalAlterConfigsResponse:
		resp.Resources = append(resp.Resources, part.(*kmsg.IncrementalAlterConfigsResponse).Resources...)
	case *kmsg.AlterUserSCRAMCredentialsResponse:
		resp.Results = append(resp.Results, part.(*kmsg.AlterUserSCRAMCredentialsResponse).Results...)
	}
}
