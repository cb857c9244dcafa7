package sim

import (
	"errors"
	"slices"

	"odradek/netsim"
	"odradek/node/env"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/zookeeper"
)

// A simulatedEnsemble is the operator of ZooKeeper's servers. It has none in a cluster on Raft.
type simulatedEnsemble struct {
	*zookeeper.Ensemble
	cluster *cluster
	crashes []int // of each server; only the start after the last counts
	down    []bool
}

func newEnsemble(c *cluster) simulatedEnsemble {
	options := c.plan.ZooKeeper.Options
	e := simulatedEnsemble{cluster: c, crashes: make([]int, options.Servers), down: make([]bool, options.Servers)}
	if c.plan.OnZooKeeper() {
		e.Ensemble = zookeeper.New(c.world, c.plan.Seed, options)
		c.oracle.WatchZooKeeper(e.Ensemble)
	}
	return e
}

func (e *simulatedEnsemble) resolve(t plan.Target) (ids []int32) {
	for i := range e.crashes {
		if number := int32(i + 1); t.Who == plan.Ensemble || slices.Contains(t.Nodes, number) || t.Who == plan.EnsembleLeader && number == e.Leader() {
			ids = append(ids, plan.ServerID(number))
		}
	}
	return ids
}

// strike takes the steps that a server can suffer.
func (e *simulatedEnsemble) strike(number int32, s plan.Step) {
	switch s.Kind {
	case plan.Crash:
		e.cluster.world.Tracef(faultSource, "ZooKeeper's server %d: %v", number, s)
		e.cluster.faults["crash-server"]++
		e.Crash(number)
		e.crashes[number-1]++
		e.down[number-1] = true
		this := e.crashes[number-1]
		e.cluster.world.After(s.For, func() {
			if this == e.crashes[number-1] {
				e.start(number)
			}
		})
	case plan.Start:
		e.start(number)
	default:
	}
}

func (e *simulatedEnsemble) start(number int32) {
	e.down[number-1] = false
	e.Start(number)
}

func (e *simulatedEnsemble) depose() {
	if e.Delete(e.cluster.oracle.ControllerZnode()) {
		e.cluster.faults[string(plan.Depose)]++
	}
}

func (e *simulatedEnsemble) heal() {
	for i := range e.crashes {
		e.Traps = nil
		e.start(int32(i + 1))
	}
}

// host takes a node's id or a server's.
func (c *cluster) host(id int32) *netsim.Host {
	if number, ok := plan.ServerNumber(id); ok {
		return c.ensemble.Host(number)
	}
	return c.nodes[id-1].host.Network()
}

// spoilSession reports whether the fault has struck at once.
func (n *simulatedNode) spoilSession(s plan.Step) bool {
	e := n.ensemble
	switch s.Kind {
	case plan.Expire:
		return e.Expire(n.host) > 0
	case plan.Evict:
		return e.Delete(n.oracle.PresenceZnode(n.id))
	default:
		e.Traps = append(e.Traps, zookeeper.Trap{Host: n.host, Path: s.Znode, Fate: s.Fate, Delay: s.By, Sprung: func() {
			n.world.Tracef(faultSource, "%s loses its connection over a write: %s", n.host.Name, s.Fate)
			n.faults[string(s.Kind)]++
		}})
		return false
	}
}

// watchConnecting notes whether anything hinders this life's first session.
func (n *simulatedNode) watchConnecting(life int) {
	if life != n.starts || n.eye.HasSession() {
		return
	}
	if n.hindered = n.host.Paused(0) || !n.ensemble.Serves(n.host); !n.hindered {
		n.world.After(lookInterval, func() { n.watchConnecting(life) })
	}
}

// gaveUpRightly reports whether a node has halted for want of a first session that it could not have had.
func (n *simulatedNode) gaveUpRightly(err error) bool {
	return errors.Is(err, env.ErrConnectionLoss) && n.hindered && !n.eye.HasSession()
}
