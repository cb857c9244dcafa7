package log

import (
	"errors"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// A Slice is the answer to a fetch. Its receiver releases the Range.
type Slice struct {
	Range           env.Range
	FirstBatchBytes int64
	// Final says that the range cannot grow, because a later segment has records.
	Final bool
}

// Read returns the bytes from the batch that holds offset, or follows its gap: within
// one segment, before limit, and no more than maxBytes unless the first batch is.
// They may end inside a batch. From limit to the log's end the slice is empty.
func (l *Log) Read(offset kafka.Offset, maxBytes int64, limit Mark) (Slice, error) {
	if offset < l.bounds.Base || offset > l.EndOffset() {
		return Slice{}, l.OutOfRange(offset)
	}
	if offset >= limit.Offset {
		return Slice{}, nil
	}
	s := l.holder(offset)
	end := limit.endOf(s)
	first, err := l.locate(s, offset, end)
	if err != nil {
		return Slice{}, err
	}
	pin, err := s.file.Pin()
	if err != nil {
		return Slice{}, err
	}
	position, firstBytes := int64(first.position), int64(first.sizeBytes)
	size := min(max(maxBytes, firstBytes), end-position)
	return Slice{Range: env.Range{Pin: pin, Position: position, Size: size}, FirstBatchBytes: firstBytes, Final: s.End < limit.Offset}, nil
}

// OutOfRange is the refusal of an offset that the log does not have.
func (l *Log) OutOfRange(offset kafka.Offset) *kafka.Error {
	return kafka.OffsetOutOfRange.Errorf("Offset %d is outside the log, which runs from %d to %d.", offset, l.StartOffset(), l.EndOffset())
}

// Scan gives visit the header of each batch before limit, from the one that
// holds offset on. It checks their CRCs.
func (l *Log) Scan(offset kafka.Offset, limit Mark, visit func(header record.Batch)) error {
	at, err := l.MarkAt(offset)
	for err == nil && at.Offset < limit.Offset {
		s := l.holder(at.Offset)
		err = l.scanSegment(s, at, limit, visit)
		at = Mark{Offset: s.End}
	}
	return err
}

func (l *Log) scanSegment(s *segment, from, limit Mark, visit func(record.Batch)) error {
	r := l.reader(s, limit.endOf(s), scanWindowBytes)
	defer r.release()
	return r.each(from.endOf(s), from.Offset, visit)
}

// locate finds the batch that holds offset, which lies before the position end.
func (l *Log) locate(s *segment, offset kafka.Offset, end int64) (place, error) {
	if s == l.active() {
		if p, ok := l.recent.find(s.relative(offset)); ok {
			return p, nil
		}
	}
	near, err := l.search(s, func() (bracket, error) { return s.offsets.around(s.relative(offset), l.env.Memory) })
	if err != nil {
		return place{}, err
	}
	r := l.reader(s, end, lookupWindowBytes)
	defer r.release()
	// Entries this far apart mean large batches, which are all in the index.
	if near.hasAbove && near.above.Value < end && near.above.Value-near.below.Value > lookupWindowBytes {
		b, err := r.indexed(near.above)
		if err != nil {
			return place{}, err
		}
		if b.BaseOffset() <= offset && b.BaseOffset() > l.bounds.Sparse { // so no gap is before it
			return placeOf(b, s, Mark{b.BaseOffset(), near.above.Value}), nil
		}
	}
	at := Mark{s.Base, near.below.Value}
	b, err := r.indexed(near.below)
	for err == nil && b.LastOffset() < offset {
		at = Mark{b.LastOffset() + 1, at.position + b.Size()}
		b, err = r.next(at.position, at.Offset)
	}
	if err != nil {
		return place{}, err
	}
	return placeOf(b, s, at), nil
}

// search runs a lookup in s's indexes, and rebuilds them if it must.
func (l *Log) search(s *segment, lookup func() (bracket, error)) (bracket, error) {
	near, err := lookup()
	if !errors.Is(err, errBadIndex) {
		return near, err
	}
	if err := l.reindexNow(s); err != nil {
		return bracket{}, err
	}
	return lookup()
}
