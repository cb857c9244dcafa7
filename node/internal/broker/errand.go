package broker

import (
	"odradek/node/env"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/wire"
)

// An errand is work that a connection lends to a shard. While it is away, it
// and the results that it points to are the shard's.
type errand struct {
	from env.Address
	// image routed the errand. A shard that is behind adopts it first.
	image *metadata.Image
}

// A partitionKey tells a partition from one of the same name in a deleted topic.
type partitionKey struct {
	topic kafka.UUID
	index int32
}

// A route is a partition that an image knows, and the way to it.
type route struct {
	key   partitionKey
	topic *metadata.Topic
	shard int
}

// route finds a partition, or gives the code that says it does not exist.
func (b *Broker) route(image *metadata.Image, named wire.Topic, byID bool, index int32) (route, kafka.Code) {
	var topic *metadata.Topic
	if !byID {
		topic = image.Topic(named.Name)
	} else if topic = image.TopicByID(named.ID); topic == nil {
		return route{}, kafka.UnknownTopicID
	}
	if topic == nil || !topic.Has(index) {
		return route{}, kafka.UnknownTopicOrPartition
	}
	return route{partitionKey{topic.ID, index}, topic, shardIndex(topic.Name, index, len(b.shards))}, kafka.None
}

// dispatch sends an errand to a shard.
func (c *connection) dispatch(shard int, m env.Message) {
	c.away++
	c.env.Mail.Send(c.broker.shards[shard], m)
}

// An officeCall is a client's request to a coordinator.
type officeCall interface {
	env.Message
	journal.Reply
}

// callOffice dispatches a call, unless its partition does not exist.
func (c *connection) callOffice(image *metadata.Image, topic string, index int32, call officeCall) {
	if to, code := c.broker.route(image, wire.Topic{Name: topic}, false, index); code == kafka.None {
		c.dispatch(to.shard, call)
	} else {
		call.Refuse(notCoordinator())
	}
}

func notCoordinator() *kafka.Error {
	return kafka.NotCoordinator.Errorf("This broker is not the coordinator.")
}

// led returns the partitions of a topic that this broker leads.
func (b *Broker) led(t *metadata.Topic) (indexes []int32) {
	for index := range int32(len(t.Partitions)) {
		if t.Partitions[index].Leader == b.id {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// image is the newest that the control machine has committed.
func (c *connection) image() *metadata.Image { return c.env.Mail.Posted().(*metadata.Image) }
