package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"odradek/node/client"
	"odradek/node/view"
	"odradek/sim/internal/page"
	"odradek/sim/internal/plan"
)

// A reel is the lanes of one cluster.
type reel struct {
	*cluster
	page           *page.Page
	nodeLanes      []*nodeLanes
	partitionLanes []*partitionLanes
	lanesByName    map[client.Partition]*partitionLanes
	changes        int // the oracle's count, when the partitions were last looked at
}

func newReel(c *cluster, on *page.Page) *reel {
	f := &reel{cluster: c, page: on, lanesByName: map[client.Partition]*partitionLanes{}}
	for _, n := range c.nodes {
		f.nodeLanes = append(f.nodeLanes, f.newNodeLanes(n))
	}
	return f
}

// nodeLanes is the lanes of one node, but for those of its replicas.
type nodeLanes struct {
	*simulatedNode
	process, links, trouble, standing *page.Lane
	shown                             string // the status
	registered                        bool
}

func (f *reel) newNodeLanes(n *simulatedNode) *nodeLanes {
	lane := func(name string) *page.Lane { return f.page.NewLane(n.host.Name, name, page.Bars) }
	return &nodeLanes{simulatedNode: n, process: lane("process"), links: lane("network"), trouble: lane("disk and clock"), standing: lane("in the cluster")}
}

// linkSpans is where a fault of the links is drawn.
type linkSpans struct {
	fault *linkFault
	lanes []*page.Lane
	spans []page.Span
}

// partitionLanes is the lanes of a partition. Topics that have had one name share them.
type partitionLanes struct {
	client.Partition // without the topic's id
	name             string
	lookedAt         int          // the oracle's count of changes
	replicas         []*page.Lane // by node
	roles            []role
	watermarks       *page.Lane
}

// A role is all that the look of a replica depends on.
type role struct {
	id            view.PartitionID
	epoch, ledFor int32 // the partition's epoch; and the leader epoch in which it believes that it leads, or -1
	exists        bool
}

func (f *film) look() {
	now := f.moment()
	if f.healed && f.page.Healed == page.Nowhen {
		f.page.Healed = now
	}
	for _, each := range f.reels {
		each.look(now)
	}
	f.lookAtLinks(now)
}

func (f *reel) look(now page.Micros) {
	controller := f.oracle.Controller()
	for _, n := range f.nodeLanes {
		n.look(now, controller)
	}
	if f.changes != f.oracle.Changes {
		f.changes = f.oracle.Changes
		f.lookAtPartitions(now)
	}
}

func (n *nodeLanes) look(now page.Micros, controller int32) {
	if status := n.status(); status != n.shown {
		n.shown = status
		n.process.Show(now, n.lookOf(status))
	}
	var trouble page.Look
	for _, fault := range n.faultsInForce() {
		if _, what, found := strings.Cut(fault, " has "); found {
			trouble = page.Look{Style: page.Link, Label: strings.TrimPrefix(trouble.Label+", has "+what, ", ")}
		}
	}
	n.trouble.Show(now, trouble)

	fenced := n.plan.Nodes[n.id-1].Roles != plan.ControllerOnly && n.oracle.Fenced(n.id)
	switch n.registered = n.registered || !fenced; {
	case n.id == controller:
		n.standing.Show(now, page.Look{Style: page.Controller, Label: "controller", Detail: "the active controller"})
	case fenced && n.registered && !n.retired:
		n.standing.Show(now, page.Look{Style: page.Behind, Label: "fenced", Detail: "fenced: the controller does not count on it"})
	default:
		n.standing.Show(now, page.Look{})
	}
}

func (n *nodeLanes) lookOf(status string) page.Look {
	look := page.Look{Label: status, Style: cmp.Or(map[string]page.Style{
		"serving": page.Serving, "paused": page.Paused, "down": page.Down, "off": page.Down,
	}[status], page.Changing)}
	if n.retired && look.Style == page.Down {
		return page.Look{}
	}
	// A step of this very moment is why.
	for _, s := range slices.Backward(n.strikes) {
		if s.At < n.now() || look.Style == page.Serving {
			break
		}
		if kind := n.plan.Steps[s.Step].Kind; s.Far == n.plan.IsFar && slices.Contains(s.Nodes, n.id) && kind != plan.Wait {
			look.Label, look.Detail = status+": "+string(kind), status+" by: "+s.Text
			break
		}
	}
	return look
}

