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
	// markersEnd is an offset from which on no marker ends a transaction.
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
// A batch without records opens none: compaction may have dropped its marker.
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
	t.end(m.Producer)
	t.markersEnd = e.Marker + 1
	return e, !m.Commit, true
}

// follow is note for a batch of s, whose index gets the abort.
func (t *transactions) follow(b record.Batch, s *segment) (e ending, ended bool) {
	e, aborted, ended := t.note(b)
	if aborted {
		s.aborts.addAbort(Abort{e.Transaction, e.Marker, t.oldest(e.Marker + 1)})
	}
	return e, ended
}

func (t *transactions) end(id kafka.ProducerID) {
	i := t.index(t.firsts[id])
	t.open = slices.Delete(t.open, i, i+1)
	delete(t.firsts, id)
}

func (t *transactions) begin(txn Transaction) {
	if t.firsts == nil {
		t.firsts = map[kafka.ProducerID]kafka.Offset{}
	}
	t.open, t.firsts[txn.Producer] = slices.Insert(t.open, t.index(txn.First), txn), txn.First
}

// adopt opens transactions of which a file or a leader says that they began before an offset.
func (t *transactions) adopt(open []Transaction, before kafka.Offset) (ok bool) {
	for _, txn := range open {
		i := t.index(txn.First)
		if _, twice := t.firsts[txn.Producer]; twice || txn.First < 0 || txn.First >= before || i < len(t.open) && t.open[i].First == txn.First {
			return false
		}
		t.begin(txn)
	}
	return true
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

// undecided returns those that were open at an offset, and have no marker below the
// high watermark.
func (t *transactions) undecided(at kafka.Offset) []Transaction {
	found := slices.Clone(t.open[:t.index(at)])
	for _, e := range t.ending {
		if e.First < at && e.Marker >= at {
			found = append(found, e.Transaction)
		}
	}
	return found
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

// Stable is the last stable offset as a mark.
func (l *Log) Stable() (Mark, error) {
	if offset := l.LastStableOffset(); offset < l.highWatermark.Offset {
		return l.MarkAt(offset)
	}
	return l.highWatermark, nil
}
