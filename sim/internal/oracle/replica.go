package oracle

import (
	"slices"

	"odradek/checker"
	"odradek/node/client"
	"odradek/node/view"
	"odradek/sim/internal/plan"
)

// A replica is one node's copy of a partition, over all the node's lives.
type replica struct {
	*partition
	node *Node

	state  view.Replica // as it was last shown
	shown  bool         // by a shard, now
	seen   bool         // or earlier in this life
	led    bool         // at some time in this life
	log    storedLog    // as it was last shown
	agreed int          // batches that it has in common with the committed log

	settledEnd int64 // see lags

	removed  bool // its directory is gone, or never was
	former   formerLog
	powerCut bool  // since it was last shown
	peak     int64 // the highest end that it has shown
	safeEnd  int64 // what no power cut may take
	rewound  bool  // it has truncated, which a power cut may undo
	// lossy says that it has lost records that it may have vouched for, and has not caught up since.
	lossy, wiped bool
	// founded is the era that its loss began. It may yet lead in an epoch before that era's first, if it hears late of having been elected.
	founded   *era
	everLost  bool  // its directory
	cutting   bool  // it has begun a truncation since it was last shown
	safeStart int64 // what it has answered for deleting
	commits   []commit

	openedAt, ledSince checker.Time
	epochStart         int64
	cut                []uint32 // the checksums of the batches that it has truncated in this life
	noted              map[plan.Situation]int32
}

func (r *replica) leads() bool { return r.shown && r.state.Leader == r.node.id }

// answerable says that the controller knows of its node's new life. A node that is
// stopped before it serves may still lead, and commit what its own coordinators write.
func (r *replica) answerable() bool { return r.shown && (r.node.serving || r.led) }

// held counts the committed batches that it has.
func (r *replica) held() int {
	if r.removed {
		return 0
	}
	r.agreed = inCommon(r.log.batches, r.era().batches, r.agreed)
	return r.agreed
}

// suspect reports whether it has lost records, or may turn out to have.
func (r *replica) suspect() bool { return r.lossy || r.powerCut && !r.durable }

// noteOnce notes a situation once for each value of an epoch.
func (r *replica) noteOnce(s plan.Situation, epoch int32) {
	if last, ok := r.noted[s]; !ok || last != epoch {
		r.noted[s] = epoch
		r.Note(s, r.node.id)
	}
}

func sameState(a, b *view.Replica) bool {
	return a.Producers == b.Producers && a.LastStable == b.LastStable && a.Base == b.Base && a.Start == b.Start && a.End == b.End && a.HighWatermark == b.HighWatermark && a.Synced == b.Synced && a.Leader == b.Leader && a.Proposing == b.Proposing &&
		a.LeaderEpoch == b.LeaderEpoch && a.PartitionEpoch == b.PartitionEpoch && a.LatestEpoch == b.LatestEpoch && slices.Equal(a.MaximalISR, b.MaximalISR)
}

// see takes what a shard shows after a run.
func (r *replica) see(state *view.Replica) {
	if r.shown && !r.log.stale() && sameState(&r.state, state) {
		return
	}
	was, first, stored, end := r.state, !r.shown, r.log.stored, endOf(r.log.batches)
	r.state, r.shown, r.seen, r.peak = *state, true, true, max(r.peak, state.End)
	r.led = r.led || r.leads()
	r.Changes++
	r.state.MaximalISR = slices.Clone(state.MaximalISR)
	if r.world.Tracing() {
		r.world.Tracef(r.node.host.Name, "%s: leader %d in epoch %d, ISR %v, end %d, synced %d, high watermark %d, stable %d",
			r.name, state.Leader, state.LeaderEpoch, state.MaximalISR, state.End, state.Synced, state.HighWatermark, state.LastStable)
	}
	if first {
		was = view.Replica{Leader: -1, LeaderEpoch: -1}
		r.recovered()
	} else {
		r.changed(&was)
	}
	r.checkThinning(&was, stored, end, !first)
	r.checkStable(&was)
	if r.cutting = false; r.log.flawed != "" && !r.node.faulty && !r.node.damaged {
		r.fail("bad-log", "node %d has it open, but %s is not whole batches that continue the log", r.node.id, r.log.flawed)
	}
	r.safeEnd = max(r.safeEnd, min(state.Synced, endOf(r.log.batches)))
	if r.leads() && (was.Leader != state.Leader || was.LeaderEpoch != state.LeaderEpoch) {
		r.ledSince, r.epochStart = r.Now(), state.End
		if state.HighWatermark < state.End && len(r.partition.state.Replicas) > 1 {
			r.OnLeaderBehind(client.Partition{Topic: r.id.Topic, Index: r.id.Index, TopicID: r.id.TopicID}, r.node.id)
		}
	}
	r.review(was)
}

// read catches up with the disk.
func (r *replica) read() (dropped []*batch) {
	before := len(r.log.batches)
	if origin := (ancestor{r.state.Base, r.state.BaseEpoch}); origin != r.log.origin && origin.end+r.log.origin.end > 0 {
		r.log.origin, r.log.rewritten = origin, true
	}
	if dropped = r.log.read(r.node.host.Disk, r.node.damaged, r.world.Now()); len(dropped) > 0 {
		r.agreed = min(r.agreed, before-len(dropped))
	}
	return dropped
}

