package mirror

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"sort"
)

const (
	// usualRuns is how many runs a map keeps, and maxRuns how many if groups hold on to them.
	usualRuns, maxRuns = 64, 128
	// freshRuns is how many of the latest are never dropped.
	freshRuns = 32
)

// A run is records that follow each other in both logs. All records before it in one are before it in the other.
type run struct{ source, target, count int64 }

// An offsetMap says where a partition's records went. It knows the latest exactly, and ever fewer of the earlier.
type offsetMap []run

// add notes a record that is behind all the others.
func (m *offsetMap) add(source, target int64) {
	if n := len(*m); n > 0 {
		if last := &(*m)[n-1]; last.source+last.count == source && last.target+last.count == target {
			last.count++
			return
		}
	}
	*m = append(*m, run{source, target, 1})
}

// holder is the last run that begins at an offset of the source or before it, or else the first.
func (m offsetMap) holder(offset int64) int {
	return max(sort.Search(len(m), func(i int) bool { return m[i].source > offset })-1, 0)
}

// translate returns an offset in the target from which no record is missed that a reader of the source has yet to get.
func (m offsetMap) translate(offset int64) int64 {
	if len(m) == 0 {
		return 0
	}
	r := m[m.holder(offset)]
	return r.target + min(max(offset-r.source, 0), r.count)
}

// thin drops the runs that are least likely to be missed. Those that hold a pin go last.
func (m *offsetMap) thin(pins []int64) {
	for len(*m) > usualRuns {
		runs, pinned := *m, map[int]bool{}
		for _, pin := range pins {
			pinned[runs.holder(pin)] = len(runs) <= maxRuns
		}
		victim, best := 0, int64(-1)
		for i := 1; i < len(runs)-freshRuns; i++ {
			// A reader there would get the span again, which matters less the further behind it is.
			age, span := min(runs[len(runs)-1].source-runs[i].source, 1<<50), runs[i+1].source-runs[i-1].source
			if score := age << 8 / max(span, 1); score > best && !pinned[i] {
				victim, best = i, score
			}
		}
		if victim == 0 {
			return
		}
		*m = slices.Delete(runs, victim, victim+1)
	}
}

// inverse is the map for the way back, from a copy that ended at one offset when its source ended at another.
func (m offsetMap) inverse(sourceEnd, targetEnd int64) (back offsetMap) {
	for _, r := range m {
		back = append(back, run{r.target, r.source, r.count})
	}
	return append(back, run{targetEnd, sourceEnd, 0})
}

// MarshalText writes each run as varints: its distance from the end of the last in both logs, and its count.
func (m offsetMap) MarshalText() ([]byte, error) {
	var data []byte
	var last run
	for _, r := range m {
		for _, n := range []int64{r.source - last.source - last.count, r.target - last.target - last.count, r.count} {
			data = binary.AppendUvarint(data, uint64(n))
		}
		last = r
	}
	return base64.RawStdEncoding.AppendEncode(nil, data), nil
}

func (m *offsetMap) UnmarshalText(text []byte) error {
	data, err := base64.RawStdEncoding.AppendDecode(nil, text)
	next := func(from int64) int64 {
		n, size := binary.Uvarint(data)
		if size <= 0 || max(n, uint64(from)+n) >= 1<<62 { // so that the end of a run cannot overflow
			data, err = nil, errors.New("the map of offsets is malformed")
			return 0
		}
		data = data[size:]
		return from + int64(n)
	}
	var last run
	for *m = nil; err == nil && len(data) > 0; *m = append(*m, last) {
		last = run{next(last.source + last.count), next(last.target + last.count), next(0)}
	}
	return err
}
