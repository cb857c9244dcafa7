package oracle

import (
	"bytes"
	"slices"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// An entry is a record, and what may become of it.
type entry struct {
	client.Record
	// replaced says that a replica has had a later record of its key below its high watermark.
	replaced bool
	// aborted says the same of an abort marker. It is then replaced too, and replaces nothing.
	aborted bool
}

func (e *entry) same(other *entry) bool { return e.Offset == other.Offset && e.sameContents(other) }

func (e *entry) sameContents(other *entry) bool {
	equal := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
	return e.TimestampMs == other.TimestampMs && equal(e.Key, other.Key) && equal(e.Value, other.Value) &&
		slices.EqualFunc(e.Headers, other.Headers, func(a, b client.Header) bool { return a.Key == b.Key && equal(a.Value, b.Value) })
}

func (p *partition) entriesOf(b *batch) []entry {
	if b.entries == nil && b.control() {
		b.entries = b.markerEntries()
	} else if b.entries == nil {
		records, err := client.Decode(p.nodes[0].host.Memory(), b.bytes)
		if err != nil {
			p.fail("bad-batch", "it stores what no consumer can read: %v", err)
		}
		b.entries = make([]entry, len(records))
		for i, record := range records {
			b.entries[i].Record = record
		}
	}
	return b.entries
}

// holders maps the offset of each stored record to its batch.
func (p *partition) holders(stored []*batch) map[int64]*batch {
	held := map[int64]*batch{}
	for _, b := range stored {
		for _, e := range p.entriesOf(b) {
			held[e.Offset] = b
		}
	}
	return held
}

// markReplaced notes which records of its full log a replica's cleaner may drop.
func (r *replica) markReplaced() {
	later := map[string]bool{}
	for at, b := range slices.Backward(r.log.batches) {
		fate := fateOf(r.log.batches[at:], r.state.HighWatermark)
		for i := len(r.entriesOf(b)) - 1; i >= 0 && b.end <= r.state.HighWatermark; i-- {
			switch e := &b.entries[i]; fate {
			case kept:
				e.replaced, later[string(e.Key)] = e.replaced || later[string(e.Key)], true
			case aborted:
				e.replaced, e.aborted = true, true
			default:
			}
		}
	}
}

// checkCompaction compares what a replica stores with its full log. It stored those
// batches before, and had records up to that end.
func (r *replica) checkCompaction(before []*batch, end int64, open bool) {
	if !r.cleanup.Compact {
		r.fail("lost-record", "node %d has changed or left out a batch, and the topic is not compacted", r.node.id)
		return
	}
	r.markReplaced()
	for _, b := range r.log.stored {
		if b != b.original && !slices.Contains(before, b) && (!b.sameSender() || slices.ContainsFunc(r.entriesOf(b), func(e entry) bool {
			return !slices.ContainsFunc(r.entriesOf(b.original), func(original entry) bool { return e.same(&original) })
		})) {
			r.fail("altered-record", "node %d has changed the batch at offset %d", r.node.id, b.base())
		}
	}
	if open && len(r.eras) == 1 {
		r.checkHeaders(before)
	}
	held, had, valued := r.holders(r.log.stored), r.holders(before), map[string]int64{}
	unmarked := map[int64]int64{} // by producer, a record that is held of the transaction so far
	var dropped, copied, droppedAborted bool
	for _, b := range r.log.batches {
		for i := range r.entriesOf(b) {
			e := &b.entries[i]
			earlier, revived := valued[string(e.Key)]
			orphan, orphaned := unmarked[b.producer()]
			if b.control() {
				delete(unmarked, b.producer())
			}
			switch {
			case e.Offset < r.state.Base:
				continue
			case held[e.Offset] != nil:
				if !b.control() && !e.aborted {
					valued[string(e.Key)] = e.Offset
				}
				if !b.control() && b.transactional() {
					unmarked[b.producer()] = e.Offset
				}
				continue
			case e.replaced:
				droppedAborted = droppedAborted || e.aborted && had[e.Offset] != nil
			case b.control() && orphaned && len(r.eras) == 1:
				r.fail("lost-marker", "node %d has offset %d of a transaction, and lacks its marker at %d", r.node.id, orphan, e.Offset)
			case b.control():
				if had[e.Offset] != nil && open {
					r.checkPurge(e, had[e.Offset])
				}
			case e.Value != nil:
				r.fail("lost-record", "node %d lacks offset %d, which no committed record of the key %q has replaced", r.node.id, e.Offset, e.Key)
			case revived && len(r.eras) == 1:
				r.fail("revived-key", "node %d has the key %q at offset %d, and lacks its tombstone at %d", r.node.id, e.Key, earlier, e.Offset)
			case e.Offset >= r.state.Purged && len(r.eras) == 1 && !r.node.damaged:
				r.fail("unknown-purge", "node %d lacks the tombstone at offset %d, and believes that it has all from %d on", r.node.id, e.Offset, r.state.Purged)
			case had[e.Offset] != nil && open:
				r.checkPurge(e, had[e.Offset])
			}
			dropped, copied, r.compacted[e.Offset] = dropped || had[e.Offset] != nil, copied || e.Offset >= end, true
		}
	}
	if dropped {
		r.Note(plan.LogCompacted, r.node.id)
	}
	if droppedAborted {
		r.Note(plan.AbortedDropped, r.node.id)
	}
	if copied && open {
		r.noteOnce(plan.GapCopied, r.state.LeaderEpoch)
	}
}

// checkHeaders requires a replica to keep the last batch of each epoch and of each
// producer, from which a copy of its log learns them.
func (r *replica) checkHeaders(before []*batch) {
	has := func(stored []*batch, b *batch) bool {
		return slices.ContainsFunc(stored, func(other *batch) bool { return other.original == b })
	}
	epochs, producers := map[int32]bool{}, map[int64]bool{-1: true}
	for _, b := range slices.Backward(r.log.batches) {
		if last := !epochs[b.epoch()] || !producers[b.producer()]; last && b.end > r.state.Base && has(before, b) && !has(r.log.stored, b) {
			r.fail("lost-record", "node %d has dropped the batch at offset %d, the last of epoch %d or of producer %d", r.node.id, b.base(), b.epoch(), b.producer())
		}
		epochs[b.epoch()], producers[b.producer()] = true, true
	}
}

// checkPurge judges a tombstone or a marker that a replica has just dropped from a batch.
func (r *replica) checkPurge(tombstone *entry, from *batch) {
	what, situation := "tombstone", plan.TombstoneDropped
	if from.control() {
		what, situation = "marker", plan.MarkerDropped
	}
	r.Note(situation, r.node.id)
	horizon, stamped := from.horizon()
	if now := r.node.host.WallMs(); !stamped || r.steadyClocks && (now < horizon || horizon < r.committedMs(from.end)+r.cleanup.DeleteRetentionMs) {
		r.fail("early-"+what, "node %d dropped the %s at offset %d at %d; its horizon was %d, and it was committed there at %d",
			r.node.id, what, tombstone.Offset, now, horizon, r.committedMs(from.end))
	}
	// The leader cannot know of a log that has just been lost, or is just being assigned.
	for _, id := range r.partition.state.Replicas {
		if other := r.replica(id); len(r.eras) == 1 && !r.moved && !other.everLost && !other.node.damaged && other.safeEnd <= tombstone.Offset {
			r.fail("missed-"+what, "node %d dropped the %s at offset %d, but node %d has synced only %d records", r.node.id, what, tombstone.Offset, id, other.safeEnd)
		}
	}
}

// A commit is the wall time at which a replica first showed a high watermark.
type commit struct{ end, wallMs int64 }

// committedMs is when a batch could first have been cleaned on this replica.
func (r *replica) committedMs(end int64) int64 {
	if i := slices.IndexFunc(r.commits, func(c commit) bool { return c.end >= end }); i >= 0 {
		return r.commits[i].wallMs
	}
	return 0
}

// Uncleaned returns the committed records and markers of a partition, as if retention and
// compaction had taken none. It returns nil where a consumer sees as much.
func (o *Oracle) Uncleaned(wanted client.Partition) (records []client.Record) {
	if p := o.find(wanted); p != nil && (p.cleanup != nil || o.transacts) {
		for _, b := range p.era().batches {
			for _, e := range p.entriesOf(b) {
				records = append(records, e.Record)
			}
		}
	}
	return records
}
