package client

import (
	"fmt"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/record"
)

// Codec is a value of compression.type.
type Codec int8

// The codecs.
const (
	Uncompressed = Codec(record.None)
	Gzip         = Codec(record.Gzip)
	Snappy       = Codec(record.Snappy)
	LZ4          = Codec(record.LZ4)
	Zstd         = Codec(record.Zstd)
)

// String is Kafka's name for the codec.
func (c Codec) String() string { return record.Codec(c).String() }

// A Record is one message. A nil key or value is null, which differs from empty.
type Record struct {
	Offset      int64 // ignored when producing
	TimestampMs int64
	Key, Value  []byte
	Headers     []Header
}

// A Header is a named value on a record.
type Header struct {
	Key   string
	Value []byte
}

func encode(memory env.Memory, codec Codec, records []Record) (record.Batch, error) {
	var builder record.Builder
	var headers []record.Header
	for _, r := range records {
		headers = convertHeaders(headers[:0], r.Headers)
		builder.Add(record.Record{Timestamp: r.TimestampMs, Key: r.Key, Value: r.Value, Headers: headers})
	}
	codecs := record.BorrowCodecs(memory)
	defer memory.PutScratch(codecs)
	return builder.Build(codecs, record.Codec(codec))
}

// Decode returns the records of the whole batches at the start of data, such as
// the bytes of a segment file.
func Decode(memory env.Memory, data []byte) ([]Record, error) {
	codecs := record.BorrowCodecs(memory)
	defer memory.PutScratch(codecs)
	count := 0
	for batch := range record.Batches(data) {
		count += min(max(int(batch.Count()), 0), len(batch)) // no header is trusted yet
	}
	records, block := slices.Grow([]Record(nil), count), make([]byte, len(data))
	var headers []Header // like block, one allocation for many records
	keep := func(bytes []byte) []byte {
		if bytes == nil {
			return nil
		}
		if len(bytes) > len(block) {
			block = make([]byte, max(len(bytes), len(data)))
		}
		kept := block[:len(bytes):len(bytes)]
		block = block[copy(kept, bytes):]
		return kept
	}
	for batch := range record.Batches(data) {
		if err := batch.CheckCRC(); err != nil {
			return nil, fmt.Errorf("batch at offset %d: %w", batch.BaseOffset(), err)
		}
		if batch.Control() {
			continue
		}
		for r, err := range codecs.Records(batch) {
			if err != nil {
				return nil, fmt.Errorf("batch at offset %d: %w", batch.BaseOffset(), err)
			}
			kept := Record{Offset: int64(r.Offset), TimestampMs: r.Timestamp, Key: keep(r.Key), Value: keep(r.Value)}
			if n := len(r.Headers); n > 0 {
				if n > len(headers) {
					headers = make([]Header, max(n, count-len(records)))
				}
				kept.Headers, headers = headers[:0:n], headers[n:]
			}
			for _, h := range r.Headers {
				kept.Headers = append(kept.Headers, Header{h.Key, keep(h.Value)})
			}
			records = append(records, kept)
		}
	}
	return records, nil
}
