package client

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
)

const (
	consumerType = "consumer"
	// embeddedVersion is that of the subscription in a join, and of the assignment in a sync.
	embeddedVersion = 3
)

// classic is the protocol in which all members meet, and one of them assigns.
type classic struct {
	*Member
	rejoin bool
	leads  bool
	beatAt env.Time
	// assignedIn is the generation of the last assignment, which settles rival claims to a partition.
	assignedIn int32

	// sizes is, for the leader, how many partitions it has shared out of each topic.
	sizes  map[string]int32
	lookAt env.Time

	// The member has told [GroupOptions.Rejoining] of this rebalance, and heard back.
	warned, cleared bool
	// objected says that it has started a rebalance over an assignment that was made for its last life.
	objected bool
}

func (c *classic) strategy() string {
	if len(c.options.Bundles) > 0 {
		return bundleStrategy
	}
	if c.options.Protocol == Cooperative {
		return "cooperative-sticky"
	}
	return "range"
}

func (c *classic) advance() {
	switch now := c.client.env.Clock.Now(); {
	case c.rejoin && c.options.Protocol == Eager && len(c.target) > 0:
		c.target, c.unannounced = nil, false
		c.hurry()
	case c.rejoin && !c.unannounced && len(except(c.owned, c.target)) == 0 && c.mayJoin():
		c.join()
	case now < c.beatAt:
		c.dueAt = c.beatAt
	case c.id == "": // with an instance id, a heartbeat would be taken for that of a rival
		c.beatAt = now.Add(c.options.HeartbeatInterval)
		c.dueAt = c.beatAt
	default:
		c.heartbeat()
		if c.sizes != nil && now >= c.lookAt {
			c.watchTopics()
		}
	}
}

func (c *classic) mayJoin() bool {
	if c.options.Rejoining != nil && !c.warned {
		c.warned = true
		c.options.Rejoining(func() {
			c.cleared = true
			c.hurry()
		})
	}
	return c.cleared || !c.warned
}

func (c *classic) fenced(err error) bool {
	switch {
	case errors.Is(err, kerr.UnknownMemberID):
		c.id = ""
		fallthrough
	case errors.Is(err, kerr.IllegalGeneration):
		c.assignedIn = 0
		c.lose()
	case !isOneOf(err, kerr.RebalanceInProgress, kerr.MemberIDRequired):
		return false
	}
	c.rejoin = true
	return true
}

func (c *classic) join() {
	subscription := kmsg.ConsumerMemberMetadata{Version: embeddedVersion, Topics: c.options.Topics, Generation: -1, Rack: optional(c.client.options.Rack)}
	for _, b := range c.options.Bundles {
		subscription.Topics, subscription.UserData = slices.Concat(subscription.Topics, b.Topics), append(shapeOf(c.options.Bundles), c.options.Tag...)
	}
	if c.assignedIn > 0 {
		subscription.Generation = c.assignedIn
	}
	subscription.OwnedPartitions = byTopic(c.owned, func(topic string, _ TopicID, indexes []int32) kmsg.ConsumerMemberMetadataOwnedPartition {
		return kmsg.ConsumerMemberMetadataOwnedPartition{Topic: topic, Partitions: indexes}
	})
	request := &kmsg.JoinGroupRequest{
		Group: c.options.Group, MemberID: c.id, InstanceID: optional(c.options.InstanceID),
		SessionTimeoutMillis: millis(c.options.SessionTimeout), RebalanceTimeoutMillis: millis(c.options.RebalanceTimeout),
		ProtocolType: consumerType, Protocols: []kmsg.JoinGroupRequestProtocol{{Name: c.strategy(), Metadata: subscription.AppendTo(nil)}},
	}
	c.busy, c.rebalancing, c.sizes = true, true, nil
	verdict := func(r *kmsg.JoinGroupResponse) error { return kerr.ErrorForCode(r.ErrorCode) }
	ask(&c.coordinator, request, c.options.RebalanceTimeout, verdict, func(response *kmsg.JoinGroupResponse, err error) {
		if errors.Is(err, kerr.MemberIDRequired) {
			c.id = response.MemberID
		}
		if !c.answered(err) {
			return
		}
		c.id, c.generation = response.MemberID, response.Generation
		if c.leads = response.LeaderID == c.id; c.leads {
			c.lead(response)
		} else {
			c.sync(nil)
		}
	})
}

