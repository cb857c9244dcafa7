package log

import (
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// Found is the record that a lookup by time found. Without one, all fields are -1.
type Found struct {
	Offset    kafka.Offset
	Timestamp int64
	Epoch     kafka.LeaderEpoch
}

func nothingFound() Found { return Found{kafka.NoOffset, kafka.NoTimestamp, kafka.NoLeaderEpoch} }

// OffsetOfMaxTimestamp finds the first record before limit with the largest timestamp.
func (l *Log) OffsetOfMaxTimestamp(limit Mark) (Found, error) {
	largest := kafka.NoTimestamp
	for _, s := range l.segmentsBefore(limit) {
		e := s.extent
		if e.OffsetOfMax >= limit.Offset {
			p, err := l.prefixOf(s, limit)
			if err != nil {
				return nothingFound(), err
			}
			e = p.extent
		}
		largest = max(largest, e.MaxTimestamp)
	}
	return l.OffsetForTime(largest, limit)
}

// OffsetForTime finds the first record before limit whose timestamp is at least
// timestampMs. Records without a timestamp are never found.
func (l *Log) OffsetForTime(timestampMs int64, limit Mark) (Found, error) {
	found, err := l.firstWrittenAt(max(timestampMs, 0))
	if found.Offset >= limit.Offset {
		return nothingFound(), nil
	}
	return found, err
}

func (l *Log) firstWrittenAt(timestampMs int64) (Found, error) {
	if timestampMs > l.writtenMaxTimestamp {
		return nothingFound(), nil
	}
	s := l.segments[slices.IndexFunc(l.segments, func(s *segment) bool { return s.MaxTimestamp >= timestampMs })]
	near, err := l.search(s, func() (bracket, error) { return s.intervalReaching(timestampMs, l.env.Memory) })
	if err != nil {
		return nothingFound(), err
	}
	r := newReader(s, l.written.endOf(s), lookupWindowBytes, l.env.Memory)
	defer r.release()
	b, err := r.indexed(near.below)
	if err != nil {
		return nothingFound(), err
	}
	// Only its CRC vouches for the timestamp by which a batch is passed over.
	for position, base := near.below.Value, b.BaseOffset(); ; position, base = position+b.Size(), b.LastOffset()+1 {
		if b, err = r.verified(position, base); err != nil {
			return nothingFound(), err
		}
		if b.MaxTimestamp() >= timestampMs {
			return l.findInBatch(s, position, b.Size(), timestampMs)
		}
	}
}

// intervalReaching returns the interval of the offset index in which s reaches a
// timestamp. An interval in which the maximum rose ends with a time entry, so the
// first time entry that is high enough names a batch of the right interval. The
// walk is therefore short, however long time stood still before.
func (s *segment) intervalReaching(timestampMs int64, memory env.Memory) (bracket, error) {
	reached, err := s.times.around(timestampMs, memory)
	if err != nil {
		return bracket{}, err
	}
	if !reached.hasAbove {
		reached.above.Value = s.relative(s.OffsetOfMax)
	}
	return s.offsets.around(reached.above.Value, memory)
}

func (l *Log) findInBatch(s *segment, position, sizeBytes, timestampMs int64) (Found, error) {
	buffer := l.env.Memory.Buffer(int(sizeBytes))
	defer buffer.Release()
	b := record.Batch(buffer.Bytes()[:sizeBytes])
	if err := s.read(b, position); err != nil {
		return nothingFound(), err
	}
	codecs := record.BorrowCodecs(l.env.Memory)
	defer l.env.Memory.PutScratch(codecs)
	for r, err := range codecs.Records(b) {
		if err != nil {
			return nothingFound(), s.damage(position, "%v", err)
		}
		if r.Timestamp >= timestampMs {
			return Found{Offset: r.Offset, Timestamp: r.Timestamp, Epoch: b.LeaderEpoch()}, nil
		}
	}
	return nothingFound(), s.damage(position, "no record has the timestamp %d that the batch states", b.MaxTimestamp())
}
