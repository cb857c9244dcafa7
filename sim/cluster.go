package sim

import (
	"math"
	"math/rand/v2"
	"slices"

	"odradek/checker"
	"odradek/netsim"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/workload"
	"odradek/sim/internal/world"
)

// A stage is what the clusters of a run share.
type stage struct {
	world  *world.World
	random *rand.Rand // picks targets

	linkFaults []*linkFault
	faults     map[string]int
	strikes    []Strike
}

// A cluster is nodes, their clients, and the oracle that watches them.
type cluster struct {
	*stage
	plan     *plan.Plan
	oracle   *oracle.Oracle
	workload *workload.Workload
	nodes    []*simulatedNode
	ensemble simulatedEnsemble
}

func (r *run) newCluster(on *stage, p *plan.Plan) *cluster {
	c := &cluster{stage: on, plan: p, oracle: oracle.New(on.world, p)}
	c.workload = workload.Start(c.world, p, c.oracle)
	c.oracle.OnSituation = func(s plan.Situation, node int32) { r.arose(c, s, node) }
	c.oracle.OnLeaderBehind, c.oracle.OnDecision = c.workload.AskLeader, c.workload.SeeDecision
	c.oracle.OnOpening, c.oracle.OnGranted, c.oracle.OnSighting = c.workload.SeeOpening, c.workload.SeeGrant, c.workload.SeeSighting
	c.ensemble = newEnsemble(c)
	for i := range p.Nodes {
		c.nodes = append(c.nodes, newNode(c, int32(i+1)))
	}
	return c
}

// site lists the hosts of its nodes and its clients.
func (c *cluster) site() []*netsim.Host {
	hosts := c.workload.Hosts()
	for _, n := range c.nodes {
		hosts = append(hosts, n.host.Network())
	}
	return hosts
}

// firstNode says that the first node that is not done does not do something, or is empty.
func (c *cluster) firstNode(verb string, done func(*simulatedNode) bool) string {
	for _, n := range c.nodes {
		if !done(n) {
			return n.host.Name + " does not " + verb
		}
	}
	return ""
}

func (c *cluster) unwell() string {
	if what := c.firstNode("report its offline replica", func(n *simulatedNode) bool { return !n.eye.Damaged() || !n.eye.HidesDamage() }); what != "" {
		return what
	}
	if what := c.firstNode("serve", (*simulatedNode).well); what != "" {
		return what
	}
	return c.oracle.Unwell()
}

func (c *cluster) waiting() string  { return c.workload.Waiting() }
func (c *cluster) lagging() string  { return c.workload.Lagging() }
func (c *cluster) restless() string { return c.oracle.Restless() }
func (c *cluster) untidy() string   { return c.oracle.Untidy() }

// retire shuts down its voters, or its other nodes.
func (c *cluster) retire(voters bool) {
	for _, n := range c.nodes {
		if slices.Contains(c.plan.Voters(), n.id) == voters {
			n.retire()
		}
	}
}

func (c *cluster) lingering() string {
	return c.firstNode("shut down", func(n *simulatedNode) bool { return n.state == down || !n.retired })
}

// checkHistory judges what its clients were told.
func (c *cluster) checkHistory() ([]checker.Violation, []Loss) {
	if c.oracle.Testify(c.workload.Partition); c.plan.OnZooKeeper() {
		c.workload.History.Multis = c.ensemble.History()
	}
	c.workload.TestifyGroups()
	c.workload.TestifyTransactions()
	return checker.Check(&c.workload.History), c.losses()
}

// losses lists what the checker was told to excuse.
func (c *cluster) losses() (losses []Loss) {
	for _, p := range c.workload.History.Partitions {
		for _, t := range p.Truncations {
			cause := "losing as many copies as min.insync.replicas"
			if t.Unclean {
				cause = "an unclean election"
			}
			if len(t.Lost) > 0 {
				losses = append(losses, Loss{p.Name, cause, t.End, len(t.Lost)})
			}
		}
		weak := Loss{Partition: p.Name, Cause: "acks=1", Offset: math.MaxInt64}
		for _, a := range p.Appends {
			if a.Outcome == checker.Written && (a.Offset >= int64(len(p.Log)) || p.Log[a.Offset] != a.Values[0]) {
				weak.Offset, weak.Records = min(weak.Offset, a.Offset), weak.Records+len(a.Values)
			}
		}
		if weak.Records > 0 {
			losses = append(losses, weak)
			c.oracle.Note(plan.AcksOneLost, 0)
		}
	}
	return losses
}
