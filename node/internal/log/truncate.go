package log

import (
	"slices"

	"odradek/node/internal/kafka"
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
	d := &l.durability
	kept := max(len(l.segmentsBefore(to)), 1)
	doomed := slices.Clone(l.segments[kept:])
	defer func() {
		for _, s := range doomed {
			s.close()
		}
	}()
	superseded := l.Syncing()
	if err := l.forget(kept, to); err != nil {
		return l.fail(err)
	}
	d.syncedOffset = min(d.syncedOffset, to.Offset)
	if err := l.noteSyncedEnd(); err != nil {
		return l.fail(err)
	}
	d.touch(l.path(syncedEndName))
	if err := l.CheckpointNow(state); err != nil {
		return l.fail(err)
	}
	d.superseded = superseded
	return l.fail(l.cutFiles(doomed))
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
	if s != l.active() {
		l.recent = l.recent[:0]
	}
	l.recent.forget(p.SizeBytes)
	s.extent, l.segments = p.extent, slices.Delete(l.segments, segments, len(l.segments))
	l.epochs.forget(to.Offset)
	l.sizeBytes, l.maxTimestamp = 0, kafka.NoTimestamp
	for _, s := range l.segments {
		l.sizeBytes, l.maxTimestamp = l.sizeBytes+s.SizeBytes, max(l.maxTimestamp, s.MaxTimestamp)
	}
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
		s.close()
		for _, path := range []string{s.path, s.offsets.path, s.times.path} {
			if err := l.env.Disk.Remove(path); err != nil {
				return err
			}
		}
	}
	s := l.active()
	if s.SizeBytes < s.file.Size() {
		if err := s.file.Truncate(s.SizeBytes); err != nil {
			return err
		}
	}
	for _, x := range []*index{&s.offsets, &s.times} {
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
