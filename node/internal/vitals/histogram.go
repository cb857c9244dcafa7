package vitals

import (
	"math/bits"
	"time"
)

// Each doubling from a microsecond to an hour has 1<<fineBits buckets.
const (
	fineBits = 2
	buckets  = (33 - fineBits) << fineBits
)

// A Histogram counts durations, each to within a quarter of itself.
type Histogram struct {
	Count, SumMicros int64
	buckets          [buckets]uint32 // which may wrap: see Since
}

// Observe counts one.
func (h *Histogram) Observe(d time.Duration) {
	micros := uint32(min(max(d.Microseconds(), 0), 1<<32-1))
	shift := max(bits.Len32(micros)-fineBits-1, 0)
	h.buckets[shift<<fineBits+int(micros>>shift)]++
	h.Count, h.SumMicros = h.Count+1, h.SumMicros+int64(micros)
}

// Add counts all of another.
func (h *Histogram) Add(other *Histogram) {
	h.Count, h.SumMicros = h.Count+other.Count, h.SumMicros+other.SumMicros
	for i, n := range other.buckets {
		h.buckets[i] += n
	}
}

// Since returns what has been counted since an earlier state.
func (h Histogram) Since(earlier *Histogram) *Histogram {
	h.Count, h.SumMicros = h.Count-earlier.Count, h.SumMicros-earlier.SumMicros
	for i, n := range earlier.buckets {
		h.buckets[i] -= n
	}
	return &h
}

// Micros is a duration that so many thousandths of those counted do not exceed, or 0 if there are none.
func (h *Histogram) Micros(thousandths int64) int64 {
	left := (h.Count*thousandths + 999) / 1000
	for i, n := range h.buckets {
		if left -= int64(n); left <= 0 {
			shift := max(i>>fineBits-1, 0)
			return int64(i-shift<<fineBits+1)<<shift - 1
		}
	}
	return 0
}
