package group

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A classic member of a consumer group rebalances alone. Its join is a heartbeat of
// the consumer protocol, its generation is its epoch, and its sync fetches its
// assignment. It never leads.

const consumerType = "consumer"

// latestEmbedded is the newest version of a consumer's subscription and assignment.
const latestEmbedded = 3

func subscriptionIn(data []byte) (s kmsg.ConsumerMemberMetadata, ok bool) {
	return s, s.ReadFrom(data) == nil
}

func shareByNames(image *metadata.Image, holds []hold, topic string, indexes []int32) []hold {
	if t := image.Topic(topic); t != nil {
		return appendHolds(holds, t.ID, indexes)
	}
	return holds
}

func ownedIn(image *metadata.Image, s *kmsg.ConsumerMemberMetadata) share {
	var holds []hold
	for _, t := range s.OwnedPartitions {
		holds = shareByNames(image, holds, t.Topic, t.Partitions)
	}
	return newShare(holds)
}

// embedded is a member's partitions as a classic leader would have sent them.
func (g *consumerGroup) embedded(m *member) []byte {
	subscription, _ := subscriptionIn(m.classic.protocols[0].Metadata)
	a := kmsg.ConsumerMemberAssignment{Version: min(subscription.Version, latestEmbedded)}
	for id, run := range m.assigned.byTopic() {
		if t := g.image.TopicByID(id); t != nil {
			a.Topics = append(a.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: t.Name, Partitions: run.indexes()})
		}
	}
	return a.AppendTo(nil)
}

// sharesProtocol requires one that all classic members offer, so that the group can become classic again.
func (g *consumerGroup) sharesProtocol(req *kmsg.JoinGroupRequest) bool {
	members := g.members.Values()
	return slices.ContainsFunc(req.Protocols, func(p kmsg.JoinGroupRequestProtocol) bool {
		return !slices.ContainsFunc(members, func(m *member) bool {
			if m.classic == nil || m.id == req.MemberID {
				return false
			}
			_, offers := metadataFor(m.classic.protocols, p.Name)
			return !offers
		})
	})
}

// classicBytes is what the classic members but one have said in joining. It all goes into one record when the group becomes classic.
func (g *consumerGroup) classicBytes(except string) (size int) {
	for _, m := range g.members.Values() {
		if m.classic != nil && m.id != except {
			size += sizeOf(m.classic.protocols)
		}
	}
	return size
}

func (g *consumerGroup) joinClassic(call *Call, req *kmsg.JoinGroupRequest) *kafka.Error {
	subscription, readable := subscriptionIn(req.Protocols[0].Metadata)
	if !readable || req.ProtocolType != consumerType || !g.sharesProtocol(req) || !g.settings.Upgrade && !g.settings.Downgrade {
		return refusal(kafka.InconsistentGroupProtocol)
	}
	if g.classicBytes(req.MemberID)+sizeOf(req.Protocols) > maxGroupBytes {
		return refusal(kafka.GroupMaxSizeReached)
	}
	who := identity{cmp.Or(req.MemberID, g.idFor(call, req)), req.InstanceID, call.ClientID, call.ClientHost}
	if needsID(req) {
		g.promised = append(g.promised[max(len(g.promised)+1-maxPromises, 0):], who.id)
		g.reply(call, joinRefusal(req, kafka.MemberIDRequired, who.id))
		return nil
	}
	err := checkNames(subscription.Rack)
	if err == nil && req.MemberID != "" {
		err = cmp.Or(checkInstance(g.statics, req.MemberID, req.InstanceID), g.checkReturn(req.MemberID, &subscription))
	}
	if err != nil {
		return err
	}
	m, isNew, err := g.place(who, true)
	if err == nil {
		err = m.checkOrder(call)
	}
	if err != nil {
		return err
	}
	changed := g.setProfile(m, classicProfileOf(who, &subscription, req.RebalanceTimeoutMillis, req.SessionTimeoutMillis, req.Protocols))
	if g.downgrade() { // it has taken the place of a static member, the last of the consumer protocol
		req.MemberID = m.id
		return g.classic.join(call, req)
	}
	g.heard(m)
	g.refresh(changed || isNew)
	g.reconcile(m, new(ownedIn(g.image, &subscription)))
	m.actBy = g.wake(g.now.Add(m.rebalanceTimeout))
	g.reply(call, &kmsg.JoinGroupResponse{Generation: m.epoch, ProtocolType: new(consumerType), Protocol: new(req.Protocols[0].Name), MemberID: m.id})
	return nil
}

