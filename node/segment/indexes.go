package segment

import (
	"encoding/binary"
	"fmt"

	"odradek/node/internal/log"
)

// The suffixes of a segment's files.
const (
	DataSuffix        = log.DataSuffix
	OffsetIndexSuffix = log.OffsetIndexSuffix
	TimeIndexSuffix   = log.TimeIndexSuffix
	AbortIndexSuffix  = log.AbortIndexSuffix
)

// An OffsetEntry says where the batch that ends at an offset lies.
type OffsetEntry struct{ Offset, Position int64 }

// A TimeEntry says that the batch that ends at an offset has the largest timestamp so far.
type TimeEntry struct{ Timestamp, Offset int64 }

// An AbortEntry is an aborted transaction, from its first record to its marker. No
// transaction of a later entry began before LastStableOffset.
type AbortEntry struct {
	Version                                               int16
	ProducerID, FirstOffset, LastOffset, LastStableOffset int64
}

// AbortEntries decodes the .txnindex file of the segment with a base offset. If the
// index is not sane, it returns the entries and an error.
func AbortEntries(data []byte, base int64) (entries []AbortEntry, err error) {
	err = checkLength(log.AbortIndex, data)
	for i := range log.AbortIndex.Count(data) {
		a, position := log.AbortAt(data, i), i*int(log.AbortIndex)
		e := AbortEntry{int16(binary.BigEndian.Uint16(data[position:])), int64(a.Producer), int64(a.First), int64(a.Marker), int64(a.LastStable)}
		if err == nil && (e.LastOffset < base || e.FirstOffset > e.LastOffset) {
			err = fmt.Errorf("entry %d, at position %d, is out of order", i, position)
		}
		entries, base = append(entries, e), e.LastOffset+1
	}
	return entries, err
}

func checkLength(format log.Format, data []byte) error {
	if len(data)%int(format) > 0 {
		return fmt.Errorf("its length of %d bytes is not a multiple of %d", len(data), format)
	}
	return nil
}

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
	count, err := format.Count(data), checkLength(format, data)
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
