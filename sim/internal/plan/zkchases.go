package plan

import (
	"slices"
	"strconv"
	"time"

	"odradek/node/config"
	"odradek/sim/internal/zookeeper"
)

const (
	sessionTimeout = "zookeeper.session.timeout.ms"
	multiBytes     = "zookeeper.multi.max.bytes"
)

// ensemble draws ZooKeeper, with a tick at which it grants the session, or sometimes twice that.
func (g *generator) ensemble(session time.Duration) {
	g.ZooKeeper = ZooKeeper{
		Options: zookeeper.Options{Servers: pick(g, 1, 3, 3, 3, 5), Tick: session / pick[time.Duration](g, 1, 4, 4, 10, 10, 20), Lag: pick(g, 0, 5*ms, 50*ms)},
		Chroot:  pick(g, "", "/kafka", "/teams/orders"),
	}
	g.session = max(session, 2*g.ZooKeeper.Tick)
	g.set(sessionTimeout, strconv.FormatInt(session.Milliseconds(), 10))
	g.set("zookeeper.connection.timeout.ms", "", "5000")
	g.set(multiBytes, "", "1", "1", "700")
}

func zooKeeperChases() []func(*chase) {
	return []func(*chase){
		(*chase).lostSession, (*chase).zombie, (*chase).zombie, (*chase).oldNews, (*chase).races, (*chase).unknownWrites, (*chase).unknownWrites,
		(*chase).cutShort, (*chase).cutShort, (*chase).ensembleTrouble, (*chase).noMajority,
	}
}

// outlast makes a fault long enough for a session to expire, or nearly.
func (c *chase) outlast(s *Step) *Step {
	s.For = c.session + c.between(0, c.ZooKeeper.Tick+sec) - 100*ms
	return s
}

func (c *chase) cutOffZooKeeper(target Target) *Step {
	s := c.outlast(c.add(Isolate, target))
	s.Port = ZooKeeperPort
	return s
}

func (c *chase) someServers(count int) Target {
	t := Target{Who: Servers}
	for _, i := range c.Perm(c.ZooKeeper.Servers)[:count] {
		t.Nodes = append(t.Nodes, int32(i+1))
	}
	return t
}

// lostSession takes a broker's znode, and goes for the broker again as it comes back.
func (c *chase) lostSession() {
	switch kind := pick(c.generator, Expire, Evict, Isolate, Pause, Crash); kind {
	case Isolate:
		c.cutOffZooKeeper(c.anyone())
	case Pause, Crash:
		c.outlast(c.add(kind, c.anyone()))
	default:
		c.add(kind, c.anyone())
	}
	for range c.IntN(3) {
		c.soonAfter(c.add(c.outage(), pick(c.generator, Target{Who: It}, Target{Who: Controller})), pick(c.generator, BrokerFenced, BrokerRenewed))
	}
}

// zombie replaces a controller that cannot know it, while it has a write on its way.
func (c *chase) zombie() {
	c.churnFast()
	s := c.soonAfter(c.add(pick(c.generator, Pause, Isolate, Slow), Target{Who: Controller}), DecisionPending)
	if s.For = c.between(300*ms, 2*sec); s.Kind != Pause {
		s.Port, s.Resets = ZooKeeperPort, 0
	}
	if c.oneIn(4) {
		c.outlast(s)
	} else {
		c.add(Depose, Target{}).After = pick(c.generator, 0, c.between(0, 100*ms))
	}
}

// oldNews has a broker find a controller, and only then hear of the election of its predecessor, which still reigns.
func (c *chase) oldNews() {
	slow := c.add(Slow, Target{Who: Standby})
	delay := c.session / 4
	slow.Way, slow.Port, slow.By, slow.Rate, slow.For = In, ZooKeeperPort, delay, 0, 4*delay
	c.add(Depose, Target{})
	cut := c.cutOffZooKeeper(Target{Who: Controller})
	cut.Way, cut.For, cut.After = BothWays, 3*delay, delay+4*c.Network.Delay+10*ms
	c.add(Depose, Target{})
	// Those that call the zombie have to look again.
	reset := c.add(Reset, Target{Who: Same})
	reset.Percent, reset.When = 100, ControllerElected
}

