package broker

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/peer"
	"odradek/node/internal/wire"
)

// A run yields after this many bytes, so that a batch is appended while it is
// still in the processor's cache. A small frame counts as minFrameCost.
const (
	runBytes     = 256 << 10
	minFrameCost = 4 << 10
)

// advance answers what is done, then reads and starts requests until one must wait.
func (c *connection) advance() {
	c.runCost = 0
	c.continueProduce()
	c.answerProduces()
	c.pollFetch()
	for !c.closed && !c.arriving {
		if c.runCost+int(c.out.Size()) >= runBytes && (c.readable || c.in.Pending() > 0) {
			c.yield()
			return
		}
		size, key, announced := c.in.Next()
		var a *api
		if announced {
			var err error
			if a, err = c.judgeFrame(size, key); err != nil {
				c.refuseFrame(err)
				return
			}
		}
		switch frame := c.in.Frame(); {
		case frame == nil:
			if c.readable && !c.makeRoom(a) || !c.fill() {
				return
			}
		case c.broker.shards == nil && !c.listener.Controller && a.key != kmsg.Key(peer.Controller) && !isLogin(a.key):
			c.knock()
			return
		case c.mayStart(a) && c.mayDecode(a, len(frame)):
			c.runCost += max(len(frame), minFrameCost)
			c.start(a, frame)
		case a.key == kmsg.Key(peer.Nudge) && c.fetcher.parked:
			c.answerFetch()
		default:
			return
		}
	}
}

// knock asks for the broker. With ZooKeeper one listener is the controller's and the
// clients', so it accepts before the node serves.
func (c *connection) knock() {
	if !c.knocked {
		c.knocked = true
		c.env.Mail.Send(c.broker.control, Knock{c.env.Mail.Self()})
	}
}

func (c *connection) yield() {
	if !c.resuming {
		c.resuming = true
		c.env.Mail.Send(c.env.Mail.Self(), resume{})
	}
}

func (c *connection) busy() bool { return c.waiting || len(c.produces.calls) > 0 }

func (c *connection) mayStart(a *api) bool {
	if c.meter.holds() {
		return false
	}
	if a.key == kmsg.Produce {
		return !c.waiting && c.produces.hasRoom() && c.maySend()
	}
	return !c.busy() && c.maySend()
}

func (c *connection) start(a *api, frame []byte) {
	if c.tally.on {
		c.tally.startedAt = c.env.Clock.Now()
	}
	err := c.serve(a, frame)
	c.lastActive = c.env.Clock.Now()
	if errors.Is(err, errLater) {
		return
	}
	if err != nil {
		c.fail(&c.header, err)
	}
	if !c.closed {
		c.in.Consume()
		c.answerProduces()
	}
}

// refuseFrame ends the connection, once the good requests before the bad frame are answered.
func (c *connection) refuseFrame(err error) {
	if !c.busy() {
		c.env.Log.Warn("closing a connection", "client", c.conn.Remote(), "error", err)
		c.close()
	}
}

// fill reads more of the next frame, and reports whether there was any. A client
// that has closed its side still gets the answers to what it sent.
func (c *connection) fill() (progress bool) {
	var err error
	if c.readable && !c.ended {
		progress, err = c.in.Fill(c.conn)
	}
	if errors.Is(err, env.ErrHandshake) {
		c.env.Log.Warn("closing a connection", "client", c.conn.Remote(), "listener", c.listener.Name, "error", err)
	}
	c.readable, c.ended = progress, c.ended || errors.Is(err, io.EOF)
	if c.ended && c.fetcher.parked {
		c.answerFetch()
	}
	switch {
	case c.ended && c.busy():
	case c.ended && c.hoards(c.out.MemoryBytes()):
		if c.out.Size() > 0 { // or it is told when they have left
			c.yield()
		}
	case c.ended || err != nil:
		c.close()
	}
	return progress
}

// judgeFrame judges a frame by its first bytes, before any memory goes to the rest.
func (c *connection) judgeFrame(size int, key int16) (*api, error) {
	const tlsHandshake = 0x1603
	limit := c.broker.settings.MaxRequestBytes
	if c.listener.Controller && key >= int16(peer.Hello) {
		limit = peer.MaxFrameBytes // a setting for clients must not keep the quorum from committing
	}
	if size>>16 == tlsHandshake && (size > limit || c.login.due != env.Never) {
		return nil, fmt.Errorf("the client speaks TLS, but the listener %s is plaintext", c.listener.Name)
	}
	if c.login.due != env.Never {
		if err := c.judgeStranger(size, key); err != nil || c.login.bare {
			return &bareToken, err
		}
	}
	switch {
	case size < wire.MinFrameBytes:
		return nil, fmt.Errorf("a frame of %d bytes cannot be a request", size)
	case size > limit:
		return nil, fmt.Errorf("a frame of %d bytes is larger than socket.request.max.bytes (%d)", size, limit)
	}
	i := slices.IndexFunc(c.apis, func(a api) bool { return a.key.Int16() == key })
	if i < 0 && key >= int16(peer.Hello) && key <= int16(peer.Controller) {
		return nil, fmt.Errorf("a node takes the listener %s for a controller's; check the ports in its list of voters", c.listener.Name)
	}
	if i < 0 {
		return nil, fmt.Errorf("the listener %s does not serve the API %s (key %d)", c.listener.Name, kmsg.NameForKey(key), key)
	}
	if a := &c.apis[i]; size > a.maxBytes {
		return nil, fmt.Errorf("a request of %d bytes is larger than the limit of %d for %s (key %d)", size, a.maxBytes, a.key.Name(), key)
	}
	return &c.apis[i], nil
}

// serve starts on a whole frame.
func (c *connection) serve(a *api, frame []byte) error {
	if c.rule = &a.rule; a == &bareToken {
		c.authenticate(frame)
		return nil
	}
	body, err := c.header.Read(frame, a.firstFlexible)
	if err == nil && !isLogin(a.key) {
		err = c.checkSession()
	}
	supported := c.header.Version >= a.minVersion && c.header.Version <= a.maxVersion
	switch {
	case !supported && a.key == kmsg.ApiVersions:
		c.refuseAPIVersions(a)
		return nil
	case !supported:
		return fmt.Errorf("only versions %d to %d are served", a.minVersion, a.maxVersion)
	case err != nil:
		return err
	}
	return a.serve(c, body)
}
