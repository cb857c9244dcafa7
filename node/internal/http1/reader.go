package http1

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"odradek/node/env"
)

// The limits of a head. A token can be long.
const (
	maxHeadBytes = 32 << 10
	maxFields    = 100
)

const (
	maxChunkLineBytes = 256
	// A read takes from the least to the most of these, by how much has gathered.
	minReadBytes, maxReadBytes = 2 << 10, 64 << 10
)

// A Reader cuts messages out of a stream. Its memory grows with what arrives, not with what a head claims.
type Reader struct {
	in       []byte
	searched int // for the end of a head
	ended    bool

	body       []byte // the chunks so far
	chunkBytes int    // all that they have taken on the wire
	inTrailer  bool
}

// Fill reads once, and reports whether anything came.
func (r *Reader) Fill(conn env.Conn) (progress bool, _ error) {
	r.in = slices.Grow(r.in, min(max(len(r.in), minReadBytes), maxReadBytes))
	n, err := conn.Read(r.in[len(r.in):cap(r.in)])
	r.ended = errors.Is(err, io.EOF)
	r.in = r.in[:len(r.in)+n]
	r.take(0)
	return n > 0, err
}

// Idle reports whether no part of a message is waiting.
func (r *Reader) Idle() bool { return len(r.in) == 0 }

func (r *Reader) take(size int) []byte {
	taken := r.in[:size:size]
	if r.in = r.in[size:]; len(r.in) == 0 {
		r.in = nil
	}
	return taken
}

// Head returns the next one, or nil if it has not arrived whole.
func (r *Reader) Head() (*Head, *Error) {
	const tlsHandshake = 0x16
	if len(r.in) > 0 && r.in[0] == tlsHandshake {
		return nil, Errorf(400, "This listener speaks HTTP without TLS.")
	}
	from := max(r.searched-3, 0)
	end := bytes.Index(r.in[from:], []byte("\r\n\r\n"))
	switch {
	case end < 0 && len(r.in) > maxHeadBytes+3 || from+end > maxHeadBytes:
		return nil, Errorf(431, "A header has at most %d bytes.", maxHeadBytes)
	case end < 0 && bytes.Contains(r.in[from:], []byte("\n\n")):
		return nil, Errorf(400, "A line ends with CR LF.")
	case end < 0:
		r.searched = len(r.in)
		return nil, nil
	}
	r.searched = 0
	// An old client may send an empty line after a body.
	return parseHead(strings.TrimPrefix(string(r.take(from + end + 4)[:from+end]), "\r\n"))
}

// Body returns what follows a head, once that is whole.
func (r *Reader) Body(h *Head, maxBytes int) (body []byte, whole bool, _ *Error) {
	switch {
	case h.length > int64(maxBytes) || h.length == untilClose && len(r.in) > maxBytes:
		return nil, false, tooLarge(maxBytes)
	case h.length == chunked:
		return r.chunks(maxBytes)
	case h.length == untilClose && r.ended:
		return r.take(len(r.in)), true, nil
	case h.length == untilClose || int64(len(r.in)) < h.length:
		return nil, false, nil
	}
	return r.take(int(h.length)), true, nil
}

func tooLarge(maxBytes int) *Error { return Errorf(413, "A body has at most %d bytes here.", maxBytes) }

func (r *Reader) chunks(maxBytes int) (body []byte, whole bool, _ *Error) {
	malformed := &Error{400, "A chunk is malformed."}
	for {
		line, _, found := bytes.Cut(r.in[:min(len(r.in), maxChunkLineBytes)], []byte("\r\n"))
		digits, _, _ := strings.Cut(string(line), ";")
		size, err := strconv.ParseUint(digits, 16, 31)
		end := len(line) + 2
		switch {
		case !found && len(r.in) < maxChunkLineBytes:
			return nil, false, nil
		case !found || !IsValue(string(line)) || err != nil && !r.inTrailer:
			return nil, false, malformed
		case r.chunkBytes > 2*maxBytes+maxHeadBytes || !r.inTrailer && len(r.body)+int(size) > maxBytes:
			return nil, false, tooLarge(maxBytes)
		case r.inTrailer && len(line) == 0:
			r.take(end)
			body, r.body, r.chunkBytes, r.inTrailer = r.body, nil, 0, false
			return body, true, nil
		case r.inTrailer || size == 0:
			r.inTrailer = true
		case len(r.in) < end+int(size)+2:
			return nil, false, nil
		case string(r.in[end+int(size):][:2]) != "\r\n":
			return nil, false, malformed
		default:
			r.body, end = append(r.body, r.in[end:][:size]...), end+int(size)+2
		}
		r.chunkBytes += len(r.take(end))
	}
}
