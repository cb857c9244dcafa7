package sim

import (
	"slices"
	"time"

	"odradek/netsim"
	"odradek/node/client"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/zookeeper"
)

// lookInterval is how often a step looks again for a state, or for a target that is not there.
const lookInterval = 10 * time.Millisecond

// A cue is a step of the plan that has been armed.
type cue struct {
	plan.Step
	run   *run
	in    *cluster // that has its targets
	index int

	same    []int32 // the targets of the step before
	it      int32
	targets []int32
	passed  int // situations or disk calls
	sprung  bool
}

// A linkFault is the obstacles that one step has raised.
type linkFault struct {
	*cue
	began     Strike
	obstacles []*netsim.Obstacle
}

func (r *run) arm(index int, same []int32) {
	c := &cue{Step: r.plan.Steps[index], run: r, in: r.cluster, index: index, same: same}
	if c.Far {
		c.in = r.clusters[1]
	}
	switch c.When {
	case "":
		c.approach()
	case plan.Whole:
		c.poll(func() bool { return c.in.unwell() == "" }, c.approach)
	default:
		r.cues = append(r.cues, c)
	}
}

// arose wakes the cues that wait for a situation. They strike after the run in which it did.
func (r *run) arose(in *cluster, s plan.Situation, node int32) {
	var woken []*cue
	r.cues = slices.DeleteFunc(r.cues, func(c *cue) bool {
		if c.in != in || c.When != s || !c.Target.Heeds(node) {
			return false
		}
		if c.On == "" && c.passed < c.Skip {
			c.passed++
			return false
		}
		c.it, woken = node, append(woken, c)
		return true
	})
	for _, c := range woken {
		r.world.After(0, c.approach)
	}
}

func (c *cue) poll(ready func() bool, then func()) {
	switch {
	case c.run.healed:
	case ready():
		then()
	default:
		c.run.world.After(lookInterval, func() { c.poll(ready, then) })
	}
}

func (c *cue) aim() bool {
	c.targets = c.resolve(c.Target)
	return len(c.targets) > 0 || c.Target.Who == plan.Nobody || c.Target.Who == plan.TheLink || c.Kind.IsOperation()
}

func (c *cue) approach() {
	switch {
	case c.On != "":
		c.poll(c.aim, func() {
			for _, id := range c.targets {
				if _, isServer := plan.ServerNumber(id); !isServer {
					c.in.nodes[id-1].ambushes = append(c.in.nodes[id-1].ambushes, c)
				}
			}
		})
	case c.After > 0:
		c.run.world.After(c.After, func() { c.poll(c.aim, c.strike) })
	default:
		c.poll(c.aim, c.strike)
	}
}

func (c *cue) resolve(t plan.Target) (ids []int32) {
	in := c.in
	partition, _ := in.oracle.State(client.Partition{Topic: t.Topic, Index: t.Index})
	anyBut := func(unwanted int32, choices ...[]int32) []int32 {
		for _, among := range choices {
			if among = slices.DeleteFunc(slices.Clone(among), func(id int32) bool { return id == unwanted }); len(among) > 0 {
				return among[in.random.IntN(len(among)):][:1]
			}
		}
		return nil
	}
	switch t.Who {
	case plan.All:
		for _, n := range in.nodes {
			ids = append(ids, n.id)
		}
	case plan.Controller:
		ids = []int32{in.oracle.Controller()}
	case plan.Standby:
		ids = anyBut(in.oracle.Controller(), in.plan.Contenders())
	case plan.Leader:
		ids = []int32{partition.Leader}
	case plan.Coordinator:
		home := in.oracle.Home(t.Group)
		if in.plan.HasWriter(t.Group) {
			home = in.oracle.TransactionHome(t.Group)
		}
		partition, _ = in.oracle.State(home)
		ids = []int32{partition.Leader}
	case plan.Follower:
		ids = anyBut(partition.Leader, partition.ISR, partition.Replicas)
	case plan.It:
		ids = []int32{c.it}
	case plan.Same:
		ids = slices.Clone(c.same)
	case plan.Servers, plan.Ensemble, plan.EnsembleLeader:
		ids = in.ensemble.resolve(t)
	default:
		ids = slices.Clone(t.Nodes)
	}
	return slices.DeleteFunc(ids, func(id int32) bool { return id <= 0 })
}

func (c *cue) strike() {
	r := c.run
	if r.healed {
		return
	}
	if c.record(); c.Target.Who == plan.TheLink {
		c.strikeLink()
	} else {
		c.strikeCluster()
	}
	if next := c.index + 1; next < len(r.plan.Steps) && r.plan.Steps[next].Then {
		if len(c.targets) == 0 || c.Target.Who.IsProcess() {
			c.targets = c.same
		}
		if r.plan.Steps[next].Far == c.Far {
			r.arm(next, c.targets)
		} else {
			r.arm(next, nil)
		}
	}
}