func (f *film) lookAtLinks(now page.Micros) {
	f.openLinks = slices.DeleteFunc(f.openLinks, func(open *linkSpans) bool {
		if slices.Contains(f.linkFaults, open.fault) {
			return false
		}
		for i, lane := range open.lanes {
			lane.End(open.spans[i], now)
		}
		return true
	})
	// Both lists are in the order of striking.
	for _, fault := range f.linkFaults[len(f.openLinks):] {
		open := &linkSpans{fault: fault}
		for _, id := range fault.began.Nodes {
			open.lanes = append(open.lanes, f.reels[slices.Index(f.clusters, fault.in)].nodeLanes[id-1].links)
		}
		if open.lanes == nil {
			open.lanes = []*page.Lane{f.otherLinks}
		}
		label := fault.began.Text[max(strings.Index(fault.began.Text, string(fault.Kind)), 0):]
		for _, lane := range open.lanes {
			open.spans = append(open.spans, lane.Begin(now, page.Look{Style: page.Link, Label: label, Detail: fault.began.Text}))
		}
		f.openLinks = append(f.openLinks, open)
	}
}

func (f *reel) lanesOf(p client.Partition) *partitionLanes {
	if lanes := f.lanesByName[p]; lanes != nil {
		return lanes
	}
	name := f.plan.Label(fmt.Sprint(p.Topic, "-", p.Index))
	lanes := &partitionLanes{Partition: p, name: name, roles: make([]role, len(f.nodes)), watermarks: f.page.NewLane(name+" offsets", "", page.Curves)}
	for _, n := range f.nodes {
		lane := f.page.NewLane(n.host.Name, name, page.Bars)
		lane.Partition = name
		lanes.replicas, lanes.watermarks.Curves = append(lanes.replicas, lane), append(lanes.watermarks.Curves, &page.Curve{Name: n.host.Name})
	}
	lanes.watermarks.Partition = name
	f.lanesByName[p], f.partitionLanes = lanes, append(f.partitionLanes, lanes)
	return lanes
}

func (f *reel) lookAtPartitions(now page.Micros) {
	decided := f.oracle.Decided()
	for i := range decided {
		p := &decided[i]
		lanes := f.lanesOf(client.Partition{Topic: p.Topic, Index: p.Index})
		lanes.lookedAt = f.changes
		_, copies := f.oracle.Holdings(p.PartitionID)
		lanes.look(now, p, copies)
	}
	for _, lanes := range f.partitionLanes {
		if lanes.lookedAt != f.changes { // deleted
			lanes.look(now, &view.Partition{}, nil)
		}
	}
}

func (l *partitionLanes) look(now page.Micros, p *view.Partition, copies map[int32]view.Replica) {
	for i, lane := range l.replicas {
		node := int32(i + 1)
		held, open := copies[node]
		if !open {
			held.HighWatermark, held.End = -1, -1
		}
		l.watermarks.Curves[i].Plot(now, held.HighWatermark, held.End)
		is := role{id: p.PartitionID, epoch: p.Epoch, ledFor: -1, exists: true}
		if held.Leader == node && p.Leader != node {
			is.ledFor = held.LeaderEpoch
		}
		if is != l.roles[i] {
			l.roles[i] = is
			lane.Show(now, lookOfReplica(p, node, is.ledFor))
		}
	}
}

func lookOfReplica(p *view.Partition, node, ledFor int32) (look page.Look) {
	switch {
	case ledFor >= 0:
		look = page.Look{Style: page.Zombie, Label: fmt.Sprint("still leads in epoch ", ledFor)}
	case p.Leader == node:
		look = page.Look{Style: page.Leader, Label: fmt.Sprintf("leader · ISR %s · epoch %d", idList(p.ISR), p.LeaderEpoch)}
	case slices.Contains(p.ISR, node):
		look = page.Look{Style: page.InSync, Label: "in sync"}
	case slices.Contains(p.ELR, node):
		look = page.Look{Style: page.Eligible, Label: "eligible"}
	case slices.Contains(p.Offline, node):
		look = page.Look{Style: page.Behind, Label: "offline"}
	case slices.Contains(p.Replicas, node):
		look = page.Look{Style: page.Behind, Label: "out of sync"}
	default:
		return look
	}
	look.Detail = fmt.Sprintf("%s\nthe controller has leader %s in epoch %d\nreplicas %s; ISR %s, of at least %d; ELR %s",
		look.Label, strings.Replace(fmt.Sprint(p.Leader), "-1", "none", 1), p.LeaderEpoch, idList(p.Replicas), idList(p.ISR), p.MinISR, idList(p.ELR))
	return look
}

func (f *reel) layOut() {
	p := f.page
	slices.SortFunc(f.partitionLanes, func(a, b *partitionLanes) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
	})
	for i, n := range f.nodeLanes {
		p.Lanes = append(p.Lanes, n.process, n.links, n.trouble, n.standing)
		for _, lanes := range f.partitionLanes {
			p.Lanes = append(p.Lanes, lanes.replicas[i])
		}
		p.Lanes = append(p.Lanes, p.NewLane(n.host.Name, "events", page.Activity))
	}
	for _, lanes := range f.partitionLanes {
		p.Lanes, p.Partitions = append(p.Lanes, lanes.watermarks), append(p.Partitions, lanes.name)
	}
}
