package client

import (
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// The epochs with which a member leaves, for good or for its next process.
const (
	leaveEpoch = -1
	awayEpoch  = -2
)

// incremental is the protocol in which heartbeats carry everything (KIP-848).
type incremental struct {
	*Member
	beatAt env.Time
	heard  bool // the coordinator has answered the last heartbeat
	// unconfirmed says that the coordinator is owed a report on the assignment.
	unconfirmed bool

	assignment []kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic
	names      map[TopicID]string
	looking    bool
}

func newIncremental(m *Member) *incremental {
	m.id = kafka.NewUUID(m.client.env.Random).String() // KIP-1082
	return &incremental{Member: m, names: map[TopicID]string{}}
}

func (c *incremental) fenced(err error) bool {
	// The group is not found if it has turned classic since it dropped the member.
	if !isOneOf(err, kerr.FencedMemberEpoch, kerr.UnknownMemberID) && (!errors.Is(err, kerr.GroupIDNotFound) || c.generation == 0) {
		return false
	}
	c.assignment, c.heard, c.beatAt = nil, false, 0
	c.lose()
	return true
}

func (c *incremental) newHeartbeat(epoch int32) *kmsg.ConsumerGroupHeartbeatRequest {
	return &kmsg.ConsumerGroupHeartbeatRequest{
		Group: c.options.Group, MemberID: c.id, MemberEpoch: epoch, InstanceID: optional(c.options.InstanceID), RebalanceTimeoutMillis: -1,
	}
}

func (c *incremental) beat(request *kmsg.ConsumerGroupHeartbeatRequest, done func(*kmsg.ConsumerGroupHeartbeatResponse, error)) {
	c.busy = true
	ask(&c.coordinator, request, 0, func(r *kmsg.ConsumerGroupHeartbeatResponse) error { return orRefusal(nil, r.ErrorCode, r.ErrorMessage) }, done)
}

func (c *incremental) advance() {
	confirms := c.unconfirmed && !c.unannounced && c.revocation == nil
	if !confirms && c.client.env.Clock.Now() < c.beatAt {
		c.dueAt = c.beatAt
		return
	}
	request := c.newHeartbeat(c.generation)
	if !c.heard {
		request.RebalanceTimeoutMillis, request.RackID = millis(c.options.RebalanceTimeout), optional(c.client.options.Rack)
		request.SubscribedTopicNames, request.SubscribedTopicRegex = append([]string{}, c.options.Topics...), optional(c.options.Pattern)
		request.ServerAssignor = optional(c.options.Assignor)
	}
	if !c.heard || confirms {
		request.Topics = byTopic(c.held(), func(_ string, id TopicID, indexes []int32) kmsg.ConsumerGroupHeartbeatRequestTopic {
			return kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: id, Partitions: indexes}
		})
	}
	c.unconfirmed, c.heard, c.beatAt = c.unconfirmed && !confirms, false, 0
	c.beat(request, func(response *kmsg.ConsumerGroupHeartbeatResponse, err error) {
		if !c.answered(err) {
			return
		}
		c.heard, c.generation = true, response.MemberEpoch
		c.beatAt = c.client.env.Clock.Now().Add(time.Duration(response.HeartbeatIntervalMillis) * time.Millisecond)
		if response.Assignment != nil {
			c.assignment, c.unannounced = response.Assignment.Topics, true
		}
		c.resolve()
	})
}

// held is what the member owns, or may yet take without a word from the coordinator, as
// when it learns a topic's name. To leave a partition out is to say that it is free.
func (c *incremental) held() (held []Partition) {
	for _, p := range c.owned {
		held = append(held, Partition{Index: p.Index, TopicID: p.TopicID})
	}
	for _, t := range c.assignment {
		for _, index := range t.Partitions {
			if p := (Partition{Index: index, TopicID: t.TopicID}); !slices.Contains(held, p) {
				held = append(held, p)
			}
		}
	}
	return held
}

// resolve makes the target of those topics of the assignment whose names are known, and asks for the others.
func (c *incremental) resolve() {
	var target []Partition
	for _, t := range c.assignment {
		name, known := c.names[t.TopicID]
		if !known {
			c.learnNames()
			continue
		}
		for _, index := range t.Partitions {
			target = append(target, Partition{name, index, t.TopicID})
		}
	}
	c.unannounced = c.unannounced || !slices.Equal(target, c.target)
	c.target, c.unconfirmed = target, c.unconfirmed || c.unannounced
}

func (c *incremental) learnNames() {
	if c.looking {
		return
	}
	c.looking = true
	c.client.ListTopics(func(topics []Topic, _ error) {
		before := len(c.names)
		for _, t := range topics {
			c.names[t.ID] = t.Name
		}
		// Otherwise it asks another broker after the next heartbeat.
		if len(c.names) > before && !c.ended {
			c.resolve()
		} else {
			c.client.bootstraps++
		}
		c.looking, c.client.unflushed = false, true
	})
}

func (c *incremental) leave() {
	request := c.newHeartbeat(leaveEpoch)
	if request.InstanceID != nil {
		request.MemberEpoch = awayEpoch
	}
	// If this fails, its session ends.
	c.beat(request, func(*kmsg.ConsumerGroupHeartbeatResponse, error) { c.end(nil) })
}
