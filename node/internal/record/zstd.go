package record

import (
	"errors"

	"github.com/klauspost/compress/zstd"
)

// zstdMaxWindowBytes is the largest window that the reference decoder, and so
// most consumers, will accept.
const zstdMaxWindowBytes = 128 << 20

type zstdCodec struct {
	decoder *zstd.Decoder
	encoder *zstd.Encoder
	level   zstd.EncoderLevel // of encoder
}

// decompress never lets the decoder allocate: when the output does not fit, it
// starts again with more room. A frame need not state its size, and may lie.
func (z *zstdCodec) decompress(dst, src []byte, limit int) ([]byte, error) {
	if z.decoder == nil {
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1),
			zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(zstdMaxWindowBytes))
		if err != nil {
			return dst, err
		}
		z.decoder = decoder
	}
	for dst = reserve(dst, 1, limit); ; dst = reserve(dst, cap(dst)+1, limit) {
		out, err := z.decoder.DecodeAll(src, dst[:0:min(cap(dst), limit)])
		switch {
		case err == nil:
			return dst[:len(out)], nil
		case !errors.Is(err, zstd.ErrDecoderSizeExceeded):
			return dst, err
		case cap(dst) >= limit:
			return dst, errOverLimit
		}
	}
}

func (z *zstdCodec) compress(dst, src []byte, level int) ([]byte, error) {
	wanted := zstd.SpeedDefault
	if level != defaultLevel {
		wanted = zstd.EncoderLevelFromZstd(level)
	}
	if z.encoder == nil || z.level != wanted {
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(wanted),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
		if err != nil {
			return nil, err
		}
		z.encoder, z.level = encoder, wanted
	}
	return z.encoder.EncodeAll(src, dst), nil
}
