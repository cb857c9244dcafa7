package oracle

import (
	"math"
	"slices"

	"odradek/node/client"
	"odradek/node/config"
	"odradek/node/view"
	"odradek/sim/internal/plan"
)

// thinning is what retention and compaction may do to a partition, and have done.
type thinning struct {
	cleanup *config.Topic // nil if it keeps all
	lineage lineage
	// steadyClocks says that no wall clock jumps, so that times on a node can be compared.
	steadyClocks bool
	moved        bool // its replicas have changed

	deletable int64 // the highest offset that an operator has asked to delete up to
	start     int64 // the highest that a replica has shown
	compacted map[int64]bool
}

// Cleanup is [plan.Plan.Cleanup], worked out once.
func (o *Oracle) Cleanup(topic string) *config.Topic {
	if _, known := o.cleanups[topic]; !known {
		var created []view.Setting
		if i := slices.IndexFunc(o.newest.Partitions, func(p view.Partition) bool { return p.Topic == topic }); i >= 0 {
			created = o.newest.Partitions[i].Settings
		}
		o.cleanups[topic] = o.plan.Cleanup(topic, created)
	}
	return o.cleanups[topic]
}

func (o *Oracle) newThinning(topic string) thinning {
	t := thinning{cleanup: o.Cleanup(topic), steadyClocks: !slices.ContainsFunc(o.plan.Steps, func(s plan.Step) bool { return s.Kind == plan.JumpClock })}
	if o.plan.IsRepartition(topic) { // the results show it if too much is deleted
		t.deletable = math.MaxInt64
	}
	if t.cleanup != nil {
		t.lineage, t.compacted = lineage{}, map[int64]bool{}
	}
	return t
}

// checkThinning judges what a replica that stored those batches before has dropped.
func (r *replica) checkThinning(was *view.Replica, before []*batch, end int64, open bool) {
	is := &r.state
	if is.Base > is.Start || is.Start > is.HighWatermark || r.cleanup == nil && is.Start > 0 {
		r.fail("bad-start", "node %d has its segments from %d, its start at %d and its high watermark at %d", r.node.id, is.Base, is.Start, is.HighWatermark)
	}
	if r.cleanup == nil || r.log.flawed != "" {
		return
	}
	if n := len(r.commits); n == 0 || is.HighWatermark > r.commits[n-1].end {
		r.commits = append(r.commits, commit{is.HighWatermark, r.node.host.WallMs()})
	}
	if is.Start < r.safeStart && !r.node.damaged && len(r.eras) == 1 {
		r.fail("undeleted-record", "node %d has its start at %d, but has answered for deleting up to %d", r.node.id, is.Start, r.safeStart)
	}
	r.checkStart(was.Start, before)
	if open && is.Base > was.Base && is.Base <= was.End {
		r.Note(plan.SegmentsDeleted, r.node.id)
	}
	if open && (is.Base > was.End || len(before) > 0 && len(r.log.stored) == 0 && is.End < was.End) {
		r.Note(plan.StartedAfresh, r.node.id)
	}
	if r.log.thinned {
		r.log.thinned = false
		r.checkCompaction(before, end, open)
	}
}

// checkStart requires the settings or an operator to have given up each record below the start.
func (r *replica) checkStart(was int64, before []*batch) {
	start, c := r.state.Start, r.cleanup
	if c.Compact && start > was {
		r.markReplaced() // a pass can drop a segment's youngest record, and it expires in the same step
	}
	r.start, r.deletable = max(r.start, start), max(r.deletable, r.sourceStart())
	for _, b := range r.log.batches {
		if b.base() >= start {
			break
		}
		if b.expired || min(b.end, start) <= r.deletable {
			continue
		}
		var laterBytes int64
		for _, later := range before {
			if later.end > b.end {
				laterBytes += int64(len(later.bytes))
			}
		}
		for _, later := range r.log.stored {
			if later.end > max(b.end, endOf(before)) {
				laterBytes += int64(len(later.bytes))
			}
		}
		young := c.RetentionMs < 0 || slices.ContainsFunc(r.entriesOf(b), func(e entry) bool {
			return e.TimestampMs+c.RetentionMs >= r.node.host.WallMs() && !r.compacted[e.Offset] && !e.replaced
		})
		if b.expired = c.Delete && (!young || c.RetentionBytes >= 0 && laterBytes >= c.RetentionBytes); !b.expired {
			r.fail("lost-record", "node %d has its start at %d, but neither retention nor an operator has given up offset %d", r.node.id, start, b.end-1)
			return
		}
	}
}

// AllowDeleting says that an operator is about to ask a partition's leader to delete
// up to an offset. It returns what to call if that is acknowledged.
func (o *Oracle) AllowDeleting(wanted client.Partition, before int64) (acknowledged func()) {
	p := o.find(wanted)
	p.deletable = max(p.deletable, before)
	epoch := p.state.Epoch
	current := p.replica(p.state.Leader).state.PartitionEpoch == epoch
	return func() {
		o.Note(plan.RecordsDeleted, max(p.state.Leader, 0))
		if !current || p.state.Epoch != epoch {
			return // the leader may have counted on other replicas
		}
		for _, id := range p.state.ISR {
			if r := p.replica(id); !r.everLost {
				if r.safeStart = max(r.safeStart, before); r.shown {
					r.checkThinning(&r.state, r.log.stored, r.state.End, true)
				}
			}
		}
	}
}

// Start returns the log start offset of a partition's leader, and the highest of any replica so far.
func (o *Oracle) Start(wanted client.Partition) (leaders, highest int64) {
	p := o.find(wanted)
	if p == nil {
		return 0, 0
	} else if p.state.Leader <= 0 {
		return p.start, p.start
	}
	return p.replica(p.state.Leader).state.Start, p.start
}
