package group

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// topicWait is how long an upgrade waits to hear of a topic that a member holds. After that, the topic counts as deleted.
const topicWait = 10 * time.Second

// upgrade makes a classic group one of the consumer protocol, in which each member keeps what it holds.
func (g *classicGroup) upgrade() *kafka.Error {
	members, err := g.converted()
	if err != nil {
		return err
	}
	for _, call := range g.takeWaiting() {
		g.refuse(call, refusal(kafka.RebalanceInProgress))
	}
	g.erase()
	upgraded := g.becomeConsumer()
	upgraded.epoch, upgraded.targetEpoch = g.generation, g.generation
	for _, m := range members {
		upgraded.admit(m)
	}
	if len(members) > 0 {
		g.env.Log.Info("a group has changed to the consumer protocol", "group", g.id, "members", len(members))
	}
	upgraded.refresh(true)
	return nil
}

func (g *classicGroup) converted() (members []*member, _ *kafka.Error) {
	cannot := func(why string) *kafka.Error {
		return kafka.GroupIDNotFound.Errorf("The group has members of the classic protocol, and cannot change: %s.", why)
	}
	switch {
	case g.members.Len() == 0:
		return nil, nil
	case !g.settings.Upgrade:
		return nil, cannot("group.consumer.migration.policy forbids it")
	case g.protocolType != consumerType:
		return nil, cannot("they are not consumers")
	case g.members.Len() >= g.settings.ConsumerMaxSize:
		return nil, cannot("it would exceed group.consumer.max.size")
	}
	taken := map[partition]bool{}
	claim := func(m *member, s share) {
		free, _ := s.split(func(h hold) bool { return !taken[h.partition] })
		for _, h := range free {
			taken[h.partition] = true
		}
		m.assigned = newShare(slices.Concat(m.assigned, free.heldSince(g.generation)))
		m.target = m.assigned
	}
	var owned []share
	var unknown []string // topics of which a member holds a partition
	note := func(topic string, partitions []int32) {
		if len(partitions) > 0 && g.image.Topic(topic) == nil {
			unknown = append(unknown, topic)
		}
	}
	for _, c := range g.members.Values() {
		var assignment kmsg.ConsumerMemberAssignment
		subscription, readable := subscriptionIn(c.protocols[0].Metadata)
		if !readable || len(c.assignment) > 0 && assignment.ReadFrom(c.assignment) != nil || len(assignment.UserData) > 0 {
			return nil, cannot("they use an assignor of their own")
		}
		m := &member{
			profile:  classicProfileOf(c.identity, &subscription, millis(c.rebalanceTimeout), millis(c.sessionTimeout), c.protocols),
			progress: progress{epoch: g.generation, previousEpoch: g.generation},
		}
		var holds []hold
		for _, t := range assignment.Topics {
			holds = shareByNames(g.image, holds, t.Topic, t.Partitions)
			note(t.Topic, t.Partitions)
		}
		for _, t := range subscription.OwnedPartitions {
			note(t.Topic, t.Partitions)
		}
		claim(m, newShare(holds))
		members, owned = append(members, m), append(owned, ownedIn(g.image, &subscription))
	}
	// A classic leader may know a topic before this broker does. Its partitions would pass for free.
	if len(unknown) > 0 {
		if g.upgradeBy = cmp.Or(g.upgradeBy, g.now.Add(topicWait)); g.now < g.upgradeBy {
			return nil, kafka.CoordinatorLoadInProgress.Errorf("A classic member holds the topic %q, which the coordinator has not heard of yet.", unknown[0])
		}
	}
	// A cooperative member may not yet have let go of what its last assignment gave to nobody.
	for i, m := range members {
		claim(m, owned[i])
	}
	return members, nil
}

// handOver makes a group without members classic. It has been empty as long as
// before, or a join that is never completed would expire its offsets. Its epochs go
// on, or a member that was evicted could come back to the one in its late commit.
func (g *consumerGroup) handOver() {
	g.erase()
	classic := g.becomeClassic()
	classic.protocolType, classic.stateSinceMs, classic.generation = consumerType, g.emptySinceMs, g.epoch
	classic.store()
}

// downgrade makes the group classic, if that is all that its members speak.
func (g *consumerGroup) downgrade() bool {
	members := g.members.Values()
	if !g.settings.Downgrade || len(members) == 0 || len(members) > g.settings.MaxSize || slices.ContainsFunc(members, func(m *member) bool { return m.classic == nil }) {
		return false
	}
	classic := g.becomeClassic()
	classic.protocolType, classic.generation = consumerType, g.targetEpoch
	for _, m := range members {
		c := &classicMember{
			identity: m.identity, sessionTimeout: m.classic.sessionTimeout, rebalanceTimeout: m.rebalanceTimeout,
			protocols: m.classic.protocols, assignment: g.embedded(m), syncBy: env.Never,
		}
		classic.add(c)
		classic.heard(c)
		g.remove(m)
	}
	g.erase()
	// It is stored without a leader, which tells a successor that it needs a rebalance.
	classic.protocol = classic.vote()
	classic.enter(stable)
	classic.store()
	classic.rebalance()
	classic.proceed()
	g.env.Log.Info("a group has changed to the classic protocol", "group", g.id, "members", len(members))
	return true
}
