package sim

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"odradek/node/view"
	"odradek/sim/internal/plan"
)

// A State is a cluster between two events, as no node could see it. Its slices must not be changed.
type State struct {
	At    time.Duration `json:"at_ns"`
	Event int64         `json:"event"`
	// Controller is the node that leads the newest term or epoch, or 0.
	Controller int32            `json:"controller"`
	Nodes      []NodeState      `json:"nodes"`      // by id, from 1
	Partitions []PartitionState `json:"partitions"` // by topic and index
	// Faults describes those in force, a line each.
	Faults []string `json:"faults"`
	// Far is the plan's far cluster, if it has one. Its faults are among the above.
	Far *State `json:"far,omitempty"`
}

// A NodeState is what has become of a node's process.
type NodeState struct {
	ID    int32  `json:"id"`
	Roles string `json:"roles"`
	// Status is "serving", "starting", "stopping", "paused", "down" or, without power, "off".
	Status string `json:"status"`
	// Fenced says that it is a broker which the controller does not count on.
	Fenced bool `json:"fenced"`
}

// A PartitionState is the controller's last decision on a partition, and what its replicas hold.
type PartitionState struct {
	view.Partition
	// Committed is the end of all that has been below a high watermark, less any loss that the settings allowed.
	Committed int64
	// Copies has the replicas that are open, by node.
	Copies map[int32]view.Replica
}

// Partition finds one by its topic and index.
func (s State) Partition(topic string, index int32) (PartitionState, bool) {
	if i := slices.IndexFunc(s.Partitions, func(p PartitionState) bool { return p.Topic == topic && p.Index == index }); i >= 0 {
		return s.Partitions[i], true
	}
	return PartitionState{}, false
}

func (r *run) state() State {
	s := r.cluster.state()
	for _, c := range r.clusters[1:] {
		s.Far = new(c.state())
		s.Faults, s.Far.Faults = append(s.Faults, s.Far.Faults...), nil
	}
	for _, f := range r.linkFaults {
		s.Faults = append(s.Faults, "since "+strings.TrimSpace(f.began.String()))
	}
	return s
}

func (c *cluster) state() State {
	s := State{At: c.now(), Event: c.world.Events(), Controller: c.oracle.Controller()}
	for _, n := range c.nodes {
		roles := c.plan.Nodes[n.id-1].Roles
		s.Nodes = append(s.Nodes, NodeState{n.id, string(roles), n.status(), roles != plan.ControllerOnly && c.oracle.Fenced(n.id)})
		s.Faults = append(s.Faults, n.faultsInForce()...)
	}
	for _, p := range c.oracle.Decided() {
		committed, copies := c.oracle.Holdings(p.PartitionID)
		s.Partitions = append(s.Partitions, PartitionState{p, committed, copies})
	}
	for i, down := range c.ensemble.down {
		if down {
			s.Faults = append(s.Faults, fmt.Sprintf("ZooKeeper's server %d is down", i+1))
		}
	}
	s.Faults = append(s.Faults, c.workload.Stricken()...)
	return s
}

func (n *simulatedNode) status() string {
	switch {
	case n.off:
		return "off"
	case n.state == down:
		return "down"
	case n.host.Paused(0):
		return "paused"
	case n.stopping:
		return "stopping"
	case n.state == recovering:
		return "starting"
	}
	return "serving"
}

func (n *simulatedNode) faultsInForce() (faults []string) {
	note := func(holds bool, what string) {
		if holds {
			faults = append(faults, fmt.Sprintf("%s %d %s", n.plan.Label("node"), n.id, what))
		}
	}
	status := n.status()
	note(n.starts > 0 && !n.retired && status == "down" || status == "off" || status == "paused", "is "+status)
	note(n.disk.fullUntil > n.world.Now() || n.host.Disk.TakenBytes > 0, "has a full disk")
	note(n.disk.failed, "has had a disk call fail")
	note(len(n.disk.armed) > 0, "has a disk that is about to fail")
	note(n.eye.Damaged(), "has a flipped bit on its disk")
	if n.skew != 0 {
		note(true, "has its wall clock off by "+n.skew.String())
	}
	return faults
}

// String lays the state out in tables.
func (s State) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "the cluster at %s, after event %d\n\n", seconds(s.At), s.Event)
	if s.tabulate(&text); s.Far != nil {
		text.WriteString("\nthe far cluster\n\n")
		s.Far.tabulate(&text)
	}
	if len(s.Faults) == 0 {
		return text.String() + "\nno fault is in force\n"
	}
	return text.String() + "\nfaults in force:\n  " + strings.Join(s.Faults, "\n  ") + "\n"
}

func (s State) tabulate(text *strings.Builder) {
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NODE\tROLES\tSTATUS")
	for _, n := range s.Nodes {
		if n.Fenced {
			n.Status += ", fenced"
		}
		if n.ID == s.Controller {
			n.Status += ", the active controller"
		}
		fmt.Fprintf(table, "%d\t%s\t%s\n", n.ID, n.Roles, n.Status)
	}
	if s.Controller == 0 {
		fmt.Fprintln(table, "no controller leads")
	}
	fmt.Fprintln(table, "\nPARTITION\tLEADER\tEPOCH\tISR\tELR\tCOMMITTED\tNODE\tSTART\tEND\tSYNCED\tHIGH WATERMARK")
	for _, p := range s.Partitions {
		head := fmt.Sprintf("%s-%d\t%s\t%d\t%s\t%s\t%d", p.Topic, p.Index, strings.Replace(fmt.Sprint(p.Leader), "-1", "-", 1), p.LeaderEpoch, idList(p.ISR), idList(p.ELR), p.Committed)
		for _, n := range s.Nodes {
			switch c, open := p.Copies[n.ID]; {
			case open && c.LeaderEpoch != p.LeaderEpoch:
				fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d, and believes in leader %d of epoch %d\n", head, n.ID, c.Start, c.End, c.Synced, c.HighWatermark, c.Leader, c.LeaderEpoch)
			case open:
				fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", head, n.ID, c.Start, c.End, c.Synced, c.HighWatermark)
			case slices.Contains(p.Replicas, n.ID):
				fmt.Fprintf(table, "%s\t%d\t-\t-\t-\t-\n", head, n.ID)
			default:
				continue
			}
			head = "\t\t\t\t\t"
		}
	}
	_ = table.Flush() // into memory
}
