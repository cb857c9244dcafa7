package workload

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// A member is the processes that one host runs in a group, one after the other.
type member struct {
	// It quits if an earlier member has its instance id.
	mortal
	group    *group
	settings plan.Member
	commits  int
	life
}

// A life is what one process of a member knows.
type life struct {
	seat        *client.Member
	claims      []*claim
	granted     client.Membership // at the last assignment
	coordinator int32             // that has last answered
	todo        []func()
	fetching    bool
	leaving     bool
	downtime    time.Duration // after it has left
	round       round
}

// A claim is a partition that a process believes to be its own.
type claim struct {
	client.Partition                  // as the plan names it
	assigned         client.Partition // and as the group does
	reader           *reader          // nil until it knows where to start
	committed        int64
	token            string // of that commit
}

func (l *Workload) startMember(number int, settings plan.Member) {
	m := &member{group: l.group(settings.Group), settings: settings}
	quits := settings.Instance != "" && slices.ContainsFunc(m.group.members, func(other *member) bool { return other.settings.Instance == settings.Instance })
	name := "member" + strconv.Itoa(number)
	options := client.Options{FetchMaxWait: 2 * settings.Timeout, DeliveryTimeout: 4 * settings.Timeout, ReadCommitted: settings.Transactional}
	m.mortal = l.newMortal(plan.Members, l.addAgent(name, settings.Client, options, m), &process{stop: m.leave, forget: func() { m.life = life{} }, quits: quits})
	if settings.Transactional {
		m.transact(name, plan.Members.Subject(int32(number)), settings.Transacting)
	}
	m.start()
	m.group.members, l.members = append(m.group.members, m), append(l.members, m)
}

func (m *member) soon(do func()) {
	m.todo, m.nextAct = append(m.todo, do), 0
	m.host.Poke()
}

func (m *member) leave(downtime time.Duration) {
	m.leaving, m.downtime = true, downtime
	m.soon(func() { m.seat.Leave() })
}

func (m *member) join() {
	s := &m.settings
	options := client.GroupOptions{
		Group: s.Group, InstanceID: s.Instance, Protocol: s.GroupProtocol(), Assignor: s.Assignor,
		RebalanceTimeout: s.Rebalance, SessionTimeout: s.Session, HeartbeatInterval: s.Heartbeat, MetadataMaxAge: s.Session,
	}
	var patterns []string
	for _, t := range m.plan.Topics {
		if t.Churn == 0 && s.Pattern {
			patterns = append(patterns, regexp.QuoteMeta(t.Name))
		} else if t.Churn == 0 {
			options.Topics = append(options.Topics, t.Name)
		}
	}
	options.Pattern = strings.Join(patterns, "|")
	m.seat = m.client.Join(options, m)
}

func (m *member) act() {
	// A static member that joins a classic group assigns nothing, so topics must be there before it.
	if m.seat == nil && !m.leaving && m.settings.Instance != "" && !m.oracle.TopicsKnown() {
		return
	}
	if m.seat == nil {
		m.join()
	}
	todo := m.todo
	m.todo = nil
	for _, do := range todo {
		do()
	}
	if m.resume(); m.transactor != nil {
		m.work()
	} else {
		m.commit(m.claims, func() {})
	}
}

// Assigned implements client.Listener.
func (m *member) Assigned(added []client.Partition) {
	m.granted = m.seat.Membership()
	m.world.Tracef(m.host.Name, "%+v gets %v", m.granted, added)
	var named []client.Partition
	for _, p := range added {
		c := &claim{Partition: client.Partition{Topic: p.Topic, Index: p.Index}, assigned: p}
		m.claims, named = append(m.claims, c), append(named, c.Partition)
	}
	m.group.checkGrant(m, named)
	m.resume()
}

// Revoked implements client.Listener. The member works on for a while, and commits before it lets go.
func (m *member) Revoked(partitions []client.Partition, release func()) {
	m.world.Tracef(m.host.Name, "is asked for %v", partitions)
	m.oracle.Note(plan.Revoking, 0)
	claims, linger := m.claimsOn(partitions), world.UpTo(m.random, m.settings.Linger)
	if m.winding {
		linger = 0
	}
	m.later(linger, func() {
		m.soon(func() {
			claims = slices.DeleteFunc(claims, func(c *claim) bool { return !slices.Contains(m.claims, c) })
			letGo := func() {
				m.drop(claims)
				release()
			}
			if m.transactor != nil {
				m.betweenRounds(letGo)
			} else {
				m.commit(claims, letGo)
			}
		})
	})
}

// Lost implements client.Listener.
func (m *member) Lost(partitions []client.Partition) {
	m.world.Tracef(m.host.Name, "has lost %v", partitions)
	m.oracle.Note(plan.MemberEvicted, 0)
	m.checkEviction()
	m.drop(m.claimsOn(partitions))
}

// checkEviction holds a coordinator to the last heartbeat that it accepted. Its clock may be a twentieth fast.
// A deposed one has not seen the heartbeats that went to its successor.
func (m *member) checkEviction() {
	s, lease, now := &m.settings, m.seat.Lease(), m.seat.Membership()
	since := m.env.Clock.Now().Sub(lease.Sent)
	if removed := now.ID == "" && s.Instance == "" && !m.leaving; removed && lease.Coordinator > 0 && now.Coordinator == lease.Coordinator &&
		since < min(s.Session, s.Rebalance)*9/10 && m.oracle.CoordinatedFor(s.Group, lease.Coordinator, since) {
		m.fail("needless-eviction", "node %d has removed it from %s only %v after a heartbeat that it accepted", lease.Coordinator, s.Group, since)
	}
}

// Ended implements client.Listener. A process that a twin keeps out is started again, as a supervisor would.
func (m *member) Ended(err error) {
	downtime := m.downtime
	switch {
	case err == nil:
	case m.settings.Instance != "" && (errors.Is(err, kerr.FencedInstanceID) || errors.Is(err, kerr.UnreleasedInstanceID)):
		m.oracle.Note(plan.TwinFenced, 0)
		downtime = cmp.Or(downtime, world.UpTo(m.random, 2*m.settings.Rebalance))
	default:
		m.fail("refused", "the group %s: %v", m.settings.Group, err)
	}
	m.later(0, func() { m.exit(downtime) })
}

func (m *member) claimsOn(partitions []client.Partition) []*claim {
	return slices.DeleteFunc(slices.Clone(m.claims), func(c *claim) bool { return !slices.Contains(partitions, c.assigned) })
}

func (m *member) drop(claims []*claim) {
	for _, c := range claims {
		if i := slices.Index(m.claims, c); i >= 0 {
			m.client.StopFetching(c.Partition)
			m.claims = slices.Delete(slices.Clone(m.claims), i, i+1)
		}
	}
}

func (m *member) waiting() string {
	if m.ends == nil || m.quits || m.transactor != nil && !m.oracle.Intact() {
		return ""
	}
	return m.group.unsettled()
}
