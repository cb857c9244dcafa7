package plan

import (
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/disksim"
)

// withGroups makes a swarm that has groups in every run.
func withGroups(shape func(*generator)) func(*generator) {
	return func(g *generator) {
		g.grouped = true
		shape(g)
	}
}

// paced picks a time. A lone node's runs are long, so its clients take three times as much.
func (g *generator) paced(options ...time.Duration) time.Duration {
	if g.Length > 8*sec {
		return 3 * pick(g, options...)
	}
	return pick(g, options...)
}

func (g *generator) groups() {
	session := g.paced(700*ms, sec, 1500*ms)
	g.coordinators(session)
	g.Fetchers = g.Fetchers[:1] // the members fetch too
	classic := pick(g, eager, cooperative)
	protocols := pick(g, []string{classic}, []string{incremental}, []string{classic, incremental})
	for i := range 2 + g.IntN(2) {
		m := g.member("billing", protocols[i%len(protocols)], session)
		if i == 2 && g.oneIn(2) {
			g.Members[0].Instance = "host-0"
			m.Instance = g.Members[0].Instance
		} else if g.oneIn(4) {
			m.Instance = "host-" + strconv.Itoa(i)
		}
		g.Members = append(g.Members, m)
	}
	if g.oneIn(6) {
		g.Members = append(g.Members, g.member("search", pick(g, eager, incremental), session))
	}
	for i := range g.Members {
		g.fit(&g.Members[i])
	}
	if g.oneIn(3) { // members join in quick succession at the start
		c := &chase{generator: g}
		c.add(c.coordinatorFault(), c.coordinator()).When = AssignmentDue
	}
	for range 2 + g.IntN(3) {
		c := &chase{generator: g, at: g.between(formingTime, g.Length-sec), partition: Target{Who: ThePartition, Topic: OffsetsTopic}}
		pick(g, (*chase).sleeper, (*chase).sleeper, (*chase).comingAndGoing, (*chase).coordinatorFailover, (*chase).coordinatorFailover)(c, session)
	}
}

