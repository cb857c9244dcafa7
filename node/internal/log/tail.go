package log

import (
	"errors"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/record"
)

// checkTail takes batches past the recovery point into the log, for about
// budget bytes or up to the first flaw.
func (l *Log) checkTail(budget int64, replay func(record.Batch)) (spent int64, err error) {
	s := l.active()
	r := l.reader(s, s.file.Size(), scanWindowBytes)
	defer r.release()
	for s.SizeBytes < r.end && spent < budget {
		b, err := l.nextOfTail(&r)
		if flaw, ok := errors.AsType[*DamageError](err); ok {
			return spent, l.endRecovery(flaw)
		} else if err != nil {
			return spent, err
		}
		if err := l.account(b); err != nil {
			return spent, err
		}
		replay(b)
		spent += b.Size()
	}
	return spent, s.flushIndexes()
}

// nextOfTail is the tail check: it returns the next header only if the batch is
// whole, matches its CRC and continues the log. The CRC covers neither offset nor
// epoch, and an intact batch may be a leftover from before an earlier cut.
func (l *Log) nextOfTail(r *reader) (record.Batch, error) {
	s := l.active()
	b, err := r.verified(s.SizeBytes, s.End)
	switch {
	case err != nil:
		return nil, err
	case b.LeaderEpoch() < l.epochs.latest():
		return nil, s.damage(s.SizeBytes, "the batch has leader epoch %d after %d", b.LeaderEpoch(), l.epochs.latest())
	case !s.canIndex(b):
		return nil, s.damage(s.SizeBytes, "the batch lies beyond what a segment can hold")
	}
	return b, nil
}

// endRecovery ends the log where the check stopped, at a flaw or for lack of
// batches, unless that would lose something that was synced.
func (l *Log) endRecovery(flaw *DamageError) error {
	end, synced := l.EndOffset(), l.durability.syncedOffset
	if flaw == nil && (end < synced || len(l.recovery.later) > 0) {
		flaw = l.missingRest()
	}
	if flaw != nil && (end < synced || l.recovery.allSynced) {
		return flaw
	}
	if err := l.cutTail(flaw); err != nil {
		return err
	}
	if slices.Contains(l.recovery.files, env.Entry{Name: cuttingName}) {
		if err := l.finishCut(); err != nil {
			return err
		}
	}
	if l.recovery.guessed {
		l.limitCompacted()
	}
	l.recovery = nil
	l.markWritten()
	l.inheritUnsynced()
	return nil
}

// inheritUnsynced has the next sync take the active segment and the directory.
// A life that crashed may have left appends to them in the page cache alone, or
// a cut, which nothing here can see and which a power cut would undo.
func (l *Log) inheritUnsynced() {
	if len(l.segments) > 0 {
		l.durability.touch(l.active().path)
		l.durability.touch(l.dir)
	}
}

func (l *Log) missingRest() *DamageError {
	const problem = "the log goes on, but offset %d is neither here nor at the start of a segment"
	if len(l.segments) == 0 {
		return newSegment(l.dir, l.bounds.Base).damage(0, problem, l.bounds.Base)
	}
	return l.active().damage(l.active().SizeBytes, problem, l.EndOffset())
}

// cutTail removes all that lies behind the log's end, index files that lost
// their segment included. It syncs, or a power cut could bring old batches back
// behind new ones, or the start of a batch that its retry then completes.
func (l *Log) cutTail(flaw *DamageError) error {
	var cutBytes int64
	var changed []string
	for _, file := range slices.Backward(l.recovery.files) {
		base, suffix, ok := parseFileName(file.Name)
		if !ok || len(l.segments) > 0 && base <= l.active().Base {
			continue
		}
		if suffix == DataSuffix {
			data, err := l.env.Disk.Open(l.path(file.Name))
			if err != nil {
				return err
			}
			cutBytes += data.Size()
			closeFile(&data)
		}
		if err := l.env.Disk.Remove(l.path(file.Name)); err != nil {
			return err
		}
		changed = []string{l.dir}
	}
	if len(l.segments) > 0 && l.active().SizeBytes < l.active().file.Size() {
		s := l.active()
		cutBytes += s.file.Size() - s.SizeBytes
		if err := s.file.Truncate(s.SizeBytes); err != nil {
			return err
		}
		changed = append(changed, s.path)
	}
	if flaw != nil {
		l.env.Log.Warn("cut a torn tail off the log", "file", flaw.Path, "position", flaw.Position, "bytes", cutBytes,
			"later_segments", len(l.recovery.later), "end_offset", l.EndOffset(), "reason", flaw.Problem)
	}
	if len(changed) == 0 {
		return nil
	}
	return l.env.Disk.SyncNow(changed...)
}
