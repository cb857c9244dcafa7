package group

import (
	"bytes"
	"slices"
	"time"

	"github.com/tidwall/btree"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A consumerGroup is a group of the consumer protocol. Its epoch rises with each
// change of members, subscriptions or topics. The target follows the epoch, and
// each member follows the target.
type consumerGroup struct {
	*group
	epoch, targetEpoch int32
	assignAt           env.Time // the earliest time for the next target
	emptySinceMs       int64
	unchecked          bool // the target was loaded

	members btree.Map[string, *member]
	statics map[string]string // member ids by instance id
	owners  map[partition]*member
	// promised is the latest ids that classic members were given, and have not joined with.
	promised []string
	interests
}

// A member is one of a consumerGroup. Each of its three parts is one record.
type member struct {
	profile
	progress
	target share

	expires env.Time
	// actBy is when it must have let go of what it is revoking, or with the classic
	// protocol have joined or synced.
	actBy env.Time
	// When the connections were opened on which it was last believed, and doubted since.
	believed, doubted env.Time
}

// A profile is what a member has said of itself.
type profile struct {
	identity
	rack             *string
	topics           []string // sorted
	pattern          string
	assignor         *string
	rebalanceTimeout time.Duration
	classic          *classicProfile // nil unless it speaks the classic protocol
}

type classicProfile struct {
	sessionTimeout time.Duration
	protocols      []kmsg.JoinGroupRequestProtocol
}

// progress is how far a member has come toward its target.
type progress struct {
	epoch, previousEpoch int32
	stage                stage
	assigned, revoking   share
}

// A stage is numbered as in Kafka's records.
type stage int8

const (
	settled    stage = iota
	unrevoked        // it must let go of partitions before it gets the target's epoch
	unreleased       // it waits for others to let go
)

func (g *group) becomeConsumer() *consumerGroup {
	g.classic, g.consumer = nil, &consumerGroup{
		group: g, emptySinceMs: kafka.NoTimestamp, statics: map[string]string{}, owners: map[partition]*member{}, interests: newInterests(),
	}
	return g.consumer
}

func (g *consumerGroup) tuning() config.Group {
	return g.settings.Group(metadata.ForConfig(g.image.GroupOverrides(g.id)))
}

func (g *consumerGroup) member(id string, instance *string) (*member, *kafka.Error) {
	if err := checkInstance(g.statics, id, instance); err != nil {
		return nil, err
	}
	if m, ok := g.members.Get(id); ok {
		return m, nil
	}
	return nil, unknownMember()
}

// add puts a member into memory.
func (g *consumerGroup) add(m *member) {
	g.members.Set(m.id, m)
	if m.instance != nil {
		g.statics[*m.instance] = m.id
	}
	g.subscribe(&m.profile, 1)
	g.own(m)
	m.actBy = env.Never
	g.heard(m)
}

// admit adds a member, and stores it.
func (g *consumerGroup) admit(m *member) {
	g.add(m)
	g.write(memberKey(profileKey, g.id, m.id), m.profile.encode())
	g.write(memberKey(targetKey, g.id, m.id), encodeTarget(m.target))
	g.write(memberKey(progressKey, g.id, m.id), m.progress.encode())
}

// remove frees a member's partitions. Call [consumerGroup.shrunk] afterwards, unless it has a successor.
func (g *consumerGroup) remove(m *member) {
	g.members.Delete(m.id)
	if m.instance != nil {
		delete(g.statics, *m.instance)
	}
	g.subscribe(&m.profile, -1)
	g.disown(m)
	g.eraseMember(g.id, m.id)
}

func (c *Coordinator) eraseMember(group, id string) {
	for _, kind := range []keyKind{progressKey, targetKey, profileKey} {
		c.write(memberKey(kind, group, id), nil)
	}
}

func (g *consumerGroup) own(m *member) {
	for _, h := range slices.Concat(m.assigned, m.revoking) {
		g.owners[h.partition] = m
	}
}

func (g *consumerGroup) disown(m *member) {
	for _, h := range slices.Concat(m.assigned, m.revoking) {
		delete(g.owners, h.partition)
	}
}

// shrunk follows the removal of members.
func (g *consumerGroup) shrunk() {
	if !g.downgrade() {
		g.emptySinceMs = g.env.Clock.WallMs()
		g.refresh(true)
	}
}

// setProfile reports whether the target may be different for it.
func (g *consumerGroup) setProfile(m *member, p profile) (matters bool) {
	encoded := p.encode()
	if bytes.Equal(encoded, m.profile.encode()) {
		return false
	}
	matters = !slices.Equal(p.topics, m.topics) || p.pattern != m.pattern || value(p.assignor) != value(m.assignor)
	g.subscribe(&p, 1)
	g.subscribe(&m.profile, -1)
	m.profile = p
	g.write(memberKey(profileKey, g.id, m.id), encoded)
	return matters
}

func value(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func (g *consumerGroup) setProgress(m *member, p progress) {
	if p.epoch == m.epoch && p.stage == m.stage && p.assigned.equal(m.assigned) && p.revoking.equal(m.revoking) {
		return
	}
	p.previousEpoch = m.epoch
	g.disown(m)
	m.progress = p
	g.own(m)
	g.write(memberKey(progressKey, g.id, m.id), p.encode())
	g.startRevoking(m)
}

func (g *consumerGroup) startRevoking(m *member) {
	if m.actBy = env.Never; m.stage == unrevoked {
		m.actBy = g.wake(g.now.Add(m.rebalanceTimeout))
	}
}

func (g *consumerGroup) heard(m *member) {
	if m.classic != nil {
		m.expires = g.wake(g.now.Add(m.classic.sessionTimeout))
	} else {
		m.expires = g.wake(g.now.Add(g.tuning().SessionTimeout))
	}
}

func (g *consumerGroup) expire() {
	fenced := false
	for _, m := range g.members.Values() {
		if deadline := min(m.expires, m.actBy); g.now < deadline {
			g.wake(deadline)
			continue
		}
		g.env.Log.Info("removing a member that has timed out", "group", g.id, "member", m.id)
		g.remove(m)
		fenced = true
	}
	if fenced {
		g.shrunk()
	}
}

// erase writes the end of a group that has no members.
func (g *consumerGroup) erase() {
	g.write(groupKey(targetEpochKey, g.id), nil)
	g.write(groupKey(epochKey, g.id), nil)
}

func (g *consumerGroup) state() state {
	switch {
	case g.members.Len() == 0:
		return empty
	case g.epoch != g.targetEpoch:
		return assigning
	case slices.ContainsFunc(g.members.Values(), func(m *member) bool { return m.stage != settled || m.epoch != g.targetEpoch }):
		return reconciling
	}
	return stable
}
