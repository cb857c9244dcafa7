package client

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/env"
)

// A GroupProtocol is a way to share partitions. A group may mix [Incremental] with one of the others.
type GroupProtocol uint8

// The protocols.
const (
	// Eager is the classic protocol with the assignor "range". A rebalance revokes everything.
	Eager GroupProtocol = iota
	// Cooperative is the classic protocol with "cooperative-sticky", which revokes only what moves (KIP-429).
	Cooperative
	// Incremental is group.protocol=consumer, in which the coordinator assigns (KIP-848).
	Incremental
)

// GroupOptions configures a [Member]. The defaults are those of Kafka's Java client.
type GroupOptions struct {
	Group      string // group.id
	InstanceID string // group.instance.id
	Protocol   GroupProtocol
	Topics     []string
	// RebalanceTimeout is how long a revocation may take (max.poll.interval.ms).
	RebalanceTimeout time.Duration

	// Only for [Incremental]:
	Pattern  string // further topics, in RE2's syntax
	Assignor string // group.remote.assignor

	// Only for the others:
	SessionTimeout    time.Duration // session.timeout.ms
	HeartbeatInterval time.Duration // heartbeat.interval.ms
	MetadataMaxAge    time.Duration // metadata.max.age.ms
	// Bundles, if there are any, are shared out in place of Topics. Every member must have the same.
	Bundles []Bundle
	// Tag is what [Member.Owner] calls this member.
	Tag string
	// Rejoining, if set, is told that a rebalance is due. The member can commit until it calls proceed.
	Rejoining func(proceed func())
}

func (o GroupOptions) withDefaults() GroupOptions {
	o.RebalanceTimeout = cmp.Or(o.RebalanceTimeout, 5*time.Minute)
	o.SessionTimeout = cmp.Or(o.SessionTimeout, 45*time.Second)
	o.HeartbeatInterval = cmp.Or(o.HeartbeatInterval, 3*time.Second)
	o.MetadataMaxAge = cmp.Or(o.MetadataMaxAge, 5*time.Minute)
	return o
}

// A Listener is told what a [Member] owns.
type Listener interface {
	// Assigned ends each rebalance, with the partitions that it has added, if any.
	Assigned(added []Partition)
	// Revoked asks for partitions back. They are the member's, and it can commit, until it calls release.
	Revoked(partitions []Partition, release func())
	// Lost says that others may own all of its partitions already. It ends a revocation.
	Lost(partitions []Partition)
	// Ended is the last call. The error is nil after [Member.Leave], and otherwise a
	// refusal that no retry would cure, such as kerr.FencedInstanceID.
	Ended(err error)
}

// Membership is who a member is at the moment.
type Membership struct {
	ID string
	// Generation is also the member epoch of [Incremental]. It is 0 outside the group.
	Generation int32
	// Coordinator is the broker that was last found to be that.
	Coordinator int32
}

// A Member is a client's place in a consumer group. It says which partitions to
// read, and leaves the reading to [Client.Fetch].
type Member struct {
	client      *Client
	options     GroupOptions
	listener    Listener
	protocol    membershipProtocol
	coordinator coordinator

	id         string
	generation int32
	losses     int // of its generation
	lease      Lease

	owned, target []Partition
	unannounced   bool // the listener has not heard of the target
	revocation    *int // identifies the one under way
	owners        owners

	busy           bool // a request of the protocol is
	rebalancing    bool // between a classic join and its assignment
	dueAt          env.Time
	backoff        backoff
	leaving, ended bool
}

// A membershipProtocol makes one request at a time, and sets the member's target.
type membershipProtocol interface {
	// advance makes the request that is due.
	advance()
	// leave says goodbye, once nothing is owned.
	leave()
	// fenced takes a refusal, and reports whether joining again cures it.
	fenced(err error) bool
}

// Join makes the client a member of a group, until that has [Listener.Ended].
func (c *Client) Join(options GroupOptions, listener Listener) *Member {
	m := &Member{client: c, options: options.withDefaults(), listener: listener}
	m.coordinator = coordinator{client: c, key: options.Group, lane: c.newLane()}
	if options.Protocol == Incremental {
		m.protocol = newIncremental(m)
	} else {
		m.protocol = &classic{Member: m, rejoin: true}
	}
	c.members, c.unflushed = append(c.members, m), true
	return m
}

