package plan

import (
	"maps"
	"slices"
	"strings"

	"odradek/disksim"
	"odradek/node/config"
)

// mirrorSwarm draws a source as the swarm does, a target, and sometimes a flow back. The target
// loses nothing and the source seldom does, since a loss leaves little to promise of a copy.
func mirrorSwarm(near *generator) {
	far := &generator{Rand: near.Rand, Plan: farPlan()}
	near.cluster(pick(near, 1, 1, 3, 3, 3), near.oneIn(6))
	near.Length = pick(near, 6*sec, 8*sec)
	far.cluster(pick(near, 1, 3, 3), false)
	near.Far, near.Link = far.Plan, Link{Delay: pick(near, 0, 5*ms, 30*ms), Rate: pick(near, 0, 0, 100_000)}
	near.bufferFor(near.Link.Delay)
	far.Length, far.Network = near.Length, near.Network

	flow := Flow{Prefixed: near.oneIn(2), KeepsOffsets: near.oneIn(2), Finishes: near.oneIn(3)}
	near.source()
	if near.oneIn(4) {
		far.sourceOfReturns()
		near.target(far, Flow{Prefixed: flow.Prefixed, KeepsOffsets: near.oneIn(2)})
	}
	far.target(near, flow)
	if far.beSturdy(); len(near.Mirrors) == 0 && near.oneIn(4) {
		near.beFrail()
	} else {
		near.beSturdy()
	}
	if near.oneIn(8) {
		near.Security, far.Security = defaultSecurity(), defaultSecurity()
	}
	for _, s := range far.Steps {
		s.Far = true
		near.Steps = append(near.Steps, s)
	}
	blank := farPlan()
	far.Length, far.Network, far.Steps = blank.Length, blank.Network, nil
}

// source draws topics with gaps of each kind, some of which come late, and groups that read them.
func (g *generator) source() {
	g.clusterWorkload()
	if len(g.Topics) > 1 && g.Topics[1].Churn == 0 {
		g.Topics[1].Name, g.Topics[1].From = pick(g, g.Topics[1].Name, CatalogTopic), pick(g, 0, 2*sec)
	}
	if g.oneIn(2) {
		g.cleanup()
	}
	if !g.oneIn(4) {
		g.groups()
	}
	if g.oneIn(2) {
		g.transactions()
	}
	for range 1 + g.IntN(2) {
		pick(g, (*chase).anyFault, (*chase).failovers, (*chase).everyNode)(g.chaseOf(g.Topics[0].Name))
	}
}

func (g *generator) sourceOfReturns() {
	t := g.topic("returns")
	t.Factor = len(g.Brokers())
	p := g.producer()
	p.Timeout = sec
	g.Topics, g.Producers = []Topic{t}, []Producer{p}
}

func (g *generator) chaseOf(topic string) *chase {
	return &chase{generator: g, at: g.between(formingTime, g.Length-sec), partition: Target{Who: ThePartition, Topic: topic}}
}

// target gives the cluster its mirrors, and aims faults at them, at their brokers and at the link.
func (g *generator) target(source *generator, flow Flow) {
	if !g.Transacts() {
		g.transactionCoordinators()
	}
	if g.ExpiresIDs() { // in an outage, and not between any two signs of life
		g.set("transactional.id.expiration.ms", "1500")
	}
	if len(g.Members) == 0 {
		g.set("offsets.topic.num.partitions", "1", "2")
	}
	for _, s := range source.Settings { // so that copies are cleaned as soon as their sources
		if g.IsFar && (strings.HasPrefix(s.Key, "log.cleaner.") || strings.HasPrefix(s.Key, "log.retention.") || s.Key == checkpointInterval) {
			g.Settings = append(g.Settings, s)
		}
	}
	chases := []func(*chase){
		(*chase).midRound, (*chase).midRound, (*chase).midRound, (*chase).badLink, (*chase).badLink, (*chase).failovers, (*chase).anyFault, (*chase).mirrorsCoordinator,
	}
	if g.Mirrors = []Mirror{g.mirror(flow)}; g.oneIn(3) {
		g.Mirrors, chases = append(g.Mirrors, g.mirror(flow)), append(chases, (*chase).takeover, (*chase).takeover, (*chase).takeover)
	}
	if g.oneIn(4) { // it meets a source that has been cleaned
		late := (&chase{generator: g}).add(Crash, Target{Who: Mirrors, Nodes: []int32{1}})
		late.For = g.between(2*sec, 4*sec)
	}
	for range 2 + g.IntN(3) {
		pick(g, chases...)(g.chaseOf(g.copiesOf(source.Plan)[1].Name))
	}
}

