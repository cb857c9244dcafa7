package log

import (
	"slices"

	"odradek/node/internal/record"
)

// Reopen makes the transactions what they were when the log ended at a mark. Only
// [Log.Truncate] may follow. It reads only if a marker below the high watermark goes.
func (l *Log) Reopen(to Mark) error {
	t := &l.transactions
	var then transactions
	if to.Offset < min(t.markersEnd, l.highWatermark.Offset) {
		var err error
		if then, err = l.replayTransactions(l.holder(to.Offset), to); err != nil {
			return err
		}
	}
	// These are exact, also if retention has taken their first batches.
	for _, txn := range t.undecided(to.Offset) {
		if _, found := then.firsts[txn.Producer]; found {
			then.end(txn.Producer)
		}
		then.begin(txn)
	}
	then.ending = slices.DeleteFunc(t.ending, func(e ending) bool { return e.Marker >= to.Offset })
	then.markersEnd = min(t.markersEnd, to.Offset)
	*t = then
	return nil
}

// replayTransactions reads which transactions were open at a mark in s or at its base.
// It begins with the segment of the oldest that reaches into s, and uses no index.
func (l *Log) replayTransactions(s *segment, to Mark) (t transactions, err error) {
	for _, earlier := range l.segmentsBefore(to) {
		if earlier.End <= s.unstable {
			continue
		}
		if err := l.scanSegment(earlier, Mark{Offset: earlier.Base}, to, func(b record.Batch) { t.note(b) }); err != nil {
			return transactions{}, err
		}
	}
	return t, nil
}
