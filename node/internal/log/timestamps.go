package log

import (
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

// OffsetOfMaxTimestamp finds the first record from the start to limit with the largest timestamp.
func (l *Log) OffsetOfMaxTimestamp(limit Mark) (Found, error) {
	largest, straddled := kafka.NoTimestamp, kafka.NoTimestamp
	for _, s := range l.segmentsBefore(limit) {
		e := s.extent
		if e.OffsetOfMax >= limit.Offset {
			p, err := l.prefixOf(s, limit)
			if err != nil {
				return nothingFound(), err
			}
			e = p.extent
		}
		if e.Base >= l.bounds.Start {
			largest = max(largest, e.MaxTimestamp)
		} else if e.End > l.bounds.Start {
			straddled = e.MaxTimestamp
		}
	}
	found, err := l.OffsetForTime(max(largest, straddled), limit)
	if err != nil || found.Offset != kafka.NoOffset || straddled <= largest || l.bounds.Start >= limit.Offset {
		return found, err
	}
	// The largest was a deleted record's, and no index knows the next.
	s := l.holder(l.bounds.Start)
	if _, err := l.walkRecords(s, Entry{Key: beforeFirst}, limit, &largest, func(r record.Record) bool {
		largest = max(largest, r.Timestamp)
		return false
	}); err != nil {
		return nothingFound(), err
	}
	return l.OffsetForTime(largest, limit)
}

// OffsetForTime finds the first record from the start to limit whose timestamp is at
// least timestampMs. Records without a timestamp are never found.
func (l *Log) OffsetForTime(timestampMs int64, limit Mark) (Found, error) {
	found, err := l.firstWrittenAt(max(timestampMs, 0))
	if found.Offset >= limit.Offset {
		return nothingFound(), nil
	}
	return found, err
}

func (l *Log) firstWrittenAt(timestampMs int64) (Found, error) {
	if timestampMs > l.maxTimestamp {
		return nothingFound(), nil
	}
	for _, s := range l.segmentsBefore(l.written) {
		if s.MaxTimestamp < timestampMs || s.End <= l.bounds.Start {
			continue
		}
		near, err := l.search(s, func() (bracket, error) { return s.intervalReaching(timestampMs, l.env.Memory) })
		if err != nil || near.below.Value >= l.written.endOf(s) { // the indexes know staged batches too
			return nothingFound(), err
		}
		found, err := l.walkRecords(s, near.below, l.written, &timestampMs, func(record.Record) bool { return true })
		if err != nil || found.Offset != kafka.NoOffset {
			return found, err
		}
	}
	return nothingFound(), nil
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

// walkRecords finds the first record of s that is wanted, among those from an entry of the
// offset index and the log's start on whose timestamps are at least *leastMs.
func (l *Log) walkRecords(s *segment, from Entry, limit Mark, leastMs *int64, wanted func(record.Record) bool) (Found, error) {
	r, codecs := l.reader(s, limit.endOf(s), lookupWindowBytes), record.BorrowCodecs(l.env.Memory)
	defer r.release()
	defer l.env.Memory.PutScratch(codecs)
	first, err := r.indexed(from)
	if err != nil {
		return nothingFound(), err
	}
	position, base := from.Value, first.BaseOffset()
	if base < l.bounds.Start {
		start, err := l.MarkAt(l.bounds.Start)
		if err != nil {
			return nothingFound(), err
		}
		position, base = start.endOf(s), start.Offset
	}
	for position < r.end {
		// Only its CRC vouches for the timestamp by which a batch is passed over.
		b, err := r.verified(position, base)
		if err == nil && b.MaxTimestamp() >= *leastMs {
			b, err = r.whole(position, b.BaseOffset())
		}
		if err != nil {
			return nothingFound(), err
		}
		if b.MaxTimestamp() >= *leastMs {
			for found, err := range codecs.Records(b) {
				if err != nil {
					return nothingFound(), s.damage(position, "%v", err)
				}
				if found.Offset >= l.bounds.Start && found.Timestamp >= *leastMs && wanted(found) {
					return Found{Offset: found.Offset, Timestamp: found.Timestamp, Epoch: b.LeaderEpoch()}, nil
				}
			}
		}
		position, base = position+b.Size(), b.LastOffset()+1
	}
	return nothingFound(), nil
}
