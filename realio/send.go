package realio

import (
	"bytes"
	"errors"
	"io"
	"net"

	"golang.org/x/sys/unix"

	"odradek/node/env"
)

const (
	// A range up to this size is copied: one write beats a sendfile and its header.
	maxCopiedRangeBytes = 32 << 10
	// maxGatherBytes bounds what is put together for one write.
	maxGatherBytes = 256 << 10
)

// Send writes what it can at once, and leaves the rest to the writer. Large
// ranges always go there, so that a cold read stalls no machine.
func (c *conn) Send(spans ...env.Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil || c.closing {
		releaseRanges(spans)
		return
	}
	if c.tunnel != nil {
		c.tunnel.signal()
	}
	if c.usable() && c.tunnel == nil && !c.writing && gatherable(spans) == len(spans) {
		if err := c.gather(spans, c.sendNow); err != nil {
			c.end(err)
			go c.fail(err)
		}
	} else {
		for _, s := range spans {
			c.enqueue(s)
		}
	}
	c.startWriter()
}

func (c *conn) sendNow(p []byte) error {
	n, err := writeSocket(c.fd, p)
	if err != nil && !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
		return err
	}
	c.enqueue(env.Span{Bytes: p[max(n, 0):]})
	return nil
}

// enqueue cuts long bytes into pieces, so that Unsent shows a slow peer's progress.
func (c *conn) enqueue(s env.Span) {
	for ; len(s.Bytes) > maxGatherBytes; s.Bytes = s.Bytes[maxGatherBytes:] {
		c.enqueue(env.Span{Bytes: s.Bytes[:maxGatherBytes]})
	}
	if size := spanBytes(s); size > 0 {
		c.queue = append(c.queue, env.Span{Bytes: bytes.Clone(s.Bytes), Range: s.Range})
		c.unsent += size
	}
}

func spanBytes(s env.Span) int64 { return int64(len(s.Bytes)) + s.Range.Size }

func totalBytes(spans []env.Span) (total int64) {
	for _, s := range spans {
		total += spanBytes(s)
	}
	return total
}

// gatherable counts the leading spans that are worth copying into one write.
func gatherable(spans []env.Span) int {
	var total int64
	for i, s := range spans {
		if total += spanBytes(s); s.Range.Size > maxCopiedRangeBytes || total > maxGatherBytes {
			return i
		}
	}
	return len(spans)
}

// gather hands the spans to write as one piece, and releases their ranges.
func (c *conn) gather(spans []env.Span, write func([]byte) error) error {
	if len(spans) == 1 && spans[0].Range.Pin == nil {
		return write(spans[0].Bytes)
	}
	defer releaseRanges(spans)
	buffer := c.owner.process.budget.memory.Buffer(int(totalBytes(spans)))
	defer buffer.Release()
	p, n := buffer.Bytes(), 0
	for _, s := range spans {
		n += copy(p[n:], s.Bytes)
		if r := s.Range; r.Size > 0 {
			if _, err := r.Pin.ReadAt(p[n:n+int(r.Size)], r.Position); err != nil {
				return err
			}
			n += int(r.Size)
		}
	}
	return write(p[:n])
}

func (c *conn) startWriter() {
	if c.usable() && !c.writing && len(c.queue) > 0 {
		c.writing = true
		go c.write()
	}
}

// write empties the queue, and may block.
func (c *conn) write() {
	for {
		spans, drained := c.nextSpans()
		if drained {
			c.owner.deliver(env.Event{Kind: env.Drained, Conn: c})
		}
		if spans == nil {
			return
		}
		if err := c.writeSpans(spans); err != nil {
			c.fail(err)
			return
		}
	}
}

// nextSpans takes the queue. If it is empty the writer ends.
func (c *conn) nextSpans() (spans []env.Span, drained bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return nil, false
	}
	if spans, c.queue = c.queue, nil; len(spans) > 0 {
		return spans, false
	}
	if c.closing {
		c.end(net.ErrClosed)
	}
	drained, c.awaited, c.writing = c.awaited, false, false
	return nil, drained
}

func (c *conn) writeSpans(spans []env.Span) (err error) {
	for len(spans) > 0 && err == nil {
		n := gatherable(spans)
		if n > 0 {
			err = c.gather(spans[:n], c.writeAll)
		} else {
			n, err = 1, c.writeLarge(spans[0])
		}
		spans = spans[n:]
	}
	releaseRanges(spans)
	return err
}

func (c *conn) wrote(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.unsent -= bytes
	}
}

func (c *conn) writeAll(p []byte) error {
	var to io.Writer = c.tcp
	if c.tunnel != nil {
		to = c.tunnel.stream
	}
	n, err := to.Write(p)
	c.wrote(int64(n))
	return err
}

// writeLarge sends a span's range with sendfile, in one packet with its bytes.
func (c *conn) writeLarge(s env.Span) error {
	if s.Range.Size == 0 {
		return c.writeAll(s.Bytes)
	}
	defer s.Range.Release()
	if c.tunnel != nil {
		return c.writeCopied(s)
	}
	file, position, end := s.Range.Pin.(*pin), s.Range.Position, s.Range.Position+s.Range.Size
	var failure error
	err := c.raw.Write(func(socket uintptr) (done bool) {
		for position < end {
			var n int
			if len(s.Bytes) > 0 {
				n, failure = unix.SendmsgN(int(socket), s.Bytes, nil, nil, moreFollows)
				s.Bytes = s.Bytes[max(n, 0):]
			} else {
				n, failure = file.sendTo(int(socket), position, end-position)
				position += int64(n)
			}
			if c.wrote(int64(max(n, 0))); errors.Is(failure, unix.EAGAIN) {
				failure = nil
				return position == end
			}
			if failure != nil && !errors.Is(failure, unix.EINTR) {
				return true
			}
		}
		failure = nil
		return true
	})
	return errors.Join(err, failure)
}
