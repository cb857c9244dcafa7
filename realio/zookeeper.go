package realio

import (
	"slices"
	"time"

	"odradek/node/env"
	"odradek/realio/internal/zookeeper"
)

// ensembles is one machine's env.ZooKeeper.
type ensembles struct{ owner *actor }

func (e ensembles) Open(servers []string, timeout time.Duration) env.Session {
	a := e.owner
	a.owned = slices.DeleteFunc(a.owned, func(c closer) bool {
		s, ok := c.(ownedSession)
		return ok && s.session.Ended()
	})
	session := zookeeper.Open(slices.Clone(servers), timeout, func(m env.Message) {
		a.post(env.Event{Kind: env.Mailed, Message: m})
		go a.drive() // a long run must not hold up the session's pings
	})
	a.own(ownedSession{session})
	return session
}

// An ownedSession is left to expire when its machine ends.
type ownedSession struct{ session *zookeeper.Session }

func (s ownedSession) Close() { s.session.Abandon() }
