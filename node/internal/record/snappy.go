package record

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/snappy"
)

// Snappy comes as one raw block, or in the framing of xerial's Java library: a
// header, then blocks that each follow their length.
const (
	xerialMagic      = "\x82SNAPPY\x00"
	xerialHeader     = xerialMagic + "\x00\x00\x00\x01" + "\x00\x00\x00\x01" // version, oldest compatible
	xerialBlockBytes = 32 << 10

	// snappyMaxRatio bounds what a block can hold: at best 3 bytes copy 64.
	snappyMaxRatio = 22
)

func decompressSnappy(dst, src []byte, limit int) ([]byte, error) {
	if len(src) < len(xerialHeader) || !bytes.HasPrefix(src, []byte(xerialMagic)) {
		return decompressSnappyBlock(dst, src, limit)
	}
	for src = src[len(xerialHeader):]; len(src) > 0; {
		if len(src) < 4 || int64(binary.BigEndian.Uint32(src)) > int64(len(src)-4) {
			return dst, errCutShort
		}
		end := 4 + int(binary.BigEndian.Uint32(src))
		var err error
		if dst, err = decompressSnappyBlock(dst, src[4:end], limit); err != nil {
			return dst, err
		}
		src = src[end:]
	}
	return dst, nil
}

func decompressSnappyBlock(dst, block []byte, limit int) ([]byte, error) {
	size, err := snappy.DecodedLen(block)
	switch {
	case err != nil || size/snappyMaxRatio > len(block):
		return dst, snappy.ErrCorrupt
	case size > limit-len(dst):
		return dst, errOverLimit
	}
	dst = reserve(dst, size, limit)
	// The plain decoder also takes S2's extensions, which no consumer could read.
	if _, err := snappy.DecodeStrict(dst[len(dst):], block); err != nil {
		return dst, err
	}
	return dst[:len(dst)+size], nil
}

// compressSnappy writes xerial's framing, as Kafka does.
func compressSnappy(dst, src []byte) []byte {
	dst = append(dst, xerialHeader...)
	for chunk := range slices.Chunk(src, xerialBlockBytes) {
		dst = slices.Grow(dst, 4+snappy.MaxEncodedLen(len(chunk)))
		block := snappy.Encode(dst[len(dst)+4:cap(dst)], chunk)
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(block)))
		dst = dst[:len(dst)+len(block)]
	}
	return dst
}