func (c *classic) lead(joined *kmsg.JoinGroupResponse) {
	if len(c.options.Bundles) > 0 {
		c.leadBundles(joined)
		return
	}
	c.busy = true
	c.client.ListTopics(func(topics []Topic, err error) {
		if !c.answered(err) {
			return
		}
		s, err := newSharing(joined.Members, topics)
		if err != nil {
			c.end(err)
			return
		}
		if c.sizes, c.lookAt = s.sizes, c.client.env.Clock.Now().Add(c.options.MetadataMaxAge); joined.SkipAssignment { // KIP-814
			c.sync(nil)
		} else {
			c.sync(s.assign(c.options.Protocol))
		}
	})
}

func (c *classic) sync(assignments []kmsg.SyncGroupRequestGroupAssignment) {
	request := &kmsg.SyncGroupRequest{
		Group: c.options.Group, Generation: c.generation, MemberID: c.id, InstanceID: optional(c.options.InstanceID),
		ProtocolType: new(consumerType), Protocol: new(c.strategy()), GroupAssignment: assignments,
	}
	c.busy = true
	verdict := func(r *kmsg.SyncGroupResponse) error { return kerr.ErrorForCode(r.ErrorCode) }
	ask(&c.coordinator, request, c.options.RebalanceTimeout, verdict, func(response *kmsg.SyncGroupResponse, err error) {
		if !c.answered(err) {
			return
		}
		var assignment kmsg.ConsumerMemberAssignment
		if len(response.MemberAssignment) > 0 && assignment.ReadFrom(response.MemberAssignment) != nil {
			c.end(fmt.Errorf("the assignment of generation %d is not a consumer's", c.generation))
			return
		}
		c.target = nil
		for _, t := range assignment.Topics {
			for _, index := range t.Partitions {
				c.target = append(c.target, Partition{Topic: t.Topic, Index: index})
			}
		}
		// What it gives up is assigned in a further rebalance.
		c.rejoin = len(except(c.owned, c.target)) > 0
		c.rebalancing, c.unannounced, c.assignedIn = false, true, c.generation
		c.warned, c.cleared = false, false
		c.takeOwners(assignment.UserData)
		c.beatAt = c.client.env.Clock.Now().Add(c.options.HeartbeatInterval)
	})
}

func (c *classic) heartbeat() {
	request := &kmsg.HeartbeatRequest{Group: c.options.Group, Generation: c.generation, MemberID: c.id, InstanceID: optional(c.options.InstanceID)}
	c.busy = true
	verdict := func(r *kmsg.HeartbeatResponse) error { return kerr.ErrorForCode(r.ErrorCode) }
	sent := c.client.env.Clock.Now()
	ask(&c.coordinator, request, 0, verdict, func(_ *kmsg.HeartbeatResponse, err error) {
		if err == nil {
			c.lease = Lease{sent, c.coordinator.id}
		}
		if c.answered(err) || errors.Is(err, kerr.RebalanceInProgress) {
			c.beatAt = c.client.env.Clock.Now().Add(c.options.HeartbeatInterval)
		}
	})
}

// watchTopics has the leader start a rebalance when a topic has changed its size.
func (c *classic) watchTopics() {
	c.lookAt = c.client.env.Clock.Now().Add(c.options.MetadataMaxAge)
	c.client.ListTopics(func(topics []Topic, err error) {
		if err == nil && !maps.Equal(c.sizes, sizesOf(slices.Sorted(maps.Keys(c.sizes)), topics)) {
			c.rejoin = true
			c.hurry()
		}
	})
}

func (c *classic) leave() {
	if c.id == "" || c.options.InstanceID != "" {
		c.end(nil)
		return
	}
	c.busy = true
	request := &kmsg.LeaveGroupRequest{Group: c.options.Group, MemberID: c.id, Members: []kmsg.LeaveGroupRequestMember{{MemberID: c.id}}}
	// If this fails, its session ends.
	ask(&c.coordinator, request, 0, func(*kmsg.LeaveGroupResponse) error { return nil }, func(*kmsg.LeaveGroupResponse, error) { c.end(nil) })
}
