package segment

import (
	"fmt"

	"odradek/node/internal/log"
)

// The suffixes of a segment's files.
const (
	DataSuffix        = log.DataSuffix
	OffsetIndexSuffix = log.OffsetIndexSuffix
	TimeIndexSuffix   = log.TimeIndexSuffix
)

// An OffsetEntry says where the batch that ends at an offset lies.
type OffsetEntry struct{ Offset, Position int64 }

// A TimeEntry says that the batch that ends at an offset has the largest timestamp so far.
type TimeEntry struct{ Timestamp, Offset int64 }

// OffsetEntries decodes the .index file of the segment with a base offset.
func OffsetEntries(data []byte, base int64) ([]OffsetEntry, error) {
	return decode(log.OffsetIndex, data, func(e log.Entry) OffsetEntry { return OffsetEntry{base + e.Key, e.Value} })
}

// TimeEntries decodes the .timeindex file of the segment with a base offset.
func TimeEntries(data []byte, base int64) ([]TimeEntry, error) {
	return decode(log.TimeIndex, data, func(e log.Entry) TimeEntry { return TimeEntry{e.Key, base + e.Value} })
}

// decode drops the zeros with which Kafka preallocates an index. If the index is
// not sane, it returns the entries and an error.
func decode[E OffsetEntry | TimeEntry](format log.Format, data []byte, show func(log.Entry) E) (entries []E, err error) {
	count := format.Count(data)
	if rest := len(data) - count*int(format); rest > 0 {
		err = fmt.Errorf("its length of %d bytes is not a multiple of %d", len(data), format)
	}
	for count > 0 && format.At(data, count-1) == (log.Entry{}) {
		count--
	}
	for i := range count {
		e := format.At(data, i)
		entries = append(entries, show(e))
		if i == 0 || err != nil {
			continue
		}
		if before := format.At(data, i-1); e.Key <= before.Key || e.Value <= before.Value {
			err = fmt.Errorf("entry %d, at position %d, is not above the one before it", i, i*int(format))
		}
	}
	return entries, err
}