func (c *cue) strikeCluster() {
	r, in := c.run, c.in
	switch c.Kind {
	case plan.Isolate, plan.BlackHole, plan.Partition, plan.Slow:
		c.obstruct()
	case plan.Reassign, plan.Cancel, plan.Elect, plan.ElectUnclean, plan.SetMinISR, plan.DeleteRecords:
		r.faults[string(c.Kind)]++
		in.workload.Operate(c.Step)
	case plan.Heal:
		r.lift(func(f *linkFault) bool {
			return f.in == in && slices.ContainsFunc(f.targets, func(id int32) bool { return slices.Contains(c.targets, id) })
		})
	case plan.Depose:
		in.ensemble.depose()
	case plan.End:
		r.ended = true
	case plan.Wait:
		r.world.Tracef(faultSource, "%v", c.Step)
	default:
		for _, id := range c.targets {
			if c.Target.Who.IsProcess() {
				r.faults[string(c.Kind)+"-"+string(c.Target.Who)]++
				in.workload.StrikeClient(id, c.Step)
			} else if number, isServer := plan.ServerNumber(id); isServer {
				in.ensemble.strike(number, c.Step)
			} else if c.Kind == plan.Start {
				in.nodes[id-1].revive()
			} else {
				in.nodes[id-1].strike(c.Step)
			}
		}
	}
}

func (c *cue) record() {
	strike := Strike{Step: c.index, Text: c.String(), At: c.run.now(), Far: c.Far}
	for _, id := range c.targets {
		if _, isServer := plan.ServerNumber(id); !isServer && !c.Target.Who.IsProcess() {
			strike.Nodes = append(strike.Nodes, id)
		}
	}
	c.run.strikes = append(c.run.strikes, strike)
}

func (r *run) unstruck() (steps []string) {
	struck := func(index int) bool {
		return slices.ContainsFunc(r.strikes, func(s Strike) bool { return s.Step == index })
	}
	for i, s := range r.plan.Steps {
		if r.healed && !struck(i) && (!s.Then || struck(i-1)) {
			steps = append(steps, s.String())
		}
	}
	return steps
}

func (c *cue) obstruct() {
	r := c.run
	hosts := func(ids []int32) (hosts []*netsim.Host) {
		for _, id := range ids {
			hosts = append(hosts, c.in.host(id))
		}
		return hosts
	}
	peers := c.resolve(c.Peer)
	if c.Peer.Who == plan.Nobody {
		// A server that is isolated keeps its clients, which are the nodes.
		if _, isServer := plan.ServerNumber(c.targets[0]); !isServer || c.Kind != plan.Isolate {
			peers = c.resolve(plan.Target{Who: plan.All})
		}
		peers = append(peers, c.resolve(plan.Target{Who: plan.Ensemble})...)
	}
	near, far := hosts(c.targets), hosts(peers)
	if c.Peer.Who == plan.Clients || c.Peer.Who == plan.Nobody && c.Kind != plan.Isolate {
		for _, each := range r.clusters {
			far = append(far, each.workload.Hosts()...)
		}
	}
	r.world.Tracef(faultSource, "the links of %v with %v: %v", c.targets, peers, c.Step)
	r.faults[string(c.Kind)]++
	c.raise(near, far)
}

// raise puts the step's obstacles between its targets and their peers, for its time.
func (c *cue) raise(near, far []*netsim.Host) {
	r := c.run
	port := map[plan.Port]int{plan.BrokerPort: plan.ClientPortNumber, plan.ControllerPort: plan.ControllerPortNumber, plan.ZooKeeperPort: zookeeper.Port}[c.Port]
	f := &linkFault{cue: c, began: r.strikes[len(r.strikes)-1]}
	raise := func(from, to []*netsim.Host) {
		o := &netsim.Obstacle{From: from, To: to, Port: port, Blocks: c.Kind != plan.Slow, Delay: c.By, BytesPerSecond: c.Rate}
		f.obstacles = append(f.obstacles, o)
		r.world.Network().Raise(o)
	}
	if c.Way != plan.In {
		raise(near, far)
	}
	if c.Way != plan.Out {
		raise(far, near)
	}
	r.linkFaults = append(r.linkFaults, f)
	r.world.After(c.For, func() { r.lift(func(other *linkFault) bool { return other == f }) })
}

func (r *run) lift(chosen func(*linkFault) bool) {
	r.linkFaults = slices.DeleteFunc(r.linkFaults, func(f *linkFault) bool {
		if !chosen(f) {
			return false
		}
		r.world.Tracef(faultSource, "the links of %v heal: %v", f.targets, f.Step)
		for _, o := range f.obstacles {
			r.world.Network().Lift(o, f.Resets)
		}
		return true
	})
}
