package log

import (
	"errors"
	"fmt"
	"io"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// How much one read of a segment asks for.
const (
	// lookupWindowBytes spans an index interval of the default size.
	lookupWindowBytes = 8 << 10
	// scanWindowBytes is small enough to be summed while it is still in the CPU's cache.
	scanWindowBytes = 256 << 10
)

// A DamageError says that a file does not hold what was synced to it.
type DamageError struct {
	Path     string
	Position int64
	Problem  string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged at position %d: %s", e.Path, e.Position, e.Problem)
}

// A source is a segment's batches, through its file or a pin.
type source struct {
	path         string
	base, sparse kafka.Offset
	file         io.ReaderAt
}

func (s *segment) damage(position int64, format string, args ...any) *DamageError {
	return (&source{path: s.path}).damage(position, format, args...)
}

func (s *source) damage(position int64, format string, args ...any) *DamageError {
	return &DamageError{Path: s.path, Position: position, Problem: fmt.Sprintf(format, args...)}
}

// A reader reads the batches of a segment through a window, so it needs the
// same memory whatever size a batch claims. What is wrong with the bytes it
// reports as a [DamageError], and a failure to read them as any other error.
type reader struct {
	source
	end int64

	buffer   env.Buffer
	head     record.Batch // a copy of the header read last
	room     []byte
	window   []byte // the part of room that was read
	windowAt int64
}

func (l *Log) reader(s *segment, end int64, windowBytes int) reader {
	return source{s.path, s.Base, l.bounds.Sparse, s.file}.reader(end, windowBytes, l.env.Memory)
}

func (s source) reader(end int64, windowBytes int, memory env.Memory) reader {
	buffer := memory.Buffer(windowBytes)
	bytes := buffer.Bytes()[:windowBytes]
	return reader{source: s, end: end, buffer: buffer, head: bytes[:record.HeaderBytes], room: bytes[record.MaxMarkerBytes:]}
}

func (r *reader) release() { r.buffer.Release() }

// from returns the window from position on, moving it if that is under need bytes.
func (r *reader) from(position int64, need int) ([]byte, error) {
	if position < r.windowAt || position+int64(need) > r.windowAt+int64(len(r.window)) {
		if position+int64(need) > r.end {
			return nil, r.damage(position, "the batch's header is cut short")
		}
		r.window, r.windowAt = r.room[:min(int64(len(r.room)), r.end-position)], position
		if err := r.read(r.window, position); err != nil {
			r.window = nil
			return nil, err
		}
	}
	return r.window[position-r.windowAt:], nil
}

// header returns the header at position, or all of a marker. It lasts until the next call.
func (r *reader) header(position int64) (record.Batch, error) {
	data, err := r.from(position, record.HeaderBytes)
	if err != nil {
		return nil, err
	}
	r.head = append(r.head[:0], data[:record.HeaderBytes]...)
	if err := r.head.CheckHeader(); err != nil {
		return nil, r.damage(position, "%v", err)
	}
	if left := r.end - position; r.head.Size() > left {
		return nil, r.damage(position, "the batch has %d bytes, but only %d are left", r.head.Size(), left)
	}
	if size := r.head.Size(); r.head.Control() && size <= record.MaxMarkerBytes {
		if data, err = r.from(position, int(size)); err != nil {
			return nil, err
		}
		r.head = append(r.head[:0], data[:size]...)
	}
	return r.head, nil
}

// next is header for a batch that must start at the offset base, or after a gap from there.
func (r *reader) next(position int64, base kafka.Offset) (record.Batch, error) {
	b, err := r.header(position)
	if err == nil && !follows(b.BaseOffset(), base, r.sparse) {
		return nil, r.damage(position, "the batch starts at offset %d instead of %d", b.BaseOffset(), base)
	}
	return b, err
}

// indexed is header for the batch that an entry of the offset index names.
func (r *reader) indexed(e Entry) (record.Batch, error) {
	if e.Key == beforeFirst {
		return r.next(0, r.base)
	}
	b, err := r.header(e.Value)
	if want := r.base + kafka.Offset(e.Key); err == nil && b.LastOffset() != want {
		return nil, r.damage(e.Value, "the batch ends at offset %d instead of %d", b.LastOffset(), want)
	}
	return b, err
}

// verified is next for a batch that must also match its CRC.
func (r *reader) verified(position int64, base kafka.Offset) (record.Batch, error) {
	b, err := r.next(position, base)
	if err != nil {
		return nil, err
	}
	var sum uint32
	for at, end := position+record.ChecksumStart, position+b.Size(); at < end; {
		data, err := r.from(at, 1)
		if err != nil {
			return nil, err
		}
		data = data[:min(int64(len(data)), end-at)]
		sum, at = record.Checksum(sum, data), at+int64(len(data))
	}
	if err := b.MatchCRC(sum); err != nil {
		return nil, r.damage(position, "%v", err)
	}
	return b, nil
}

// sound is verified for a batch of a known epoch, which no CRC covers.
func (r *reader) sound(position int64, base kafka.Offset, epoch kafka.LeaderEpoch) (record.Batch, error) {
	b, err := r.verified(position, base)
	if err == nil && b.LeaderEpoch() != epoch {
		return nil, r.damage(position, "the batch has leader epoch %d instead of %d", b.LeaderEpoch(), epoch)
	}
	return b, err
}

// whole is verified for all of a batch's bytes, which last until the next call.
func (r *reader) whole(position int64, base kafka.Offset) (record.Batch, error) {
	head, err := r.verified(position, base)
	if err != nil {
		return nil, err
	}
	size := int(head.Size())
	if size > len(r.room) {
		b := make(record.Batch, size)
		return b, r.read(b, position)
	}
	data, err := r.from(position, size)
	if err != nil {
		return nil, err
	}
	return data[:size], nil
}

// each visits the verified headers from a position to the reader's end.
func (r *reader) each(position int64, base kafka.Offset, visit func(header record.Batch)) error {
	for position < r.end {
		b, err := r.verified(position, base)
		if err != nil {
			return err
		}
		visit(b)
		position, base = position+b.Size(), b.LastOffset()+1
	}
	return nil
}

func (s *source) read(into []byte, position int64) error {
	n, err := s.file.ReadAt(into, position)
	if errors.Is(err, io.EOF) {
		return s.damage(position+int64(n), "the file has become shorter than what was written to it")
	}
	return err
}
