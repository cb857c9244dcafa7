package group

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/pattern"
)

// The epochs with which a member joins and leaves.
const (
	joinEpoch  = 0
	leaveEpoch = -1
	// awayEpoch is a static member's, whose next process takes over its partitions.
	awayEpoch = -2
)

// eagerInterval is between the heartbeats of a member that waits for partitions.
const eagerInterval = 500 * time.Millisecond

func (c *Coordinator) consumerHeartbeat(g *group, call *Call, req *kmsg.ConsumerGroupHeartbeatRequest) *kafka.Error {
	if err := c.checkHeartbeat(req); err != nil {
		return err
	}
	switch {
	case g != nil && g.consumer != nil:
	case req.MemberEpoch != joinEpoch:
		return kafka.GroupIDNotFound.Errorf("There is no consumer group %q.", req.Group)
	case g == nil:
		g = c.newGroup(req.Group)
		g.becomeConsumer()
	default:
		if err := g.classic.upgrade(); err != nil {
			return err
		}
	}
	if req.MemberEpoch < 0 {
		return g.consumer.depart(call, req)
	}
	return g.consumer.heartbeat(call, req)
}

func (c *Coordinator) checkHeartbeat(req *kmsg.ConsumerGroupHeartbeatRequest) *kafka.Error {
	invalid := kafka.InvalidRequest.Errorf
	blank := func(text *string) bool { return text != nil && *text == "" }
	switch joins := req.MemberEpoch == joinEpoch; {
	case !c.settings.ConsumerProtocol:
		return kafka.UnsupportedVersion.Errorf("The consumer protocol is not in group.coordinator.rebalance.protocols.")
	case req.MemberID == "" && (req.Version > 0 || !joins):
		return invalid("The member id is empty.")
	case req.Group == "" || blank(req.InstanceID) || blank(req.RackID):
		return invalid("The group id, the instance id or the rack is empty.")
	case req.MemberEpoch < awayEpoch || req.MemberEpoch == awayEpoch && req.InstanceID == nil:
		return invalid("The member epoch cannot be %d.", req.MemberEpoch)
	case joins && (req.RebalanceTimeoutMillis < 0 || req.SubscribedTopicNames == nil && req.SubscribedTopicRegex == nil):
		return invalid("A member joins with a rebalance timeout and a subscription.")
	case joins && (req.Topics == nil || len(req.Topics) > 0):
		return invalid("A member joins with an empty list of partitions.")
	case req.ServerAssignor != nil && !slices.Contains(c.settings.Assignors, *req.ServerAssignor):
		return kafka.UnsupportedAssignor.Errorf("The assignors are %v.", c.settings.Assignors)
	}
	if _, err := pattern.Compile(value(req.SubscribedTopicRegex)); err != nil {
		return err
	}
	return checkNames(&req.MemberID, req.InstanceID, req.RackID)
}

func (g *consumerGroup) heartbeat(call *Call, req *kmsg.ConsumerGroupHeartbeatRequest) *kafka.Error {
	owned := ownedBy(req)
	m, isNew, err := g.beating(call, req, owned)
	if err == nil {
		err = m.checkOrder(call)
	}
	if err != nil {
		return err
	}
	changed := isNew
	if req.MemberEpoch == joinEpoch || req.RackID != nil || req.SubscribedTopicNames != nil || req.SubscribedTopicRegex != nil ||
		req.ServerAssignor != nil || req.RebalanceTimeoutMillis >= 0 {
		changed = g.setProfile(m, m.with(req)) || isNew
	}
	g.heard(m)
	g.vouch(m, call.Caller)
	g.refresh(changed)
	had := m.assigned
	g.reconcile(m, owned)

	interval := g.tuning().HeartbeatInterval
	if m.stage == unreleased || g.epoch != g.targetEpoch {
		interval = min(interval, eagerInterval)
	}
	resp := &kmsg.ConsumerGroupHeartbeatResponse{MemberID: new(m.id), MemberEpoch: m.epoch, HeartbeatIntervalMillis: millis(interval)}
	// After an error a client sends all its fields, as it may have missed an assignment.
	whole := req.RebalanceTimeoutMillis >= 0 && owned != nil && (req.SubscribedTopicNames != nil || req.SubscribedTopicRegex != nil)
	if whole || !had.equal(m.assigned) {
		resp.Assignment = &kmsg.ConsumerGroupHeartbeatResponseAssignment{}
		for topic, run := range m.assigned.byTopic() {
			resp.Assignment.Topics = append(resp.Assignment.Topics, kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic{TopicID: topic, Partitions: run.indexes()})
		}
	}
	g.reply(call, resp)
	return nil
}

// ownedBy is nil if the member has not said.
func ownedBy(req *kmsg.ConsumerGroupHeartbeatRequest) *share {
	if req.Topics == nil {
		return nil
	}
	var holds []hold
	for _, t := range req.Topics {
		holds = appendHolds(holds, t.TopicID, t.Partitions)
	}
	return new(newShare(holds))
}

