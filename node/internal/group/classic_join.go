package group

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

const (
	// maxGroupBytes bounds what the members of a classic group have said in joining,
	// which goes into one record and one reply.
	maxGroupBytes = 32 << 20
	maxProtocols  = 100
	maxPromises   = 10_000
)

func (c *Coordinator) join(g *group, call *Call, req *kmsg.JoinGroupRequest) *kafka.Error {
	if err := c.checkJoin(req); err != nil {
		return err
	}
	if g != nil && g.consumer != nil && !g.empty() {
		return g.consumer.joinClassic(call, req)
	}
	if g == nil || g.consumer != nil {
		if req.MemberID != "" {
			return unknownMember()
		}
		if g == nil {
			g = c.newGroup(req.Group)
		} else {
			g.consumer.handOver()
		}
	}
	return g.classic.join(call, req)
}

// checkJoin also puts a request into its plainest form.
func (c *Coordinator) checkJoin(req *kmsg.JoinGroupRequest) *kafka.Error {
	switch session := duration(req.SessionTimeoutMillis); {
	case req.Group == "":
		return refusal(kafka.InvalidGroupID)
	case session < c.settings.MinSessionTimeout || session > c.settings.MaxSessionTimeout:
		return refusal(kafka.InvalidSessionTimeout)
	case req.ProtocolType == "" || len(req.Protocols) == 0 || len(req.Protocols) > maxProtocols:
		return refusal(kafka.InconsistentGroupProtocol)
	}
	if req.RebalanceTimeoutMillis < 0 { // v0 has none
		req.RebalanceTimeoutMillis = req.SessionTimeoutMillis
	}
	var distinct []kmsg.JoinGroupRequestProtocol
	names := []*string{&req.MemberID, req.InstanceID, &req.ProtocolType}
	for _, p := range req.Protocols {
		if _, repeated := metadataFor(distinct, p.Name); !repeated {
			p.Metadata = slices.Clone(p.Metadata) // or it would keep the whole request
			distinct, names = append(distinct, p), append(names, &p.Name)
		}
	}
	req.Protocols = distinct
	return checkNames(names...)
}

func (g *classicGroup) join(call *Call, req *kmsg.JoinGroupRequest) *kafka.Error {
	m, err := g.joiner(req)
	if err == nil {
		err = g.checkFit(m, req)
	}
	switch {
	case err != nil:
		return err
	case m == nil:
		return g.joinAnew(call, req)
	}
	replaced, oldLeader := req.MemberID == "", g.leader
	unchanged := slices.EqualFunc(m.protocols, req.Protocols, func(a, b kmsg.JoinGroupRequestProtocol) bool {
		return a.Name == b.Name && bytes.Equal(a.Metadata, b.Metadata)
	})
	owing := replaced && g.owesRejoin(m)
	if replaced {
		g.replace(m, call)
	}
	g.turnAway(m, kafka.RebalanceInProgress) // calls of a connection that it has given up
	g.count(m, -1)
	m.update(req)
	g.count(m, 1)
	g.heard(m)

	switch {
	case replaced && !owing && g.state == stable && g.vote() == g.protocol:
		// A leader that cannot be told to skip the assignment is told that it does not lead (KIP-814).
		resp := g.joinResponse(m)
		if resp.SkipAssignment = m.id == g.leader; req.Version < 9 {
			resp.LeaderID, resp.Members = oldLeader, nil
		}
		g.reply(call, resp)
	// It has missed the reply. A leader's join is how it asks for a new assignment.
	case !replaced && unchanged && (g.state == completingRebalance || g.state == stable && m.id != g.leader):
		g.reply(call, g.joinResponse(m))
	default:
		g.await(m, call)
	}
	return nil
}

// joiner returns the member that joins again, or nil for a new one.
func (g *classicGroup) joiner(req *kmsg.JoinGroupRequest) (*classicMember, *kafka.Error) {
	switch _, promised := g.promised[req.MemberID]; {
	case req.MemberID == "" && req.InstanceID != nil:
		m, _ := g.members.Get(g.statics[*req.InstanceID])
		return m, nil
	case req.MemberID == "" || promised && req.InstanceID == nil:
		return nil, nil
	}
	return g.member(req.MemberID, req.InstanceID)
}

// checkFit requires a protocol that all the others offer.
func (g *classicGroup) checkFit(m *classicMember, req *kmsg.JoinGroupRequest) *kafka.Error {
	others := g.members.Len()
	var own []kmsg.JoinGroupRequestProtocol
	if m != nil {
		others, own = others-1, m.protocols
	}
	shared := func(p kmsg.JoinGroupRequestProtocol) bool {
		if _, offers := metadataFor(own, p.Name); offers {
			return g.offered[p.Name] > others
		}
		return g.offered[p.Name] == others
	}
	switch {
	case g.members.Len() > 0 && req.ProtocolType != g.protocolType || !slices.ContainsFunc(req.Protocols, shared):
		return refusal(kafka.InconsistentGroupProtocol)
	case m == nil && others >= g.settings.MaxSize || g.bytes-sizeOf(own)+sizeOf(req.Protocols) > maxGroupBytes:
		return refusal(kafka.GroupMaxSizeReached)
	}
	return nil
}