// coordinators draws the brokers' settings for groups.
func (g *generator) coordinators(session time.Duration) {
	text := func(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
	g.set("offsets.topic.num.partitions", "1", "1", "1", "2", "3")
	brokers := len(g.Brokers())
	g.set("offsets.topic.replication.factor", "", strconv.Itoa(min(brokers, 3)), strconv.Itoa(min(brokers, pick(g, 2, 3))))
	// The cluster's defaults are that topic's, so they reach only as far as the others' own settings let them.
	if brokers > 1 {
		g.set("min.insync.replicas", "", "2", "2", "2")
	}
	g.set("log.flush.interval.messages", "", "1")
	if g.TidiesSoon() { // so that coordinators load logs that are being cleaned
		g.set("offsets.topic.segment.bytes", "2000", "5000")
	}
	g.set("offsets.commit.timeout.ms", "", "300")
	g.set("offsets.load.buffer.size", "", "1", "500")
	g.set("group.initial.rebalance.delay.ms", "0", "100")
	g.set("group.min.session.timeout.ms", "100")
	g.set("group.consumer.min.session.timeout.ms", "100")
	g.set("group.consumer.min.heartbeat.interval.ms", "10")
	g.set("group.consumer.session.timeout.ms", text(session))
	g.set("group.consumer.heartbeat.interval.ms", text(session/4))
	g.set("group.consumer.assignment.interval.ms", "0", "0", "300")
	g.set("group.consumer.migration.policy", "", "", "", "upgrade")
}

func (g *generator) member(group, protocol string, session time.Duration) Member {
	keys := []kmsg.Key{kmsg.Fetch}
	for _, api := range groupAPIs() {
		keys = append(keys, api.key)
	}
	m := defaultMember()
	m.Client, m.Group, m.Protocol = g.client(g.paced(100*ms, 300*ms), keys...), group, protocol
	m.Timeout, m.Rebalance, m.Linger = g.paced(500*ms, sec), pick(g, session, 2*session), pick(g, 0, session/10, session/2, 3*session/2)
	if protocol == incremental {
		m.Assignor, m.Pattern = pick(g, "", "uniform", "range"), g.oneIn(3)
	} else {
		m.Session, m.Heartbeat = session, session/4
	}
	return m
}

// fit takes out of a plan what would keep a member from working.
func (g *generator) fit(m *Member) {
	for _, api := range apis() {
		if capped, ok := m.Versions[api.key]; ok && capped < m.needs()[api.key] {
			delete(m.Versions, api.key)
		}
	}
	// A static leader that returns does not assign, so it cannot know that a topic has grown meanwhile.
	for i := 0; m.Instance != "" && m.Protocol != incremental && i < len(g.Topics); i++ {
		g.Topics[i].Grow = 0
	}
}

func (c *chase) someMember() Target {
	return Target{Who: Members, Nodes: []int32{1 + c.Int32N(int32(len(c.Members)))}}
}

func (c *chase) coordinator() Target { return Target{Who: Coordinator, Group: c.Members[0].Group} }

// sleeper pauses a member for about a session, so that it wakes as a zombie or just in time.
func (c *chase) sleeper(session time.Duration) {
	s := c.add(Pause, c.someMember())
	s.For, s.When = c.between(session/2, 5*session/2), pick(c.generator, "", "", Revoking)
	if c.oneIn(3) {
		c.soonAfter(c.add(c.coordinatorFault(), c.coordinator()), pick(c.generator, ZombieMember, PartitionMoved))
	}
}

func (c *chase) comingAndGoing(session time.Duration) {
	c.add(pick(c.generator, Crash, Restart, Restart), c.someMember()).For = c.between(ms, 2*session)
	if c.oneIn(2) {
		c.soonAfter(c.add(c.coordinatorFault(), c.coordinator()), pick(c.generator, Revoking, Revoking, AssignmentDue, GroupUpgraded, GroupDowngraded))
	}
}

// coordinatorFailover strikes when a decision is written and not replicated, or acknowledged and not known to the followers.
func (c *chase) coordinatorFailover(time.Duration) {
	if len(c.Brokers()) > 1 && c.oneIn(2) {
		c.link(pick(c.generator, Slow, Slow, Isolate), pick(c.generator, c.follower(), c.coordinator()), BrokerPort, 500*ms, 1500*ms)
	}
	if s := c.add(c.coordinatorFault(), c.coordinator()); c.oneIn(3) {
		s.On, s.File = disksim.OpWrite, ".log"
	} else {
		s.When = OffsetCommitted
	}
}

func (c *chase) coordinatorFault() Kind {
	if len(c.Nodes) == 1 {
		return pick(c.generator, Crash, PowerCut, Restart, Pause, Reset)
	}
	return pick(c.generator, Restart, Restart, c.outage(), c.outage(), c.outage())
}

// consumers is for scripts: a topic to share, and coordinators that are quick to act.
const consumers = `
	set offsets.topic.num.partitions=1 offsets.topic.replication.factor=3 group.initial.rebalance.delay.ms=100 group.min.session.timeout.ms=100
	set group.consumer.min.session.timeout.ms=100 group.consumer.session.timeout.ms=1500 group.consumer.assignment.interval.ms=0
	set group.consumer.min.heartbeat.interval.ms=10 group.consumer.heartbeat.interval.ms=300
	topic orders partitions=4 replicas=1,2,3`

// billing is a cast with members of that group.
func billing(members ...string) (cast string) {
	for _, words := range members {
		cast += "\nmember billing every=100ms timeout=1s backoff=20ms " + words
	}
	return threeBrokers + consumers + cast
}

func groupHistories() []Scenario {
	const atWork = "then wait when offset-committed skip 20\n"
	both := []string{"protocol=consumer", "protocol=cooperative"}
	return []Scenario{
		scripted("coordinator-early-answer", "a coordinator is cut off and replaced with commits in its log; none may be acknowledged (KAFKA-20634)", billing(both...), atWork+`
			then pause member 1,2 for 400ms
			then isolate coordinator(billing) for 1h after 350ms
			then heal same when coordinator-moved
			then wait when whole
			expect commit-unsure coordinator-moved follower-truncated`),
		scripted("coordinator-short-load", "a new coordinator's high watermark is behind a commit that was acknowledged, and it must load that", billing(both...), atWork+repeat(4, `
			then slow coordinator(billing) from all port broker way out by 100ms for 1s
			then crash same for 100ms when offset-committed after 0s
			then wait when coordinator-moved
			then wait when whole`)+"expect coordinator-behind coordinator-moved"),
		scripted("zombie-member", "a member sleeps through its session and then commits, which must not land", billing("", ""), atWork+repeat(4, `
			then pause member 1 for 4s
			then wait when member-evicted after 1500ms`)+"expect zombie-member commit-fenced partition-moved"),
		scripted("zombie-twin", "a twin takes a sleeping member's instance id, whose commit must not land (KIP-345)", billing("instance=a", "instance=a", "instance=b"), atWork+`
			then wait when twin-fenced skip 4
			expect zombie-member twin-fenced`),
		scripted("double-ownership", "a partition's owner is slow to let go, and the next must wait for it (KIP-848)",
			billing("protocol=consumer linger=1s", "protocol=consumer linger=1s assignor=range pattern=true"), atWork+`
			then restart member 2 for 2s
			then crash coordinator(billing) for 500ms when revoking skip 1
			then wait when partition-moved
			expect revoking partition-moved`),
		scripted("live-migration", "a group turns to the consumer protocol and back while it reads, and its coordinator fails",
			billing("protocol=cooperative linger=100ms", "protocol=cooperative instance=a", "protocol=consumer"), atWork+`
			then restart member 3 for 1h
			then crash coordinator(billing) for 500ms when group-downgraded
			then start member 3 when coordinator-moved
			then restart coordinator(billing) for 500ms when group-upgraded
			then wait when coordinator-moved
			expect group-downgraded group-upgraded`),
	}
}
