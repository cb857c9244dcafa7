package client

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
)

// The calls in this file make one attempt each: whether a second is safe is for
// the caller to say.

// A Topic is one life of a topic's name.
type Topic struct {
	Name       string
	ID         TopicID
	Partitions int32
}

// CreateTopic creates a topic with the default replication factor.
func (c *Client) CreateTopic(name string, partitions int32, settings map[string]string, done func(Topic, error)) {
	c.CreatePlacedTopic(name, partitions, Placement{}, settings, done)
}

// A Placement says where a topic's replicas go. The zero value is the brokers' default.
type Placement struct {
	Factor int16
	// Replicas, if set, are those of every partition, the preferred leader first.
	Replicas []int32
}

// CreatePlacedTopic creates a topic with a replication factor or an assignment.
func (c *Client) CreatePlacedTopic(name string, partitions int32, placement Placement, settings map[string]string, done func(Topic, error)) {
	topic := kmsg.NewCreateTopicsRequestTopic()
	topic.Topic, topic.NumPartitions, topic.ReplicationFactor = name, partitions, cmp.Or(placement.Factor, -1)
	if len(placement.Replicas) > 0 {
		topic.NumPartitions, topic.ReplicationFactor = -1, -1
		for i := range partitions {
			topic.ReplicaAssignment = append(topic.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: i, Replicas: placement.Replicas})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: new(settings[key])})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics, request.TimeoutMillis = append(request.Topics, topic), c.brokerTimeoutMs()
	c.sendAnywhere(newCall(request, func(response *kmsg.CreateTopicsResponse, err error) {
		var row kmsg.CreateTopicsResponseTopic
		if err == nil {
			row, err = onlyRow(c, response.Topics)
		}
		done(Topic{name, row.TopicID, partitions}, c.verdict(err, row.ErrorCode, row.ErrorMessage))
	}))
}

// GrowTopic raises the number of a topic's partitions.
func (c *Client) GrowTopic(name string, partitions int32, done func(error)) {
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.TimeoutMillis = c.brokerTimeoutMs()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: name, Count: partitions}}
	c.sendAnywhere(newCall(request, func(response *kmsg.CreatePartitionsResponse, err error) {
		var row kmsg.CreatePartitionsResponseTopic
		if err == nil {
			row, err = onlyRow(c, response.Topics)
		}
		done(c.verdict(err, row.ErrorCode, row.ErrorMessage))
	}))
}

// DeleteTopic deletes a topic by its id if that is set and the broker takes
// ids, and otherwise by its name.
func (c *Client) DeleteTopic(topic Topic, done func(error)) {
	target := kmsg.DeleteTopicsRequestTopic{TopicID: topic.ID}
	if topic.ID == (TopicID{}) {
		target.Topic = &topic.Name
	}
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TimeoutMillis = c.brokerTimeoutMs()
	request.TopicNames, request.Topics = []string{topic.Name}, []kmsg.DeleteTopicsRequestTopic{target}
	c.sendAnywhere(newCall(request, func(response *kmsg.DeleteTopicsResponse, err error) {
		var row kmsg.DeleteTopicsResponseTopic
		if err == nil {
			row, err = onlyRow(c, response.Topics)
		}
		done(c.verdict(err, row.ErrorCode, row.ErrorMessage))
	}))
}

// ListTopics returns every topic.
func (c *Client) ListTopics(done func([]Topic, error)) {
	c.sendAnywhere(newCall(kmsg.NewPtrMetadataRequest(), func(response *kmsg.MetadataResponse, err error) {
		if err != nil {
			done(nil, err)
			return
		}
		var topics []Topic
		for _, t := range response.Topics {
			if t.Topic != nil {
				topics = append(topics, Topic{*t.Topic, t.TopicID, int32(len(t.Partitions))})
			}
		}
		done(topics, nil)
	}))
}

// The timestamps with which [Client.ListOffset] asks for the ends of a log.
const (
	Latest   int64 = -1
	Earliest int64 = -2
)

// A lookup is a ListOffset that waits for a route.
type lookup struct {
	partition   Partition
	timestampMs int64
	done        func(Found, error)
	deadline    env.Time
}

// ListOffset finds the first offset whose timestamp is at or after the one
// given, or -1 if there is none.
func (c *Client) ListOffset(p Partition, timestampMs int64, done func(offset int64, err error)) {
	c.FindOffset(p, timestampMs, func(found Found, err error) { done(found.Offset, err) })
}

// Found is an offset, and the broker that gave it.
type Found struct {
	Offset int64
	Broker int32
}

// FindOffset is [Client.ListOffset] for a caller that must know who answered.
func (c *Client) FindOffset(p Partition, timestampMs int64, done func(Found, error)) {
	c.lookups = append(c.lookups, &lookup{p, timestampMs, done, c.env.Clock.Now().Add(c.options.RequestTimeout)})
	c.unflushed = true
}

func (c *Client) flushLookups(now env.Time) {
	var overdue []*lookup
	c.lookups = slices.DeleteFunc(c.lookups, func(l *lookup) bool {
		leader, ok := c.routes.find(l.partition)
		switch {
		case ok:
			c.sendLookup(l, leader)
		case l.deadline <= now:
			overdue = append(overdue, l)
		}
		return ok || l.deadline <= now
	})
	for _, l := range overdue {
		l.done(Found{}, ErrTimeout)
	}
}

func (c *Client) sendLookup(l *lookup, leader route) {
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Partition, partition.Timestamp, partition.CurrentLeaderEpoch = l.partition.Index, l.timestampMs, leader.leaderEpoch
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = c.options.isolationLevel()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: l.partition.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}}}
	c.send(leader.address, controlLane, newCall(request, func(response *kmsg.ListOffsetsResponse, err error) {
		var topic kmsg.ListOffsetsResponseTopic
		var row kmsg.ListOffsetsResponseTopicPartition
		if err == nil {
			topic, err = onlyRow(c, response.Topics)
		}
		if err == nil {
			row, err = onlyRow(c, topic.Partitions)
		}
		if err = orRefusal(err, row.ErrorCode, nil); err != nil {
			c.routes.forget(l.partition.Topic)
		}
		l.done(Found{row.Offset, leader.broker}, err)
	}))
}

// brokerTimeoutMs is how long a broker may work on a request. It is short of the
// client's own patience, so that a broker that gives up is heard to.
func (c *Client) brokerTimeoutMs() int32 {
	return int32((c.options.RequestTimeout * 3 / 4).Milliseconds())
}

// verdict is [orRefusal] for a request that a broker forwards. One that cannot reach the controller is left for the next.
func (c *Client) verdict(err error, code int16, message *string) error {
	if err = orRefusal(err, code, message); isOneOf(err, kerr.RequestTimedOut, kerr.NotController) {
		c.bootstraps++
	}
	return err
}

// onlyRow returns the answer to a request about one thing.
func onlyRow[Row any](c *Client, rows []Row) (row Row, err error) {
	if len(rows) != 1 {
		return row, c.complain(fmt.Errorf("%d rows of %T for a request about one", len(rows), row))
	}
	return rows[0], nil
}

// orRefusal returns err, or else the error that a row of a reply stands for.
func orRefusal(err error, code int16, message *string) error {
	switch {
	case err != nil || code == 0:
		return err
	case message == nil:
		return kerr.ErrorForCode(code)
	}
	return fmt.Errorf("%w (%s)", kerr.ErrorForCode(code), *message)
}
