package oracle

import (
	"slices"

	"odradek/node/view"
	"odradek/sim/internal/plan"
)

// checkCandidates requires all that could be elected cleanly to hold the whole committed log.
func (p *partition) checkCandidates() {
	if p.deleted {
		return
	}
	// The leader comes first: what it may rightly lack, the others need not have.
	if p.state.Leader > 0 {
		p.checkCandidate(p.replica(p.state.Leader), "leader")
	}
	full := len(p.state.ISR) > 0 && len(p.state.ISR) == len(p.state.Replicas)
	for _, id := range p.state.ISR {
		r := p.replica(id)
		if p.checkCandidate(r, "in the ISR") && r.lossy && !r.node.damaged {
			if r.lossy = false; r.wiped {
				r.wiped = false
				p.Note(plan.ReplicaRefilled, id)
			}
		}
		full = full && !r.suspect() && r.shown && r.state.PartitionEpoch == p.state.Epoch
	}
	for _, id := range p.state.ELR {
		p.checkCandidate(p.replica(id), "an eligible leader replica")
	}
	if full {
		p.copies, p.unproven = p.state.MinISR, false
		for _, r := range p.replicas {
			r.lossy, r.powerCut = false, r.powerCut && !r.removed
		}
	}
}

// checkCandidate reports whether a replica is open and complete. One that has
// lost records is not held to them until the controller knows of its new life.
func (p *partition) checkCandidate(r *replica, role string) bool {
	answerable, committed := r.answerable(), p.era().batches
	switch chosen := r.node.id == p.state.Leader || p.state.Leader < 0; {
	case r.held() == len(committed), r.lossy && !answerable:
	case chosen && (r.lossy || p.unproven) && (p.overdrawn() || p.mayElectUncleanly()):
		p.fork(r, !p.overdrawn())
	default:
		p.fail("incomplete-candidate", "node %d is %s, but has only %d of %d committed records (ISR %v, ELR %v, leader epoch %d)",
			r.node.id, role, endOf(committed[:r.held()]), endOf(committed), p.state.ISR, p.state.ELR, p.state.LeaderEpoch)
	}
	return answerable
}

// checkWatermark requires what is below a high watermark to be the committed
// log, and extends that log if the watermark is the furthest yet.
func (r *replica) checkWatermark(was *view.Replica) {
	watermark, batches := r.state.HighWatermark, r.log.batches
	// A leader may move its watermark and be deposed in one run.
	led, epoch := r.leads(), r.state.LeaderEpoch
	if !led && was.Leader == r.node.id {
		led, epoch = true, was.LeaderEpoch
	}
	e, common := r.eraOf(epoch), r.held()
	if e != r.era() {
		common = inCommon(batches, e.batches, 0)
	}
	switch {
	case watermark <= endOf(batches[:common]):
	case watermark > endOf(batches):
		if !r.node.damaged {
			r.fail("watermark-past-end", "node %d has the high watermark %d, but its log ends at %d", r.node.id, watermark, endOf(batches))
		}
	case common == len(e.batches) && (led || len(r.eras) == 1):
		for ; common < len(batches) && batches[common].end <= watermark; common++ {
			e.batches = append(e.batches, batches[common])
		}
		if e == r.era() {
			r.committed(was)
			r.replayCoordinator()
		}
	case r.leads() || !slices.ContainsFunc(r.eras, func(e *era) bool {
		common := inCommon(batches, e.batches, 0)
		return watermark <= endOf(batches[:common]) || common == len(e.batches)
	}):
		r.fail("log-mismatch", "node %d has the high watermark %d, but differs from the committed log at offset %d", r.node.id, watermark, endOf(batches[:common]))
	}
}

// committed checks the promises of a high watermark that has just moved the committed log on.
func (r *replica) committed(was *view.Replica) {
	p, count := r.partition, len(r.era().batches)
	// An unclean leader may bring its high watermark from an earlier era.
	if p.checkCandidates(); count == 0 || p.deleted || !r.leads() || p.unproven && r.state.HighWatermark <= r.epochStart {
		return
	}
	p.noteServiceInOutage(r.node.id)
	copies := 0
	for _, other := range p.replicas {
		// A deposed leader cannot know that a copy was moved away, even if the replica has begun anew since.
		movedAway := other.former.batches >= count && (other.removed || other.former.epoch > r.state.LeaderEpoch)
		if other.held() == count || other.lossy || movedAway {
			copies++
		}
		if other.leads() && other.state.LeaderEpoch < r.state.LeaderEpoch {
			other.noteOnce(plan.ZombieLeader, other.state.LeaderEpoch)
		}
	}
	if want := min(p.minISRs[was.PartitionEpoch], p.minISRs[r.state.PartitionEpoch]); copies < want {
		r.fail("too-few-copies", "node %d committed offset %d, which %d replicas have, with min.insync.replicas=%d", r.node.id, endOf(r.era().batches)-1, copies, want)
	}
	for _, id := range p.state.ISR {
		if other := p.replica(id); p.durable && !other.lossy && other.held() == count && !other.log.hasSynced(other.log.batches[count-1], other.node.host.Disk) {
			r.fail("unsynced-commit", "node %d committed offset %d with flush.messages=1, but node %d has not synced it", r.node.id, endOf(r.era().batches)-1, id)
		}
	}
}

// checkMaximalISR requires the newest leader to wait for every replica that the controller counts on.
func (r *replica) checkMaximalISR() {
	newest := &r.partition.state
	if r.deleted || !r.leads() || r.state.LeaderEpoch != newest.LeaderEpoch {
		return
	}
	if newest.Leader != r.node.id {
		r.fail("two-leaders", "node %d leads in epoch %d, which is node %d's", r.node.id, newest.LeaderEpoch, newest.Leader)
	}
	if !isSubset(newest.ISR, r.state.MaximalISR) {
		r.fail("isr-not-covered", "the leader, node %d, waits for %v, but the controller's ISR is %v", r.node.id, r.state.MaximalISR, newest.ISR)
	}
}

// checkEpochs holds a replica's memory of leader epochs to its batches (KIP-101). Only a leader knows of one that has none.
func (r *replica) checkEpochs() {
	last, is := lastOf(r.log.stored), &r.state
	if last == nil || last.end != is.End || r.log.flawed != "" || r.node.damaged || is.Leader < 0 {
		return
	}
	if is.EndEpoch != last.epoch() || is.LatestEpoch != last.epoch() && !r.leads() {
		r.fail("wrong-epochs", "node %d ends with a batch of epoch %d, but takes that for %d, and the latest for %d", r.node.id, last.epoch(), is.EndEpoch, is.LatestEpoch)
	}
}

func isSubset(part, whole []int32) bool {
	return !slices.ContainsFunc(part, func(id int32) bool { return !slices.Contains(whole, id) })
}

func overlap(a, b []int32) bool {
	return slices.ContainsFunc(a, func(id int32) bool { return slices.Contains(b, id) })
}
