package oracle

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/checker"
	"odradek/node/client"
	"odradek/node/view"
	"odradek/sim/internal/plan"
)

// UnstableRead is the kind of failure in which read_committed is let into an open transaction.
const UnstableRead = "unstable-read"

// A fate is what a log makes of a batch.
type fate uint8

const (
	kept fate = iota // it is committed, or in no transaction
	aborted
	undecided
	marker
)

func (b *batch) transactional() bool { return b.bytes[flagsAt]&transactionalFlag != 0 }
func (b *batch) control() bool       { return b.bytes[flagsAt]&controlFlag != 0 }

// commits reads a marker. One that compaction has emptied is not ok.
func (b *batch) commits() (commit, ok bool) {
	var r kmsg.Record
	if r.ReadFrom(b.bytes[batchHeaderBytes:]) != nil || len(r.Key) != 4 {
		return false, false
	}
	return r.Key[3] == 1, true
}

// markerEntries gives a marker the value by which a history knows it.
func (b *batch) markerEntries() []entry {
	commit, ok := b.commits()
	if !ok {
		return []entry{}
	}
	return []entry{{Record: client.Record{Offset: b.base(), TimestampMs: b.maxTimestamp(), Value: []byte(checker.Marker(b.producer(), commit))}}}
}

// fateOf looks for the marker of the first of some batches, below an offset.
func fateOf(batches []*batch, below int64) fate {
	switch first := batches[0]; {
	case first.control():
		return marker
	case !first.transactional():
		return kept
	}
	for _, b := range batches {
		if b.end <= below && b.control() && b.producer() == batches[0].producer() {
			if commit, _ := b.commits(); commit {
				return kept
			}
			return aborted
		}
	}
	return undecided
}

// from returns the batches that end after an offset.
func from(batches []*batch, offset int64) []*batch {
	i, _ := slices.BinarySearchFunc(batches, offset+1, func(b *batch, end int64) int { return cmp.Compare(b.end, end) })
	return batches[i:]
}

// firstOpen returns the first batch between two offsets that has no marker below a third, or nil.
// It passes over one that is compacted, as a replica that copies the log never sees that.
func (p *partition) firstOpen(batches []*batch, start, end, below int64) *batch {
	for rest := from(batches, start); start < end && len(rest) > 0 && rest[0].base() < end; rest = rest[1:] {
		if fateOf(rest, below) == undecided && slices.ContainsFunc(p.entriesOf(rest[0]), func(e entry) bool { return !p.compacted[e.Offset] }) {
			return rest[0]
		}
	}
	return nil
}

// Passable reports whether a consumer may get nothing for an offset.
func (o *Oracle) Passable(wanted client.Partition, offset int64, readCommitted bool) bool {
	p := o.find(wanted)
	return p != nil && (p.compacted[offset] || slices.ContainsFunc(p.eras, func(e *era) bool {
		rest := from(e.batches, offset)
		return len(rest) > 0 && (rest[0].control() || readCommitted && fateOf(rest, endOf(rest)) == aborted)
	}))
}

// CheckStable requires the offsets that read_committed has been let through to be of no open transaction.
func (o *Oracle) CheckStable(wanted client.Partition, start, end int64) {
	p := o.find(wanted)
	if p == nil || len(p.eras) > 1 {
		return
	}
	if b := p.firstOpen(p.era().batches, max(start, p.start), end, endOf(p.era().batches)); b != nil {
		p.fail(UnstableRead, "read_committed was let through to offset %d, but producer %d has a transaction open at %d", end, b.producer(), b.base())
	}
}

// checkStable holds a replica's last stable offset to its own log.
func (r *replica) checkStable(was *view.Replica) {
	is, start := &r.state, r.state.Start
	if is.AbortsEnd > is.End {
		r.fail("stale-abort", "node %d takes a transaction to be aborted at offset %d, but its log ends at %d", r.node.id, is.AbortsEnd-1, is.End)
	}
	if !r.transacts || r.log.flawed != "" || r.cleanup != nil && len(r.eras) > 1 {
		return
	}
	if was.LeaderEpoch == is.LeaderEpoch && was.HighWatermark <= is.HighWatermark {
		start = max(start, was.LastStable)
	}
	if is.LastStable > is.HighWatermark {
		r.fail(UnstableRead, "node %d has its last stable offset at %d, above its high watermark %d", r.node.id, is.LastStable, is.HighWatermark)
	} else if b := r.firstOpen(r.log.batches, start, is.LastStable, is.HighWatermark); b != nil {
		r.fail(UnstableRead, "node %d has its last stable offset at %d, but producer %d has a transaction open at %d", r.node.id, is.LastStable, b.producer(), b.base())
	}
}

// MayHang reports whether an allowed loss may have taken a marker of a partition, or the memory that one is due.
func (o *Oracle) MayHang(wanted client.Partition) bool {
	return o.transacts && (o.MayHaveLost(wanted) || o.LostTransactions())
}

// LostTransactions reports whether an allowed loss has hit the coordinators' own log.
func (o *Oracle) LostTransactions() bool {
	return slices.ContainsFunc(o.partitions, func(p *partition) bool { return p.id.Topic == plan.TransactionsTopic && len(p.eras) > 1 })
}

// Intact reports whether no partition has had an allowed loss.
func (o *Oracle) Intact() bool {
	return !slices.ContainsFunc(o.partitions, func(p *partition) bool { return len(p.eras) > 1 })
}

func (p *partition) mayHang() bool { return p.transacts && (len(p.eras) > 1 || p.LostTransactions()) }
