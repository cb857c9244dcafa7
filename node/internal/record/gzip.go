package record

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

type gzipCodec struct {
	source bytes.Reader
	reader gzip.Reader
	writer *gzip.Writer
	level  int // of writer
}

func (g *gzipCodec) decompress(dst, src []byte, limit int) ([]byte, error) {
	g.source.Reset(src)
	defer g.source.Reset(nil)
	if err := g.reader.Reset(&g.source); err != nil {
		return dst, err
	}
	for {
		// Only a byte past the limit tells a stream that is too long from one that just fits.
		dst = reserve(dst, 1, limit+1)
		n, err := g.reader.Read(dst[len(dst):min(cap(dst), limit+1)])
		dst = dst[:len(dst)+n]
		switch {
		case len(dst) > limit:
			return dst, errOverLimit
		case errors.Is(err, io.EOF):
			return dst, nil
		case err != nil:
			return dst, err
		}
	}
}

func (g *gzipCodec) compress(dst, src []byte, level int) ([]byte, error) {
	if level == defaultLevel {
		level = gzip.DefaultCompression
	}
	if g.writer == nil || g.level != level {
		writer, err := gzip.NewWriterLevel(nil, level)
		if err != nil {
			return nil, err
		}
		g.writer, g.level = writer, level
	}
	out := bytes.NewBuffer(dst)
	g.writer.Reset(out)
	if _, err := g.writer.Write(src); err != nil {
		return nil, err
	}
	err := g.writer.Close()
	return out.Bytes(), err
}
