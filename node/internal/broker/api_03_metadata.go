package broker

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/wire"
)

// maxAutoCreated bounds the topics that one Metadata request creates. The rest
// are reported as unknown, and the client's next request creates more.
const maxAutoCreated = 100

// maxNamedTopics bounds the memory of one request, in which a few bytes can ask for a row of hundreds.
const maxNamedTopics = 200_000

// autoCreateTimeoutMs bounds how long a missing controller holds up the answer about other topics.
const autoCreateTimeoutMs = 2000

// A metadataCall is a Metadata request that may be waiting for its topics to be created.
type metadataCall struct {
	request  *kmsg.MetadataRequest
	topics   []wire.Topic // distinct
	creation *Proposal
	denied   map[wire.Topic]bool
}

func (c *connection) metadata(req *kmsg.MetadataRequest) {
	if len(req.Topics) > maxNamedTopics {
		c.fail(&c.header, fmt.Errorf("it names %d topics, and the limit is %d", len(req.Topics), maxNamedTopics))
		return
	}
	call, seen := &metadataCall{request: req, denied: map[wire.Topic]bool{}}, map[wire.Topic]bool{}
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
		if create := call.missingTopics(c); len(create.Topics) > 0 {
			call.creation = c.submit(c.broker.withDefaults(create))
		}
	}
	c.await(call)
}

func (call *metadataCall) missingTopics(c *connection) *kmsg.CreateTopicsRequest {
	image, create := c.image(), &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: autoCreateTimeoutMs}
	for _, t := range call.topics {
		switch {
		case t.ID != kafka.UUID{} || image.Topic(t.Name) != nil || !c.sees(acl.Describe, acl.Topic, t.Name):
		case !c.sees(acl.Create, acl.Cluster, acl.ClusterName) && !c.may(acl.Create, acl.Topic, t.Name):
			call.denied[t] = true
		case len(create.Topics) < maxAutoCreated && kafka.CheckTopicName(t.Name) == nil && (!metadata.Internal(t.Name) || metadata.Coordinated(t.Name)):
			create.Topics = append(create.Topics, kmsg.CreateTopicsRequestTopic{Topic: t.Name, NumPartitions: -1, ReplicationFactor: -1})
		}
	}
	return create
}

func (call *metadataCall) finish(c *connection) {
	req, image, resp := call.request, c.image(), kmsg.NewPtrMetadataResponse()
	resp.ClusterID, resp.ControllerID, resp.Brokers = &image.Cluster.ID, int32(c.adminBroker(image)), c.reachableBrokers(image)
	if req.IncludeClusterAuthorizedOperations {
		resp.AuthorizedOperations = c.clusterOperations()
	}
	// Null asks for every topic. Version 0 has no null, and means the same by empty.
	if req.Topics == nil || req.Version == 0 && len(req.Topics) == 0 {
		for t := range image.Topics() {
			if c.sees(c.rule.topics, acl.Topic, t.Name) {
				resp.Topics = append(resp.Topics, call.describe(c, image, t))
			}
		}
	}
	for _, named := range call.topics {
		t := image.Topic(named.Name)
		if named.ID != (kafka.UUID{}) {
			t = image.TopicByID(named.ID)
		}
		switch byID := named.ID != (kafka.UUID{}); {
		case call.denied[named] || !c.mayReach(image, named, byID):
			row := kmsg.NewMetadataResponseTopic()
			if row.TopicID, row.ErrorCode = named.ID, int16(kafka.TopicAuthorizationFailed); !byID {
				row.Topic = &named.Name
			}
			resp.Topics = append(resp.Topics, row)
		case t != nil:
			resp.Topics = append(resp.Topics, call.describe(c, image, t))
		default:
			resp.Topics = append(resp.Topics, call.describeMissing(c, named))
		}
	}
	c.reply(resp)
}

// adminBroker is the one that clients are told is the controller. With ZooKeeper that
// is the truth, as in Kafka, but any live broker forwards their requests.
func (c *connection) adminBroker(image *metadata.Image) kafka.BrokerID {
	if id := image.Cluster.Controller; id != nil && image.Live(*id) {
		return *id
	}
	if i := slices.IndexFunc(image.Brokers, func(b metadata.Broker) bool { return !b.Fenced }); i >= 0 && !image.Live(c.broker.id) {
		return image.Brokers[i].ID
	}
	return c.broker.id
}

// reachableBrokers lists the live brokers as the clients of this listener reach them.
func (c *connection) reachableBrokers(image *metadata.Image) (brokers []kmsg.MetadataResponseBroker) {
	for i := range image.Brokers {
		if row, ok := c.reach(&image.Brokers[i]); ok && !image.Brokers[i].Fenced {
			brokers = append(brokers, row)
		}
	}
	return brokers
}

func (c *connection) reach(b *metadata.Broker) (kmsg.MetadataResponseBroker, bool) {
	e, ok := b.Endpoint(c.listener.Name)
	row := kmsg.MetadataResponseBroker{NodeID: int32(b.ID), Host: e.Host, Port: e.Port}
	if b.Rack != "" {
		row.Rack = &b.Rack
	}
	return row, ok
}

func (call *metadataCall) newRow(c *connection, name string) kmsg.MetadataResponseTopic {
	row := kmsg.NewMetadataResponseTopic()
	if call.request.IncludeTopicAuthorizedOperations {
		row.AuthorizedOperations = c.judge().Operations(acl.Topic, name)
	}
	return row
}

func (call *metadataCall) describe(c *connection, image *metadata.Image, t *metadata.Topic) kmsg.MetadataResponseTopic {
	row := call.newRow(c, t.Name)
	row.Topic, row.TopicID, row.IsInternal = &t.Name, t.ID, metadata.Internal(t.Name)
	row.Partitions = make([]kmsg.MetadataResponseTopicPartition, len(t.Partitions))
	for i, p := range t.Partitions {
		row.Partitions[i] = kmsg.MetadataResponseTopicPartition{
			Partition: int32(i), Leader: int32(p.Leader), LeaderEpoch: int32(p.LeaderEpoch),
			Replicas: kafka.Numbers(t.Replicas[i]), ISR: kafka.Numbers(p.ISR), OfflineReplicas: offlineReplicas(image, t, i),
		}
		if p.Leader == kafka.NoBroker {
			row.Partitions[i].ErrorCode = int16(kafka.LeaderNotAvailable)
		}
	}
	return row
}

func offlineReplicas(image *metadata.Image, t *metadata.Topic, index int) (offline []int32) {
	for _, id := range t.Replicas[index] {
		if !image.Live(id) || slices.Contains(t.Partitions[index].Offline, id) {
			offline = append(offline, int32(id))
		}
	}
	return offline
}

func (call *metadataCall) describeMissing(c *connection, named wire.Topic) kmsg.MetadataResponseTopic {
	row := call.newRow(c, named.Name)
	if named.ID != (kafka.UUID{}) {
		row.TopicID, row.ErrorCode = named.ID, int16(kafka.UnknownTopicID)
		return row
	}
	row.Topic, row.IsInternal, row.ErrorCode = &named.Name, metadata.Internal(named.Name), int16(kafka.UnknownTopicOrPartition)
	if kafka.CheckTopicName(named.Name) != nil {
		row.ErrorCode = int16(kafka.InvalidTopic)
	} else if call.creation != nil && call.creation.Err == nil {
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
