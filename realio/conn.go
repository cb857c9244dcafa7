package realio

import (
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"odradek/node/env"
)

// lingerTime is how long a closed connection may take to send what is queued.
const lingerTime = 5 * time.Second

// A conn is a TCP socket. Its machine reads and writes the descriptor directly,
// without blocking. One goroutine tells the machine when bytes arrive, and
// another exists only while there is something left to write.
type conn struct {
	owner    *actor
	remote   string
	tunnel   *tunnel // nil without TLS
	disowned bool    // the machine has closed it; the machine's to read and write

	// mu is held across direct calls on fd, which is open while usable.
	mu      sync.Mutex
	tcp     *net.TCPConn // nil until established
	raw     syscall.RawConn
	fd      int
	err     error
	closing bool
	writing bool
	queue   []env.Span
	unsent  int64
	awaited bool // Unsent has reported a backlog
}

func (c *conn) Remote() string { return c.remote }

func (c *conn) usable() bool { return c.tcp != nil && c.err == nil }

// serve attaches the socket and reports arrivals until it is closed.
func (c *conn) serve(tcp *net.TCPConn) {
	if c.tunnel != nil {
		c.serveTunnel(tcp)
		return
	}
	raw, err := c.attach(tcp)
	if err != nil {
		_ = tcp.Close()
		c.fail(err)
		return
	}
	// The poller is edge-triggered, and it calls back once for each edge.
	c.fail(raw.Read(func(uintptr) bool {
		c.owner.deliver(env.Event{Kind: env.Readable, Conn: c})
		return false
	}))
}

func (c *conn) attach(tcp *net.TCPConn) (syscall.RawConn, error) {
	options := &c.owner.process.options
	if options.SendBufferBytes > 0 {
		_ = tcp.SetWriteBuffer(options.SendBufferBytes) // a hint, which the system may clamp
	}
	if options.ReceiveBufferBytes > 0 {
		_ = tcp.SetReadBuffer(options.ReceiveBufferBytes)
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil || c.owner.hasEnded() && len(c.queue) == 0 {
		return nil, net.ErrClosed
	}
	if err := raw.Control(func(fd uintptr) { c.fd = int(fd) }); err != nil {
		return nil, err
	}
	c.tcp, c.raw = tcp, raw
	if c.closing {
		_ = tcp.SetWriteDeadline(time.Now().Add(lingerTime))
	}
	c.startWriter()
	return raw, nil
}

func (c *conn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tunnel != nil && c.err == nil {
		return c.tunnel.take(p)
	}
	for c.usable() {
		n, err := readSocket(c.fd, p)
		switch {
		case err == nil && n == 0:
			return 0, io.EOF // the peer may still be reading
		case err == nil:
			return n, nil
		case errors.Is(err, unix.EAGAIN):
			return 0, nil
		case !errors.Is(err, unix.EINTR):
			c.end(err)
		}
	}
	return 0, c.err
}

func (c *conn) Unsent() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awaited = c.awaited || c.unsent > 0
	return c.unsent
}

func (c *conn) Close() {
	if c.disowned {
		return
	}
	c.disowned = true
	c.owner.disown(c)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closing = true
	switch {
	case c.unsent == 0:
		c.end(net.ErrClosed)
	case c.usable():
		_ = c.tcp.SetWriteDeadline(time.Now().Add(lingerTime))
	}
}

// Abort implements env.Abortable.
func (c *conn) Abort() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(env.ErrReset)
}

// fail breaks the stream from outside the machine, and lets the machine know.
func (c *conn) fail(err error) {
	c.mu.Lock()
	c.end(err)
	c.mu.Unlock()
	c.owner.deliver(env.Event{Kind: env.Readable, Conn: c})
}

// end closes the socket and drops what is queued. The first error stands.
func (c *conn) end(err error) {
	if c.err != nil {
		return
	}
	c.err = networkError(err)
	releaseRanges(c.queue)
	if c.queue, c.unsent = nil, 0; c.tunnel != nil {
		c.tunnel.signal()
	}
	if c.tcp == nil {
		return
	}
	if c.tunnel != nil && errors.Is(err, net.ErrClosed) {
		go c.tunnel.stream.Close() //nolint:errcheck // it tells the peer if it can
		return
	}
	if !errors.Is(err, net.ErrClosed) {
		if !errors.Is(c.err, env.ErrReset) {
			c.err = fmt.Errorf("%w: %w", env.ErrReset, c.err)
		}
		_ = c.tcp.SetLinger(0) // the peer must not take half a reply for an orderly end
	}
	// Close waits for the poller's callback, which may be running this very call.
	go c.tcp.Close() //nolint:errcheck // nothing is left to do about it
}

func releaseRanges(spans []env.Span) {
	for _, s := range spans {
		s.Range.Release()
	}
}
