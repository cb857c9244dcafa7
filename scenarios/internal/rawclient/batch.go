package rawclient

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Where the fields of a batch's header end.
const (
	lengthEnd   = 12
	checksumEnd = 21
	deltaEnd    = 27
	headerEnd   = 61
)

// A Batch is a record batch that a test may change before it is encoded.
type Batch struct{ kmsg.RecordBatch }

// NewBatch holds values without keys, a millisecond apart from a time on.
func NewBatch(timestampMs int64, values ...string) *Batch {
	last := len(values) - 1
	b := &Batch{kmsg.RecordBatch{
		Magic: 2, PartitionLeaderEpoch: -1, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		NumRecords: int32(len(values)), LastOffsetDelta: int32(last), FirstTimestamp: timestampMs, MaxTimestamp: timestampMs + int64(last),
	}}
	for i, value := range values {
		body := kbin.AppendVarint(kbin.AppendVarlong([]byte{0}, int64(i)), int32(i)) // attributes and deltas
		body = kbin.AppendVarintString(kbin.AppendVarintBytes(body, nil), value)
		b.Records = kbin.AppendVarintBytes(b.Records, kbin.AppendVarint(body, 0)) // no headers
	}
	return b
}

// From makes the batch an idempotent producer's.
func (b *Batch) From(producer int64, epoch int16, sequence int32) *Batch {
	b.ProducerID, b.ProducerEpoch, b.FirstSequence = producer, epoch, sequence
	return b
}

// Compressed compresses the records as franz-go does.
func (b *Batch) Compressed(codec kgo.CompressionCodec) *Batch {
	compressor, err := kgo.DefaultCompressor(codec)
	if err != nil || compressor == nil {
		return b
	}
	records, used := compressor.Compress(new(bytes.Buffer), b.Records)
	b.Records, b.Attributes = records, b.Attributes|int16(used)
	return b
}

// Bytes encodes the batch with a true length and checksum.
func (b *Batch) Bytes() []byte {
	b.Length = int32(headerEnd - lengthEnd + len(b.Records))
	b.CRC = int32(crc32.Checksum(b.AppendTo(nil)[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return b.AppendTo(nil)
}

// Batches yields each whole batch in fetched records, with the offset after it.
func Batches(records []byte) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		for rest := records; len(rest) >= headerEnd; {
			size := lengthEnd + int(binary.BigEndian.Uint32(rest[lengthEnd-4:]))
			end := int64(binary.BigEndian.Uint64(rest)) + int64(binary.BigEndian.Uint32(rest[deltaEnd-4:])) + 1
			if size > len(rest) || !yield(rest[:size], end) {
				return
			}
			rest = rest[size:]
		}
	}
}
