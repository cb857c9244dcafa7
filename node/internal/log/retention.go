package log

import (
	"math"
	"slices"

	"odradek/node/internal/kafka"
)

// BaseOffset is where the segments begin. From there to [Log.StartOffset] the
// records are deleted for consumers, but followers still copy them.
func (l *Log) BaseOffset() kafka.Offset { return l.bounds.Base }

// DurableStart is the log start offset that survives a power cut.
func (l *Log) DurableStart() kafka.Offset { return l.durability.start }

// RaiseStart moves the log start offset up to an offset, or to the high watermark
// if that is lower, and asks for a checkpoint. Call [Log.Trim] next.
func (l *Log) RaiseStart(offset kafka.Offset) {
	if offset = min(offset, l.highWatermark.Offset); offset > l.bounds.Start {
		l.bounds.Start = offset
		l.durability.demand()
	}
}

// Expired returns the end of the oldest segments that retention.ms and
// retention.bytes give up, and the wall time at which the next one expires.
func (l *Log) Expired(nowMs int64) (end kafka.Offset, nextMs int64) {
	end, nextMs = l.bounds.Base, math.MaxInt64
	if !l.settings.Delete {
		return end, nextMs
	}
	left := l.sizeBytes
	for _, s := range l.segments {
		if s.SizeBytes == 0 || s.End > l.highWatermark.Offset {
			break
		}
		expiresMs := int64(math.MaxInt64)
		if l.settings.RetentionMs >= 0 {
			expiresMs = Later(Later(s.lastMs(), l.settings.RetentionMs), 1)
		}
		left -= s.SizeBytes
		if s.End > l.bounds.Start && nowMs < expiresMs && (l.settings.RetentionBytes < 0 || left < l.settings.RetentionBytes) {
			return end, expiresMs
		}
		end = s.End
	}
	return end, nextMs
}

// Later adds a span that is not negative to a wall time, and stops at the largest.
func Later(ms, spanMs int64) int64 { return min(ms, math.MaxInt64-spanMs) + spanMs }

// Trim gives up the segments below the start, after a roll if the active one is
// among them. Their files go when a checkpoint no longer names them. It does
// nothing while the log is being cleaned.
func (l *Log) Trim() error {
	if len(l.segments) == 0 || l.segments[0].End > l.bounds.Start || l.segments[0].SizeBytes == 0 || l.cleaning != nil || l.swap != nil {
		return nil
	}
	if l.active().End <= l.bounds.Start {
		if err := l.Roll(); err != nil {
			return err
		}
	}
	l.replace(0, slices.IndexFunc(l.segments, func(s *segment) bool { return s.End > l.bounds.Start || s == l.active() }))
	l.bounds.Base = l.segments[0].Base
	l.epochs.trim(l.bounds.Base)
	return nil
}

// Roll ends the active segment, if it has a batch.
func (l *Log) Roll() error {
	if len(l.segments) == 0 || l.active().SizeBytes == 0 || l.failure != nil {
		return l.failure
	}
	l.durability.changed = true
	return l.fail(l.roll())
}

// replace puts others in the place of some segments, whose files are then due to go.
func (l *Log) replace(from, to int, with ...*segment) {
	d, before := &l.durability, l.sizeBytes
	for _, s := range l.segments[from:to] {
		s.close()
		l.retired = append(l.retired, s)
	}
	l.segments = slices.Replace(l.segments, from, to, with...)
	l.recount()
	d.draftBytes, d.checkedBytes = d.draftBytes+l.sizeBytes-before, d.checkedBytes+l.sizeBytes-before
	d.demand()
}

func (l *Log) recount() {
	l.sizeBytes, l.maxTimestamp = 0, kafka.NoTimestamp
	for _, s := range l.segments {
		l.sizeBytes, l.maxTimestamp = l.sizeBytes+s.SizeBytes, max(l.maxTimestamp, s.MaxTimestamp)
	}
}

// An Origin is where a log's segments begin: all that a copy needs to begin there too.
type Origin struct {
	Base   kafka.Offset
	Epoch  kafka.LeaderEpoch // of the offset before Base
	Purged kafka.Offset
	Sparse kafka.Offset
	// Open is the transactions that began before Base, and are not decided yet.
	Open []Transaction
}

// Origin returns the log's.
func (l *Log) Origin() Origin {
	return Origin{l.bounds.Base, l.EpochAt(l.bounds.Base - 1), l.bounds.Purged, l.bounds.Sparse, l.transactions.undecided(l.bounds.Base)}
}

// Plausible says that a log can begin there.
func (at Origin) Plausible() bool { return at.Base >= 0 && new(transactions).adopt(at.Open, at.Base) }

// Restart makes a log without batches begin at a plausible origin, and blocks until that is
// durable. The state is the caller's as of there.
func (l *Log) Restart(at Origin, state []byte) error {
	l.replace(0, len(l.segments))
	l.bounds, l.epochs = bounds{at.Base, at.Base, Compacted{Sparse: at.Sparse, Purged: at.Purged}}, nil
	l.transactions = transactions{}
	l.transactions.adopt(at.Open, at.Base)
	l.epochs.begin(at.Epoch, at.Base-1)
	l.markWritten()
	l.highWatermark = l.written
	return l.cutBack(state)
}
