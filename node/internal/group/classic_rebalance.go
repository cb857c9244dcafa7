package group

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// rebalance asks all members to join, unless they have been asked.
func (g *classicGroup) rebalance() {
	if g.state == preparingRebalance {
		return
	}
	for _, m := range g.members.Values() {
		if m.syncBy = env.Never; m.syncing != nil {
			g.turnAway(m, kafka.RebalanceInProgress)
			g.heard(m)
		}
	}
	g.joinBy = g.now.Add(g.rebalanceTimeout())
	if g.state == empty && g.settings.InitialDelay > 0 {
		first := g.now.Add(g.settings.InitialDelay)
		g.gatherUntil, g.joinBy = max(g.joinBy, first), first
	}
	g.enter(preparingRebalance)
}

func (g *classicGroup) rebalanceTimeout() (longest time.Duration) {
	for _, m := range g.members.Values() {
		longest = max(longest, m.rebalanceTimeout)
	}
	return longest
}

// proceed starts the next generation once all have joined, or have had their time.
func (g *classicGroup) proceed() {
	if g.state != preparingRebalance {
		return
	}
	awaitsMore := g.joined < g.members.Len() || len(g.promised) > 0 || g.gatherUntil != 0
	if awaitsMore && g.members.Len() > 0 && g.now < g.joinBy {
		g.wake(g.joinBy)
		return
	}
	// A static member keeps its share until its session ends.
	for _, m := range g.members.Values() {
		if m.joining == nil && m.instance == nil {
			g.env.Log.Info("removing a member that has not joined a rebalance", "group", g.id, "member", m.id)
			g.take(m, kafka.UnknownMemberID)
		}
	}
	switch g.joinBy, g.gatherUntil = env.Never, 0; {
	case g.members.Len() == 0:
		g.generation, g.protocol, g.leader = next(g.generation), "", ""
		g.enter(empty)
		g.store()
	case g.joined > 0:
		g.startGeneration()
	default:
		g.joinBy = g.wake(g.now.Add(max(g.rebalanceTimeout(), time.Second)))
	}
}

func (g *classicGroup) startGeneration() {
	members := g.members.Values()
	if leader, ok := g.members.Get(g.leader); !ok || leader.joining == nil {
		g.leader = members[slices.IndexFunc(members, func(m *classicMember) bool { return m.joining != nil })].id
	}
	g.generation, g.protocol = next(g.generation), g.vote()
	g.enter(completingRebalance)
	syncBy := g.wake(g.now.Add(g.rebalanceTimeout()))
	for _, m := range members {
		if m.joining != nil {
			g.reply(g.takeCalls(m)[0], g.joinResponse(m))
			g.heard(m)
			m.syncBy = syncBy
		}
	}
}

// vote returns the protocol that most members prefer, among those that all offer.
func (g *classicGroup) vote() (winner string) {
	votes, most := map[string]int{}, 0
	for _, m := range g.members.Values() {
		at := slices.IndexFunc(m.protocols, func(p kmsg.JoinGroupRequestProtocol) bool { return g.offered[p.Name] == g.members.Len() })
		name := m.protocols[max(at, 0)].Name
		if votes[name]++; votes[name] > most {
			winner, most = name, votes[name]
		}
	}
	return winner
}

func (g *classicGroup) joinResponse(to *classicMember) *kmsg.JoinGroupResponse {
	resp := &kmsg.JoinGroupResponse{Generation: g.generation, ProtocolType: new(g.protocolType), Protocol: new(g.protocol), LeaderID: g.leader, MemberID: to.id}
	if to.id == g.leader {
		for _, m := range g.members.Values() {
			metadata, _ := metadataFor(m.protocols, g.protocol)
			resp.Members = append(resp.Members, kmsg.JoinGroupResponseMember{MemberID: m.id, InstanceID: m.instance, ProtocolMetadata: metadata})
		}
	}
	return resp
}

// findFor checks a call that only a member of an existing group can make.
func findFor(g *group, call *Call) *kafka.Error {
	switch {
	case call.Group == "":
		return refusal(kafka.InvalidGroupID)
	case g == nil:
		return unknownMember()
	}
	return nil
}

func (c *Coordinator) sync(g *group, call *Call, req *kmsg.SyncGroupRequest) *kafka.Error {
	switch err := findFor(g, call); {
	case err != nil:
		return err
	case g.consumer != nil:
		return g.consumer.syncClassic(call, req)
	}
	return g.classic.sync(call, req)
}

