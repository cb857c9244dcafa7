package log

import (
	"errors"
	"io/fs"
	"math"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

const (
	// recoverySliceBytes is about how much one call of Recover reads.
	recoverySliceBytes = 4 << 20
	// segmentCostBytes is what opening a segment counts for in that.
	segmentCostBytes = 64 << 10
)

// recovery is the work between Open and the first append: adopt the segments
// that the recovery point describes, then check what lies past it.
type recovery struct {
	saved      []segmentSummary // still to adopt
	writtenMs  []int64          // of all saved ones, unless an earlier release saved them
	aborts     []abortSummary   // likewise
	reindexing *reindexing      // of the one adopted last
	later      []kafka.Offset   // the segments past the recovery point, still to check
	files      []env.Entry

	// allSynced is set when nothing says how far the log was synced, although
	// something should. Then no flaw can be shown to be a torn tail.
	allSynced bool
	guessed   bool // the bounds, for want of a recovery point
}

// planRecovery reads the small files, and returns the caller's saved state.
func (l *Log) planRecovery() (state State, err error) {
	r, d := new(recovery), &l.durability
	if r.files, err = l.env.Disk.List(l.dir); err != nil {
		return State{}, err
	}
	var saved *checkpoint
	c, err := readCheckpoint(l.env.Disk, l.dir)
	switch {
	case err == nil:
		saved, d.rooted = &c, true
	case errors.Is(err, errUnreadable):
		l.env.Log.Warn("the recovery point is damaged, so the whole log is checked", "file", l.path(checkpointName))
		r.allSynced = true
	case errors.Is(err, fs.ErrNotExist):
		r.allSynced = slices.Contains(r.files, env.Entry{Name: kafkaEpochsName})
	default:
		return State{}, err
	}
	if err := l.claim(saved); err != nil {
		return State{}, err
	}
	if saved == nil {
		c.swapped = noSwap
	}
	if r.files, err = l.finishChores(r.files, &c); err != nil {
		return State{}, err
	}
	if l.thinned = slices.Contains(r.files, env.Entry{Name: thinnedName}); l.thinned && saved == nil {
		c.bounds = l.guessBounds(r.files)
		c.highWatermark, r.guessed = c.end(), true
	}
	if err := l.markThinned(c.bounds); err != nil {
		return State{}, err
	}
	l.bounds, d.start, d.swapped, r.writtenMs = c.bounds, c.bounds.Start, c.swapped, c.writtenMs
	if d.syncedOffset, err = l.readSyncedEnd(); err != nil {
		return State{}, err
	}
	d.syncedOffset = max(d.syncedOffset, c.end().Offset)
	d.changed, d.wanted = r.allSynced || r.guessed, r.allSynced || r.guessed

	for _, file := range r.files {
		base, suffix, ok := parseFileName(file.Name)
		if ok && suffix == DataSuffix && base >= c.end().Offset && !c.has(base) {
			r.later = append(r.later, base)
		}
	}
	// An epoch that had written nothing may have given way to an earlier one since.
	c.epochs.forget(c.end().Offset)
	r.aborts, l.transactions = c.aborts, c.transactions
	r.saved, l.epochs, l.highWatermark, l.recovery = c.segments, c.epochs, c.highWatermark, r
	return c.state, nil
}

// guessBounds assumes the most that can have been done to a log.
func (l *Log) guessBounds(files []env.Entry) bounds {
	b := bounds{Compacted: Compacted{Sparse: math.MaxInt64}}
	if l.settings.Compact {
		b.Purged = math.MaxInt64
	}
	for _, file := range slices.Backward(files) {
		if base, suffix, ok := parseFileName(file.Name); ok && suffix == DataSuffix {
			b.Base, b.Start = base, base
		}
	}
	return b
}

// Recover does a bounded slice of the work. Until it is done, the only other
// calls allowed are Close and Abandon. It gives replay the header of each batch
// that it keeps past the recovery point, and a marker whole.
func (l *Log) Recover(replay func(header record.Batch)) (done bool, err error) {
	for budget := int64(recoverySliceBytes); budget > 0 && l.recovery != nil; {
		spent, err := l.recoverStep(budget, replay)
		if err != nil {
			return false, err
		}
		budget -= spent
	}
	return l.recovery == nil, nil
}

func (l *Log) recoverStep(budget int64, replay func(record.Batch)) (spent int64, err error) {
	r := l.recovery
	switch {
	case r.reindexing != nil:
		spent, done, err := l.reindex(r.reindexing, budget, len(r.saved) > 0)
		if done {
			r.reindexing = nil
		}
		return spent, err
	case len(r.saved) > 0:
		return segmentCostBytes, l.adoptSaved()
	case len(l.segments) > 0 && l.active().SizeBytes < l.active().file.Size():
		return l.checkTail(budget, replay)
	case len(r.later) > 0 && r.later[0] == l.EndOffset():
		return segmentCostBytes, l.openLater()
	default:
		return 0, l.endRecovery(nil)
	}
}

// adoptSaved takes the next segment on the recovery point's word.
func (l *Log) adoptSaved() (err error) {
	r := l.recovery
	saved := r.saved[0]
	r.saved = r.saved[1:]

	s := newSegment(l.dir, saved.Extent.Base)
	if s.file, err = l.env.Disk.Open(s.path); errors.Is(err, fs.ErrNotExist) {
		return s.damage(0, "the file is missing, though offsets %d to %d were synced to it", s.Base, saved.Extent.End-1)
	} else if err != nil {
		return err
	}
	if s.extent, s.writtenMs = saved.Extent, l.env.Clock.WallMs(); r.writtenMs != nil {
		s.writtenMs = r.writtenMs[len(l.segments)]
	}
	aborts := abortSummary{Unstable: s.Base}
	if r.aborts != nil {
		aborts = r.aborts[len(l.segments)]
	}
	l.activate(s)
	s.unstable = aborts.Unstable
	if size := s.file.Size(); size < s.SizeBytes {
		return s.damage(size, "the file ends here, though %d bytes were synced to it", s.SizeBytes)
	}
	l.sizeBytes += s.SizeBytes
	l.maxTimestamp = max(l.maxTimestamp, s.MaxTimestamp)
	l.durability.checkedBytes = l.sizeBytes

	if err = l.openAborts(s, aborts.Index); err == nil {
		err = s.offsets.open(l.env.Disk, saved.Offsets)
	}
	if err == nil {
		err = s.times.open(l.env.Disk, saved.Times)
	}
	if errors.Is(err, errBadIndex) {
		r.reindexing, err = l.startReindexing(s)
	}
	return err
}

// openLater moves on to a segment that was rolled after the recovery point.
func (l *Log) openLater() (err error) {
	l.inheritUnsynced()
	if len(l.segments) > 0 {
		if err := l.active().seal(); err != nil {
			return err
		}
	}
	s := newSegment(l.dir, l.EndOffset())
	l.recovery.later = l.recovery.later[1:]
	if s.file, err = l.env.Disk.Open(s.path); err != nil {
		return err
	}
	l.activate(s)
	l.durability.changed = true
	if err := l.openAborts(s, indexSummary{}); err != nil {
		return err
	}
	return s.createIndexes(l.env.Disk)
}