// checkReturn tells a member that was removed, and still believes that it has partitions, that they
// are lost. Let in as a newcomer, it would give them up in order, and commit over their new owner's offsets.
func (g *consumerGroup) checkReturn(id string, s *kmsg.ConsumerMemberMetadata) *kafka.Error {
	if at := slices.Index(g.promised, id); at >= 0 {
		g.promised = slices.Delete(g.promised, at, at+1)
	} else if _, known := g.members.Get(id); !known && len(ownedIn(g.image, s)) > 0 {
		return unknownMember()
	}
	return nil
}

func classicProfileOf(who identity, s *kmsg.ConsumerMemberMetadata, rebalanceMs, sessionMs int32, protocols []kmsg.JoinGroupRequestProtocol) profile {
	return profile{identity: who, rack: s.Rack, topics: topicSet(s.Topics), rebalanceTimeout: duration(rebalanceMs), classic: &classicProfile{duration(sessionMs), protocols}}
}

func (g *consumerGroup) classicMember(id string, instance *string, generation int32) (*member, *kafka.Error) {
	switch m, err := g.member(id, instance); {
	case err != nil:
		return nil, err
	case m.classic == nil:
		return nil, unknownMember()
	case generation != m.epoch:
		return nil, refusal(kafka.IllegalGeneration)
	default:
		g.heard(m)
		return m, nil
	}
}

func (g *consumerGroup) syncClassic(call *Call, req *kmsg.SyncGroupRequest) *kafka.Error {
	m, err := g.classicMember(req.MemberID, req.InstanceID, req.Generation)
	if err != nil {
		return err
	}
	protocol := cmp.Or(req.Protocol, &m.classic.protocols[0].Name)
	switch _, offered := metadataFor(m.classic.protocols, *protocol); {
	case !offered || req.ProtocolType != nil && *req.ProtocolType != consumerType:
		return refusal(kafka.InconsistentGroupProtocol)
	case m.epoch != g.targetEpoch && m.stage != unrevoked: // it learns what to revoke from this reply
		return refusal(kafka.RebalanceInProgress)
	}
	m.actBy = env.Never
	g.reply(call, &kmsg.SyncGroupResponse{ProtocolType: new(consumerType), Protocol: protocol, MemberAssignment: g.embedded(m)})
	return nil
}

func (g *consumerGroup) heartbeatClassic(call *Call, req *kmsg.HeartbeatRequest) *kafka.Error {
	m, err := g.classicMember(req.MemberID, req.InstanceID, req.Generation)
	if err != nil {
		return err
	}
	g.refresh(false)
	released := m.stage == unreleased && !slices.ContainsFunc(m.target, func(h hold) bool { return !g.free(h, m) })
	if m.epoch != g.targetEpoch || m.stage == unrevoked || released {
		m.actBy = g.wake(min(m.actBy, g.now.Add(m.rebalanceTimeout)))
		return refusal(kafka.RebalanceInProgress)
	}
	g.reply(call, &kmsg.HeartbeatResponse{})
	return nil
}

func (g *consumerGroup) dismiss(l kmsg.LeaveGroupRequestMember) *kafka.Error {
	m, err := g.member(leaver(g.statics, l), l.InstanceID)
	if err == nil {
		g.remove(m)
	}
	return err
}
