package record

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"odradek/node/internal/kafka"
)

// Builder gathers records into a batch. The zero value is empty.
type Builder struct {
	body          []byte
	count         int32
	baseTimestamp int64
	maxTimestamp  int64
}

// Add copies a record in. Its Offset is ignored: records are numbered from 0.
func (b *Builder) Add(r Record) { b.add(r, int64(b.count)) }

func (b *Builder) add(r Record, offsetDelta int64) {
	if b.count == 0 {
		b.baseTimestamp, b.maxTimestamp = r.Timestamp, r.Timestamp
	}
	b.maxTimestamp = max(b.maxTimestamp, r.Timestamp)
	timestampDelta := r.Timestamp - b.baseTimestamp
	b.count++

	size := 1 + varintSize(timestampDelta) + varintSize(offsetDelta) +
		bytesSize(len(r.Key)) + bytesSize(len(r.Value)) + varintSize(int64(len(r.Headers)))
	for _, h := range r.Headers {
		size += bytesSize(len(h.Key)) + bytesSize(len(h.Value))
	}
	body := slices.Grow(b.body, bytesSize(size))
	body = append(binary.AppendVarint(body, int64(size)), 0)
	body = binary.AppendVarint(body, timestampDelta)
	body = binary.AppendVarint(body, offsetDelta)
	body = appendNullable(body, r.Key)
	body = appendNullable(body, r.Value)
	body = binary.AppendVarint(body, int64(len(r.Headers)))
	for _, h := range r.Headers {
		body = append(binary.AppendVarint(body, int64(len(h.Key))), h.Key...)
		body = appendNullable(body, h.Value)
	}
	b.body = body
}

// Count is the number of records added.
func (b *Builder) Count() int32 { return b.count }

// Size is the size of the batch before compression.
func (b *Builder) Size() int { return HeaderBytes + len(b.body) }

// Reset empties the builder and keeps its memory.
func (b *Builder) Reset() { *b = Builder{body: b.body[:0]} }

// Build returns the records as a batch in fresh memory, at offset 0 and with no
// producer: see [Batch.SetProducer]. With the codec [None], c may be nil.
func (b *Builder) Build(c *Codecs, codec Codec) (Batch, error) {
	room := b.Size()
	if codec != None {
		room = HeaderBytes
	}
	batch, err := c.compress(make([]byte, HeaderBytes, room), codec, defaultLevel, b.body)
	if err != nil {
		return nil, err
	}
	b.writeHeader(batch, codec)
	return batch, nil
}

// Blank returns a batch that takes one offset and has no record, like one that compaction has emptied.
// A segment that begins with it has its age from the timestamp.
func Blank(timestampMs int64) Batch {
	batch := make(Batch, HeaderBytes)
	(&Builder{baseTimestamp: kafka.NoTimestamp, maxTimestamp: timestampMs}).writeHeader(batch, None)
	return batch
}

func (b *Builder) writeHeader(batch Batch, codec Codec) {
	batch.SetLeaderEpoch(kafka.NoLeaderEpoch)
	batch[magicAt] = magic
	batch.setFlags(codecMask, byte(codec))
	batch.putInt32(lastOffsetDeltaAt, max(b.count-1, 0))
	batch.putInt64(baseTimestampAt, b.baseTimestamp)
	batch.putInt64(maxTimestampAt, b.maxTimestamp)
	batch.putProducer(kafka.NoProducer, -1, -1)
	batch.putInt32(countAt, b.count)
	batch.seal()
}

func appendNullable(dst, data []byte) []byte {
	if data == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(data))), data...)
}

// bytesSize is what n bytes take with their length. Null takes as much as empty.
func bytesSize(n int) int { return varintSize(int64(n)) + n }

func varintSize(v int64) int { return (bits.Len64(uint64(v<<1^v>>63)|1) + 6) / 7 }
