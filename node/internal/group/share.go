package group

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"odradek/node/internal/kafka"
)

// A partition is named by its topic's id, so it is never one of a deleted topic.
type partition struct {
	topic kafka.UUID
	index int32
}

// A hold is a member's on a partition, since one of its epochs.
type hold struct {
	partition
	since int32
}

// A share is distinct partitions in order. It is replaced, and never edited.
type share []hold

func compareHolds(a, b hold) int {
	return cmp.Or(bytes.Compare(a.topic[:], b.topic[:]), cmp.Compare(a.index, b.index))
}

// newShare takes over the slice.
func newShare(holds []hold) share {
	slices.SortFunc(holds, compareHolds)
	return slices.CompactFunc(holds, func(a, b hold) bool { return a.partition == b.partition })
}

func (s share) find(p partition) (hold, bool) {
	if i, ok := slices.BinarySearchFunc(s, hold{partition: p}, compareHolds); ok {
		return s[i], true
	}
	return hold{}, false
}

func (s share) has(h hold) bool {
	_, ok := s.find(h.partition)
	return ok
}

func (s share) equal(other share) bool {
	return slices.EqualFunc(s, other, func(a, b hold) bool { return a.partition == b.partition })
}

func (s share) split(in func(hold) bool) (inside, outside share) {
	for _, h := range s {
		if in(h) {
			inside = append(inside, h)
		} else {
			outside = append(outside, h)
		}
	}
	return inside, outside
}

// heldSince returns the same partitions, all held since one epoch.
func (s share) heldSince(epoch int32) (stamped share) {
	for _, h := range s {
		stamped = append(stamped, hold{h.partition, epoch})
	}
	return stamped
}

// byTopic yields the run of each topic.
func (s share) byTopic() iter.Seq2[kafka.UUID, share] {
	return func(yield func(kafka.UUID, share) bool) {
		for rest := s; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].topic == rest[0].topic {
				n++
			}
			if !yield(rest[0].topic, rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (s share) indexes() (indexes []int32) {
	for _, h := range s {
		indexes = append(indexes, h.index)
	}
	return indexes
}

func appendHolds(holds []hold, topic kafka.UUID, indexes []int32) []hold {
	for _, index := range indexes {
		holds = append(holds, hold{partition: partition{topic, index}})
	}
	return holds
}
