package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/pierrec/lz4/v4"
)

// The LZ4 frame format. It is walked here, and only blocks go to the library,
// whose stream reader would copy every byte once more.
const (
	lz4Magic = "\x04\x22\x4d\x18"

	lz4Version1          = 0x40
	lz4IndependentBlocks = 0x20
	lz4BlockChecksums    = 0x10
	lz4ContentSize       = 0x08
	lz4ContentChecksum   = 0x04

	lz4Blocks64KiB = 0x40
	lz4StoredBlock = 1 << 31

	// lz4MaxRatio bounds what a block can hold: each byte lengthens a match by 255 at most.
	lz4MaxRatio = 255
	// lz4FastLevel is the default of compression.lz4.level, which selects the fast compressor.
	lz4FastLevel = 9
)

// lz4Frame is what a frame's descriptor says.
type lz4Frame struct {
	maxBlockBytes int
	blockTrailer  int // bytes of checksum behind each block
	frameTrailer  int // and behind the last
}

// parseLZ4Frame accepts the frames that Kafka's Java consumer can read.
func parseLZ4Frame(src []byte) (frame lz4Frame, blocks []byte, err error) {
	src, ok := bytes.CutPrefix(src, []byte(lz4Magic))
	if !ok || len(src) < 2 {
		return frame, nil, errors.New("the frame's header is missing")
	}
	flags, sizes, end := src[0], src[1], 2
	if flags&lz4ContentSize != 0 {
		end += 8
	}
	switch {
	case len(src) <= end:
		return frame, nil, errCutShort
	case flags&^(lz4BlockChecksums|lz4ContentSize|lz4ContentChecksum) != lz4Version1|lz4IndependentBlocks:
		return frame, nil, errors.New("only version 1 with independent blocks and no dictionary is supported")
	case sizes&^0x30 != lz4Blocks64KiB || src[end] != lz4DescriptorChecksum(src[:end]):
		return frame, nil, errors.New("the frame's descriptor is corrupt")
	}
	frame.maxBlockBytes = 1 << (8 + 2*(sizes>>4))
	if flags&lz4BlockChecksums != 0 {
		frame.blockTrailer = 4
	}
	if flags&lz4ContentChecksum != 0 {
		frame.frameTrailer = 4
	}
	return frame, src[end+1:], nil
}

func lz4DescriptorChecksum(descriptor []byte) byte { return byte(xxHash32(descriptor) >> 8) }

// decompressLZ4 skips the checksum of the content, as Kafka does. The batch's
// CRC has covered the same bytes.
func decompressLZ4(dst, src []byte, limit int) ([]byte, error) {
	frame, src, err := parseLZ4Frame(src)
	if err != nil {
		return dst, err
	}
	most := limit + frame.maxBlockBytes // a block does not state what it holds
	for len(src) >= 4 {
		word := binary.LittleEndian.Uint32(src)
		size := int(word &^ lz4StoredBlock)
		src = src[4:]
		switch {
		case size == 0 && len(src) == frame.frameTrailer:
			return dst, nil
		case size == 0 || size > frame.maxBlockBytes || size+frame.blockTrailer > len(src):
			return dst, errors.New("a block's size does not fit the frame")
		case frame.blockTrailer > 0 && binary.LittleEndian.Uint32(src[size:]) != xxHash32(src[:size]):
			return dst, errors.New("a block's checksum is wrong")
		}
		if word&lz4StoredBlock != 0 {
			dst = append(reserve(dst, size, most), src[:size]...)
		} else {
			room := min(frame.maxBlockBytes, size*lz4MaxRatio)
			dst = reserve(dst, room, most)
			n, err := lz4.UncompressBlock(src[:size], dst[len(dst):len(dst)+room])
			if err != nil {
				return dst, err
			}
			dst = dst[:len(dst)+n]
		}
		if len(dst) > limit {
			return dst, errOverLimit
		}
		src = src[size+frame.blockTrailer:]
	}
	return dst, errCutShort
}

type lz4Codec struct {
	fast *lz4.Compressor
	high *lz4.CompressorCCompatHC
}

func (l *lz4Codec) compress(dst, src []byte, level int) ([]byte, error) {
	dst = append(dst, lz4Magic...)
	dst = append(dst, lz4Version1|lz4IndependentBlocks, lz4Blocks64KiB)
	dst = append(dst, lz4DescriptorChecksum(dst[len(dst)-2:]))
	for chunk := range slices.Chunk(src, 64<<10) {
		dst = slices.Grow(dst, 4+lz4.CompressBlockBound(len(chunk)))
		n, err := l.compressBlock(chunk, dst[len(dst)+4:cap(dst)], level)
		switch {
		case err != nil:
			return nil, err
		case n < len(chunk):
			dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
			dst = dst[:len(dst)+n]
		default:
			dst = binary.LittleEndian.AppendUint32(dst, uint32(len(chunk))|lz4StoredBlock)
			dst = append(dst, chunk...)
		}
	}
	return binary.LittleEndian.AppendUint32(dst, 0), nil
}

func (l *lz4Codec) compressBlock(src, dst []byte, level int) (int, error) {
	if level == defaultLevel || level == lz4FastLevel {
		if l.fast == nil {
			l.fast = new(lz4.Compressor)
		}
		return l.fast.CompressBlock(src, dst)
	}
	if l.high == nil {
		l.high = new(lz4.CompressorCCompatHC)
	}
	l.high.Level = min(lz4.CompressionLevel(level), lz4.CCompatLevel12)
	return l.high.CompressBlock(src, dst)
}