// Membership returns what a commit would be made under.
func (m *Member) Membership() Membership { return Membership{m.id, m.generation, m.coordinator.id} }

// A Lease is a heartbeat of the classic protocol that was accepted. The member keeps its
// place for at least the shorter of its two timeouts from then.
type Lease struct {
	Sent        env.Time
	Coordinator int32
}

// Lease returns the last, or the zero value.
func (m *Member) Lease() Lease { return m.lease }

// Leave revokes all partitions, and ends the member. A static one keeps its place until its session ends.
func (m *Member) Leave() { m.leaving, m.client.unflushed = true, true }

func (m *Member) flush(now env.Time) {
	// While a request is away the coordinator may be acting on what that said was owned.
	if !m.busy && !m.ended {
		m.reconcile()
	}
	switch {
	case m.busy || m.ended:
	case m.leaving && len(m.owned) == 0:
		m.protocol.leave()
	case now >= m.dueAt:
		m.protocol.advance()
	}
	m.coordinator.flush(now)
}

func (m *Member) deadline() env.Time {
	if m.busy || m.ended {
		return m.coordinator.deadline()
	}
	return min(m.dueAt, m.coordinator.deadline())
}

// reconcile lets go of what the target lacks, and only then takes what it adds.
func (m *Member) reconcile() {
	if m.leaving {
		m.target, m.unannounced = nil, false
	}
	switch surplus := except(m.owned, m.target); {
	case m.revocation != nil:
	case len(surplus) > 0:
		this := new(int)
		m.revocation = this
		m.listener.Revoked(slices.Clone(surplus), func() {
			if m.revocation == this {
				m.owned, m.revocation = except(m.owned, surplus), nil
				m.hurry()
			}
		})
	case m.unannounced:
		added := except(m.target, m.owned)
		m.owned, m.unannounced = m.target, false
		m.hurry()
		m.listener.Assigned(added)
	}
}

// hurry has the protocol look at its next request now.
func (m *Member) hurry() { m.dueAt, m.client.unflushed = 0, true }

// lose gives up the generation with all that is owned.
func (m *Member) lose() {
	lost := m.owned
	m.losses++
	m.generation, m.owned, m.target, m.unannounced, m.revocation = 0, nil, nil, false, nil
	if len(lost) > 0 {
		m.listener.Lost(slices.Clone(lost))
	}
}

func (m *Member) end(err error) {
	if !m.ended {
		m.ended = true
		m.lose()
		m.listener.Ended(err)
	}
}

// answered ends a request of the protocol, and reports whether to go on with its answer.
func (m *Member) answered(err error) bool {
	m.busy, m.client.unflushed = false, true
	if m.backoff.finished(m.client, err == nil); err == nil || m.ended {
		return !m.ended
	}
	m.dueAt = m.backoff.until
	if refusal, refused := errors.AsType[*kerr.Error](err); refused && !refusal.Retriable {
		if m.backoff.failures = 0; m.protocol.fenced(err) {
			m.dueAt = min(m.dueAt, m.client.env.Clock.Now().Add(m.client.options.RetryBackoff))
		} else {
			m.end(err)
		}
	}
	return false
}

func except(all, unwanted []Partition) []Partition {
	return slices.DeleteFunc(slices.Clone(all), func(p Partition) bool { return slices.Contains(unwanted, p) })
}

// byTopic makes a row of a request for each topic.
func byTopic[Row any](partitions []Partition, row func(topic string, id TopicID, indexes []int32) Row) []Row {
	rows := []Row{}
	for len(partitions) > 0 {
		first, indexes := partitions[0], []int32(nil)
		partitions = slices.DeleteFunc(slices.Clone(partitions), func(p Partition) bool {
			same := p.Topic == first.Topic && p.TopicID == first.TopicID
			if same {
				indexes = append(indexes, p.Index)
			}
			return same
		})
		rows = append(rows, row(first.Topic, first.TopicID, indexes))
	}
	return rows
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func millis(d time.Duration) int32 { return int32(d.Milliseconds()) }
