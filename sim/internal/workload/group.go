package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/checker"
	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// earlyAnswer is the kind of failure in which a reply leaves before its records are replicated.
const earlyAnswer = "early-answer"

// A group is what the harness knows of one, over all its members' processes.
type group struct {
	*Workload
	name    string
	members []*member

	partitions []client.Partition // that have a history
	histories  map[client.Partition]*checker.CommittedOffset
	reached    map[client.Partition]int64 // every record below has been read

	incremental, formed bool
	asking              int // fetches of the operator's that are under way
}

func (l *Workload) group(name string) *group {
	if i := slices.IndexFunc(l.groups, func(g *group) bool { return g.name == name }); i >= 0 {
		return l.groups[i]
	}
	g := &group{Workload: l, name: name, histories: map[client.Partition]*checker.CommittedOffset{}, reached: map[client.Partition]int64{}}
	l.groups = append(l.groups, g)
	return g
}

func (g *group) history(p client.Partition) *checker.CommittedOffset {
	if g.histories[p] == nil {
		g.histories[p] = &checker.CommittedOffset{Name: g.name + "'s offset in " + p.Topic + "-" + strconv.Itoa(int(p.Index))}
		g.partitions, g.History.Offsets = append(g.partitions, p), append(g.History.Offsets, g.histories[p])
	}
	return g.histories[p]
}

// beginCommit records an attempt, and returns what records its outcome.
func (g *group) beginCommit(p client.Partition, c checker.Commit) func(checker.Outcome) {
	h := g.history(p)
	at := len(h.Commits)
	c.Call = g.Now()
	h.Commits, g.reached[p] = append(h.Commits, c), max(g.reached[p], c.Offset)
	return func(outcome checker.Outcome) {
		if h.Commits[at].Return, h.Commits[at].Outcome = g.Now(), outcome; outcome == checker.Acknowledged {
			g.askDeposed()
		}
	}
}

func (g *group) recordFetch(p client.Partition, call checker.Time, broker int32, offset int64, token string) {
	g.world.Tracef("sim", "%s is at offset %d of %s-%d by %q, says node %d", g.name, offset, p.Topic, p.Index, token, broker)
	if token != "" && !g.oracle.Landed(g.name, token) {
		g.world.Fail(earlyAnswer, "node %d has told of the commit %q before its record was committed", broker, token)
	}
	// The fetch was stable, so only an unclean election lets a deposed coordinator answer.
	h, home := g.history(p), g.oracle.Home(g.name)
	fresh := !g.oracle.MayHaveLost(home) || g.oracle.LedSince(home, broker, call)
	h.Fetches = append(h.Fetches, checker.OffsetFetch{Call: call, Return: g.Now(), Token: token, Offset: offset, Fresh: fresh})
}

// checkGrant requires an assignment to be replicated, and whoever else believes in a part of it to be fenced.
func (g *group) checkGrant(to *member, added []client.Partition) {
	if !g.oracle.Granted(g.name, to.granted, added) {
		to.fail(earlyAnswer, "%+v was given %v before a record of that was committed", to.granted, added)
	}
	for _, rival := range g.members {
		at := slices.IndexFunc(rival.claims, func(c *claim) bool { return slices.Contains(added, c.Partition) })
		switch {
		case rival == to || at < 0:
		case g.oracle.Unfenced(g.name, rival.granted) && g.oracle.Unfenced(g.name, to.granted):
			p := rival.claims[at]
			to.fail(plan.DoubleOwnership, "%+v was given %s-%d, which %s has as %+v", to.granted, p.Topic, p.Index, rival.host.Name, rival.granted)
		default:
			g.oracle.Note(plan.ZombieMember, 0)
		}
	}
	if incremental, known := g.oracle.Incremental(g.name); known {
		if g.formed && incremental != g.incremental {
			g.oracle.Note(map[bool]plan.Situation{true: plan.GroupUpgraded, false: plan.GroupDowngraded}[incremental], 0)
		}
		g.incremental, g.formed = incremental, true
	}
}

// unsettled says what keeps the group from having one owner for each partition, who has committed its end.
func (g *group) unsettled() string {
	for _, m := range g.members {
		if !m.quits && (m.seat == nil || m.seat.Membership().Generation == 0) {
			return m.host.Name + " to be in the group " + g.name
		}
	}
	for _, p := range g.steady {
		var claims []*claim
		for _, m := range g.members {
			claims = append(claims, slices.DeleteFunc(slices.Clone(m.claims), func(c *claim) bool { return c.Partition != p })...)
		}
		if len(claims) != 1 {
			return fmt.Sprintf("%s-%d to have one owner in %s, and not %d", p.Topic, p.Index, g.name, len(claims))
		}
		if c := claims[0]; c.reader == nil || c.committed < g.ends[p] || c.committed > g.oracle.End(p) {
			return fmt.Sprintf("%s to commit %d, the end of %s-%d", g.name, g.ends[p], p.Topic, p.Index)
		}
	}
	return ""
}

// TestifyGroups gives the histories of committed offsets their logs.
func (l *Workload) TestifyGroups() {
	for _, g := range l.groups {
		l.oracle.CheckGroup(g.name)
		for _, p := range g.partitions {
			l.oracle.TestifyOffset(g.name, p, g.histories[p])
		}
	}
}

// askCoordinator has the operator ask a new leader for its groups' offsets, at the one time when it could be wrong.
func (l *Workload) askCoordinator(home client.Partition, leader int32) {
	for _, g := range l.groups {
		if l.oracle.Home(g.name).Index == home.Index {
			l.oracle.Note(plan.CoordinatorBehind, leader)
			g.askFor(leader)
		}
	}
}

// askDeposed has the operator ask a coordinator that has missed its successor's commit, one question at a time.
func (g *group) askDeposed() {
	if broker, found := g.oracle.Deposed(g.oracle.Home(g.name)); found && !g.winding && g.asking == 0 {
		g.askFor(broker)
	}
}

func (g *group) askFor(broker int32) {
	g.asking++
	g.operator.soon(func() { g.fetchAll(broker) })
}

func (g *group) fetchAll(broker int32) {
	request := &kmsg.OffsetFetchRequest{Groups: []kmsg.OffsetFetchRequestGroup{{Group: g.name, MemberEpoch: -1}}, RequireStable: true}
	call, partitions := g.Now(), g.partitions
	g.operator.client.Request(g.plan.Address(broker), request, func(response kmsg.Response, err error) {
		if g.asking--; err != nil || response.(*kmsg.OffsetFetchResponse).Groups[0].ErrorCode != 0 {
			return
		}
		for _, p := range partitions {
			offset, token, stable := int64(-1), "", true
			state, _ := g.oracle.State(p)
			for _, t := range response.(*kmsg.OffsetFetchResponse).Groups[0].Topics {
				for _, row := range t.Partitions {
					if t.TopicID == state.TopicID && row.Partition == p.Index {
						offset, token, stable = row.Offset, *cmp.Or(row.Metadata, new("")), row.ErrorCode == 0
					}
				}
			}
			if stable {
				g.recordFetch(p, call, broker, offset, token)
			}
		}
	})
}
