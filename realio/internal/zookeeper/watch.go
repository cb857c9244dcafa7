package zookeeper

import (
	"maps"
	"slices"

	"github.com/go-zookeeper/zk"

	"odradek/node/env"
)

// A watch waits for what was read to be outdated.
type watch struct {
	zxid     int64 // of the last change that was seen, or 0 for a missing znode
	fired    <-chan zk.Event
	replaced chan struct{}
}

// keep makes a watch the one of its read. Like a server, it tells of a change once, however often it was asked to.
func (s *Session) keep(read env.ZnodeRead, w *watch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.watches[read]; old != nil && old.zxid != w.zxid {
		s.fire(read)
	} else if old != nil {
		close(old.replaced)
	}
	s.watches[read] = w
	go func() {
		select {
		case event := <-w.fired:
			s.fireIfKept(read, w, event.Type != zk.EventNotWatching)
		case <-w.replaced:
		case <-s.life.Done():
		}
	}()
}

func (s *Session) fireIfKept(read env.ZnodeRead, w *watch, outdated bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if outdated && s.watches[read] == w {
		s.fire(read)
	}
}

func (s *Session) fire(read env.ZnodeRead) {
	close(s.watches[read].replaced)
	delete(s.watches, read)
	s.mail(&env.ZnodeChange{Session: s, Path: read.Path})
}

// renewWatches looks for what has changed between two connections. The library
// asks the server that too, but relative to the last zxid that it has seen, which
// is too late if another request was answered on the new connection first.
func (s *Session) renewWatches(conn *zk.Conn) {
	s.mu.Lock()
	watches := maps.Clone(s.watches)
	s.mu.Unlock()
	reads := slices.Collect(maps.Keys(watches))
	// If this connection is lost too, the next one renews them.
	_ = pipeline(len(reads), func(i int) error {
		old := watches[reads[i]]
		_, now, err := fetch(conn, reads[i])
		s.fireIfKept(reads[i], old, err == nil && (now == nil || now.zxid != old.zxid))
		return err
	})
}
