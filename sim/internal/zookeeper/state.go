package zookeeper

import (
	"slices"
	"time"

	"odradek/netsim"
	"odradek/sim/internal/world"
)

// Leader is the number of the server that leads, from 1, or 0.
func (e *Ensemble) Leader() int32 { return int32(slices.Index(e.servers, e.leader) + 1) }

// Host is a server as an obstacle names it.
func (e *Ensemble) Host(number int32) *netsim.Host { return e.servers[number-1].host }

// Whole reports whether every server follows the leader, and no write still waits from a time when some did not.
func (e *Ensemble) Whole() bool {
	return len(e.proposals) == 0 && !slices.ContainsFunc(e.servers, func(s *server) bool { return !s.following() })
}

// Serves reports whether nothing stands between a host and a majority that works.
func (e *Ensemble) Serves(host *world.Host) bool {
	return e.majority(func(s *server) bool {
		return s.following() && unhindered(host.Network(), s.host, Port) && unhindered(s.host, e.leader.host, peerPort)
	})
}

func unhindered(a, b *netsim.Host, port int) bool {
	_, there, _ := a.Hindrance(b, port)
	_, back, _ := b.Hindrance(a, port)
	return !there && !back
}

// UpToDate reports whether a session's client awaits no reply, and has heard of all that is committed and that it watches.
func (e *Ensemble) UpToDate(id int64) bool {
	return slices.ContainsFunc(e.clients, func(s *session) bool {
		c := s.connection
		return s.connected && s.lease.id == id && len(s.queue) == 0 && c.accepted && c.unheard == 0 && c.server.applied == e.zxid()
	})
}

// LongestTimeout is that of the sessions that live.
func (e *Ensemble) LongestTimeout() (longest time.Duration) {
	for _, l := range e.leases {
		longest = max(longest, l.timeout)
	}
	return longest
}