func (g *classicGroup) sync(call *Call, req *kmsg.SyncGroupRequest) *kafka.Error {
	m, err := g.current(req.MemberID, req.InstanceID, req.Generation)
	switch {
	case err != nil:
		return err
	case req.ProtocolType != nil && *req.ProtocolType != g.protocolType || req.Protocol != nil && *req.Protocol != g.protocol:
		return refusal(kafka.InconsistentGroupProtocol)
	case g.state == preparingRebalance:
		return refusal(kafka.RebalanceInProgress)
	}
	g.turnAway(m, kafka.RebalanceInProgress)
	switch m.syncing, m.syncBy = call, env.Never; {
	case g.state == stable:
		g.answerSync(m)
	case m.id == g.leader:
		g.assign(req.GroupAssignment)
	}
	return nil
}

func (g *classicGroup) assign(assignments []kmsg.SyncGroupRequestGroupAssignment) {
	byMember := map[string][]byte{}
	for _, a := range assignments {
		byMember[a.MemberID] = a.MemberAssignment
	}
	g.enter(stable)
	for _, m := range g.members.Values() {
		if m.assignment = slices.Clone(byMember[m.id]); m.syncing != nil {
			g.answerSync(m)
		}
	}
	g.store()
	g.env.Log.Info("a group has rebalanced", "group", g.id, "generation", g.generation, "members", g.members.Len())
}

func (g *classicGroup) answerSync(m *classicMember) {
	g.reply(g.takeCalls(m)[0], &kmsg.SyncGroupResponse{ProtocolType: new(g.protocolType), Protocol: new(g.protocol), MemberAssignment: m.assignment})
	g.heard(m)
}

func (c *Coordinator) heartbeat(g *group, call *Call, req *kmsg.HeartbeatRequest) *kafka.Error {
	if err := findFor(g, call); err != nil {
		return err
	}
	if g.consumer != nil {
		return g.consumer.heartbeatClassic(call, req)
	}
	m, err := g.classic.current(req.MemberID, req.InstanceID, req.Generation)
	if err != nil {
		return err
	}
	if g.classic.heard(m); g.classic.state == preparingRebalance {
		return refusal(kafka.RebalanceInProgress)
	}
	c.reply(call, &kmsg.HeartbeatResponse{})
	return nil
}

// leave takes members that say goodbye, and those that an operator names by their instance ids.
func (c *Coordinator) leave(g *group, call *Call, req *kmsg.LeaveGroupRequest) *kafka.Error {
	if call.Group == "" {
		return refusal(kafka.InvalidGroupID)
	}
	leaving, resp, left := req.Members, &kmsg.LeaveGroupResponse{}, false
	if req.Version < 3 {
		leaving = []kmsg.LeaveGroupRequestMember{{MemberID: req.MemberID}}
	}
	for _, l := range leaving {
		err, wasMember := unknownMember(), true
		if g != nil && g.classic != nil {
			wasMember, err = g.classic.dismiss(l)
		} else if g != nil {
			err = g.consumer.dismiss(l)
		}
		code, _ := err.Wire()
		left = left || err == nil && wasMember
		resp.Members = append(resp.Members, kmsg.LeaveGroupResponseMember{MemberID: l.MemberID, InstanceID: l.InstanceID, ErrorCode: code})
	}
	if req.Version < 3 {
		resp.ErrorCode = resp.Members[0].ErrorCode
	}
	switch {
	case g != nil && g.classic != nil:
		if left {
			g.classic.rebalance()
		}
		g.classic.proceed()
	case left:
		g.consumer.shrunk()
	}
	c.reply(call, resp)
	return nil
}

func leaver(statics map[string]string, l kmsg.LeaveGroupRequestMember) string {
	if l.MemberID == "" && l.InstanceID != nil {
		return statics[*l.InstanceID]
	}
	return l.MemberID
}

func (g *classicGroup) dismiss(l kmsg.LeaveGroupRequestMember) (wasMember bool, _ *kafka.Error) {
	if _, promised := g.promised[l.MemberID]; promised {
		delete(g.promised, l.MemberID)
		return false, nil
	}
	m, err := g.member(leaver(g.statics, l), l.InstanceID)
	if err == nil {
		g.take(m, kafka.UnknownMemberID)
	}
	return true, err
}
