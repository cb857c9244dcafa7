package record

import (
	"bytes"
	"encoding/binary"

	"odradek/node/config"
	"odradek/node/internal/kafka"
)

// storedCodec is how the topic wants the batch compressed.
func storedCodec(b Batch, settings *config.Topic) (codec Codec, level int) {
	switch settings.Compression {
	case config.CompressionNone:
		return None, defaultLevel
	case config.CompressionGzip:
		return Gzip, settings.GzipLevel
	case config.CompressionSnappy:
		return Snappy, defaultLevel
	case config.CompressionLZ4:
		return LZ4, settings.LZ4Level
	case config.CompressionZstd:
		return Zstd, settings.ZstdLevel
	default:
		return b.Codec(), defaultLevel
	}
}

// repack returns a new batch with b's header and these records.
func (c *Codecs) repack(b Batch, body []byte, codec Codec, level int, settings *config.Topic) (Batch, *kafka.Error) {
	c.work += len(body)
	packed, err := c.compress(bytes.Clone(b[:HeaderBytes]), codec, level, body)
	if err != nil {
		return nil, kafka.UnknownServerError.Errorf("The records cannot be compressed with %s: %v.", codec, err)
	}
	b = packed
	b.setFlags(codecMask, byte(codec))
	if len(b) > settings.MaxMessageBytes {
		return nil, tooLarge(b, settings)
	}
	b.seal()
	return b, nil
}

// renumber returns well-formed records with the offset deltas 0, 1, 2, ... Kafka
// takes other deltas from an uncompressed batch, so a client may be sending
// them, but stored as they are they would give records the same offset.
func renumber(b Batch, body []byte) []byte {
	out := make([]byte, 0, len(body))
	var l layout
	for i := range int64(b.Count()) {
		l.parse(body)
		_, deltaAt := varint(body, l.start+1, int64Bits)
		_, keyAt := varint(body, deltaAt, int32Bits)
		before, after := body[l.start:deltaAt], body[keyAt:l.end]

		out = binary.AppendVarint(out, int64(len(before)+varintSize(i)+len(after)))
		out = append(binary.AppendVarint(append(out, before...), i), after...)
		body = body[l.end:]
	}
	return out
}

// setMaxTimestamp renews the CRC only if the producer did not get it right already.
func (b Batch) setMaxTimestamp(typeFlag byte, timestamp int64) {
	if b.flags()&logAppendTimeFlag == typeFlag && b.MaxTimestamp() == timestamp {
		return
	}
	b.setFlags(logAppendTimeFlag, typeFlag)
	b.putInt64(maxTimestampAt, timestamp)
	b.seal()
}