func (g *generator) mirror(flow Flow) Mirror {
	return Mirror{
		Flow: flow, Remote: g.oneIn(3), Every: pick(g, 500*ms, sec), Timeout: pick(g, 700*ms, 2*sec), Backoff: pick(g, 20*ms, 100*ms),
		Linger: pick(g, 0, 100*ms, 400*ms), Expiry: pick(g, 1500*ms, 3*sec), BufferBytes: pick(g, 2000, 1<<20, 1<<20), FetchBytes: pick(g, 1000, 1<<20, 1<<20),
	}
}

func (c *chase) anyMirror() Target {
	return Target{Who: Mirrors, Nodes: []int32{1 + c.Int32N(int32(len(c.Mirrors)))}}
}

// inRound has a step wait for a transaction to begin or to be decided, and then for up to a few round trips.
func (c *chase) inRound(s *Step) *Step {
	s.When, s.After = pick(c.generator, TxnOpened, TxnOpened, TxnPrepared), pick(c.generator, 0, c.between(0, 4*c.Network.Delay+5*ms), c.between(0, 100*ms))
	return s
}

// midRound strikes a mirror with a transaction open, and again as it recovers.
func (c *chase) midRound() {
	for range 1 + c.IntN(3) {
		s := c.inRound(c.add(pick(c.generator, Crash, Crash, Crash, Restart, Pause), c.anyMirror()))
		if s.Skip = c.IntN(4); s.Kind != Pause {
			s.For = min(s.For, 500*ms)
		}
	}
}

// takeover freezes a mirror while its rival starts, and lets it wake among that one's work.
func (c *chase) takeover() {
	sleeper := c.anyMirror()
	c.add(Start, sleeper)
	pause := c.inRound(c.add(Pause, sleeper))
	if pause.For, pause.Skip = c.between(500*ms, 2*sec), 2+c.IntN(4); c.Mirrors[0].KeepsOffsets {
		pause.When, pause.After = TxnPrepared, 0 // with records to place, which no epoch fences
	}
	c.add(Crash, Target{Who: Mirrors, Nodes: []int32{3 - sleeper.Nodes[0]}}).For = ms
}

func (c *chase) badLink() {
	s := c.add(pick(c.generator, BlackHole, BlackHole, Slow, Reset), Target{Who: TheLink})
	if s.Port = AnyPort; c.oneIn(2) {
		c.inRound(s)
	}
}

func (c *chase) mirrorsCoordinator() {
	if c.oneIn(2) {
		s := c.add(pick(c.generator, Crash, PowerCut), c.leader())
		s.On, s.File = disksim.OpWrite, ".log"
	} else {
		c.inRound(c.add(c.outage(), Target{Who: It}))
	}
}

// beSturdy has the cluster sync all that it acknowledges, and spares its disks.
func (g *generator) beSturdy() {
	g.Settings = append(g.Settings, config.Property{Key: "log.flush.interval.messages", Value: "1"})
	for _, t := range g.Topics {
		maps.DeleteFunc(t.Settings, func(key, _ string) bool { return key == "flush.messages" || key == "unclean.leader.election.enable" })
	}
	for i, s := range g.Steps {
		if slices.Contains([]Kind{Wipe, LoseLogs}, s.Kind) {
			g.Steps[i].Kind = PowerCut
		}
	}
}

// beFrail has the first topic lose records that have been copied.
func (g *generator) beFrail() {
	for _, t := range g.Topics {
		delete(t.Settings, "flush.messages") // which the copy would have too
	}
	g.Settings = slices.DeleteFunc(g.Settings, func(s config.Property) bool { return s.Key == "log.flush.interval.messages" })
	c := g.chaseOf(g.Topics[0].Name)
	c.at = max(c.at, 3*sec)
	c.add(PowerCut, Target{Who: All}).For = c.between(ms, 300*ms)
}
