package oracle

import (
	"path"
	"slices"
	"strings"

	"odradek/checker"
	"odradek/disksim"
	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/view"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// A Node is the oracle's eye on one node. Its operator tells it what befalls the node.
type Node struct {
	*Oracle
	id   int32
	host *world.Host

	running, serving     bool
	beganServing         bool  // in the run that is under way
	position             int64 // of the broker's metadata
	faulty               bool  // a disk call has failed in this life
	failedAt             checker.Time
	damaged              bool // a bit has flipped on this disk, and is not repaired
	flips, repairs       []flip
	lastWrite            overwrite
	fullSince, fullUntil env.Time

	replicas  []*replica
	byID      map[view.PartitionID]*replica
	byDir     map[string]*replica
	voter     voter
	contender contender
	sightings map[view.Entry]Sighting
}

// AddNode adds the node with the next id. All are added before any starts.
func (o *Oracle) AddNode(host *world.Host) *Node {
	n := &Node{Oracle: o, id: int32(len(o.nodes) + 1), host: host, byID: map[view.PartitionID]*replica{}, byDir: map[string]*replica{}, sightings: map[view.Entry]Sighting{}}
	o.nodes = append(o.nodes, n)
	return n
}

// Starting says that a process begins.
func (n *Node) Starting() {
	n.running = true
	if b, ok := brokerOf(&n.newest, n.id); ok && !b.Fenced {
		n.Note(plan.QuickBounce, n.id)
	}
	for _, r := range n.replicas {
		if _, reused := n.State(client.Partition{Topic: r.id.Topic, Index: r.id.Index}); r.deleted && reused && !r.removed && len(r.log.batches) > 0 {
			n.Note(plan.DeletedTopicKept, n.id)
		}
	}
}

// Serving says that the broker lets clients in. From then on its registration
// is in the metadata, which no longer speaks of its last life.
func (n *Node) Serving() { n.serving, n.beganServing = true, true }

// Watch returns what to call after each run of a machine, or nil.
func (n *Node) Watch(machine env.Machine) (ran func()) {
	if shard, ok := machine.(view.Shard); ok {
		return (&shardWatch{node: n, shard: shard}).ran
	}
	holder, ok := machine.(view.Holder)
	if !ok {
		return nil
	}
	var position int64
	voting, votes := machine.(view.Voting)
	contending, contends := machine.(view.Contending)
	return func() {
		if votes {
			n.seeVoter(voting.Voter())
		} else if contends {
			n.seeContender(contending.Contender())
		}
		if position = n.seeHolder(holder, position); !votes && !contends && position != n.position {
			if n.position = position; len(n.rights) > 0 {
				n.seeAccess(new(n.images[position]))
			}
		}
		if n.beganServing {
			n.beganServing = false
			for _, r := range n.replicas {
				r.review(r.state)
			}
		}
	}
}

// DiskCall is told of each call before it acts.
func (n *Node) DiskCall(call disksim.Call) {
	if n.damaged {
		n.watchRepair(call)
	}
	switch call.Op {
	case disksim.OpSyncNow:
		if r := n.byDir[path.Dir(call.Path)]; r != nil && path.Base(call.Path) == "synced-end" { // which nothing else syncs
			r.cutting = true
		}
		return
	case disksim.OpWrite, disksim.OpTruncate, disksim.OpCreate, disksim.OpRemove, disksim.OpRename, disksim.OpDiscard:
	default:
		return
	}
	switch {
	case strings.HasSuffix(strings.TrimSuffix(call.Path, swapSuffix), segmentSuffix), call.Op == disksim.OpRename && strings.HasSuffix(call.Path, segmentSuffix+cleanedSuffix):
		if r := n.byDir[call.Path[:strings.LastIndexByte(call.Path, '/')]]; r != nil {
			r.log.touch(call)
		}
	case strings.HasSuffix(call.Path, plan.MetadataLog):
		n.voter.touch(call, n.host.Disk.NextChange())
	case n.byDir[call.Path] != nil && (call.Op == disksim.OpRename || call.Op == disksim.OpDiscard):
		n.byDir[call.Path].remove()
	}
}

// DiskFailed says that a call is being made to fail, so that a log may end in a part of a batch.
func (n *Node) DiskFailed() { n.faulty, n.failedAt = true, n.Now() }

// Ended says that the process is over. The disk must be as it left it.
func (n *Node) Ended(cleanly bool) {
	for _, r := range n.replicas {
		if r.hide(); cleanly && n.serving && !n.faulty && r.seen {
			r.safeEnd = endOf(r.log.batches)
		}
		r.seen, r.led = false, false
	}
	n.voter.ended(n.host.Disk)
	n.contender.Contender = view.Contender{}
	n.running, n.serving, n.beganServing, n.faulty, n.position = false, false, false, false, 0
}

// LostPower follows [Node.Ended].
func (n *Node) LostPower(damage disksim.Damage) {
	n.world.Tracef("sim", "damage: %+v", damage)
	n.undoRepairs()
	for _, r := range n.replicas {
		r.powerCut = true
	}
	if slices.ContainsFunc(damage.Torn, func(file string) bool {
		return strings.HasSuffix(file, segmentSuffix) && n.byDir[path.Dir(file)] != nil
	}) {
		n.Note(plan.TornTail, n.id)
	}
	if slices.Contains(damage.Torn, n.voter.file) || slices.Contains(damage.Dropped, n.voter.file) {
		n.Note(plan.VoterLostTail, n.id)
	}
}

// Wiped follows [Node.Ended].
func (n *Node) Wiped() {
	n.forgetLogs()
	n.flips, n.repairs, n.fullUntil = nil, nil, 0
	n.damaged, n.voter.state, n.voter.joined, n.voter.wiped = false, view.Voter{}, false, true
}

// LoseLogs removes the partitions' directories, and nothing else. It follows [Node.Ended].
func (n *Node) LoseLogs() {
	for _, r := range n.replicas {
		if !r.removed {
			n.host.Disk.Erase(r.log.dir)
		}
	}
	n.forgetLogs()
}

func (n *Node) forgetLogs() {
	for _, r := range n.replicas {
		if !r.removed && len(r.log.batches) > 0 {
			r.lossy, r.wiped = true, true
		}
		r.remove()
	}
}

// StillHas reports whether a file is the metadata log, or in a replica that is open.
func (n *Node) StillHas(file string) bool {
	r := n.byDir[path.Dir(file)]
	return file == n.voter.file || r != nil && r.shown && r.openedAt <= n.failedAt
}

// A shardWatch finds what a run of a shard has changed.
type shardWatch struct {
	node    *Node
	shard   view.Shard
	states  []view.Replica
	was, is []*replica
}

func (w *shardWatch) ran() {
	w.states = w.shard.AppendReplicas(w.states[:0])
	w.was, w.is = w.is, w.was[:0]
	for i := range w.states {
		state := &w.states[i]
		r := w.node.byID[state.PartitionID]
		if r == nil {
			r = w.node.partition(state.PartitionID).replica(w.node.id)
		}
		w.is = append(w.is, r)
		r.see(state)
	}
	for _, r := range w.was {
		if !slices.Contains(w.is, r) {
			r.hide()
		}
	}
}
