package oracle

import (
	"bytes"
	"slices"
)

// A lineage is every batch that a leader has written to a partition that loses
// records to retention or compaction. An end and an epoch name one, and with it the
// whole log before it. So the oracle can put back what a replica has dropped, and hold
// that full log to the same invariants as any other.
type lineage map[ancestor]*batch

type ancestor struct {
	end   int64
	epoch int32
}

// trace extends the full log by the stored batches from one on. It reports whether
// they are all of one history.
func (l *storedLog) trace(from int) bool {
	for _, b := range l.stored[from:] {
		name := ancestor{b.end, b.epoch()}
		if l.lineage[name] == nil && b.base() == endOf(l.batches) {
			l.lineage[name], b.before = b, lastOf(l.batches)
		}
		if b.original = l.lineage[name]; !l.reach(b.original) {
			return false
		}
	}
	return true
}

// reach extends the full log to a batch, if that descends from its last.
func (l *storedLog) reach(b *batch) bool {
	last, count := lastOf(l.batches), len(l.batches)
	for ; b != nil && b.end > endOf(l.batches[:count]); b = b.before {
		l.batches = append(l.batches, b)
	}
	if b != last || len(l.batches) == count {
		l.batches = l.batches[:count]
		return false
	}
	slices.Reverse(l.batches[count:])
	return true
}

func lastOf(batches []*batch) *batch {
	if len(batches) == 0 {
		return nil
	}
	return batches[len(batches)-1]
}

// sameSender reports whether a batch has kept its original's offsets and producer.
func (b *batch) sameSender() bool {
	return b.base() == b.original.base() && bytes.Equal(b.bytes[producerAt:countAt], b.original.bytes[producerAt:countAt])
}
