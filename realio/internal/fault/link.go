package fault

import (
	"bytes"
	"slices"

	"odradek/node/env"
)

// A link is a connection that a machine has dialled. Across a partition it acts
// as TCP does while packets are dropped: nothing arrives, not even a refusal or
// a close, and all of it arrives late once the partition heals.
type link struct {
	machine *machine
	address string
	keys    env.Keyring // nil without TLS
	conn    env.Conn    // nil until the first packet gets through
	closed  bool

	stalled   bool
	held      []env.Span
	heldBytes int64
	awaited   bool // Unsent has reported a backlog
}

func (l *link) Remote() string { return l.address }

func (l *link) cut() bool {
	p := l.machine.process
	return p.network.cuts(p.node, l.address)
}

// stalls reports whether the link must wait for resume, and sees to it that this comes.
func (l *link) stalls() bool {
	if !l.stalled && l.cut() {
		l.stalled, l.machine.stalled = true, append(l.machine.stalled, l)
	}
	return l.stalled
}

func (l *link) unstall() {
	l.stalled = false
	l.machine.stalled = slices.DeleteFunc(l.machine.stalled, func(other *link) bool { return other == l })
}

func (l *link) connect() {
	m := l.machine
	if m.links == nil {
		m.links = map[env.Conn]*link{}
	}
	if l.keys != nil {
		l.conn = m.world.Network.(env.SecureNetwork).DialTLS(l.address, l.keys)
	} else {
		l.conn = m.world.Network.Dial(l.address)
	}
	m.links[l.conn] = l
}

func (l *link) disconnect() {
	delete(l.machine.links, l.conn)
	l.conn.Close()
}

func (l *link) resume() {
	l.unstall()
	if l.conn == nil {
		l.connect()
	}
	if len(l.held) > 0 {
		l.conn.Send(l.held...)
	}
	l.held, l.heldBytes = nil, 0
	if l.closed {
		l.disconnect()
		return
	}
	if l.awaited && l.conn.Unsent() == 0 {
		l.notify(env.Drained)
	}
	l.notify(env.Readable)
}

func (l *link) notify(kind env.Kind) {
	if l.closed || l.stalled || l.machine.exiting {
		return
	}
	l.awaited = l.awaited && kind != env.Drained
	l.machine.inner.Step(&env.Event{Kind: kind, Conn: l})
}

func (l *link) Read(p []byte) (int, error) {
	if l.closed {
		return 0, env.ErrReset
	}
	if l.stalls() {
		return 0, nil
	}
	return l.conn.Read(p)
}

func (l *link) Send(spans ...env.Span) {
	switch {
	case l.closed:
		release(spans)
	case l.stalls():
		for _, s := range spans {
			l.held = append(l.held, env.Span{Bytes: bytes.Clone(s.Bytes), Range: s.Range})
			l.heldBytes += int64(len(s.Bytes)) + s.Range.Size
		}
	default:
		l.conn.Send(spans...)
	}
}

func (l *link) Unsent() int64 {
	unsent := l.heldBytes
	if l.conn != nil {
		unsent += l.conn.Unsent()
	}
	l.awaited = l.awaited || unsent > 0
	return unsent
}

func (l *link) Close() {
	if l.closed {
		return
	}
	l.closed = true
	switch {
	case l.conn == nil: // the peer never heard of it
		l.unstall()
		release(l.held)
	case !l.stalls():
		l.disconnect()
	}
}

func release(spans []env.Span) {
	for _, s := range spans {
		s.Range.Release()
	}
}
