package workload

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/node/env"
)

// A tap is a client's network with a bad proxy in it. That drops a connection over a request,
// and delivers the request on another when the client has long retried, or gone on.
type tap struct {
	env.Network
	clock env.Clock
	// inspect is shown each request. It says for how long to hold it, and what to call when it leaves.
	inspect func(frame []byte) (delay time.Duration, released func())

	conns []*tappedConn
	held  []heldRequest
}

type heldRequest struct {
	address  string
	frame    []byte
	until    env.Time
	released func()
}

type tappedConn struct {
	env.Conn
	tap     *tap
	address string
	login   []byte // its last, which a late request repeats
	broken  bool
}

func (t *tap) Dial(address string) env.Conn {
	c := &tappedConn{Conn: t.Network.Dial(address), tap: t, address: address}
	t.conns = append(t.conns, c)
	return c
}

// Send takes whole frames in one span, as the client sends them.
func (c *tappedConn) Send(spans ...env.Span) {
	frames, passed := spans[0].Bytes, 0
	for passed < len(frames) && !c.broken {
		frame := frames[passed : passed+4+int(binary.BigEndian.Uint32(frames[passed:]))]
		switch kmsg.Key(binary.BigEndian.Uint16(frame[4:])) {
		case kmsg.SASLHandshake:
			c.login = slices.Clone(frame)
		case kmsg.SASLAuthenticate:
			c.login = append(c.login, frame...)
		default:
		}
		delay, released := c.tap.inspect(frame)
		if c.broken = delay > 0; c.broken {
			c.tap.held = append(c.tap.held, heldRequest{c.address, slices.Concat(c.login, frame), c.tap.clock.Now().Add(delay), released})
		} else {
			passed += len(frame)
		}
	}
	c.Conn.Send(env.Span{Bytes: frames[:passed]})
}

func (c *tappedConn) Read(p []byte) (int, error) {
	if c.broken {
		return 0, env.ErrReset
	}
	return c.Conn.Read(p)
}

func (c *tappedConn) Close() {
	c.Conn.Close()
	c.tap.conns = slices.DeleteFunc(c.tap.conns, func(other *tappedConn) bool { return other == c })
}

// step passes an event on. One of no connection of the client's is the answer to a late request.
func (t *tap) step(c *client.Client, event *env.Event) {
	if i := slices.IndexFunc(t.conns, func(k *tappedConn) bool { return k.Conn == event.Conn }); i >= 0 {
		c.Step(&env.Event{Kind: event.Kind, Conn: t.conns[i]})
	} else if event.Kind == env.Readable {
		discard(event.Conn)
	}
}

// discard does not hang up, since the answer to a login comes before the request has been read.
func discard(conn env.Conn) {
	var answer [256]byte
	n, err := conn.Read(answer[:])
	for n > 0 {
		n, err = conn.Read(answer[:])
	}
	if err != nil {
		conn.Close()
	}
}

// flush follows the client's.
func (t *tap) flush(c *client.Client) {
	for {
		i := slices.IndexFunc(t.conns, func(k *tappedConn) bool { return k.broken })
		if i < 0 {
			break
		}
		c.Step(&env.Event{Kind: env.Readable, Conn: t.conns[i]})
		c.Flush()
	}
	t.held = slices.DeleteFunc(t.held, func(h heldRequest) bool {
		due := h.until <= t.clock.Now()
		if due {
			t.Network.Dial(h.address).Send(env.Span{Bytes: h.frame})
			h.released()
		}
		return due
	})
}

func (t *tap) deadline() env.Time {
	deadline := env.Never
	for _, h := range t.held {
		deadline = min(deadline, h.until)
	}
	return deadline
}
