package zookeeper

import (
	"slices"
	"time"

	"odradek/node/env"
	"odradek/sim/internal/world"
)

const (
	// closeTime is how long a client waits for the answer to its Close.
	closeTime = time.Second
	// leastDialTime is what a server gets to answer in, however short a session is asked of it.
	leastDialTime = 100 * time.Millisecond
)

// A library is one machine's env.ZooKeeper.
type library struct {
	ensemble *Ensemble
	world.Library
}

func (l library) Open(servers []string, timeout time.Duration) env.Session {
	l.Called("Open")
	e := l.ensemble
	s := &session{ensemble: e, library: l.Library, addresses: servers, timeout: timeout, attempts: e.random.IntN(len(servers))}
	e.clients = append(e.clients, s)
	s.dial()
	return s
}

// A session is the client's side of one. This file keeps it connected, and request.go does its work.
type session struct {
	ensemble  *Ensemble
	library   world.Library
	addresses []string
	timeout   time.Duration

	lease      *lease      // nil before the first connection
	connection *connection // nil between two attempts
	connected  bool
	attempts   int
	heard      env.Time
	seen       int64 // the highest zxid
	watches    []*watch

	queue          []*request
	sent           bool // the first of the queue
	closing, ended bool
}

func (s *session) after(d time.Duration, act func()) {
	s.ensemble.world.After(d, func() {
		s.library.Do(func() {
			if !s.ended {
				act()
			}
		})
	})
}

// meanwhile acts later, if the connection is still the same.
func (s *session) meanwhile(d time.Duration, act func()) {
	c := s.connection
	s.ensemble.world.After(d, func() { c.atClient(act) })
}

func (s *session) dial() {
	e := s.ensemble
	s.attempts++
	at := slices.IndexFunc(e.servers, func(server *server) bool { return server.address == s.addresses[s.attempts%len(s.addresses)] })
	if at < 0 {
		s.after(commitTime, func() { s.lose(env.ErrRefused) })
		return
	}
	c := newConnection(s, e.servers[at])
	s.connection = c
	l, seen, watches := s.lease, s.seen, slices.Clone(s.watches)
	c.up.Send(0, func() { c.server.accept(c, l, seen, watches) })
	s.meanwhile(max(s.timeout/time.Duration(len(s.addresses)), leastDialTime), func() {
		if !s.connected {
			s.lose(errSilence)
		}
	})
}

func (s *session) welcomed(l *lease) {
	s.lease, s.timeout, s.connected, s.seen = l, l.timeout, true, max(s.seen, l.id)
	s.library.Mail(&env.SessionChange{Session: s, State: env.SessionConnected, ID: l.id, Timeout: l.timeout})
	s.meanwhile(s.timeout/3, s.ping)
	s.sendNext()
}

// ping also gives up a server that has been silent for two thirds of the timeout.
func (s *session) ping() {
	c, patience := s.connection, s.heard.Add(s.timeout*2/3).Sub(s.ensemble.world.Now())
	if patience <= 0 {
		s.lose(errSilence)
		return
	}
	c.request(0, func() { c.answer(0, func() {}) })
	s.meanwhile(min(s.timeout/3, patience), s.ping)
}

// lose ends a connection or an attempt at one, and tries the next server.
func (s *session) lose(cause error) {
	if s.closing {
		s.end()
		return
	}
	e := s.ensemble
	s.disconnect()
	change := &env.SessionChange{Session: s, State: env.SessionDisconnected, Err: cause}
	changeFirst := e.random.IntN(2) == 0
	if changeFirst {
		s.library.Mail(change)
	}
	for all := e.random.IntN(2) == 0; s.sent || all && len(s.queue) > 0; {
		s.finish(env.ErrConnectionLoss, 0)
	}
	if !changeFirst {
		s.library.Mail(change)
	}
	backoff := commitTime
	if s.attempts%len(s.addresses) == 0 {
		backoff = min(s.timeout/8, time.Second)
	}
	s.after(backoff/2+world.UpTo(e.random, backoff/2), s.dial)
}

func (s *session) disconnect() {
	if c := s.connection; c != nil {
		c.up.Send(0, c.forget)
	}
	s.connection, s.connected = nil, false
}

func (s *session) fired(w *watch) {
	s.watches = slices.DeleteFunc(s.watches, func(other *watch) bool { return other == w })
	s.library.Mail(&env.ZnodeChange{Session: s, Path: w.Path})
}

func (s *session) Close() {
	s.library.Called("Close")
	switch {
	case s.closing || s.ended:
	case s.connected:
		s.closing = true
		s.after(closeTime, s.end)
		s.sendNext()
	default:
		s.end()
	}
}

func (s *session) sendClose() {
	c := s.connection
	c.request(0, func() {
		c.server.propose(func() func() {
			s.ensemble.endSession(c.lease, false)
			return nil
		})
	})
}

func (s *session) end() {
	s.disconnect()
	s.ended, s.queue = true, nil
	s.library.Mail(&env.SessionChange{Session: s, State: env.SessionEnded})
}
