package log

import (
	"slices"

	"odradek/node/internal/wholefile"
)

// Truncate removes the batches from a mark on, and blocks until that is durable.
// The state is the caller's as of the mark. A sync may be under way: it still
// ends with [Log.EndSync], and then covers nothing.
//
// The recovery point and the synced end move to the mark before any file is cut,
// so that they never name data that is gone. A crash in between leaves the old
// batches, or some of them, as a tail that recovery checks.
func (l *Log) Truncate(to Mark, state []byte) error {
	if err := l.Write(); err != nil || to.Offset >= l.written.Offset {
		return err
	}
	l.cleaning.Cancel()
	if err := l.Reopen(to); err != nil {
		return l.fail(err)
	}
	kept := max(len(l.segmentsBefore(to)), 1)
	doomed := slices.Clone(l.segments[kept:])
	defer func() {
		for _, s := range doomed {
			s.close()
		}
	}()
	if err := l.forget(kept, to); err != nil {
		return l.fail(err)
	}
	if err := l.cutBack(state); err != nil {
		return err
	}
	if err := l.cutFiles(doomed); err != nil || l.bounds.Purged <= l.EndOffset() {
		return l.fail(err)
	}
	l.limitCompacted()
	return l.interrupt(state)
}

// cutBack makes the recovery point and the synced end name no more than the log has.
func (l *Log) cutBack(state []byte) error {
	d := &l.durability
	d.syncedOffset = min(d.syncedOffset, l.EndOffset())
	if err := l.noteSyncedEnd(); err != nil {
		return l.fail(err)
	}
	d.touch(l.path(syncedEndName))
	d.syncedOffset = l.EndOffset() // so that the file names no later end before the recovery point does
	return l.interrupt(state)
}

// forget makes the log in memory end at a mark, with so many segments.
func (l *Log) forget(segments int, to Mark) error {
	s := l.segments[segments-1]
	p, err := l.prefixOf(s, to)
	if err != nil {
		return err
	}
	if err := s.offsets.forget(p.offsets); err != nil {
		return err
	}
	if err := s.times.forget(p.times); err != nil {
		return err
	}
	if err := s.aborts.forget(p.aborts); err != nil {
		return err
	}
	if s != l.active() {
		l.recent = l.recent[:0]
	}
	l.recent.forget(p.SizeBytes)
	s.extent, l.segments = p.extent, slices.Delete(l.segments, segments, len(l.segments))
	l.epochs.forget(to.Offset)
	l.bounds.Start = min(l.bounds.Start, to.Offset)
	l.limitCleaned() // Purged stays while a crash can bring back batches that lack their tombstones
	l.recount()
	l.markWritten()
	if l.highWatermark.Offset >= to.Offset {
		l.highWatermark = l.written
	}
	return nil
}

// cutFiles takes from the disk what the log has forgotten.
func (l *Log) cutFiles(doomed []*segment) error {
	if err := wholefile.Write(l.env.Disk, l.path(cuttingName), nil); err != nil {
		return err
	}
	for _, s := range slices.Backward(doomed) {
		if err := l.remove(s); err != nil {
			return err
		}
	}
	s := l.active()
	if s.SizeBytes < s.file.Size() {
		if err := s.file.Truncate(s.SizeBytes); err != nil {
			return err
		}
	}
	for _, x := range s.indexes() {
		if err := x.trimFile(); err != nil {
			return err
		}
	}
	return l.finishCut()
}

// finishCut makes a cut durable. The file that says one is in progress tells the
// next life if this one dies first: it would see a short log, append to it, and
// after a power cut find old batches behind the new.
func (l *Log) finishCut() error {
	changed := []string{l.dir}
	if len(l.segments) > 0 {
		changed = append(changed, l.active().path)
	}
	if err := l.env.Disk.SyncNow(changed...); err != nil {
		return err
	}
	return l.env.Disk.Remove(l.path(cuttingName))
}
