package log

import (
	"cmp"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// A Transaction is one producer's, in one log.
type Transaction struct {
	Producer kafka.ProducerID
	First    kafka.Offset
}

// transactions is those that hold the last stable offset back.
type transactions struct {
	open   []Transaction // oldest first
	firsts map[kafka.ProducerID]kafka.Offset
	ending []ending // by their markers, which are not below the high watermark
	// markersEnd is an offset from which on the log has no marker.
	markersEnd kafka.Offset
}

// An ending is a transaction that has its marker.
type ending struct {
	Transaction
	Marker kafka.Offset
	// Unstable is where the oldest transaction began that was open just before the marker.
	Unstable kafka.Offset
}

// note takes the next batch of the log, and returns the transaction that it ends.
// A batch without records opens none: its marker may have been compacted away.
func (t *transactions) note(b record.Batch) (e ending, aborted, ended bool) {
	if !b.Transactional() || b.Count() == 0 {
		return ending{}, false, false
	}
	first, open := t.firsts[b.ProducerID()]
	if !open && !b.Control() {
		t.begin(Transaction{b.ProducerID(), b.BaseOffset()})
	}
	m, isMarker := b.Marker()
	if !open || !isMarker {
		return ending{}, false, false
	}
	e = ending{Transaction{m.Producer, first}, b.BaseOffset(), t.open[0].First}
	i := t.index(first)
	t.open, t.markersEnd = slices.Delete(t.open, i, i+1), e.Marker+1
	delete(t.firsts, m.Producer)
	return e, !m.Commit, true
}

func (t *transactions) begin(txn Transaction) {
	if t.firsts == nil {
		t.firsts = map[kafka.ProducerID]kafka.Offset{}
	}
	t.open, t.firsts[txn.Producer] = slices.Insert(t.open, t.index(txn.First), txn), txn.First
}

// index counts the open transactions that began before an offset.
func (t *transactions) index(first kafka.Offset) int {
	i, _ := slices.BinarySearchFunc(t.open, first, func(txn Transaction, first kafka.Offset) int { return cmp.Compare(txn.First, first) })
	return i
}

// oldest is where the oldest open transaction began, or else the log's end.
func (t *transactions) oldest(end kafka.Offset) kafka.Offset {
	if len(t.open) == 0 {
		return end
	}
	return min(t.open[0].First, end)
}

// settle forgets the transactions whose markers are below the high watermark.
func (t *transactions) settle(highWatermark kafka.Offset) {
	n := 0
	for n < len(t.ending) && t.ending[n].Marker < highWatermark {
		n++
	}
	if t.ending = t.ending[n:]; n > 0 && len(t.ending) == 0 {
		t.ending = nil
	}
}

// OpenSince returns where a producer's open transaction began. Staged batches count.
func (l *Log) OpenSince(id kafka.ProducerID) (first kafka.Offset, open bool) {
	first, open = l.transactions.firsts[id]
	return first, open
}

// OpenTransactions returns them oldest first. The slice is the log's.
func (l *Log) OpenTransactions() []Transaction { return l.transactions.open }

// Decided is the offset below which every transaction has a marker below the high
// watermark. It may be below the log start offset.
func (l *Log) Decided() kafka.Offset {
	t := &l.transactions
	if len(t.ending) > 0 {
		return min(t.ending[0].Unstable, l.highWatermark.Offset)
	}
	return t.oldest(l.highWatermark.Offset)
}

// LastStableOffset is the end of what read_committed may read.
func (l *Log) LastStableOffset() kafka.Offset { return max(l.Decided(), l.bounds.Start) }
