package wire

import (
	"encoding/binary"

	"odradek/node/env"
)

const (
	sizeBytes = 4
	// prefixBytes is a frame's size and API key, which decide whether it is let in.
	prefixBytes = sizeBytes + 2

	// Small frames are read many at a time. A large one is read up to the next
	// prefix only, so that its successor starts in a buffer of its own, uncopied.
	largeFrameBytes = 64 << 10
	framesPerRead   = 8
	maxReadBytes    = 128 << 10
	// maxTrustedBytes caps how far a connection's last frame vouches for its next.
	maxTrustedBytes = 2 << 20
)

// A Lender is an [env.Memory] or an [env.Budget].
type Lender interface {
	Buffer(size int) env.Buffer
}

// Input cuts a connection's bytes into frames, in pooled buffers. Unless it
// is told to, it never trusts a frame's size: a buffer is at most about twice what
// has arrived, of this frame or of the last. Between frames it holds no memory.
type Input struct {
	Memory Lender

	buffer     env.Buffer
	bytes      []byte // of buffer
	start, end int    // of what is unconsumed in bytes
	last       int    // size of the last frame
	received   int64
}

// Next returns what the next frame claims to be, once that has arrived. The
// caller must refuse a size that is out of bounds before it calls Fill again.
func (in *Input) Next() (size int, key int16, ok bool) {
	if in.end-in.start < sizeBytes {
		return 0, 0, false
	}
	size = int(int32(binary.BigEndian.Uint32(in.bytes[in.start:])))
	if size < MinFrameBytes {
		return size, 0, true
	}
	if in.end-in.start < prefixBytes {
		return 0, 0, false
	}
	return size, int16(binary.BigEndian.Uint16(in.bytes[in.start+sizeBytes:])), true
}

// Frame returns the next frame, without its size, or nil until all of it has
// arrived. It lasts until Consume, or as long as a hold from Retain.
func (in *Input) Frame() []byte {
	size, _, ok := in.Next()
	if !ok || size < 0 || in.end-in.start-sizeBytes < size {
		return nil
	}
	return in.bytes[in.start+sizeBytes:][:size:size]
}

// Retain returns a new hold on the buffer of the next frame.
func (in *Input) Retain() env.Buffer {
	in.buffer.Retain()
	return in.buffer
}

// Consume moves past the frame that Frame returned.
func (in *Input) Consume() {
	size := sizeBytes + len(in.Frame())
	in.last = min(size, maxTrustedBytes)
	if in.start += size; in.start == in.end {
		in.Release()
	}
}

// Fill reads once, while Frame is nil, and reports whether bytes came.
func (in *Input) Fill(conn env.Conn) (bool, error) {
	have, expected, missing := in.end-in.start, in.last, true
	if size, _, ok := in.Next(); ok {
		expected = sizeBytes + size
		missing = in.start+expected > len(in.bytes)
	}
	// Without trust it reads no further than a frame's end, and lets go of a large buffer there.
	wary := in.last == 0 && len(in.bytes) > env.UncountedBufferBytes
	if trusted := in.trusted(); in.end == len(in.bytes) || missing && in.start > 0 && (expected <= trusted || wary && have <= prefixBytes) {
		in.move(max(trusted, min(expected, 2*have)) + prefixBytes)
	}
	limit := len(in.bytes)
	if expected >= largeFrameBytes || wary && !missing {
		limit = min(limit, in.start+expected+prefixBytes)
	}
	n, err := conn.Read(in.bytes[in.end:limit])
	in.received += int64(n)
	if in.end += n; in.start == in.end {
		in.Release()
	}
	return n > 0, err
}

func (in *Input) trusted() int {
	return max(in.last, min(framesPerRead*in.last, maxReadBytes-prefixBytes))
}

// Distrust makes the next frame begin in the smallest buffer, however large the last was.
func (in *Input) Distrust() { in.last = 0 }

// Outgrown returns the size of a frame that has filled its buffer and that the last does not vouch for, or 0.
func (in *Input) Outgrown() int {
	if size, _, ok := in.Next(); ok && in.end == len(in.bytes) && in.Pending() > prefixBytes && sizeBytes+size > in.trusted() {
		return sizeBytes + size + prefixBytes
	}
	return 0
}

// Fit gives that frame a buffer for all of it.
func (in *Input) Fit() { in.move(in.Outgrown()) }

// Held is the size of its buffer.
func (in *Input) Held() int { return len(in.bytes) }

// Received counts all the bytes that have arrived.
func (in *Input) Received() int64 { return in.received }

// move starts a new buffer with what is unconsumed. The old one may still hold
// batches that are on their way to a log.
func (in *Input) move(size int) {
	buffer := in.Memory.Buffer(max(size, env.UncountedBufferBytes))
	have := copy(buffer.Bytes(), in.bytes[in.start:in.end])
	in.Release()
	in.buffer, in.bytes, in.end = buffer, buffer.Bytes(), have
}

// Pending counts the bytes that have arrived and are not consumed.
func (in *Input) Pending() int { return in.end - in.start }

// Release drops what is pending.
func (in *Input) Release() {
	if in.buffer != nil {
		in.buffer.Release()
	}
	in.buffer, in.bytes, in.start, in.end = nil, nil, 0, 0
}
