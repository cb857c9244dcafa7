package log

import (
	"slices"
	"sort"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// A place is where a batch is in its segment.
type place struct {
	baseOffset, lastOffset int32 // relative to the segment's base; a gap before the batch counts as its own
	position               int32
	sizeBytes              int32
}

func placeOf(b record.Batch, s *segment, at Mark) place {
	return place{int32(s.relative(at.Offset)), int32(s.relative(b.LastOffset())), int32(at.position), int32(b.Size())}
}

func (p place) start(s *segment) kafka.Offset { return s.Base + kafka.Offset(p.baseOffset) }

// recentBatches is the newest batches of the last segment, none left out, so
// that neither the high watermark nor a reader who keeps up costs a read.
type recentBatches []place

// The list is halved at the first size, or as late as the second while the high
// watermark lags.
const (
	usualRecentBatches = 128
	maxRecentBatches   = 2048
)

// add takes the high watermark as a relative offset.
func (r *recentBatches) add(p place, highWatermark int64) {
	if n := len(*r); n == maxRecentBatches || n >= usualRecentBatches && int64((*r)[n*3/4].lastOffset) < highWatermark {
		*r = slices.Delete(*r, 0, n/2)
	}
	*r = append(*r, p)
}

// find returns the batch that holds a relative offset.
func (r recentBatches) find(offset int64) (place, bool) {
	i := sort.Search(len(r), func(i int) bool { return int64(r[i].lastOffset) >= offset })
	if i == len(r) || int64(r[i].baseOffset) > offset {
		return place{}, false
	}
	return r[i], true
}

// forget drops the batches from a position on.
func (r *recentBatches) forget(position int64) {
	*r = slices.DeleteFunc(*r, func(p place) bool { return int64(p.position) >= position })
}
