package log

import (
	"slices"
	"sort"

	"odradek/node/internal/record"
)

// A place is what a fetch needs to know of its first batch.
type place struct {
	lastOffset int32 // relative to the segment's base
	position   int32
	sizeBytes  int32
}

func placeOf(b record.Batch, s *segment, position int64) place {
	return place{int32(s.relative(b.LastOffset())), int32(position), int32(b.Size())}
}

// recentBatches is the newest batches of the last segment, without gaps, so
// that a consumer who keeps up costs no read.
type recentBatches []place

const maxRecentBatches = 128

func (r *recentBatches) add(p place) {
	if len(*r) == maxRecentBatches {
		*r = slices.Delete(*r, 0, maxRecentBatches/2)
	}
	*r = append(*r, p)
}

// find returns the batch that holds a relative offset.
func (r recentBatches) find(offset int64) (place, bool) {
	i := sort.Search(len(r), func(i int) bool { return int64(r[i].lastOffset) >= offset })
	// Where the oldest one starts is known only if it is the segment's first.
	if i == len(r) || i == 0 && r[0].position > 0 {
		return place{}, false
	}
	return r[i], true
}
