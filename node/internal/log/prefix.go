package log

import "odradek/node/internal/kafka"

// A prefix is a segment as it was when it ended at some mark.
type prefix struct {
	extent
	offsets, times, aborts bracket // around the end
}

// prefixOf works out the part of s before a mark from its indexes and from one
// index interval of batches.
func (l *Log) prefixOf(s *segment, m Mark) (p prefix, err error) {
	end := s.relative(m.Offset)
	p.offsets, err = l.search(s, func() (bracket, error) {
		var err error
		if p.times, err = s.times.split(func(e Entry) bool { return e.Value >= end }, l.env.Memory); err != nil {
			return bracket{}, err
		}
		if p.aborts, err = s.aborts.around(int64(m.Offset), l.env.Memory); err != nil {
			return bracket{}, err
		}
		return s.offsets.around(end, l.env.Memory)
	})
	if p.extent = emptyExtent(s.Base); err != nil || end == 0 {
		return p, err
	}
	p.End, p.SizeBytes, p.FirstTimestamp = m.Offset, m.endOf(s), s.FirstTimestamp
	// The time index knows the largest timestamp up to the last entry of the offset index at least.
	if latest := p.times.below; latest.Key != beforeFirst {
		p.MaxTimestamp, p.OffsetOfMax = latest.Key, s.Base+kafka.Offset(latest.Value)
	}
	r := l.reader(s, p.SizeBytes, lookupWindowBytes)
	defer r.release()
	b, err := r.indexed(p.offsets.below)
	if err != nil {
		return p, err
	}
	return p, r.each(p.offsets.below.Value, b.BaseOffset(), p.noteTimestamp)
}
