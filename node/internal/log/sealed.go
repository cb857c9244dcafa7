package log

import (
	"math"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// Sealed is a pinned segment that no longer grows. Any machine may read it.
type Sealed struct {
	Base, End kafka.Offset
	SizeBytes int64
	HasAborts bool
	source    source
	pin       env.Pin
}

// Release ends the pin.
func (s *Sealed) Release() { s.pin.Release() }

// Read gives visit the whole, checked batches from a mark on, until it has read
// about so many bytes. It returns the mark to go on from, which at last is at End.
func (s *Sealed) Read(from Mark, bytes int, memory env.Memory, visit func(record.Batch) (more bool, err error)) (Mark, error) {
	if from.Offset <= s.Base {
		from = Mark{Offset: s.Base}
	}
	r := s.source.reader(s.SizeBytes, min(max(bytes, lookupWindowBytes), scanWindowBytes), memory)
	defer r.release()
	for stop, more := from.position+int64(bytes), true; more && from.position < min(stop, s.SizeBytes); {
		b, err := r.whole(from.position, from.Offset)
		if err != nil {
			return from, err
		}
		next := Mark{b.LastOffset() + 1, from.position + b.Size()}
		if next.Offset > s.End || (next.Offset == s.End) != (next.position == s.SizeBytes) {
			return from, r.damage(from.position, "the batch ends at offset %d, and the segment at %d", next.Offset, s.End)
		}
		if more, err = visit(b); err != nil {
			return from, err
		}
		from = next
	}
	return from, nil
}

// Backlog is the work that a compacted log has for the cleaner.
type Backlog struct {
	// End is where the segments that may be cleaned end.
	End                    kafka.Offset
	CleanBytes, DirtyBytes int64
	// Overdue says that a record before End has waited for max.compaction.lag.ms.
	Overdue bool
	// RollMs is when the active segment must roll for that setting, and NextMs when
	// else time changes the backlog.
	RollMs, NextMs int64
}

// Backlog looks at the segments before an offset, the active one aside.
func (l *Log) Backlog(stable kafka.Offset, nowMs int64) Backlog {
	b := Backlog{End: l.bounds.Base, RollMs: math.MaxInt64, NextMs: math.MaxInt64}
	for _, s := range l.segments {
		overdueMs := Later(s.firstMs(), l.settings.MaxCompactionLagMs)
		if s == l.active() && s.SizeBytes > 0 {
			b.RollMs = overdueMs
		}
		switch ripeMs := Later(s.lastMs(), l.settings.MinCompactionLagMs); {
		case s == l.active() || s.End > stable || s.Base > b.End:
		case s.End <= l.bounds.Clean:
			b.End, b.CleanBytes = s.End, b.CleanBytes+s.SizeBytes
		case l.settings.MinCompactionLagMs > 0 && nowMs < ripeMs:
			b.NextMs = min(b.NextMs, ripeMs)
		default:
			b.End, b.DirtyBytes = s.End, b.DirtyBytes+s.SizeBytes
			b.Overdue, b.NextMs = b.Overdue || nowMs >= overdueMs, min(b.NextMs, overdueMs)
		}
	}
	return b
}