// beating returns whose heartbeat it is.
func (g *consumerGroup) beating(call *Call, req *kmsg.ConsumerGroupHeartbeatRequest, owned *share) (m *member, isNew bool, err *kafka.Error) {
	if req.MemberEpoch == joinEpoch {
		who := identity{req.MemberID, req.InstanceID, call.ClientID, call.ClientHost}
		if who.id == "" { // before KIP-1082
			who.id = kafka.NewUUID(g.env.Random).String()
		}
		return g.place(who, false)
	}
	switch m, err = g.member(req.MemberID, req.InstanceID); {
	case err != nil:
		return nil, false, err
	case m.classic != nil:
		return nil, false, unknownMember()
	case req.MemberEpoch == m.epoch:
	// It has missed the reply with its new epoch.
	case req.MemberEpoch == m.previousEpoch && m.epoch > 0 && owned != nil && !slices.ContainsFunc(*owned, func(h hold) bool { return !m.assigned.has(h) }):
	default:
		return nil, false, kafka.FencedMemberEpoch.Errorf("The member's epoch is %d, not %d. It must give up its partitions and join again.", m.epoch, req.MemberEpoch)
	}
	return m, false, nil
}

// checkOrder refuses a request that a retry on a newer connection may have overtaken. What it says
// that the member owns would free what the retry was given. A connection that asks again is in use after all.
func (m *member) checkOrder(call *Call) *kafka.Error {
	if call.Connected < m.believed && call.Connected != m.doubted {
		m.doubted = call.Connected
		return kafka.CoordinatorLoadInProgress.Errorf("The member has used a newer connection since, so it must send this again.")
	}
	m.believed, m.doubted = call.Connected, env.Never
	return nil
}

// place returns the member that a joining process is, takes over from, or becomes.
func (g *consumerGroup) place(who identity, classic bool) (m *member, isNew bool, _ *kafka.Error) {
	if m, known := g.members.Get(who.id); known {
		if value(m.instance) != value(who.instance) {
			return nil, false, kafka.FencedInstanceID.Errorf("The member has joined with another instance id.")
		}
		return m, false, nil
	}
	var last *member
	if who.instance != nil {
		last, _ = g.members.Get(g.statics[*who.instance])
	}
	switch {
	case last == nil && g.members.Len() >= g.settings.ConsumerMaxSize:
		return nil, false, kafka.GroupMaxSizeReached.Errorf("The group has %d members, which is group.consumer.max.size.", g.members.Len())
	case last == nil:
		m = &member{}
	case last.epoch != awayEpoch && last.classic == nil && !classic:
		return nil, false, kafka.UnreleasedInstanceID.Errorf("Another member has this instance id, and has not left.")
	default:
		g.remove(last)
		m = &member{profile: last.profile, target: last.target, progress: progress{assigned: last.assigned.heldSince(joinEpoch)}}
	}
	m.identity = who
	g.admit(m)
	return m, last == nil, nil
}

// with returns a profile under the fields that a heartbeat sets. The others are unchanged.
func (p profile) with(req *kmsg.ConsumerGroupHeartbeatRequest) profile {
	if req.MemberEpoch == joinEpoch {
		p = profile{identity: p.identity}
	}
	p.rack, p.assignor = cmp.Or(req.RackID, p.rack), cmp.Or(req.ServerAssignor, p.assignor)
	if req.RebalanceTimeoutMillis >= 0 {
		p.rebalanceTimeout = duration(req.RebalanceTimeoutMillis)
	}
	if req.SubscribedTopicNames != nil {
		p.topics = topicSet(req.SubscribedTopicNames)
	}
	p.pattern = *cmp.Or(req.SubscribedTopicRegex, &p.pattern)
	return p
}

// topicSet drops the names that no topic can have.
func topicSet(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return kafka.CheckTopicName(name) != nil })
}

func (g *consumerGroup) depart(call *Call, req *kmsg.ConsumerGroupHeartbeatRequest) *kafka.Error {
	m, err := g.member(req.MemberID, req.InstanceID)
	if err != nil {
		return err
	}
	if req.MemberEpoch == leaveEpoch {
		g.remove(m)
		g.shrunk()
	} else {
		g.setProgress(m, progress{epoch: awayEpoch, assigned: m.assigned})
	}
	g.reply(call, &kmsg.ConsumerGroupHeartbeatResponse{MemberID: new(m.id), MemberEpoch: req.MemberEpoch})
	return nil
}

// reconcile moves a member one step toward its target. It gets the target's epoch
// when it holds nothing outside that, and each partition when nobody else holds it.
func (g *consumerGroup) reconcile(m *member, owned *share) {
	stillOwns := func(s share) bool { return len(s) > 0 && (owned == nil || slices.ContainsFunc(s, owned.has)) }
	if m.stage == settled && m.epoch == g.targetEpoch || stillOwns(m.revoking) {
		return
	}
	kept, lost := m.assigned.split(m.target.has)
	if stillOwns(lost) {
		g.setProgress(m, progress{epoch: m.epoch, stage: unrevoked, assigned: kept, revoking: lost})
		return
	}
	_, wanted := m.target.split(kept.has)
	free, awaited := wanted.split(func(h hold) bool { return g.free(h, m) })
	p := progress{epoch: g.targetEpoch, assigned: newShare(slices.Concat(kept, free.heldSince(g.targetEpoch)))}
	if len(awaited) > 0 {
		p.stage = unreleased
	}
	g.setProgress(m, p)
}

func (g *consumerGroup) free(h hold, to *member) bool {
	owner := g.owners[h.partition]
	return owner == nil || owner == to
}
