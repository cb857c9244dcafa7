package broker

import (
	"log/slog"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/wire"
)

// Without an authorizer, everyone may do all that a resource has (KIP-430).
const (
	everyTopicOperation = 1<<kmsg.ACLOperationRead | 1<<kmsg.ACLOperationWrite | 1<<kmsg.ACLOperationCreate |
		1<<kmsg.ACLOperationDelete | 1<<kmsg.ACLOperationAlter | 1<<kmsg.ACLOperationDescribe |
		1<<kmsg.ACLOperationDescribeConfigs | 1<<kmsg.ACLOperationAlterConfigs
	everyClusterOperation = 1<<kmsg.ACLOperationCreate | 1<<kmsg.ACLOperationAlter | 1<<kmsg.ACLOperationDescribe |
		1<<kmsg.ACLOperationClusterAction | 1<<kmsg.ACLOperationDescribeConfigs | 1<<kmsg.ACLOperationAlterConfigs |
		1<<kmsg.ACLOperationIdempotentWrite
)

// maxAutoCreated bounds the topics that one Metadata request creates. The rest
// are reported as unknown, and the client's next request creates more.
const maxAutoCreated = 100

// A metadataCall is a Metadata request that may be waiting for its topics to be created.
type metadataCall struct {
	request  *kmsg.MetadataRequest
	topics   []wire.Topic // distinct
	creation *Proposal
}

func (c *connection) metadata(req *kmsg.MetadataRequest) {
	call, seen := &metadataCall{request: req}, map[wire.Topic]bool{}
	for _, t := range req.Topics {
		named := wire.Topic{ID: t.TopicID}
		if t.Topic != nil && named.ID == (kafka.UUID{}) {
			named.Name = *t.Topic
		}
		if !seen[named] {
			seen[named], call.topics = true, append(call.topics, named)
		}
	}
	// Before v4 a client could not decline.
	if c.broker.settings.AutoCreateTopics && (req.AllowAutoTopicCreation || req.Version < 4) {
		if create := missingTopics(c.image(), call.topics); len(create.Topics) > 0 {
			call.creation = c.submit(create)
		}
	}
	c.await(call)
}

func missingTopics(image *metadata.Image, topics []wire.Topic) *kmsg.CreateTopicsRequest {
	create := kmsg.NewPtrCreateTopicsRequest()
	for _, t := range topics {
		if len(create.Topics) < maxAutoCreated && image.Topic(t.Name) == nil && kafka.CheckTopicName(t.Name) == nil && !metadata.Internal(t.Name) {
			create.Topics = append(create.Topics, kmsg.CreateTopicsRequestTopic{Topic: t.Name, NumPartitions: -1, ReplicationFactor: -1})
		}
	}
	return create
}

func (call *metadataCall) finish(c *connection) {
	req, image, resp := call.request, c.image(), kmsg.NewPtrMetadataResponse()
	resp.ClusterID, resp.ControllerID, resp.Brokers = &image.Cluster.ID, int32(c.broker.id), c.reachableBrokers(image)
	if req.IncludeClusterAuthorizedOperations {
		resp.AuthorizedOperations = everyClusterOperation
	}
	// Null asks for every topic. Version 0 has no null, and means the same by empty.
	if req.Topics == nil || req.Version == 0 && len(req.Topics) == 0 {
		for t := range image.Topics() {
			resp.Topics = append(resp.Topics, call.describe(t))
		}
	}
	for _, named := range call.topics {
		t := image.Topic(named.Name)
		if named.ID != (kafka.UUID{}) {
			t = image.TopicByID(named.ID)
		}
		if t != nil {
			resp.Topics = append(resp.Topics, call.describe(t))
		} else {
			resp.Topics = append(resp.Topics, call.describeMissing(c, named))
		}
	}
	c.reply(resp)
}

// reachableBrokers lists the brokers as the clients of this listener reach them.
func (c *connection) reachableBrokers(image *metadata.Image) (brokers []kmsg.MetadataResponseBroker) {
	for _, b := range image.Brokers {
		for _, e := range b.Endpoints {
			if e.Listener != c.listener {
				continue
			}
			row := kmsg.MetadataResponseBroker{NodeID: int32(b.ID), Host: e.Host, Port: e.Port}
			if b.Rack != "" {
				row.Rack = &b.Rack
			}
			brokers = append(brokers, row)
		}
	}
	return brokers
}

func (call *metadataCall) newRow() kmsg.MetadataResponseTopic {
	row := kmsg.NewMetadataResponseTopic()
	if call.request.IncludeTopicAuthorizedOperations {
		row.AuthorizedOperations = everyTopicOperation
	}
	return row
}

func (call *metadataCall) describe(t *metadata.Topic) kmsg.MetadataResponseTopic {
	row := call.newRow()
	row.Topic, row.TopicID, row.IsInternal = &t.Name, t.ID, metadata.Internal(t.Name)
	row.Partitions = make([]kmsg.MetadataResponseTopicPartition, len(t.Partitions))
	for i, p := range t.Partitions {
		row.Partitions[i] = kmsg.MetadataResponseTopicPartition{
			Partition: int32(i), Leader: int32(p.Leader), LeaderEpoch: int32(p.LeaderEpoch),
			Replicas: brokerNumbers(t.Replicas[i]), ISR: brokerNumbers(p.ISR),
		}
		if p.Leader == kafka.NoBroker {
			row.Partitions[i].ErrorCode, row.Partitions[i].OfflineReplicas = int16(kafka.LeaderNotAvailable), row.Partitions[i].ISR
		}
	}
	return row
}

func brokerNumbers(ids []kafka.BrokerID) []int32 {
	numbers := make([]int32, len(ids))
	for i, id := range ids {
		numbers[i] = int32(id)
	}
	return numbers
}

func (call *metadataCall) describeMissing(c *connection, named wire.Topic) kmsg.MetadataResponseTopic {
	row := call.newRow()
	if named.ID != (kafka.UUID{}) {
		row.TopicID, row.ErrorCode = named.ID, int16(kafka.UnknownTopicID)
		return row
	}
	row.Topic, row.IsInternal, row.ErrorCode = &named.Name, metadata.Internal(named.Name), int16(kafka.UnknownTopicOrPartition)
	if kafka.CheckTopicName(named.Name) != nil {
		row.ErrorCode = int16(kafka.InvalidTopic)
	} else if call.creation != nil {
		// Say why it could not be created. If it was, it has been deleted since.
		for _, t := range call.creation.Response.(*kmsg.CreateTopicsResponse).Topics {
			if code := kafka.Code(t.ErrorCode); t.Topic == named.Name && code != kafka.None && code != kafka.TopicAlreadyExists {
				row.ErrorCode = t.ErrorCode
				c.complain(&c.header, slog.String("topic", t.Topic), slog.Any("error", code.Errorf("%s", *t.ErrorMessage)))
			}
		}
	}
	return row
}
