package plan

import (
	"slices"
	"time"

	"odradek/node/client"
)

// A chase is a chain of faults, each of which waits for what the one before has
// caused. Faults at random times would seldom meet inside the few milliseconds
// in which a replicated log is vulnerable.
type chase struct {
	*generator
	at        time.Duration
	partition Target
	begun     bool
}

// chases draws a few kinds of chase, and then a few of each.
func (g *generator) chases() {
	all := []func(*chase){
		(*chase).anyFault, (*chase).anyFault, (*chase).failovers, (*chase).laggardThenFailover, (*chase).delayedJoin, (*chase).delayedJoin,
		(*chase).lastStanding, (*chase).everyNode, (*chase).controllers, (*chase).deafBroker, (*chase).thereAndBack, (*chase).branches,
		(*chase).reassignment, (*chase).operation, (*chase).badDisk, (*chase).rot, (*chase).lateNews, (*chase).handBack,
		(*chase).secondLoss, (*chase).rivalHeirs, (*chase).stuckMove,
	}
	chosen := []func(*chase){pick(g, all...), pick(g, all...), pick(g, all...)}
	if g.OnZooKeeper() {
		chosen = append(chosen[1:], pick(g, zooKeeperChases()...), pick(g, zooKeeperChases()...))
	}
	for range 2 + g.IntN(int(g.Length/(2*sec))+1) {
		t := g.Topics[0]
		if g.oneIn(4) {
			t = pick(g, g.Topics...)
		}
		c := &chase{generator: g, at: g.between(formingTime, g.Length-sec), partition: Target{Who: ThePartition, Topic: t.Name}}
		if g.oneIn(4) {
			c.partition.Index = g.Int32N(int32(t.Partitions))
		}
		if g.oneIn(20) {
			c.at = g.between(0, formingTime) // the founding is like no other time
		}
		pick(g, chosen...)(c)
	}
	if g.OnZooKeeper() {
		g.hastenExpiries()
	}
}

// add appends a step, and returns it for its details.
func (c *chase) add(kind Kind, target Target) *Step {
	s := c.fault(kind, c.at)
	if kind == Depose {
		target = Target{}
	}
	if s.Target, s.Then = target, c.begun; s.Then {
		s.At = 0
	}
	c.Steps, c.begun = append(c.Steps, s), true
	return &c.Steps[len(c.Steps)-1]
}

// soonAfter makes a step follow a situation: at once, or about a round trip or a few later.
func (c *chase) soonAfter(s *Step, situation Situation) *Step {
	s.When, s.After = situation, pick(c.generator, 0, c.between(0, 4*c.Network.Delay+5*ms), c.between(0, 300*ms))
	return s
}

// link adds a fault of one port, between a target and all other nodes.
func (c *chase) link(kind Kind, target Target, port Port, least, most time.Duration) *Step {
	s := c.add(kind, target)
	if s.Port, s.For = port, c.between(least, most); kind == Slow {
		s.Peer = Target{Who: All}
	}
	return s
}

// hastyProducer makes sure of records that a leader takes without its followers.
func (c *chase) hastyProducer() {
	if !slices.ContainsFunc(c.Producers, func(p Producer) bool { return p.Acks == client.AcksLeader }) {
		p := c.producer()
		p.Acks, p.Every, p.Timeout, p.Backoff, p.Batches = client.AcksLeader, 100*ms, 500*ms, 20*ms, 2
		c.Producers = append(c.Producers, p)
	}
}

func (c *chase) leader() Target   { return c.partition.as(Leader) }
func (c *chase) follower() Target { return c.partition.as(Follower) }

func (c *chase) outage() Kind {
	if c.OnZooKeeper() && c.oneIn(3) {
		return pick(c.generator, Expire, Expire, Evict)
	}
	return pick(c.generator, Crash, Crash, PowerCut, PowerCut, Restart, Pause, Isolate, BlackHole, Wipe)
}

func (c *chase) loss() Kind {
	return pick(c.generator, PowerCut, PowerCut, PowerCut, Wipe, Wipe, LoseLogs)
}

func (c *chase) anyone() Target {
	return pick(c.generator, c.leader(), c.follower(), Target{Who: Controller}, Nodes(1+c.Int32N(int32(len(c.Nodes)))))
}