// owesRejoin reports whether a cooperative consumer was told to give partitions up.
// Nobody gets them before it joins again, which its replacement knows nothing of.
func (g *classicGroup) owesRejoin(m *classicMember) bool {
	data, _ := metadataFor(m.protocols, g.protocol)
	subscription, ok := subscriptionIn(data)
	var assignment kmsg.ConsumerMemberAssignment
	if g.protocolType != consumerType || !ok || assignment.ReadFrom(m.assignment) != nil {
		return false
	}
	kept := kafka.PartitionSet{}
	for _, t := range assignment.Topics {
		kept.Add(t.Topic, t.Partitions)
	}
	return slices.ContainsFunc(subscription.OwnedPartitions, func(t kmsg.ConsumerMemberMetadataOwnedPartition) bool {
		of := kept[t.Topic]
		return slices.ContainsFunc(t.Partitions, func(index int32) bool { return !of[index] })
	})
}

func (g *classicGroup) joinAnew(call *Call, req *kmsg.JoinGroupRequest) *kafka.Error {
	id := cmp.Or(req.MemberID, g.idFor(call, req))
	if needsID(req) {
		if len(g.promised) >= maxPromises {
			return refusal(kafka.GroupMaxSizeReached)
		}
		g.promised[id] = g.wake(g.now.Add(duration(req.SessionTimeoutMillis)))
		g.reply(call, joinRefusal(req, kafka.MemberIDRequired, id))
		return nil
	}
	delete(g.promised, id)
	m := &classicMember{identity: identity{id, req.InstanceID, call.ClientID, call.ClientHost}, syncBy: env.Never}
	m.update(req)
	g.protocolType = req.ProtocolType
	g.add(m)
	if g.gatherUntil != 0 {
		g.joinBy = min(g.now.Add(g.settings.InitialDelay), g.gatherUntil)
	}
	g.await(m, call)
	return nil
}

// needsID reports whether a new member must come back with an id. Otherwise each
// retry of its first join would add one more (KIP-394).
func needsID(req *kmsg.JoinGroupRequest) bool {
	return req.MemberID == "" && req.InstanceID == nil && req.Version >= 4
}

func (c *Coordinator) idFor(call *Call, req *kmsg.JoinGroupRequest) string {
	return c.newMemberID(*cmp.Or(req.InstanceID, &call.ClientID))
}

func (g *classicGroup) expirePromises() {
	for _, id := range slices.Sorted(maps.Keys(g.promised)) {
		if expires := g.promised[id]; g.now >= expires {
			delete(g.promised, id)
		} else {
			g.wake(expires)
		}
	}
}

func (m *classicMember) update(req *kmsg.JoinGroupRequest) {
	m.protocols, m.sessionTimeout, m.rebalanceTimeout = req.Protocols, duration(req.SessionTimeoutMillis), duration(req.RebalanceTimeoutMillis)
}

// replace gives a static member's place to its new process. That is stored even in
// a rebalance, or a successor would fence the new process in favour of the old.
func (g *classicGroup) replace(m *classicMember, call *Call) {
	req, old := call.Request.(*kmsg.JoinGroupRequest), m.id
	g.take(m, kafka.FencedInstanceID)
	m.identity = identity{g.idFor(call, req), m.instance, call.ClientID, call.ClientHost}
	if g.add(m); g.leader == old {
		g.leader = m.id
	}
	if g.stored == nil {
		return
	}
	at := slices.IndexFunc(g.stored.Members, func(s kmsg.GroupMetadataValueMember) bool { return s.MemberID == old })
	if at < 0 {
		return
	}
	s := &g.stored.Members[at]
	s.MemberID, s.ClientID, s.ClientHost = m.id, m.clientID, m.clientHost
	s.SessionTimeoutMillis, s.RebalanceTimeoutMillis = req.SessionTimeoutMillis, req.RebalanceTimeoutMillis
	if g.stored.Leader != nil && *g.stored.Leader == old {
		g.stored.Leader = new(m.id)
	}
	g.write(groupKey(classicGroupKey, g.id), g.stored.AppendTo(nil))
}

// await holds a join until the rebalance, which it starts if need be, has all its members.
func (g *classicGroup) await(m *classicMember, call *Call) {
	m.joining, g.joined = call, g.joined+1
	g.rebalance()
	g.proceed()
}
