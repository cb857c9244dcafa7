package group

import (
	"slices"
	"time"

	"github.com/tidwall/btree"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// A state is a group's, under the name that Kafka's tools show.
type state string

const (
	empty               state = "Empty"
	preparingRebalance  state = "PreparingRebalance"  // until all have joined
	completingRebalance state = "CompletingRebalance" // until the leader has assigned
	assigning           state = "Assigning"
	reconciling         state = "Reconciling"
	stable              state = "Stable"
	dead                state = "Dead"
)

const noGeneration = -1

// A classicGroup is a group of the classic protocol, of any protocol type.
type classicGroup struct {
	*group
	state        state
	stateSinceMs int64
	protocolType string
	protocol     string
	generation   int32
	leader       string

	members  btree.Map[string, *classicMember]
	statics  map[string]string   // member ids by instance id
	promised map[string]env.Time // ids that were given out, and have not joined (KIP-394)
	offered  map[string]int      // how many members offer each protocol
	joined   int                 // how many wait for this rebalance
	bytes    int                 // of all members' protocols

	joinBy env.Time
	// gatherUntil is set in the first rebalance, which waits for more members until
	// none has come for a while, or until then (KIP-134).
	gatherUntil env.Time
	// upgradeBy is set when an upgrade first has to wait for a topic, and lasts while the state does.
	upgradeBy env.Time

	stored *kmsg.GroupMetadataValue // what a successor would load, or nil
}

// An identity is who a member of either protocol is.
type identity struct {
	id                   string
	instance             *string
	clientID, clientHost string
}

type classicMember struct {
	identity
	sessionTimeout, rebalanceTimeout time.Duration
	protocols                        []kmsg.JoinGroupRequestProtocol // distinct, the preferred first
	assignment                       []byte

	joining, syncing *Call
	expires          env.Time // unless one of those waits
	syncBy           env.Time
}

func (g *group) becomeClassic() *classicGroup {
	g.consumer, g.classic = nil, &classicGroup{
		group: g, state: empty, stateSinceMs: kafka.NoTimestamp, joinBy: env.Never,
		statics: map[string]string{}, promised: map[string]env.Time{}, offered: map[string]int{},
	}
	return g.classic
}

func (g *classicGroup) enter(s state) {
	g.state, g.stateSinceMs, g.upgradeBy = s, g.env.Clock.WallMs(), 0
}

func (g *classicGroup) add(m *classicMember) {
	g.members.Set(m.id, m)
	if m.instance != nil {
		g.statics[*m.instance] = m.id
	}
	g.count(m, 1)
}

// take removes a member without a word to the others.
func (g *classicGroup) take(m *classicMember, why kafka.Code) {
	g.turnAway(m, why)
	g.members.Delete(m.id)
	if m.instance != nil {
		delete(g.statics, *m.instance)
	}
	g.count(m, -1)
}

func (g *classicGroup) count(m *classicMember, sign int) {
	for _, p := range m.protocols {
		if g.offered[p.Name] += sign; g.offered[p.Name] == 0 {
			delete(g.offered, p.Name)
		}
	}
	g.bytes += sign * sizeOf(m.protocols)
}

func sizeOf(protocols []kmsg.JoinGroupRequestProtocol) (size int) {
	for _, p := range protocols {
		size += len(p.Name) + len(p.Metadata)
	}
	return size
}

func (g *classicGroup) turnAway(m *classicMember, why kafka.Code) {
	for _, call := range g.takeCalls(m) {
		g.refuse(call, refusal(why))
	}
}

func (g *classicGroup) takeCalls(m *classicMember) (calls []*Call) {
	if m.joining != nil {
		calls, g.joined = append(calls, m.joining), g.joined-1
	}
	if m.syncing != nil {
		calls = append(calls, m.syncing)
	}
	m.joining, m.syncing = nil, nil
	return calls
}

func (g *classicGroup) takeWaiting() (calls []*Call) {
	for _, m := range g.members.Values() {
		calls = append(calls, g.takeCalls(m)...)
	}
	return calls
}

// member finds who calls. A twin that has taken its instance id fences it (KIP-345).
func (g *classicGroup) member(id string, instance *string) (*classicMember, *kafka.Error) {
	if err := checkInstance(g.statics, id, instance); err != nil {
		return nil, err
	}
	if m, ok := g.members.Get(id); ok {
		return m, nil
	}
	return nil, unknownMember()
}

func checkInstance(statics map[string]string, id string, instance *string) *kafka.Error {
	if instance == nil {
		return nil
	}
	switch holder, known := statics[*instance]; {
	case !known:
		return unknownMember()
	case holder != id:
		return kafka.FencedInstanceID.Errorf("Another member has this instance id.")
	}
	return nil
}

func unknownMember() *kafka.Error {
	return kafka.UnknownMemberID.Errorf("The group has no such member.")
}

// current is member for a call that names a generation.
func (g *classicGroup) current(id string, instance *string, generation int32) (*classicMember, *kafka.Error) {
	m, err := g.member(id, instance)
	if err == nil && generation != g.generation {
		return nil, refusal(kafka.IllegalGeneration)
	}
	return m, err
}

func (g *classicGroup) heard(m *classicMember) { m.expires = g.wake(g.now.Add(m.sessionTimeout)) }

func metadataFor(protocols []kmsg.JoinGroupRequestProtocol, name string) (_ []byte, offered bool) {
	if i := slices.IndexFunc(protocols, func(p kmsg.JoinGroupRequestProtocol) bool { return p.Name == name }); i >= 0 {
		return protocols[i].Metadata, true
	}
	return nil, false
}

func (m *classicMember) deadline() env.Time {
	if m.joining != nil || m.syncing != nil {
		return env.Never
	}
	return min(m.expires, m.syncBy)
}

func (g *classicGroup) expire() {
	evicted := false
	for _, m := range g.members.Values() {
		if g.now < m.deadline() {
			g.wake(m.deadline())
			continue
		}
		g.env.Log.Info("removing a member that has timed out", "group", g.id, "member", m.id)
		g.take(m, kafka.UnknownMemberID)
		evicted = true
	}
	g.expirePromises()
	if evicted {
		g.rebalance()
	}
	g.proceed()
}

// store writes the generation with its assignment.
func (g *classicGroup) store() {
	v := &kmsg.GroupMetadataValue{Version: groupValueVersion, ProtocolType: g.protocolType, Generation: g.generation, CurrentStateTimestamp: g.stateSinceMs}
	if g.state != empty {
		v.Protocol = new(g.protocol)
	}
	if g.leader != "" {
		v.Leader = new(g.leader)
	}
	for _, m := range g.members.Values() {
		subscription, _ := metadataFor(m.protocols, g.protocol)
		v.Members = append(v.Members, kmsg.GroupMetadataValueMember{
			MemberID: m.id, InstanceID: m.instance, ClientID: m.clientID, ClientHost: m.clientHost,
			RebalanceTimeoutMillis: millis(m.rebalanceTimeout), SessionTimeoutMillis: millis(m.sessionTimeout),
			Subscription: subscription, Assignment: m.assignment,
		})
	}
	g.stored = v
	g.write(groupKey(classicGroupKey, g.id), v.AppendTo(nil))
}

// erase writes the end of a group that has no members.
func (g *classicGroup) erase() {
	if g.stored != nil {
		g.write(groupKey(classicGroupKey, g.id), nil)
	}
}

func millis(d time.Duration) int32    { return int32(d.Milliseconds()) }
func duration(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }
