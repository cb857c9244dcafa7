package zookeeper

import (
	"slices"
	"time"

	"odradek/netsim"
	"odradek/node/env"
	"odradek/sim/internal/world"
)

// commitTime is the longest that a healthy majority takes to log a proposal.
const commitTime = 4 * time.Millisecond

type server struct {
	ensemble      *Ensemble
	name, address string
	host          *netsim.Host

	down        bool
	serving     bool // it believes that it is in a quorum
	silentTicks int

	tree        *Tree
	applied     int64
	connections []*connection
	answers     []answer // by zxid
}

// An answer waits until its server has applied the commit that it tells of.
type answer struct {
	zxid int64
	send func()
}

func (s *server) linkedWith(other *server) bool {
	_, _, there := s.host.Hindrance(other.host, peerPort)
	_, _, back := other.host.Hindrance(s.host, peerPort)
	return !s.down && !other.down && !there && !back
}

func (s *server) following() bool { return s.serving && s.linkedWith(s.ensemble.leader) }

func (s *server) leave() {
	s.serving, s.answers = false, nil
	for _, c := range slices.Clone(s.connections) {
		c.hangUp()
	}
}

// propose has commit called at the leader, if it gets there, and what that returns back here.
func (s *server) propose(commit func() (reply func())) {
	e := s.ensemble
	if !s.serving {
		return
	}
	leader := e.leader
	delay, _, _ := s.host.Hindrance(leader.host, peerPort)
	e.world.After(delay+world.UpTo(e.random, commitTime), func() {
		if e.leader != leader {
			return
		}
		e.proposals = append(e.proposals, proposal{s, func() {
			if reply := commit(); reply != nil && s.serving {
				s.answers = append(s.answers, answer{e.zxid(), reply})
			}
		}})
		e.commitProposals()
	})
}

// learn applies a commit after a while. A server that is cut off by then catches up at a tick.
func (s *server) learn(zxid int64) {
	e := s.ensemble
	if len(s.connections) == 0 {
		return
	}
	delay, _, _ := e.leader.host.Hindrance(s.host, peerPort)
	if s != e.leader {
		delay += world.UpTo(e.random, e.Lag)
	}
	e.world.After(delay, func() {
		if s.following() {
			s.apply(zxid)
		} else {
			s.silentTicks = max(s.silentTicks, 1)
		}
	})
}

func (s *server) apply(zxid int64) {
	for s.applied < zxid {
		commit := s.ensemble.log[s.applied]
		s.applied++
		for _, change := range commit.Changes {
			s.tree.put(change.Path, change.After)
			for _, c := range s.connections {
				c.fire(func(w *watch) bool { return w.outdatedBy(change) })
			}
		}
		for len(s.answers) > 0 && s.answers[0].zxid <= s.applied {
			s.answers[0].send()
			s.answers = s.answers[1:]
		}
		if !commit.Ends {
			continue
		}
		for _, c := range slices.Clone(s.connections) {
			if c.lease != nil && c.lease.id == commit.Session {
				c.hangUp()
			}
		}
	}
}

// accept answers a client that has seen the log up to a zxid, and has a lease unless it is new.
func (s *server) accept(c *connection, l *lease, seen int64, watches []*watch) {
	e, client := s.ensemble, c.client
	if !s.serving || e.refusing {
		c.reply(0, func() { client.lose(env.ErrRefused) })
		return
	}
	// Nobody has kept an idle server up to date, so it picks a state.
	if len(s.connections) == 0 && s.following() {
		s.apply(e.zxid() - int64(e.random.IntN(2)))
	}
	s.connections, c.accepted = append(s.connections, c), true
	s.learn(e.zxid())
	switch {
	case l == nil:
		s.propose(func() func() {
			l := e.startSession(client.library.Host(), client.timeout)
			return func() { c.welcome(l) }
		})
	case !s.following():
		// Only the leader knows whether the session lives.
	case l.over:
		c.reply(0, client.end)
		c.hangUp()
	default:
		s.apply(seen)
		l.touch(e.world.Now())
		c.welcome(l)
		c.rewatch(watches, seen)
	}
}