// races starts elections, and spoils the bids and their winners.
func (c *chase) races() {
	for range 1 + c.IntN(3) {
		if c.oneIn(2) {
			c.add(DropWrite, Target{Who: All}).Znode = "/controller"
		}
		c.add(Depose, Target{})
		if s := c.add(pick(c.generator, Wait, Wait, c.outage()), Target{Who: Controller}); c.oneIn(2) {
			c.soonAfter(s, ControllerElected)
		} else {
			s.After = c.between(0, 10*c.Network.Delay+10*ms)
		}
	}
}

// unknownWrites takes the answers to some of the controller's writes in a row.
func (c *chase) unknownWrites() {
	c.churnFast()
	for range 1 + c.IntN(4) {
		c.add(DropWrite, pick(c.generator, Target{Who: Controller}, Target{Who: Controller}, Target{Who: All}))
	}
	if c.oneIn(2) {
		c.add(c.outage(), c.follower())
	}
	if c.oneIn(3) {
		c.soonAfter(c.add(pick(c.generator, Depose, c.outage()), Target{Who: It}), WriteUnsure)
	}
}

// cutShort fails controllers between two multis of one decision.
func (c *chase) cutShort() {
	c.churnFast().Partitions = 3
	c.Settings = append(slices.DeleteFunc(c.Settings, func(p config.Property) bool { return p.Key == multiBytes }), config.Property{Key: multiBytes, Value: "1"})
	for range 1 + c.IntN(2) {
		situation := pick(c.generator, HalfCreated, HalfDeleted, ISRShrank)
		if situation == ISRShrank {
			c.add(pick(c.generator, Restart, Expire, PowerCut), c.follower())
		}
		c.add(pick(c.generator, Depose, Depose, Expire, Crash), Target{Who: Controller}).When = situation
	}
}

// ensembleTrouble takes a minority of the servers or a majority, and perhaps a broker meanwhile.
func (c *chase) ensembleTrouble() {
	for range 1 + c.IntN(2) {
		target := pick(c.generator, Target{Who: EnsembleLeader}, c.someServers(1), c.someServers(c.ZooKeeper.Servers/2+1))
		s := c.add(pick(c.generator, Crash, Crash, Isolate, Isolate, BlackHole, Slow), target)
		if s.Port = AnyPort; c.oneIn(2) {
			c.outlast(s)
		}
		if c.oneIn(3) {
			c.soonAfter(s, DecisionPending)
		}
	}
	if c.oneIn(2) {
		c.add(c.outage(), c.anyone()).After = c.between(0, sec)
	}
}

// noMajority stops the ensemble for longer than a session, while a broker needs a new one.
func (c *chase) noMajority() {
	s := c.add(pick(c.generator, Crash, Crash, BlackHole), c.someServers(c.ZooKeeper.Servers/2+1))
	c.outlast(s).For += 500 * ms
	c.add(pick(c.generator, Crash, PowerCut, Restart), c.anyone()).For = c.between(ms, 100*ms)
	if c.oneIn(2) {
		c.soonAfter(c.add(c.outage(), Target{Who: Controller}), SessionExpired)
	}
}

// churnFast keeps the controller writing.
func (c *chase) churnFast() *Topic {
	if c.Topics[len(c.Topics)-1].Churn == 0 {
		c.addChurn()
	}
	t := &c.Topics[len(c.Topics)-1]
	t.Churn = min(t.Churn, 300*ms)
	return t
}

// hastenExpiries ends the sessions of some nodes as they die. Otherwise none would
// be back within a session's timeout, and the chases that need a quick return would miss.
func (g *generator) hastenExpiries() {
	var steps []Step
	for _, s := range g.Steps {
		if steps = append(steps, s); (s.Kind == Crash || s.Kind == PowerCut || s.Kind == Wipe) && !s.Target.namesServers() && g.oneIn(2) {
			expiry := defaultStep(Expire)
			expiry.Then, expiry.Target = true, Target{Who: Same}
			steps = append(steps, expiry)
		}
	}
	g.Steps = steps
}
