package log

import (
	"math"

	"go.uber.org/multierr"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// A segment is a file of batches and its indexes. Only a log's last segment
// grows, and only that one can be empty. It ends where its last batch does, and
// the next one begins there, so a gap always lies before a batch of its segment.
type segment struct {
	extent
	path    string
	file    env.File
	offsets index
	times   index
	aborts  index
	// hasAborts says that the file of that index is there.
	hasAborts bool
	// unstable is where the oldest transaction began that was open at Base, or else Base.
	unstable kafka.Offset
	// writtenMs stands in for its timestamps, if it has none.
	writtenMs int64
}

// extent sums up the batches of a segment, staged ones included.
type extent struct {
	Base, End      kafka.Offset
	SizeBytes      int64
	FirstTimestamp int64 // the first batch's largest, from which segment.ms counts
	MaxTimestamp   int64
	OffsetOfMax    kafka.Offset // the last offset of the first batch with MaxTimestamp
}

func emptyExtent(base kafka.Offset) extent {
	return extent{Base: base, End: base, FirstTimestamp: kafka.NoTimestamp, MaxTimestamp: kafka.NoTimestamp, OffsetOfMax: base}
}

func (e *extent) noteTimestamp(b record.Batch) {
	if b.MaxTimestamp() > e.MaxTimestamp && b.Count() > 0 {
		e.MaxTimestamp, e.OffsetOfMax = b.MaxTimestamp(), b.LastOffset()
	}
}

// newSegment returns an empty segment with no file open.
func newSegment(dir string, base kafka.Offset) *segment {
	s := &segment{extent: emptyExtent(base), offsets: newIndex(OffsetIndex), times: newIndex(TimeIndex), aborts: newIndex(AbortIndex), unstable: base}
	s.name(dir, "")
	return s
}

func (s *segment) name(dir, suffix string) {
	stem := dir + "/" + segmentStem(s.Base)
	s.path, s.offsets.path, s.times.path = stem+DataSuffix+suffix, stem+OffsetIndexSuffix+suffix, stem+TimeIndexSuffix+suffix
	s.aborts.path = stem + AbortIndexSuffix + suffix
}

func (s *segment) paths() []string {
	paths := []string{s.path, s.offsets.path, s.times.path}
	if s.hasAborts {
		paths = append(paths, s.aborts.path)
	}
	return paths
}

func (s *segment) indexes() [3]*index { return [...]*index{&s.offsets, &s.times, &s.aborts} }

// firstMs and lastMs are the times from which the segment's age counts.
func (s *segment) firstMs() int64 { return s.timeOr(s.FirstTimestamp) }
func (s *segment) lastMs() int64  { return s.timeOr(s.MaxTimestamp) }

func (s *segment) timeOr(timestampMs int64) int64 {
	if timestampMs < 0 {
		return s.writtenMs
	}
	return timestampMs
}

// add accounts for the batch at the segment's end, and indexes it as Kafka would.
func (s *segment) add(b record.Batch, indexIntervalBytes int) {
	position := s.SizeBytes
	if position == 0 {
		s.FirstTimestamp = b.MaxTimestamp()
	}
	s.noteTimestamp(b)
	if position-s.offsets.last.Value > int64(indexIntervalBytes) {
		s.offsets.add(Entry{Key: s.relative(b.LastOffset()), Value: position})
		s.indexMaxTimestamp()
	}
	s.End, s.SizeBytes = b.LastOffset()+1, position+b.Size()
}

func (s *segment) indexMaxTimestamp() {
	if s.MaxTimestamp > s.times.last.Key {
		s.times.add(Entry{Key: s.MaxTimestamp, Value: s.relative(s.OffsetOfMax)})
	}
}

func (s *segment) relative(offset kafka.Offset) int64 { return int64(offset - s.Base) }

// canIndex says whether the 32-bit fields of an index reach to the end of b.
func (s *segment) canIndex(b record.Batch) bool {
	return s.relative(b.LastOffset()) <= math.MaxInt32 && s.SizeBytes+b.Size() <= math.MaxInt32
}

// indexIsFull keeps one time entry free for seal.
func (s *segment) indexIsFull(maxBytes int) bool {
	return OffsetIndex.bytes(s.offsets.count()+1) > int64(maxBytes) || TimeIndex.bytes(s.times.count()+2) > int64(maxBytes)
}

func (s *segment) createIndexes(disk env.Disk) error {
	if err := s.offsets.create(disk); err != nil {
		return err
	}
	return s.times.create(disk)
}

// flushIndexes writes the entries that have come to fill a page.
func (s *segment) flushIndexes() error {
	return multierr.Append(multierr.Append(s.offsets.flush(pageEntries), s.times.flush(pageEntries)), s.aborts.flush(pageEntries))
}

func (s *segment) settleIndexes() error {
	return multierr.Combine(s.offsets.settle(), s.times.settle(), s.aborts.settle())
}

// seal ends the time index with the largest timestamp, where Kafka looks for it.
func (s *segment) seal() error {
	s.indexMaxTimestamp()
	return s.settleIndexes()
}

func (s *segment) closeIndexes() {
	for _, x := range s.indexes() {
		closeFile(&x.file)
	}
}

func (s *segment) close() {
	closeFile(&s.file)
	s.closeIndexes()
}

func closeFile(file *env.File) {
	if *file != nil {
		_ = (*file).Close() // only a sync tells whether the bytes are safe
		*file = nil
	}
}
