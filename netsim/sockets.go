package netsim

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"

	"odradek/node/env"
)

var errForeignAddress = errors.New("cannot assign requested address")

// An Owner is the machine behind a set of [Sockets].
type Owner interface {
	// Running reports whether the machine is in a step or a flush.
	Running() bool
	// Notify queues a Readable or a Drained event.
	Notify(env.Event)
	// Serve starts a machine in the owner's process for an accepted connection.
	Serve(name string, program env.Program) *Sockets
}

// Sockets is one machine's [env.Network].
type Sockets struct {
	host  *Host
	owner Owner
	// DialsAs, if above zero, is the port by which obstacles know the streams that it dials.
	DialsAs int
}

// Attach gives a machine on this host its view of the network.
func (h *Host) Attach(owner Owner) *Sockets { return &Sockets{host: h, owner: owner} }

// Listen implements [env.Network].
func (s *Sockets) Listen(address string) (env.Listener, error) {
	s.mustBeRunning("Listen")
	host, port := s.host.resolve(address)
	switch {
	case host != s.host:
		return nil, errForeignAddress
	case port == 0:
		port = host.freePort()
	case host.listening(port) != nil:
		return nil, env.ErrAddressInUse
	}
	l := &listener{sockets: s, port: port}
	host.listeners = append(host.listeners, l)
	return l, nil
}

// Dial implements [env.Network]. A name that no host has is refused.
func (s *Sockets) Dial(address string) env.Conn {
	s.mustBeRunning("Dial")
	h := s.host
	target, port := h.resolve(address)
	c := h.newConn(address, target, cmp.Or(s.DialsAs, port), rand.New(rand.NewPCG(h.random.Uint64(), h.random.Uint64())))
	c.sockets = s
	local := h.name + ":" + strconv.Itoa(h.freePort())
	if target == nil {
		c.signal(func() { c.fail(env.ErrRefused) })
		return c
	}
	c.signal(func() { target.receive(func() { target.connect(c, local, port) }) })
	return c
}

// Fetch implements [env.Web], from what the network has been given to [Network.Publish].
func (s *Sockets) Fetch(url string) {
	s.mustBeRunning("Fetch")
	n := s.host.network
	n.scheduler.After(n.options.Delay, func() {
		result := env.Fetched{URL: url, Body: n.documents[url]}
		if result.Body == nil {
			result.Err = env.ErrRefused
		}
		s.owner.Notify(env.Event{Kind: env.Mailed, Message: result})
	})
}

// Close closes the connections and listeners of a machine that has exited.
func (s *Sockets) Close() {
	for _, l := range slices.Clone(s.host.listeners) {
		if l.sockets == s {
			l.close()
		}
	}
	for _, c := range slices.Clone(s.host.conns) {
		if c.sockets == s {
			c.close()
		}
	}
}

// Wanted reports whether an event that was queued may still be delivered. It
// may not once the machine has closed its connection.
func (*Sockets) Wanted(event *env.Event) bool {
	c, ok := event.Conn.(*conn)
	return !ok || !c.abandoned
}

func (s *Sockets) mustBeRunning(call string) {
	if s == nil || !s.owner.Running() {
		panic("netsim: " + call + " outside a step of the machine that the socket belongs to")
	}
}

// connect answers the first packet of a dial.
func (h *Host) connect(client *conn, from string, port int) {
	l := h.listening(port)
	switch {
	case client.gone:
	case l == nil:
		back := &path{from: h, to: client.host, port: client.out.port, random: client.random, timeOut: client.timeOut}
		back.send(packet{arrive: func() { client.fail(env.ErrRefused) }})
	default:
		server := h.newConn(from, client.host, client.out.port, client.random)
		server.peer, client.peer, server.established = client, server, true
		server.signal(func() {
			client.established = true
			client.transmit()
		})
		l.backlog = append(l.backlog, server)
		l.serveBacklog()
	}
}

type listener struct {
	sockets *Sockets
	port    int
	serve   func(*env.Env, env.Conn) env.Machine
	backlog []*conn
}

func (l *listener) Port() int { return l.port }

func (l *listener) Accept(serve func(*env.Env, env.Conn) env.Machine) {
	l.sockets.mustBeRunning("Accept")
	l.serve = serve
	l.serveBacklog()
}

func (l *listener) serveBacklog() {
	if l.serve == nil {
		return
	}
	for _, c := range l.backlog {
		c.sockets = l.sockets.owner.Serve(c.remote, func(e *env.Env) env.Machine { return l.serve(e, c) })
		if len(c.inbox) > 0 || c.err != nil {
			c.wake()
		}
	}
	l.backlog = nil
}

func (l *listener) Close() {
	l.sockets.mustBeRunning("Close")
	l.close()
}

func (l *listener) close() {
	host := l.sockets.host
	host.listeners = without(host.listeners, l)
	for _, c := range l.backlog {
		c.abort(env.ErrReset)
	}
	l.backlog = nil
}
