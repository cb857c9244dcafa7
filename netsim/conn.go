package netsim

import (
	"io"
	"math/rand/v2"
	"time"

	"odradek/node/env"
)

// lingerTime is how long a closed connection may take to send what is queued.
const lingerTime = 5 * time.Second

// A conn is one end of a stream. This file is what its machine sees, and
// transport.go is what happens between the two ends.
type conn struct {
	host    *Host
	sockets *Sockets // nil in a listener's backlog
	peer    *conn    // nil until the dial has reached a listener
	remote  string
	random  *rand.Rand
	out     path

	established bool
	abandoned   bool // its machine has closed it, or has ended
	gone        bool // the host has forgotten it
	vanished    bool // in a power cut

	queue     []env.Span
	unsent    int64
	awaited   bool // Unsent has reported a backlog
	scheduled bool // a transmit is on its way
	window    int  // how much more the peer can take

	inbox []byte
	err   error // what Read returns behind the inbox
	armed bool  // the next arrival is worth a Readable
}

func (h *Host) newConn(remote string, to *Host, port int, random *rand.Rand) *conn {
	c := &conn{host: h, remote: remote, random: random, window: h.network.options.BufferBytes, armed: true}
	c.out = path{from: h, to: to, port: port, random: random, timeOut: c.timeOut}
	h.conns = append(h.conns, c)
	return c
}

func (c *conn) Remote() string { return c.remote }

func (c *conn) Read(p []byte) (int, error) {
	c.sockets.mustBeRunning("Read")
	if len(p) == 0 {
		panic("netsim: Read into an empty slice")
	}
	if c.abandoned {
		return 0, io.ErrClosedPipe
	}
	if len(c.inbox) == 0 {
		c.armed = c.err == nil
		return 0, c.err
	}
	if limit := c.host.network.options.ReadBytes; limit > 0 && len(p) > limit {
		p = p[:limit]
	}
	n := copy(p, c.inbox)
	c.inbox = c.inbox[n:]
	c.peer.window += n
	c.peer.transmitLater()
	return n, nil
}

func (c *conn) Send(spans ...env.Span) {
	c.sockets.mustBeRunning("Send")
	hasRange := false
	for _, s := range spans {
		if c.gone || c.abandoned {
			s.Range.Release()
			continue
		}
		if (s.Range.Size > 0) != (s.Range.Pin != nil) {
			panic("netsim: Send of a range with a pin and no bytes, or with bytes and no pin")
		}
		if size := int64(len(s.Bytes)) + s.Range.Size; size > 0 {
			c.queue = append(c.queue, env.Span{Bytes: append(c.host.network.allot(len(s.Bytes))[:0], s.Bytes...), Range: s.Range})
			c.unsent += size
			c.host.network.sentBytes[c.out.port] += size
		}
		hasRange = hasRange || s.Range.Size > 0
	}
	switch {
	case hasRange && c.random.IntN(2) == 0:
		// As a real connection leaves sendfile to its writer.
		c.transmitLater()
	case !c.scheduled:
		c.transmit()
	}
}

func (c *conn) Unsent() int64 {
	c.sockets.mustBeRunning("Unsent")
	c.awaited = c.awaited || c.unsent > 0
	return c.unsent
}

func (c *conn) Close() {
	c.sockets.mustBeRunning("Close")
	c.close()
}

func (c *conn) close() {
	if c.abandoned {
		return
	}
	c.abandoned = true
	if c.unsent == 0 {
		c.hangUp()
		return
	}
	c.host.network.scheduler.After(lingerTime, func() { c.abort(env.ErrReset) })
}

// wake reports an arrival, if the machine has asked for one by reading.
func (c *conn) wake() {
	if c.armed && c.sockets != nil {
		c.armed = false
		c.notify(env.Readable)
	}
}

func (c *conn) notify(kind env.Kind) {
	if !c.abandoned {
		c.sockets.owner.Notify(env.Event{Kind: kind, Conn: c})
	}
}

// fail breaks this end. Systems differ on whether what had arrived can still be read.
func (c *conn) fail(err error) {
	if c.gone {
		return
	}
	if c.err == nil {
		c.err = err
		if c.random.IntN(2) == 0 {
			c.inbox = nil
		}
	}
	// A machine that waits for Drained must hear that none will come.
	c.armed = c.armed || c.awaited
	c.free()
	c.wake()
}

func (c *conn) free() {
	c.gone = true
	c.dropQueue()
	c.host.conns = without(c.host.conns, c)
}

func (c *conn) dropQueue() {
	for i := range c.queue {
		c.queue[i].Range.Release()
	}
	c.queue, c.unsent = nil, 0
}
