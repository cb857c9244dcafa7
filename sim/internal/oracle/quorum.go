package oracle

import (
	"slices"

	"odradek/disksim"
	"odradek/node/view"
	"odradek/sim/internal/plan"
)

// quorum is what the voters have shown between them.
type quorum struct {
	leaders    map[uint64]uint64 // by term
	newestTerm uint64            // that has had a leader
	// commit is the highest index known to be committed, by commitTerm at the latest.
	commit, commitTerm uint64
	// membership is an index by which the last voter to join had.
	membership uint64
}

// A promise is what a voter may have told others, once the write that holds it is synced.
type promise struct {
	term, last uint64
	write      disksim.Change
}

type voter struct {
	state         view.Voter // as it was last shown
	shown         bool       // in this life
	joined, wiped bool
	zombieIn      uint64 // the last term in which it was noted as one

	file       string
	firstWrite disksim.Change // of the run that is under way, or 0
	unsynced   []promise
	synced     promise // the highest of each, which a wipe does not take back: it may have been counted
}

func (v *voter) leads() bool { return v.shown && v.state.Leader != 0 && v.state.Leader == v.state.ID }

func (v *voter) touch(call disksim.Call, change disksim.Change) {
	if v.file = call.Path; call.Op == disksim.OpWrite && v.firstWrite == 0 {
		v.firstWrite = change
	}
}

func (v *voter) settle(disk *disksim.Disk) promise {
	for len(v.unsynced) > 0 && !disk.Unsynced(v.file, v.unsynced[0].write) {
		v.synced.term, v.synced.last = max(v.synced.term, v.unsynced[0].term), max(v.synced.last, v.unsynced[0].last)
		v.unsynced = v.unsynced[1:]
	}
	return v.synced
}

func (v *voter) ended(disk *disksim.Disk) {
	v.settle(disk)
	v.unsynced, v.firstWrite, v.shown = nil, 0, false
}

func (n *Node) seeVoter(is view.Voter) {
	v := &n.voter
	was, led, shown, write := v.state, v.leads(), v.shown, v.firstWrite
	if v.firstWrite = 0; shown && is == was {
		return
	}
	v.state, v.shown = is, true
	n.world.Tracef(n.host.Name, "voter: %+v", is)
	if !shown || is.Term != was.Term || is.Last != was.Last {
		v.unsynced = append(v.unsynced, promise{is.Term, is.Last, write})
	}
	if shown && is.ID == was.ID && (is.Term < was.Term || is.Commit < was.Commit) {
		n.world.Fail("quorum-went-back", "node %d went from %+v to %+v", n.id, was, is)
	}
	if is.Leader != 0 {
		n.checkTerm(is)
	}
	if is.Commit > n.commit {
		n.commit, n.commitTerm = is.Commit, is.Term
		// The entries that found a quorum are committed by agreement, in no term of a leader's.
		if n.newestTerm > 0 && !n.majority(func(p promise) bool { return p.last >= is.Commit }) {
			n.world.Fail("unsynced-commit", "node %d takes entry %d for committed, but no majority of voters has synced it", n.id, is.Commit)
		}
	}
	if v.leads() && is.Term >= n.commitTerm && is.Last < n.commit {
		n.world.Fail("incomplete-controller", "node %d leads term %d with a log up to %d, but %d is committed", n.id, is.Term, is.Last, n.commit)
	}
	n.noteVoter(was, led)
}

// checkTerm requires a term to have one leader, whose voters will remember it.
func (n *Node) checkTerm(is view.Voter) {
	known, ok := n.leaders[is.Term]
	switch {
	case ok && known != is.Leader:
		n.world.Fail("two-controllers", "term %d has the leaders %x and %x", is.Term, known, is.Leader)
	case ok:
		return
	case !n.majority(func(p promise) bool { return p.term >= is.Term }):
		n.world.Fail("unsynced-vote", "term %d has a leader, but no majority of voters has synced its vote", is.Term)
	}
	if n.leaders[is.Term] = is.Leader; is.Term > n.newestTerm {
		if n.newestTerm > 0 && len(n.plan.Voters()) > 1 {
			n.Note(plan.ControllerElected, n.id)
		}
		n.newestTerm = is.Term
	}
}

func (o *Oracle) majority(has func(promise) bool) bool {
	voters, count := o.plan.Voters(), 0
	for _, id := range voters {
		if n := o.nodes[id-1]; has(n.voter.settle(n.host.Disk)) {
			count++
		}
	}
	return 2*count > len(voters)
}

func (n *Node) noteVoter(was view.Voter, led bool) {
	v := &n.voter
	if v.state.Member && !v.joined {
		if v.joined, n.membership = true, max(n.commit, 1); v.wiped {
			n.Note(plan.VoterRejoined, n.id)
		}
	}
	switch {
	case led && v.leads() && v.state.Last > was.Last:
		n.Note(plan.DecisionPending, n.id)
	case led && !v.leads() && was.Last > was.Commit:
		n.Note(plan.DecisionOrphaned, n.id)
	}
	for _, other := range n.nodes {
		if v := &other.voter; v.leads() && v.state.Term < n.newestTerm && v.zombieIn < v.state.Term {
			v.zombieIn = v.state.Term
			n.Note(plan.ZombieController, other.id)
		}
	}
}

// Controller returns the node that leads the newest term or controller epoch, or 0.
func (o *Oracle) Controller() int32 {
	if o.store != nil {
		return int32(1 + slices.IndexFunc(o.nodes, (*Node).leadsNewestEpoch))
	}
	return int32(1 + slices.IndexFunc(o.nodes, func(n *Node) bool { return n.voter.leads() && n.voter.state.Term == o.newestTerm }))
}

// Dispensable reports whether the quorum would outlive this node's disk: it has
// no vote, or all other voters have theirs, and know of each other's.
func (n *Node) Dispensable() bool {
	voters := n.plan.Voters()
	return !slices.Contains(voters, n.id) || len(voters) > 1 && n.newestTerm > 0 && !slices.ContainsFunc(voters, func(id int32) bool {
		other := n.nodes[id-1]
		return other != n && other.damaged || !other.settledVoter()
	})
}

func (n *Node) settledVoter() bool {
	v := &n.voter
	return v.joined && v.state.Member && v.state.Commit >= n.membership && v.settle(n.host.Disk).last >= n.membership
}
