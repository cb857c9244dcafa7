package log

import (
	"errors"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// A Stretch is batches of one segment and one epoch, pinned so that another machine can check them.
type Stretch struct {
	// Next is the offset after the batches that have been found sound.
	Next kafka.Offset
	// CheckedBytes is their size.
	CheckedBytes int64

	source
	pin           env.Pin
	position, end int64
	until         kafka.Offset
	epoch         kafka.LeaderEpoch
}

// Stretch returns what is written from the batch that holds an offset on, or nil if that is nothing.
// It must be checked, exactly once.
func (l *Log) Stretch(offset kafka.Offset) (*Stretch, error) {
	if offset = max(offset, l.bounds.Base); offset >= l.written.Offset {
		return nil, nil
	}
	s := l.holder(offset)
	end := l.written.endOf(s)
	first, err := l.locate(s, offset, end)
	if err != nil {
		return nil, err
	}
	pin, err := s.file.Pin()
	if err != nil {
		return nil, err
	}
	epoch := l.EpochAt(offset)
	return &Stretch{
		Next: first.start(s), source: source{s.path, s.Base, l.bounds.Sparse, pin}, pin: pin,
		position: int64(first.position), end: end, until: l.StartAfterEpoch(epoch), epoch: epoch,
	}, nil
}

// Check reads about maxBytes. A [DamageError] is only a suspicion, as the log may have changed meanwhile: see [Log.Examine].
func (s *Stretch) Check(maxBytes int64, memory env.Memory) error {
	defer s.pin.Release()
	r := s.reader(s.end, scanWindowBytes, memory)
	defer r.release()
	for s.position < s.end && s.Next < s.until && s.CheckedBytes < maxBytes {
		b, err := r.sound(s.position, s.Next, s.epoch)
		if errors.Is(err, env.ErrTruncated) {
			return nil
		} else if err != nil {
			return err
		}
		s.position, s.Next, s.CheckedBytes = s.position+b.Size(), b.LastOffset()+1, s.CheckedBytes+b.Size()
	}
	return nil
}
