package isr

import (
	"math"
	"slices"

	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// Stored notes what of its log a life of a follower has on its disk for good: from
// start to synced. Both may fall, as it may lose that disk.
func (l *Leader) Stored(by call.Life, start, synced kafka.Offset) {
	if f := l.follower(by.Broker); f != nil && by.Epoch >= f.life {
		f.start, f.synced = start, synced
	}
}

// Replicated is the offset below which every follower has synced the log, be it in
// sync or not, up or down. One that has not fetched in this epoch has nothing.
func (l *Leader) Replicated() kafka.Offset {
	end := kafka.Offset(math.MaxInt64)
	for i := range l.followers {
		if f := &l.followers[i]; f.assigned {
			end = min(end, f.synced)
		}
	}
	return end
}

// LowWatermark is the least log start offset of the followers that are up (KIP-107).
func (l *Leader) LowWatermark(image *metadata.Image) kafka.Offset {
	start := kafka.Offset(math.MaxInt64)
	for i := range l.followers {
		if f := &l.followers[i]; f.assigned && image.Broker(f.id) != nil && !image.Broker(f.id).Fenced && !slices.Contains(l.state.Offline, f.id) {
			start = min(start, f.start)
		}
	}
	return start
}
