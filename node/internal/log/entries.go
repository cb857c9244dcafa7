package log

import (
	"encoding/binary"
	"sort"
)

// An Entry is a line of an index. Keys rise strictly, and values never fall.
//
// In the offset index, Key is the last offset of a batch and Value its position.
// In the time index, Key is the largest timestamp so far and Value the last
// offset of the first batch that has it. Both count offsets from the segment's base.
// In the index of aborts, Key is an [Abort]'s Marker and Value its LastStable.
type Entry struct{ Key, Value int64 }

// beforeFirst is the Key of the entry that is imagined before an index's first.
const beforeFirst = -1

// A Format is the encoding of an index's entries.
type Format int

// The formats, by the bytes that an entry takes. In the first two, its last four are the value.
const (
	OffsetIndex Format = 8
	TimeIndex   Format = 12
	AbortIndex  Format = 34
)

// Count is the number of whole entries in data.
func (f Format) Count(data []byte) int { return len(data) / int(f) }

// At returns entry number i of data.
func (f Format) At(data []byte, i int) Entry {
	if f == AbortIndex {
		a := AbortAt(data, i)
		return Entry{int64(a.Marker), int64(a.LastStable)}
	}
	data = data[i*int(f):]
	value := int64(binary.BigEndian.Uint32(data[f-4:]))
	if f == OffsetIndex {
		return Entry{int64(binary.BigEndian.Uint32(data)), value}
	}
	return Entry{int64(binary.BigEndian.Uint64(data)), value}
}

func (f Format) append(data []byte, e Entry) []byte {
	if f == OffsetIndex {
		data = binary.BigEndian.AppendUint32(data, uint32(e.Key))
	} else {
		data = binary.BigEndian.AppendUint64(data, uint64(e.Key))
	}
	return binary.BigEndian.AppendUint32(data, uint32(e.Value))
}

func (f Format) bytes(entries int64) int64 { return entries * int64(f) }

// A bracket is the entries on both sides of a key: the last one below it, and
// the first one at or above it.
type bracket struct {
	below, above Entry
	hasAbove     bool
	countBelow   int64
}

// narrow tightens a bracket by the entries in data, which lie within it and
// follow the ones that it has counted.
func (f Format) narrow(b bracket, data []byte, reached func(Entry) bool) bracket {
	i := sort.Search(f.Count(data), func(i int) bool { return reached(f.At(data, i)) })
	b.countBelow += int64(i)
	if i > 0 {
		b.below = f.At(data, i-1)
	}
	if i < f.Count(data) {
		b.above, b.hasAbove = f.At(data, i), true
	}
	return b
}