// recovered compares a log that has been opened with what it was. It must come
// back as a prefix of itself, and whole unless the power was cut.
func (r *replica) recovered() {
	if r.removed {
		r.log, r.agreed, r.safeEnd = storedLog{lineage: r.lineage}, 0, 0
	}
	before, isNew := r.log.batches, r.removed
	r.log.dir, r.log.rewritten, r.removed, r.cut = r.state.Dir, true, false, nil
	r.node.byDir[r.log.dir], r.openedAt = r, r.Now()
	dropped, end := r.read(), endOf(r.log.batches)
	switch kept := len(before) - len(dropped); {
	case isNew:
	case r.cutting && r.cleanup != nil: // what is left of the old tail may end at a gap, or the log may have started afresh
		r.rewound, r.lossy = true, r.lossy || r.powerCut && !r.durable && len(dropped) > 0
	case kept < len(r.log.batches) && !r.rewound:
		r.fail("bad-recovery", "it came back on node %d with bytes that it did not have before", r.node.id)
	case len(dropped) == 0:
	case !r.powerCut && !r.node.damaged:
		r.fail("lost-write", "it went from offset %d back to %d on node %d, and no power was cut", endOf(before), end, r.node.id)
	case endOf(before[:kept]) < r.safeEnd && !r.node.damaged:
		r.fail("lost-write", "it went back to offset %d on node %d, which had synced it up to %d", end, r.node.id, r.safeEnd)
	default:
		r.lossy = r.lossy || !r.durable
		r.Note(plan.RecordsLost, r.node.id)
	}
	r.powerCut, r.safeEnd = false, min(r.safeEnd, end)
	if r.state.HighWatermark < endOf(r.log.batches[:r.held()]) && len(r.partition.state.Replicas) > 1 {
		r.Note(plan.RestartedAhead, r.node.id)
	}
}

func (r *replica) changed(was *view.Replica) {
	before, stored := len(r.log.batches), r.log.stored
	if dropped := r.truncated(); len(dropped) > 0 {
		before -= len(dropped)
		if r.leads() && was.LeaderEpoch == r.state.LeaderEpoch {
			r.fail("lost-write", "node %d cut it back to offset %d while it led", r.node.id, endOf(r.log.batches[:before]))
		}
		// New batches are about to be written there, and a power cut could leave the old ones behind them.
		if !r.node.faulty && isDurable(stored, dropped[0].base(), r.node.host.Disk) {
			r.fail("unsynced-cut", "node %d cut it back to offset %d, and has not synced that", r.node.id, endOf(r.log.batches[:before]))
		}
		r.noteTruncation(dropped)
	}
	if r.state.LeaderEpoch < was.LeaderEpoch {
		r.fail("stale-metadata", "node %d went from leader epoch %d back to %d", r.node.id, was.LeaderEpoch, r.state.LeaderEpoch)
	}
	if r.leads() && was.LeaderEpoch == r.state.LeaderEpoch && was.Leader == r.state.Leader && r.state.HighWatermark < was.HighWatermark {
		r.fail("watermark-fell", "node %d leads, and went from %d back to %d", r.node.id, was.HighWatermark, r.state.HighWatermark)
	}
	r.checkRoom(r.log.batches[before:])
	r.noteAppends(r.log.batches[before:])
}

// truncated reads a log that is open, where only its own node can have taken anything away.
func (r *replica) truncated() (dropped []*batch) {
	before := r.log.batches
	if dropped = r.read(); len(dropped) > 0 {
		r.rewound, r.safeEnd = true, min(r.safeEnd, endOf(before[:len(before)-len(dropped)]))
	}
	return dropped
}

// hide takes a last look at a replica that is no longer open.
func (r *replica) hide() {
	if r.shown {
		r.shown = false
		r.Changes++
		r.truncated()
	}
}

// A formerLog is what a replica had when its directory last went, and in which leader epoch that was.
type formerLog struct {
	epoch   int32
	batches int
}

// remove is called before its directory goes.
func (r *replica) remove() {
	if r.hide(); r.node.byDir[r.log.dir] == r {
		delete(r.node.byDir, r.log.dir)
	}
	// What a power cut has left of a directory may be set aside unopened.
	r.lossy = r.lossy || r.suspect() && !r.removed && len(r.log.batches) > 0
	if !r.removed {
		r.everLost, r.former = true, formerLog{r.partition.state.LeaderEpoch, len(r.log.batches)}
	}
	r.removed, r.powerCut, r.safeStart, r.commits = true, false, 0, nil
	r.checkCandidates()
}

// review holds a replica that has changed, and its partition, to the invariants.
func (r *replica) review(was view.Replica) {
	r.checkCandidates()
	if !r.answerable() {
		return
	}
	r.checkWatermark(&was)
	r.checkMaximalISR()
	r.checkEpochs()
	r.closeEras()
	r.noteStates()
}
