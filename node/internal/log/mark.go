package log

import (
	"sort"

	"odradek/node/internal/kafka"
)

// A Mark is a boundary between two batches, or an end of the log. It holds until
// the log is cut below it.
type Mark struct {
	Offset   kafka.Offset
	position int64 // in the segment that has batches on both sides of it, if one does
}

// Written is the end of what is in the files.
func (l *Log) Written() Mark { return l.written }

// HighWatermark is the mark that [Log.Commit] moves. It is saved with the recovery point.
func (l *Log) HighWatermark() Mark { return l.highWatermark }

// Commit raises the high watermark to a mark, and never lowers it.
func (l *Log) Commit(m Mark) {
	if m.Offset > l.highWatermark.Offset {
		l.highWatermark, l.durability.changed = m, true
		l.transactions.settle(m.Offset)
	}
}

// MarkAt returns the last boundary of the written batches that is not above
// offset. Among the recent batches that costs no read.
func (l *Log) MarkAt(offset kafka.Offset) (Mark, error) {
	if offset = max(offset, l.bounds.Base); offset >= l.written.Offset {
		return l.written, nil
	}
	s := l.holder(offset)
	if offset == s.Base {
		return Mark{Offset: offset}, nil
	}
	p, err := l.locate(s, offset, l.written.endOf(s))
	if err != nil {
		return Mark{}, err
	}
	return Mark{Offset: s.Base + kafka.Offset(p.baseOffset), position: int64(p.position)}, nil
}

// endOf is how much of a segment lies before the mark.
func (m Mark) endOf(s *segment) int64 {
	switch {
	case m.Offset >= s.End:
		return s.SizeBytes
	case m.Offset <= s.Base:
		return 0
	}
	return m.position
}

// holder returns the segment of an offset that the log has.
func (l *Log) holder(offset kafka.Offset) *segment { return l.segments[l.holderIndex(offset)] }

func (l *Log) holderIndex(offset kafka.Offset) int {
	return sort.Search(len(l.segments), func(i int) bool { return l.segments[i].End > offset })
}

// segmentsBefore returns the segments that have a batch before the mark.
func (l *Log) segmentsBefore(m Mark) []*segment {
	return l.segments[:sort.Search(len(l.segments), func(i int) bool { return l.segments[i].Base >= m.Offset })]
}

// markWritten notes that nothing is staged.
func (l *Log) markWritten() {
	l.written = Mark{Offset: l.bounds.Base}
	if len(l.segments) > 0 {
		l.written = l.active().end()
	}
}

func (e extent) end() Mark { return Mark{Offset: e.End, position: e.SizeBytes} }
