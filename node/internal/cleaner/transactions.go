package cleaner

import (
	"cmp"
	"errors"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
	"odradek/node/internal/spill"
)

// errAskOwner stops a read before a batch whose fate only the owner's log knows.
var errAskOwner = errors.New("the batch is outside the window of aborts")

// A window is the aborted transactions of a few MiB of the log, so that a pass takes
// any number of them in the same memory.
type window struct {
	from, to kafka.Offset
	aborts   []log.Abort // by producer and marker
	wanted   bool        // the owner is to fill it, beginning at from
}

func compareAborts(a, b log.Abort) int {
	return cmp.Or(cmp.Compare(a.Producer, b.Producer), cmp.Compare(a.Marker, b.Marker))
}

// fill is the owner's part.
func (w *window) fill(c *log.Cleaning) (err error) {
	w.aborts, w.wanted = w.aborts[:0], false
	w.to, err = c.Aborts(w.from, func(a log.Abort) { w.aborts = append(w.aborts, a) })
	slices.SortFunc(w.aborts, compareAborts)
	return err
}

// aborted says that a batch's records are of an aborted transaction.
func (w *window) aborted(b record.Batch) (bool, error) {
	if !b.Transactional() || b.Control() || b.Count() == 0 {
		return false, nil
	}
	if b.BaseOffset() < w.from || b.BaseOffset() >= w.to {
		w.from, w.wanted = b.BaseOffset(), true
		return false, errAskOwner
	}
	i, _ := slices.BinarySearchFunc(w.aborts, log.Abort{Transaction: log.Transaction{Producer: b.ProducerID()}, Marker: b.BaseOffset()}, compareAborts)
	return i < len(w.aborts) && w.aborts[i].Producer == b.ProducerID() && w.aborts[i].First <= b.BaseOffset(), nil
}

// surveyMarker makes a survivor of a marker that is needed: its transaction had records
// when the pass began, or its producer's state names it. Any other is treated as a tombstone.
func (j *Job) surveyMarker(b record.Batch) error {
	in, needed := &j.inputs[j.at], j.unmarked[b.ProducerID()] || j.remembers(b)
	delete(j.unmarked, b.ProducerID())
	if !needed {
		j.surveyTombstone(b)
		return nil
	}
	_, stamped := b.DeleteHorizon()
	in.stale = in.stale || stamped
	return j.survivors.Add(spill.Item{Rank: uint64(b.BaseOffset())})
}

// siftMarker is [record.Codecs.Sift] for a marker.
func (j *Job) siftMarker(codecs *record.Codecs, b record.Batch, m record.Marker) (batches []byte, kept int32, err error) {
	needed, err := j.survives(b.BaseOffset())
	if err != nil {
		return j.out.batches, 0, err
	}
	horizonMs, _ := j.horizon(b)
	if !needed {
		return codecs.Sift(j.out.batches, b, horizonMs, func(record.Keyed) bool { return j.keepsTombstone(b, b.BaseOffset()) })
	}
	if _, stamped := b.DeleteHorizon(); stamped { // by a leader that had lost the records sooner
		plain := m.Batch(b.MaxTimestamp())
		plain.SetBaseOffset(b.BaseOffset())
		plain.SetLeaderEpoch(b.LeaderEpoch())
		b = plain
	}
	return append(j.out.batches, b...), 1, nil
}
