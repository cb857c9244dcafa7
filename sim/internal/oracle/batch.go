package oracle

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/klauspost/crc32"

	"odradek/disksim"
	"odradek/node/env"
)

// Kafka's layout, read with none of the node's code, which is what is on trial.
const (
	segmentSuffix = ".log"
	// A segment that has been cleaned, and one that is being swapped in for those it covers.
	cleanedSuffix, swapSuffix = ".cleaned", ".swap"

	lengthAt, lengthEnd              = 8, 12
	epochAt                          = 12
	crcAt, crcEnd                    = 17, 21
	lastOffsetDeltaAt                = 23
	flagsAt, horizonFlag             = 22, 0x40
	transactionalFlag, controlFlag   = 0x10, 0x20
	firstTimestampAt, maxTimestampAt = 27, 35
	producerAt, countAt              = 43, 57
	batchHeaderBytes                 = 61
)

// A batch is a copy of one, and where it was found.
type batch struct {
	bytes    []byte
	end      int64
	segment  string
	position int
	foundAt  env.Time

	// In a [lineage]:
	original *batch // as its leader wrote it
	before   *batch // an original
	entries  []entry
	expired  bool
}

func (b *batch) int64At(at int) int64 { return int64(binary.BigEndian.Uint64(b.bytes[at:])) }
func (b *batch) base() int64          { return b.int64At(0) }
func (b *batch) producer() int64      { return b.int64At(producerAt) }
func (b *batch) maxTimestamp() int64  { return b.int64At(maxTimestampAt) }

func (b *batch) horizon() (ms int64, set bool) {
	return b.int64At(firstTimestampAt), b.bytes[flagsAt]&horizonFlag != 0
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

// parseBatch returns the batch at the start of data, if it is sound.
func parseBatch(data []byte, known *batch, damaged bool) *batch {
	if len(data) < batchHeaderBytes {
		return nil
	}
	size := lengthEnd + int(binary.BigEndian.Uint32(data[lengthAt:]))
	switch {
	case size < batchHeaderBytes || size > len(data):
		return nil
	case known != nil && (bytes.Equal(known.bytes, data[:size]) || damaged && bytes.HasPrefix(known.bytes, data[:batchHeaderBytes])):
		return known
	case crc32.Checksum(data[crcEnd:size], crc32.MakeTable(crc32.Castagnoli)) != binary.BigEndian.Uint32(data[crcAt:]):
		return nil
	}
	return &batch{bytes: slices.Clone(data[:size]), end: int64(binary.BigEndian.Uint64(data)) + 1 + int64(binary.BigEndian.Uint32(data[lastOffsetDeltaAt:]))}
}

// isDurable reports whether a sync has covered the stored batch that ends first after an offset.
func isDurable(stored []*batch, offset int64, disk *disksim.Disk) bool {
	i := slices.IndexFunc(stored, func(b *batch) bool { return b.end > offset })
	if i < 0 {
		return false
	}
	_, durable := disk.Peek(stored[i].segment)
	return bytes.HasPrefix(durable[min(stored[i].position, len(durable)):], stored[i].bytes)
}

func (b *batch) isAltered() bool { return !bytes.Equal(b.bytes, b.original.bytes) }
