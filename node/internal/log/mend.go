package log

import (
	"bytes"
	"errors"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// A Flaw is a batch that is not what was written.
type Flaw struct {
	*DamageError
	// Offset is where the batch begins, or the gap before it.
	Offset kafka.Offset
	// Beyond is an offset after the one that was examined, which the index can find without passing the flaw.
	Beyond kafka.Offset

	segment  *segment
	position int64 // of the batch
}

// Examine returns the first flaw on the way to the end of an offset's batch, from the last index entry
// that names a sound one, or nil. It believes no length that a CRC has not borne out, so a flaw lies where a batch began.
func (l *Log) Examine(offset kafka.Offset) (*Flaw, error) {
	if offset < l.bounds.Base || offset >= l.written.Offset {
		return nil, nil
	}
	s := l.holder(offset)
	r := l.reader(s, l.written.endOf(s), scanWindowBytes)
	defer r.release()
	at, err := l.soundMarkBefore(s, &r, offset)
	for err == nil && at.Offset <= offset {
		var b record.Batch
		if b, err = r.sound(at.position, at.Offset, l.EpochAt(at.Offset)); err == nil {
			at = Mark{b.LastOffset() + 1, at.position + b.Size()}
		} else if damage, ok := errors.AsType[*DamageError](err); ok {
			return &Flaw{damage, at.Offset, l.beyond(s, offset), s, at.position}, nil
		}
	}
	return nil, err
}

func (l *Log) beyond(s *segment, offset kafka.Offset) kafka.Offset {
	if near, err := s.offsets.around(s.relative(offset), l.env.Memory); err == nil && near.hasAbove {
		return s.Base + kafka.Offset(near.above.Key) + 1
	}
	return s.End
}

// soundMarkBefore returns the end of an indexed batch that is sound, or else the segment's start.
func (l *Log) soundMarkBefore(s *segment, r *reader, offset kafka.Offset) (Mark, error) {
	for key := s.relative(offset); ; {
		near, err := l.search(s, func() (bracket, error) { return s.offsets.around(key, l.env.Memory) })
		if key = near.below.Key; err != nil || key == beforeFirst {
			return Mark{Offset: s.Base}, err
		}
		b, err := r.indexed(near.below)
		if err == nil {
			b, err = r.sound(near.below.Value, b.BaseOffset(), l.EpochAt(b.LastOffset()))
		}
		if err == nil {
			return Mark{b.LastOffset() + 1, near.below.Value + b.Size()}, nil
		}
	}
}

// Spare returns a copy of the batch that holds an offset, for a replica whose own is damaged. It is nil if there is none.
func (l *Log) Spare(offset kafka.Offset) (record.Batch, error) {
	if offset < l.bounds.Base || offset >= l.written.Offset {
		return nil, nil
	}
	s := l.holder(offset)
	end := l.written.endOf(s)
	at, err := l.locate(s, offset, end)
	if err != nil {
		return nil, err
	}
	r := l.reader(s, end, scanWindowBytes)
	defer r.release()
	b, err := r.whole(int64(at.position), at.start(s))
	return bytes.Clone(b), err
}

// Mend writes another replica's batch over a flaw that was just found, if it is sure to be the batch that was
// there, and blocks until that is durable. After an error, abandon the log.
func (l *Log) Mend(f *Flaw, spare record.Batch) (mended bool, err error) {
	s := f.segment
	if len(spare) < record.HeaderBytes || spare.CheckHeader() != nil || spare.Size() != int64(len(spare)) || spare.CheckCRC() != nil ||
		f.position+spare.Size() > min(l.written.endOf(s), s.file.Size()) || spare.LastOffset() < f.Offset || spare.LastOffset() >= s.End {
		return false, nil
	}
	own := make(record.Batch, len(spare))
	if _, err := s.file.ReadAt(own, f.position); err != nil {
		return false, err
	}
	if bytes.Equal(own, spare) || !l.isTwin(f, own, spare) {
		return false, nil
	}
	if err := s.file.WriteAt(f.position, spare); err != nil {
		return false, l.fail(err)
	}
	return true, l.fail(l.env.Disk.SyncNow(s.path))
}

// isTwin rests on one leader having written one batch at an offset in its epoch. But each replica
// compacts for itself, so then the damaged batch must bear witness: by its CRC, or by all that this covers.
func (l *Log) isTwin(f *Flaw, own, spare record.Batch) bool {
	if spare.LeaderEpoch() != l.EpochAt(f.Offset) {
		return false
	}
	_, rewritten := spare.DeleteHorizon()
	if !l.settings.Compact && l.bounds.Sparse == 0 && !rewritten && kafka.Offset(spare.Count()) == spare.LastOffset()-spare.BaseOffset()+1 {
		return spare.BaseOffset() == f.Offset
	}
	return own.CRC() == spare.CRC() || bytes.Equal(own[record.ChecksumStart:], spare[record.ChecksumStart:])
}
