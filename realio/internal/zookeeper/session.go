package zookeeper

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"odradek/node/env"
)

const (
	// maxReplyBytes admits the names of a few hundred thousand topics.
	maxReplyBytes = 64 << 20
	// closePatience is how long Close waits for earlier requests and for its own answer.
	closePatience = 1500 * time.Millisecond
)

var errEnded = errors.New("the session has ended")

// A Session is an env.Session.
type Session struct {
	tell   func(env.Message)
	life   context.Context
	cancel func()
	wake   chan struct{}

	mu        sync.Mutex
	jobs      []func(*zk.Conn)
	link      *link // the latest, or nil
	connected bool
	closing   bool
	watches   map[env.ZnodeRead]*watch
}

// Open starts a session. Its mail goes to tell, which must not block or call the session.
func Open(servers []string, timeout time.Duration, tell func(env.Message)) *Session {
	s := &Session{tell: tell, wake: make(chan struct{}, 1), watches: map[env.ZnodeRead]*watch{}}
	s.life, s.cancel = context.WithCancel(context.Background())
	go s.work(servers, timeout)
	return s
}

type silence struct{}

func (silence) Printf(string, ...any) {}

// work carries out the jobs, one after another.
func (s *Session) work(servers []string, timeout time.Duration) {
	d := &dialer{session: s, timeout: timeout}
	conn, _, err := zk.Connect(servers, timeout, zk.WithHostProvider(d), zk.WithDialer(d.dial),
		zk.WithEventCallback(s.observe), zk.WithLogger(silence{}), zk.WithMaxBufferSize(maxReplyBytes))
	if err != nil {
		s.disconnected(err)
		return
	}
	context.AfterFunc(s.life, conn.Close)
	for {
		select {
		case <-s.life.Done():
			return
		case <-s.wake:
		}
		s.mu.Lock()
		jobs := s.jobs
		s.jobs = nil
		s.mu.Unlock()
		for _, job := range jobs {
			job(conn)
		}
	}
}

func (s *Session) enqueue(job func(*zk.Conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.Ended() {
		s.jobs = append(s.jobs, job)
	}
	select {
	case s.wake <- struct{}{}:
	default: // it is awake
	}
}

// observe is called by the library's goroutines.
func (s *Session) observe(event zk.Event) {
	if event.Type != zk.EventSession {
		return
	}
	s.mu.Lock()
	l := s.link
	s.mu.Unlock()
	switch event.State {
	case zk.StateHasSession:
		s.mu.Lock()
		s.connected = true
		s.mail(&env.SessionChange{Session: s, State: env.SessionConnected, ID: l.sessionID, Timeout: l.granted})
		s.mu.Unlock()
		s.enqueue(s.renewWatches)
	case zk.StateDisconnected:
		if l != nil {
			s.disconnected(l.cause())
		}
	case zk.StateExpired:
		s.Abandon()
	default: // a step on the way to these
	}
}

func (s *Session) disconnected(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connected = false; !s.closing {
		s.mail(&env.SessionChange{Session: s, State: env.SessionDisconnected, Err: err})
	}
}

// mail is called under the lock, so that nothing follows the end.
func (s *Session) mail(m env.Message) {
	if !s.Ended() {
		s.tell(m)
	}
}

// Close implements env.Session.
func (s *Session) Close() {
	s.mu.Lock()
	s.closing = true
	connected := s.connected
	s.mu.Unlock()
	if !connected {
		s.Abandon()
		return
	}
	time.AfterFunc(closePatience, s.Abandon)
	s.enqueue(func(conn *zk.Conn) {
		conn.Close()
		s.Abandon()
	})
}

// Abandon ends the session on this side, and says nothing to the server.
func (s *Session) Abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mail(&env.SessionChange{Session: s, State: env.SessionEnded})
	if s.link != nil {
		s.link.fail(errEnded) // first, or the library would close the session over it
	}
	s.cancel()
}

// Ended reports whether the session has sent its last mail.
func (s *Session) Ended() bool { return s.life.Err() != nil }
