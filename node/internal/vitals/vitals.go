// Package vitals is the mail in which a node's machines tell its monitor what they have counted.
//
// It imports env, health and kafka.
package vitals

import (
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/health"
	"odradek/node/internal/kafka"
)

// A Tally is what a connection has served since its last one.
type Tally struct {
	Requests []Requests
	Topics   []Topic
}

// Requests is the times that those of one kind have taken. The names are Kafka's.
type Requests struct {
	Name  string
	Times Histogram
}

// A Topic is one's traffic.
type Topic struct {
	ID kafka.UUID
	health.Traffic
}

// A Counter gathers a connection's next tally.
type Counter struct {
	tally  Tally
	places map[kafka.UUID]int
}

// Request counts one that has been answered.
func (c *Counter) Request(name string, took time.Duration) {
	i := 0
	for i < len(c.tally.Requests) && c.tally.Requests[i].Name != name {
		i++
	}
	if i == len(c.tally.Requests) {
		c.tally.Requests = append(c.tally.Requests, Requests{Name: name})
	}
	c.tally.Requests[i].Times.Observe(took)
}

// Topic returns a topic's counts, until the next call.
func (c *Counter) Topic(id kafka.UUID) *health.Traffic {
	i, known := c.places[id]
	if !known {
		if c.places == nil {
			c.places = map[kafka.UUID]int{}
		}
		i, c.tally.Topics = len(c.tally.Topics), append(c.tally.Topics, Topic{ID: id})
		c.places[id] = i
	}
	return &c.tally.Topics[i].Traffic
}

// Take returns the tally, and begins the next.
func (c *Counter) Take() *Tally {
	tally := c.tally
	c.tally = Tally{}
	clear(c.places)
	return &tally
}

// A Census goes to a shard, and comes back with its state.
type Census struct {
	From     env.Address
	Replicas []Replica
	// FailedDirs and FullDirs are of log.dirs.
	FailedDirs, FullDirs []string
	// These count from the start.
	Syncs                        Histogram
	ScrubbedBytes, MendedBatches int64
}

// Sum adds up those of all shards.
func Sum(censuses []*Census) *Census {
	sum := &Census{}
	for _, c := range censuses {
		sum.Replicas, sum.FailedDirs, sum.FullDirs = append(sum.Replicas, c.Replicas...), union(sum.FailedDirs, c.FailedDirs), union(sum.FullDirs, c.FullDirs)
		sum.ScrubbedBytes, sum.MendedBatches = sum.ScrubbedBytes+c.ScrubbedBytes, sum.MendedBatches+c.MendedBatches
		sum.Syncs.Add(&c.Syncs)
	}
	return sum
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(a, b...))))
}

// Damaged names the replicas that are.
func (c *Census) Damaged() (names []string) {
	for _, r := range c.Replicas {
		if r.Damaged {
			names = append(names, r.String())
		}
	}
	return names
}

// A Replica is one that is open.
type Replica struct {
	kafka.TopicPartition
	Dir                       string
	SizeBytes                 int64
	Start, HighWatermark, End kafka.Offset
	Damaged                   bool
}

// Shards tells the monitor where a census goes.
type Shards []env.Address

// A Standing is the control machine's news of the node.
type Standing struct {
	// Serving lasts from the end of its start to the beginning of its shutdown.
	Serving bool
	// Controller is the one that it has last heard from, or NoBroker. Adrift says that it has lost them all.
	Controller kafka.BrokerID
	Adrift     bool
}

// An Inquiry goes to the monitor, and comes back with all of the Vitals that no census has.
type Inquiry struct {
	From env.Address
	health.Vitals
}

// Subject implements env.Message.
func (*Tally) Subject() string { return "tally" }

// Subject implements env.Message.
func (*Census) Subject() string { return "census" }

// Subject implements env.Message.
func (Shards) Subject() string { return "shards" }

// Subject implements env.Message.
func (Standing) Subject() string { return "standing" }

// Subject implements env.Message.
func (*Inquiry) Subject() string { return "inquiry" }
