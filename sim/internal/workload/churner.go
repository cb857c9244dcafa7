package workload

import (
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

const (
	// actsPerLife is about how many bursts one life of a topic gets.
	actsPerLife = 4
	// openingGap is the most between a life's first batches, for the news to fall into.
	openingGap = 80 * time.Millisecond
)

// A churner creates a topic, uses it, deletes it and starts over. It names the
// topic by id, so a record that turns up under another id is the broker's doing.
// It deletes with its batches and fetches still under way. As the only writer,
// it can pipeline its first batches, which race the news of the topic to its leaders.
type churner struct {
	*agent
	topic plan.Topic

	current  client.Topic // without an id between two lives
	readers  []*reader
	past     []client.TopicID
	opening  int // batches that this life has yet to begin with
	unopened int // of those, the ones that are not answered
	deleting bool
	busy     bool
}

func (l *Workload) startChurner(t plan.Topic) {
	c := &churner{topic: t}
	settings := plan.Client{Every: max(t.Churn/actsPerLife, time.Millisecond), Timeout: l.plan.Admin.Timeout, Backoff: 100 * time.Millisecond}
	c.agent = l.newAgent("churn-"+t.Name, settings, client.Options{DeliveryTimeout: settings.Timeout, PipelineAtOnce: true}, c)
}

func (c *churner) act() {
	switch {
	case c.busy:
	case c.current.ID == client.TopicID{}:
		c.create()
	case c.deleting:
		c.remove()
	case c.winding:
	case c.opening > 0:
		c.opening, c.unopened = c.opening-1, c.unopened+1
		c.produce(c.readers[0].partition, 1, 50, c.opened)
		c.actSoon(time.Duration(c.random.Int64N(int64(openingGap))))
	case c.unopened > 0: // their order shows only in their answers
	default:
		for range 1 + c.random.IntN(3) {
			c.produce(c.readers[c.random.IntN(len(c.readers))].partition, 1+c.random.IntN(3), 50, func(client.Ack) {})
		}
		if c.random.IntN(actsPerLife) == 0 {
			c.remove()
		}
	}
}

func (c *churner) opened(ack client.Ack) {
	if c.unopened--; ack.Err == nil && ack.Offset == 0 && (errors.Is(ack.FirstErr, kerr.UnknownTopicID) || errors.Is(ack.FirstErr, kerr.NotLeaderForPartition)) {
		c.oracle.Note(plan.FirstBatchEarly, 0)
	}
}

func (c *churner) create() {
	c.busy = true
	c.createTopic(c.topic, func(created client.Topic, ok bool) {
		if !ok || created.ID != (client.TopicID{}) {
			c.adopt(created)
			return
		}
		c.listTopics(func(topics []client.Topic, _ error) {
			if i := slices.IndexFunc(topics, func(t client.Topic) bool { return t.Name == c.topic.Name && !slices.Contains(c.past, t.ID) }); i >= 0 {
				created = topics[i]
			}
			c.adopt(created)
		})
	})
}

// adopt ends an attempt at creation, which has succeeded if it brought an id.
func (c *churner) adopt(t client.Topic) {
	if c.busy, c.current = false, t; t.ID == (client.TopicID{}) {
		return
	}
	if len(c.readers) > 0 {
		c.oracle.Note(plan.TopicRecreated, 0)
	}
	for _, r := range c.readers {
		c.client.StopFetching(r.partition)
	}
	c.readers, c.opening = nil, 3+c.random.IntN(3)
	c.actSoon(0)
	for i := range t.Partitions {
		c.readers = append(c.readers, c.newReader(client.Partition{Topic: t.Name, Index: i, TopicID: t.ID}, nil))
	}
}

func (c *churner) remove() {
	c.busy, c.deleting = true, true
	c.oracle.AllowDeletion(c.current.ID)
	acknowledge := c.beginChange(c.current, true)
	c.client.DeleteTopic(c.current, func(err error) {
		c.busy = false
		if err == nil {
			acknowledge(c.current)
		} else if !errors.Is(err, kerr.UnknownTopicID) { // which says that an earlier attempt got through, perhaps the broker's own
			c.mayRetry("delete "+c.topic.Name, err)
			return
		} else if _, exists := c.oracle.State(client.Partition{Topic: c.topic.Name, TopicID: c.current.ID}); exists {
			return // or that a deposed controller has never heard of the topic
		}
		c.past, c.current, c.deleting = append(c.past, c.current.ID), client.Topic{}, false
		c.actSoon(0)
	})
}

func (c *churner) waiting() string {
	switch {
	case c.deleting || c.current.ID == client.TopicID{}:
		return "the next life of its topic"
	case c.unanswered > 0:
		return "the answers to its batches"
	}
	return ""
}
