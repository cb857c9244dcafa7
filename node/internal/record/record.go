package record

import (
	"encoding/binary"
	"fmt"
	"iter"

	"odradek/node/internal/kafka"
)

// Record is one record of a batch. A nil key or value is null, which differs
// from empty.
type Record struct {
	Offset    kafka.Offset
	Timestamp int64
	Key       []byte
	Value     []byte
	Headers   []Header
}

// Header is one header of a record.
type Header struct {
	Key   string
	Value []byte
}

// maxStoredBytes caps the decompressed size of a batch that some broker has accepted.
const maxStoredBytes = 1 << 30

// Records yields the records of a stored batch, and then an error if it is
// malformed. Their bytes are the batch's or c's, and last until c's next use.
func (c *Codecs) Records(b Batch) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		if err := c.walk(b, func(l *layout, data []byte) bool { return yield(l.decode(b, data), nil) }); err != nil {
			yield(Record{}, err)
		}
	}
}

// walk gives visit each record of a stored batch, and the bytes that begin with it.
func (c *Codecs) walk(b Batch, visit func(l *layout, data []byte) (more bool)) error {
	body, err := c.decompress(b.Codec(), b[HeaderBytes:], maxStoredBytes)
	if err != nil {
		return fmt.Errorf("the records cannot be decompressed with %s: %w", b.Codec(), err)
	}
	var l layout
	for i := range b.Count() {
		if !l.parse(body) {
			return fmt.Errorf("record %d of %d is malformed", i, b.Count())
		}
		if !visit(&l, body) {
			return nil
		}
		body = body[l.end:]
	}
	if len(body) > 0 {
		return fmt.Errorf("%d bytes follow the last of %d records", len(body), b.Count())
	}
	return nil
}

// layout is where the parts of one encoded record lie. It holds no pointers and
// is filled in place, because admitting a batch is mostly this.
type layout struct {
	timestampDelta int64
	offsetDelta    int64
	key, value     span
	headerCount    int64
	headersAt      int
	start, end     int // of what follows the record's length
}

// span is a key or a value. A size of -1 is null.
type span struct{ at, size int }

// parse reads the record at the start of data, and says whether it is well formed.
func (l *layout) parse(data []byte) bool { return l.parseCommon(data) || l.parseAny(data) }

// parseCommon is parse for a record without headers whose numbers all take one or
// two bytes. It is twice as fast as parseAny, to which it leaves all others.
func (l *layout) parseCommon(data []byte) bool {
	size, start := shortVarint(data, 0)
	timestampDelta, at := shortVarint(data, start+1)
	offsetDelta, at := shortVarint(data, at)
	keySize, keyAt := shortVarint(data, at)
	valueSize, valueAt := shortVarint(data, keyAt+max(keySize, 0))
	at = valueAt + max(valueSize, 0)
	if at >= len(data) || data[at] != 0 || at+1 != start+size || min(keySize, valueSize) < -1 {
		return false
	}
	l.timestampDelta, l.offsetDelta = int64(timestampDelta), int64(offsetDelta)
	l.key, l.value = span{keyAt, keySize}, span{valueAt, valueSize}
	l.headerCount, l.headersAt, l.start, l.end = 0, at+1, start, at+1
	return true
}

func (l *layout) parseAny(data []byte) bool {
	size, at := varint(data, 0, int32Bits)
	if size < 1 || size > int64(len(data)-at) {
		return false
	}
	l.start, l.end = at, at+int(size)
	data = data[:l.end]

	l.timestampDelta, at = varint(data, at+1, int64Bits) // behind a byte of unused attributes
	l.offsetDelta, at = varint(data, at, int32Bits)
	size, at = varint(data, at, int32Bits)
	l.key, at = take(data, at, size)
	size, at = varint(data, at, int32Bits)
	l.value, at = take(data, at, size)
	l.headerCount, at = varint(data, at, int32Bits)
	l.headersAt = at
	for range l.headerCount {
		var key span
		if key, _, at = parseHeader(data, at); key.size < 0 || at > len(data) {
			return false
		}
	}
	return l.headerCount >= 0 && at == len(data)
}

func parseHeader(data []byte, at int) (key, value span, next int) {
	size, at := varint(data, at, int32Bits)
	key, at = take(data, at, size)
	size, at = varint(data, at, int32Bits)
	value, at = take(data, at, size)
	return key, value, at
}

// decode returns the record that was parsed from data.
func (l *layout) decode(b Batch, data []byte) Record {
	r := Record{
		Offset:    b.BaseOffset() + kafka.Offset(l.offsetDelta),
		Timestamp: b.baseTimestamp() + l.timestampDelta,
		Key:       l.key.in(data),
		Value:     l.value.in(data),
	}
	if b.LogAppendTime() {
		r.Timestamp = b.MaxTimestamp()
	}
	at := l.headersAt
	if l.headerCount > 0 { // parse has found them all
		r.Headers = make([]Header, 0, l.headerCount)
	}
	for range l.headerCount {
		var key, value span
		key, value, at = parseHeader(data, at)
		r.Headers = append(r.Headers, Header{Key: string(key.in(data)), Value: value.in(data)})
	}
	return r
}

func (s span) in(data []byte) []byte {
	if s.size < 0 {
		return nil
	}
	return data[s.at : s.at+s.size : s.at+s.size]
}

// How many bits the longest varint of each type holds.
const (
	int32Bits = 7 * binary.MaxVarintLen32
	int64Bits = 7 * binary.MaxVarintLen64
)

// varint reads a zigzag varint. Like take, it fails by returning a position past
// the end, where every later read fails too, so a record needs only one check.
func varint(data []byte, at int, bits uint) (value int64, next int) {
	var u uint64
	for shift := uint(0); shift < bits && uint(at) < uint(len(data)); shift += 7 {
		b := data[at]
		at++
		u |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return int64(u>>1) ^ -int64(u&1), at
		}
	}
	return 0, len(data) + 1
}

// shortVarint is varint for one or two bytes.
func shortVarint(data []byte, at int) (value, next int) {
	if at+1 >= len(data) {
		return 0, len(data) + 1
	}
	u := int(data[at])
	if u >= 0x80 {
		if at++; data[at] >= 0x80 {
			return 0, len(data) + 1
		}
		u += int(data[at])<<7 - 0x80
	}
	return u>>1 ^ -(u & 1), at + 1
}

// take steps over a key or a value.
func take(data []byte, at int, size int64) (s span, next int) {
	if size < -1 || size > int64(len(data)-at) {
		return span{}, len(data) + 1
	}
	return span{at, int(size)}, at + max(int(size), 0)
}
