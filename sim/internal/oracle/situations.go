package oracle

import (
	"slices"

	"odradek/node/view"
	"odradek/sim/internal/plan"
)

// Nothing in this file judges. It only names what has happened to a partition.

func (p *partition) noteEach(s plan.Situation, ids, except []int32) {
	for _, id := range ids {
		if !slices.Contains(except, id) {
			p.Note(s, id)
		}
	}
}

func (p *partition) noteChanges(was *view.Partition) {
	is := &p.state
	if len(is.Replicas) > 1 && is.Leader > 0 && is.Leader != was.Leader {
		if p.Note(plan.LeaderElected, is.Leader); slices.Contains(was.ELR, is.Leader) {
			p.Note(plan.ELRElected, is.Leader)
		}
	}
	if len(is.Replicas) > 1 {
		p.noteEach(plan.ISRShrank, was.ISR, is.ISR)
		p.noteEach(plan.ISRGrew, is.ISR, append(slices.Clone(was.ISR), is.Leader))
		if len(is.ISR) < is.MinISR && len(was.ISR) >= was.MinISR {
			p.Note(plan.BelowMinISR, max(is.Leader, 0))
		}
	}
	p.noteEach(plan.Reassigning, is.Replicas, was.Replicas)
	p.noteEach(plan.Reassigned, was.Replicas, is.Replicas)
	for _, report := range is.Reports {
		if !slices.Contains(was.Reports, report) {
			p.Note(plan.LogReported, report.Broker)
		}
	}
	if len(was.Adding) > 0 && len(is.Adding) > 0 {
		p.noteEach(plan.HalfMoved, slices.DeleteFunc(slices.Clone(is.Adding), func(id int32) bool { return !slices.Contains(is.ISR, id) }), was.ISR)
	}
	p.noteEach(plan.ReplicaOffline, is.Offline, was.Offline)
}

func (r *replica) noteTruncation(dropped []*batch) {
	r.Note(plan.FollowerTruncated, r.node.id)
	for _, b := range dropped {
		r.cut = append(r.cut, b.checksum())
	}
	epoch := dropped[len(dropped)-1].epoch()
	if r.state.Leader > 0 && !slices.ContainsFunc(r.replica(r.state.Leader).log.batches, func(b *batch) bool { return b.epoch() == epoch }) {
		r.Note(plan.BranchDropped, r.node.id)
	}
}

func (r *replica) noteAppends(added []*batch) {
	for _, b := range added {
		if r.leads() && slices.Contains(r.cut, b.checksum()) {
			r.noteOnce(plan.BatchRewritten, r.state.LeaderEpoch)
		}
	}
	if len(added) > 0 && !r.leads() && r.node.serving && r.fenced(r.node.id) {
		r.noteOnce(plan.FencedFollower, r.state.LeaderEpoch)
	}
}

// isAdding reports whether a leader has asked to add a replica that the controller has not added.
func (r *replica) isAdding(id int32) bool {
	return r.leads() && r.state.Proposing && slices.Contains(r.state.MaximalISR, id) && !slices.Contains(r.partition.state.ISR, id) &&
		r.state.PartitionEpoch == r.partition.state.Epoch
}

// noteStates looks at each replica as the newest leader stands to it.
func (p *partition) noteStates() {
	if p.deleted || p.state.Leader <= 0 {
		return
	}
	leader := p.replica(p.state.Leader)
	epoch, watermark := leader.state.LeaderEpoch, leader.state.HighWatermark
	if !leader.leads() || epoch != p.state.LeaderEpoch {
		return
	}
	for _, id := range p.state.Replicas {
		r := p.replica(id)
		counted := slices.Contains(leader.state.MaximalISR, id)
		if leader.isAdding(id) {
			r.noteOnce(plan.ISRExpanding, p.state.Epoch)
		}
		switch {
		case r == leader || !r.shown:
		case r.state.LeaderEpoch < epoch && r.state.Leader == leader.node.id:
			r.noteOnce(plan.StaleFollower, epoch)
		case !counted && r.state.LeaderEpoch == epoch && r.state.End >= watermark && r.state.End < leader.epochStart:
			r.noteOnce(plan.JoinerShort, epoch)
		case counted && leader.state.Proposing && r.noted[plan.ISRExpanding] == leader.state.PartitionEpoch && r.holdsBack(leader):
			r.noteOnce(plan.JoinerAwaited, leader.state.PartitionEpoch)
		}
	}
}

// holdsBack reports whether all others that a leader waits for are ahead of this replica.
func (r *replica) holdsBack(leader *replica) bool {
	return !slices.ContainsFunc(leader.state.MaximalISR, func(id int32) bool { return id != r.node.id && r.replica(id).state.End <= r.state.End })
}
