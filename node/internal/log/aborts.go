package log

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sort"
	"strings"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// An Abort is an entry of a segment's .txnindex: a transaction whose abort marker
// is in that segment.
type Abort struct {
	Transaction
	Marker kafka.Offset
	// LastStable is an offset before which no transaction of a later abort began.
	LastStable kafka.Offset
}

// AbortAt returns entry number i of a .txnindex.
func AbortAt(data []byte, i int) Abort {
	const versionBytes = 2
	data = data[i*int(AbortIndex)+versionBytes:]
	field := func(n int) kafka.Offset { return kafka.Offset(binary.BigEndian.Uint64(data[8*n:])) }
	return Abort{Transaction{kafka.ProducerID(field(0)), field(1)}, field(2), field(3)}
}

func (x *index) addAbort(a Abort) {
	x.pending = append(x.pending, 0, 0) // the version
	for _, field := range [...]int64{int64(a.Producer), int64(a.First), int64(a.Marker), int64(a.LastStable)} {
		x.pending = binary.BigEndian.AppendUint64(x.pending, uint64(field))
	}
	x.last = Entry{int64(a.Marker), int64(a.LastStable)}
}

// cover widens a fence's reach by more aborts of its page.
func (f *fence) cover(aborts []byte) {
	for i := range AbortIndex.Count(aborts) {
		f.reach = uint32(min(max(int64(f.reach), f.first.Key-int64(AbortAt(aborts, i).First)), math.MaxUint32))
	}
}

// reaches says that a transaction of the fence's page may have begun before an offset.
func (f *fence) reaches(offset kafka.Offset) bool {
	return f.reach == math.MaxUint32 || f.first.Key-int64(f.reach) < int64(offset)
}

// createAborts gives a segment its .txnindex, which most never have.
func (l *Log) createAborts(s *segment) error {
	s.hasAborts = true
	l.durability.touch(l.dir)
	return s.aborts.create(l.env.Disk)
}

// openAborts goes back to the .txnindex that the recovery point describes, or to none.
func (l *Log) openAborts(s *segment, saved indexSummary) error {
	if s.hasAborts = saved.Count > 0; s.hasAborts {
		return s.aborts.open(l.env.Disk, saved)
	}
	name := segmentStem(s.Base) + AbortIndexSuffix
	if _, stray := slices.BinarySearchFunc(l.recovery.files, name, func(e env.Entry, name string) int { return strings.Compare(e.Name, name) }); stray {
		return l.env.Disk.Remove(s.aborts.path)
	}
	return nil
}

// AbortsEnd is the offset after the last marker that the active segment's index names, or 0.
func (l *Log) AbortsEnd() kafka.Offset {
	if len(l.segments) == 0 || l.active().aborts.count() == 0 {
		return 0
	}
	return kafka.Offset(l.active().aborts.last.Key) + 1
}

// Aborts gives visit the aborted transactions that overlap the offsets from one up to
// another, in the order of their markers. It reads only the pages that may hold one.
func (l *Log) Aborts(from, to kafka.Offset, visit func(Abort)) error {
	if from >= min(to, l.transactions.markersEnd) {
		return nil
	}
	for _, s := range l.segments[l.holderIndex(from):] {
		if s.unstable >= to {
			break
		}
		err := s.aborts.overlapping(&from, to, l.env.Memory, visit)
		if errors.Is(err, errBadIndex) {
			if err = l.reindexNow(s); err == nil {
				err = s.aborts.overlapping(&from, to, l.env.Memory, visit)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// overlapping is Aborts for one index. It moves from past each marker that it has visited.
func (x *index) overlapping(from *kafka.Offset, to kafka.Offset, memory env.Memory, visit func(Abort)) error {
	more := true
	scan := func(page []byte) {
		n := AbortIndex.Count(page)
		for i := sort.Search(n, func(i int) bool { return AbortAt(page, i).Marker >= *from }); i < n && more; i++ {
			a := AbortAt(page, i)
			if more = a.LastStable < to; a.First < to {
				visit(a)
				*from = a.Marker + 1
			}
		}
	}
	if x.written.Last.Key >= int64(*from) {
		if err := x.loadFences(memory); err != nil {
			return err
		}
		first := sort.Search(len(x.fences), func(i int) bool { return x.fences[i].first.Key > int64(*from) })
		for i := max(first-1, 0); i < len(x.fences) && more; i++ {
			if f := &x.fences[i]; !f.reaches(to) {
				more = f.first.Value < int64(to)
			} else if err := x.page(i, memory, scan); err != nil {
				return err
			}
		}
	}
	scan(x.pending)
	return nil
}

// ReadStable is [Log.Read] up to the last stable offset. It also gives visit the aborted
// transactions of the slice, and maybe some of the next index interval.
func (l *Log) ReadStable(offset kafka.Offset, maxBytes int64, visit func(Abort)) (Slice, error) {
	limit := Mark{Offset: l.LastStableOffset()}
	if offset >= l.bounds.Base && offset < limit.Offset && limit.Offset < l.holder(offset).End { // only then does its position matter
		var err error
		if limit, err = l.Stable(); err != nil {
			return Slice{}, err
		}
	}
	slice, err := l.Read(offset, maxBytes, limit)
	if err != nil || slice.Range.Size == 0 || offset >= l.transactions.markersEnd {
		return slice, err
	}
	s := l.holder(offset)
	to := min(s.End, limit.Offset)
	if end := slice.Range.Position + slice.Range.Size; end < limit.endOf(s) {
		to, err = l.offsetPast(s, end)
	}
	if err == nil {
		err = l.Aborts(offset, min(to, limit.Offset), visit)
	}
	if err != nil {
		slice.Range.Release()
		return Slice{}, err
	}
	return slice, nil
}

// offsetPast returns an offset above those of the batches that begin before a position.
func (l *Log) offsetPast(s *segment, position int64) (kafka.Offset, error) {
	near, err := l.search(s, func() (bracket, error) {
		return s.offsets.split(func(e Entry) bool { return e.Value >= position }, l.env.Memory)
	})
	if !near.hasAbove {
		return s.End, err
	}
	return s.Base + kafka.Offset(near.above.Key), err
}
