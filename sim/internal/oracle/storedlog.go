package oracle

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/klauspost/crc32"

	"odradek/disksim"
)

// Kafka's layout, read with none of the node's code, which is what is on trial.
const (
	segmentSuffix = ".log"

	lengthAt, lengthEnd = 8, 12
	epochAt             = 12
	crcAt, crcEnd       = 17, 21
	lastOffsetDeltaAt   = 23
	batchHeaderBytes    = 61
)

// A batch is a copy of one, and where it was found.
type batch struct {
	bytes    []byte
	end      int64
	segment  string
	position int
}

func (b *batch) epoch() int32     { return int32(binary.BigEndian.Uint32(b.bytes[epochAt:])) }
func (b *batch) checksum() uint32 { return binary.BigEndian.Uint32(b.bytes[crcAt:]) }

func endOf(batches []*batch) int64 {
	if len(batches) == 0 {
		return 0
	}
	return batches[len(batches)-1].end
}

// inCommon counts the batches with which two logs begin alike, of which some are known to.
func inCommon(a, b []*batch, known int) int {
	for known < min(len(a), len(b)) && bytes.Equal(a[known].bytes, b[known].bytes) {
		known++
	}
	return known
}

// A storedLog is what a partition's directory held when it was last read.
type storedLog struct {
	dir     string
	batches []*batch // up to the first flaw
	flawed  string   // the segment with that flaw

	// Since then:
	appended  []string // segments
	rewritten bool
}

func (l *storedLog) touch(call disksim.Call) {
	last := ""
	if n := len(l.batches); n > 0 {
		last = l.batches[n-1].segment
	}
	switch {
	case l.flawed != "" || call.Path < last:
		l.rewritten = true
	case call.Op == disksim.OpWrite:
		l.appended = append(l.appended, call.Path)
	case call.Op != disksim.OpCreate || call.Path == last:
		l.rewritten = true
	}
}

func (l *storedLog) stale() bool { return len(l.appended) > 0 || l.rewritten }

// read catches up with the disk, and returns the batches that the log no longer has.
// On a damaged disk, a batch that has its old header counts as what it was.
func (l *storedLog) read(disk *disksim.Disk, damaged bool) (dropped []*batch) {
	old, segments := l.batches, l.appended
	if l.rewritten {
		l.batches, l.flawed, segments = make([]*batch, 0, len(old)), "", disk.Paths(l.dir)
	}
	for _, segment := range segments {
		if strings.HasSuffix(segment, segmentSuffix) && l.flawed == "" {
			l.extend(disk, segment, old, damaged)
		}
	}
	if l.rewritten {
		dropped = old[inCommon(old, l.batches, 0):]
	}
	l.appended, l.rewritten = l.appended[:0], false
	return dropped
}

func (l *storedLog) extend(disk *disksim.Disk, segment string, old []*batch, damaged bool) {
	position := 0
	if n := len(l.batches); n > 0 && l.batches[n-1].segment == segment {
		position = l.batches[n-1].position + len(l.batches[n-1].bytes)
	}
	content, _ := disk.Peek(segment)
	for position < len(content) {
		var known *batch
		if i := len(l.batches); i < len(old) && old[i].segment == segment && old[i].position == position {
			known = old[i]
		}
		b := parseBatch(content[position:], endOf(l.batches), known, damaged)
		if b == nil {
			l.flawed = segment
			return
		}
		b.segment, b.position = segment, position
		l.batches, position = append(l.batches, b), position+len(b.bytes)
	}
}

// parseBatch returns the batch at the start of data, if it is sound and has that offset.
func parseBatch(data []byte, offset int64, known *batch, damaged bool) *batch {
	if len(data) < batchHeaderBytes {
		return nil
	}
	size := lengthEnd + int(binary.BigEndian.Uint32(data[lengthAt:]))
	switch {
	case size < batchHeaderBytes || size > len(data) || int64(binary.BigEndian.Uint64(data)) != offset:
		return nil
	case known != nil && (bytes.Equal(known.bytes, data[:size]) || damaged && bytes.HasPrefix(known.bytes, data[:batchHeaderBytes])):
		return known
	case crc32.Checksum(data[crcEnd:size], crc32.MakeTable(crc32.Castagnoli)) != binary.BigEndian.Uint32(data[crcAt:]):
		return nil
	}
	return &batch{bytes: slices.Clone(data[:size]), end: offset + 1 + int64(binary.BigEndian.Uint32(data[lastOffsetDeltaAt:]))}
}

// isDurable reports whether a sync has covered the batch.
func (b *batch) isDurable(disk *disksim.Disk) bool {
	_, durable := disk.Peek(b.segment)
	return bytes.HasPrefix(durable[min(b.position, len(durable)):], b.bytes)
}
