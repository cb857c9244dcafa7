package log

import (
	"odradek/node/internal/kafka"
)

// noSwap is the base offset of no segment.
const noSwap = kafka.NoOffset

// bounds is what retention and compaction have done to a log. It is saved with
// the recovery point.
type bounds struct {
	// Base is where the segments begin, and Start the log start offset, which may be later.
	Base, Start kafka.Offset
	Compacted
}

// Compacted is how far compaction has changed a log, be it here or on a leader
// that it was copied from.
type Compacted struct {
	// Sparse is the highest offset at which a batch may follow a gap.
	Sparse kafka.Offset
	// Purged is the offset below which tombstones may be gone, and all that they deleted is.
	Purged kafka.Offset
	// Clean is the offset below which this replica's own cleaner has left each key once.
	Clean kafka.Offset
	// Tombstones is those below Clean that are due first.
	Tombstones Tombstones
}

// Tombstones stands for those that end at End and may go at HorizonMs. The zero value is none.
type Tombstones struct {
	HorizonMs int64
	End       kafka.Offset
}

// Sooner returns those that are due first.
func (t Tombstones) Sooner(other Tombstones) Tombstones {
	if t.End == 0 || other.End > 0 && (other.HorizonMs < t.HorizonMs || other.HorizonMs == t.HorizonMs && other.End > t.End) {
		return other
	}
	return t
}

// Compacted returns what compaction has done.
func (l *Log) Compacted() Compacted { return l.bounds.Compacted }

// limitCompacted forgets what was done past the log's end, where other records will be.
func (l *Log) limitCompacted() {
	if l.limitCleaned(); l.bounds.Purged > l.EndOffset() {
		l.bounds.Purged, l.durability.changed = l.EndOffset(), true
	}
}

// limitCleaned does so for all but the purged tombstones.
func (l *Log) limitCleaned() {
	c, end := &l.bounds.Compacted, l.EndOffset()
	limited := Compacted{min(c.Sparse, end), c.Purged, min(c.Clean, end), Tombstones{c.Tombstones.HorizonMs, min(c.Tombstones.End, end)}}
	if limited != *c {
		*c, l.durability.changed = limited, true
	}
}

// AllowGaps lets [Log.AppendCopy] take the batches of a log that is sparse up to an
// offset. It blocks for a checkpoint, or a recovery would take a gap for a flaw.
func (l *Log) AllowGaps(sparse kafka.Offset, state []byte) error {
	l.bounds.Sparse = max(l.bounds.Sparse, sparse)
	return l.interrupt(state)
}

// follows says that a batch at base may be the next after those that end at end.
func follows(base, end, sparse kafka.Offset) bool { return base == end || base > end && base <= sparse }
