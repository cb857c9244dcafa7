package record

import (
	"encoding/binary"
	"iter"

	"odradek/node/internal/kafka"
)

// Keyed is what compaction needs to know of a record.
type Keyed struct {
	Offset    kafka.Offset
	Key       []byte
	Tombstone bool // it has a key, and its value is null
}

func (l *layout) keyed(b Batch, data []byte) Keyed {
	return Keyed{b.BaseOffset() + kafka.Offset(l.offsetDelta), l.key.in(data), l.key.size >= 0 && l.value.size < 0}
}

// Keys is [Codecs.Records] without values and headers.
func (c *Codecs) Keys(b Batch) iter.Seq2[Keyed, error] {
	return func(yield func(Keyed, error) bool) {
		if err := c.walk(b, func(l *layout, data []byte) bool { return yield(l.keyed(b, data), nil) }); err != nil {
			yield(Keyed{}, err)
		}
	}
}

// Sift appends b to dst with only the records that keep accepts, and returns how
// many those are. The batch keeps its offsets, its producer and its codec, also if
// no record is left. If a tombstone or a marker is, it gets the delete horizon (KIP-534).
func (c *Codecs) Sift(dst []byte, b Batch, horizonMs int64, keep func(Keyed) bool) (out []byte, kept int32, err error) {
	body, maxTimestamp, tombstones := c.sifted[:0], kafka.NoTimestamp, false
	err = c.walk(b, func(l *layout, data []byte) bool {
		if k := l.keyed(b, data); keep(k) {
			body, kept, tombstones = append(body, data[:l.end]...), kept+1, tombstones || k.Tombstone || b.Control()
			maxTimestamp = max(maxTimestamp, b.baseTimestamp()+l.timestampDelta)
		}
		return true
	})
	c.sifted = body
	old, stamped := b.DeleteHorizon()
	stamp := tombstones && (!stamped || old != horizonMs)
	if err != nil {
		return dst, 0, err
	} else if kept == b.Count() && !stamp {
		return append(dst, b...), kept, nil
	}

	codec := b.Codec()
	if kept == 0 {
		codec = None
	} else if stamp {
		body = shiftTimestamps(body, b.baseTimestamp()-horizonMs)
	}
	if out, err = c.compress(append(dst, b[:HeaderBytes]...), codec, defaultLevel, body); err != nil {
		return dst, 0, err
	}
	sifted := Batch(out[len(dst):])
	sifted.setFlags(codecMask, byte(codec))
	sifted.putInt32(countAt, kept)
	if stamp {
		sifted.setFlags(deleteHorizonFlag, deleteHorizonFlag)
		sifted.putInt64(baseTimestampAt, horizonMs)
	}
	if kept > 0 && !b.LogAppendTime() {
		sifted.putInt64(maxTimestampAt, maxTimestamp)
	}
	sifted.seal()
	return out, kept, nil
}

// shiftTimestamps returns well-formed records with so much added to each delta.
func shiftTimestamps(body []byte, shift int64) []byte {
	out := make([]byte, 0, len(body)+len(body)/8)
	for l := (layout{}); len(body) > 0; body = body[l.end:] {
		l.parse(body)
		_, restAt := varint(body, l.start+1, int64Bits)
		delta, rest := l.timestampDelta+shift, body[restAt:l.end]
		out = append(binary.AppendVarint(out, int64(1+varintSize(delta)+len(rest))), body[l.start])
		out = append(binary.AppendVarint(out, delta), rest...)
	}
	return out
}
