package record

import (
	"errors"
	"fmt"
	"strconv"

	"odradek/node/env"
)

// Codec is a way to compress the records of a batch.
type Codec int8

// The codecs, by their numbers in a batch's attributes.
const (
	None Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

// String is Kafka's name for the codec.
func (c Codec) String() string {
	if c < None || c > Zstd {
		return "codec " + strconv.Itoa(int(c))
	}
	return [...]string{"none", "gzip", "snappy", "lz4", "zstd"}[c]
}

// defaultLevel asks each codec for the level that Kafka uses by default.
const defaultLevel = 0

// keptScratchBytes is the most scratch memory that survives Trim.
const keptScratchBytes = 4 << 20

var (
	errOverLimit    = errors.New("the output is over its limit")
	errCutShort     = errors.New("the stream is cut short")
	errUnknownCodec = errors.New("there is no such codec")
)

// Codecs is the state of the compressors and decompressors, each made on first
// use. The zero value is ready. It serves one machine at a time.
type Codecs struct {
	// Frugal makes Admit give up on a batch that decompresses to over frugalBytes, and set Starved.
	// It has then not judged the batch, nor changed it.
	Frugal, Starved bool

	scratch []byte // what was decompressed last
	sifted  []byte // the records that Sift kept last
	work    int    // see Work
	gzip    gzipCodec
	lz4     lz4Codec
	zstd    zstdCodec
}

// BorrowCodecs takes the Codecs that a machine put back, or makes new ones. The
// caller returns them with [env.Memory.PutScratch].
func BorrowCodecs(memory env.Memory) *Codecs {
	if c, ok := memory.TakeScratch().(*Codecs); ok {
		c.work, c.Frugal, c.Starved = 0, false, false
		return c
	}
	return new(Codecs)
}

// Work counts the bytes that were decompressed or packed anew since c was borrowed.
// A few bytes on the wire can be any amount of that.
func (c *Codecs) Work() int { return c.work }

// Trim lets go of the memory that an unusually large batch needed.
func (c *Codecs) Trim() {
	if cap(c.scratch) > keptScratchBytes {
		c.scratch = nil
	}
	if cap(c.sifted) > keptScratchBytes {
		c.sifted = nil
	}
}

// decompress returns what src holds, or errOverLimit if that is over limit bytes.
// The result is src itself or c's scratch memory.
func (c *Codecs) decompress(codec Codec, src []byte, limit int) ([]byte, error) {
	var err error
	switch codec {
	case None:
		return src, nil
	case Gzip:
		c.scratch, err = c.gzip.decompress(c.scratch[:0], src, limit)
	case Snappy:
		c.scratch, err = decompressSnappy(c.scratch[:0], src, limit)
	case LZ4:
		c.scratch, err = decompressLZ4(c.scratch[:0], src, limit)
	case Zstd:
		c.scratch, err = c.zstd.decompress(c.scratch[:0], src, limit)
	default:
		err = errUnknownCodec
	}
	if err != nil {
		c.work += limit // it may have come that far
		return c.scratch, err
	}
	c.work += len(c.scratch)
	return c.scratch, nil
}

// compress appends src to dst.
func (c *Codecs) compress(dst []byte, codec Codec, level int, src []byte) ([]byte, error) {
	switch codec {
	case None:
		return append(dst, src...), nil
	case Gzip:
		return c.gzip.compress(dst, src, level)
	case Snappy:
		return compressSnappy(dst, src), nil
	case LZ4:
		return c.lz4.compress(dst, src, level)
	case Zstd:
		return c.zstd.compress(dst, src, level)
	default:
		return nil, fmt.Errorf("%s: %w", codec, errUnknownCodec)
	}
}

// reserve makes room for n more bytes, of which there will never be more than
// most in all. It grows in long steps, so a large batch leaves little garbage.
func reserve(dst []byte, n, most int) []byte {
	if n <= cap(dst)-len(dst) {
		return dst
	}
	size := max(4*cap(dst), 64<<10, len(dst)+n)
	if size > most/2 {
		size = max(most, len(dst)+n)
	}
	return append(make([]byte, 0, size), dst...)
}
