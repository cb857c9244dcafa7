package voter

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
)

const (
	// findingTime is how long brokers get to find a new controller before it looks for them.
	findingTime = 300 * time.Millisecond
	// probePause is between two probes. A dying process may close its listener last.
	probePause = 25 * time.Millisecond
	// proofOfLife is how many pulls on one connection show that a process is alive.
	// A single one may have been on its way for long.
	proofOfLife = 2
)

// A session is what the controller knows of whether a broker is alive. Silence
// proves nothing until it expires. But a process is dead at once if its
// connection has gone and its port refuses a new one.
type session struct {
	expires env.Time
	// from is the connection of its last pull. It is nil if that has ended, or if
	// there has been none in this reign.
	from env.Address

	probe   *peer.Link
	probeAt env.Time
	suspect bool // it is being probed
	refused bool

	// rival is a process that wants the broker's id, and pulls counts those on
	// this connection since it first asked.
	rival kafka.UUID
	pulls int

	position    metadata.Position
	heardWallMs int64
}

// openSessions gives each broker a whole session, but for the last controller's:
// its silence began before the election.
func (r *reign) openSessions() {
	now, timeout := r.env.Clock.Now(), r.settings.Cluster.SessionTimeout
	predecessor, lastHeard, known := r.store.Predecessor()
	for _, b := range r.decided.Brokers {
		s := &session{expires: now.Add(timeout), probeAt: now.Add(findingTime), heardWallMs: -1}
		if known && b.ID == predecessor {
			s.expires, s.probeAt = max(lastHeard.Add(timeout), s.probeAt), now
		}
		r.sessions[b.ID] = s
	}
}

// heard takes a call from a broker's current life as a heartbeat.
func (r *reign) heard(d *controller.Decision, p *pending) {
	s := r.sessions[p.Broker]
	s.expires = r.env.Clock.Now().Add(r.settings.Cluster.SessionTimeout)
	if p.Pull != nil {
		if s.from != p.letter.From {
			s.from, s.pulls = p.letter.From, 0
		}
		s.pulls++
		s.position, s.heardWallMs = p.Pull.After, r.env.Clock.WallMs()
		s.stopProbing()
	}
	if b := d.Broker(p.Broker); p.Ready && b.Fenced && !b.Stopping {
		if len(d.Brokers) > 1 {
			r.env.Log.Info("unfencing a broker", "broker", b.ID, "epoch", b.Epoch)
		}
		d.Unfence(b.ID)
	}
}

func (s *session) stopProbing() {
	s.probe.Close()
	s.probe, s.probeAt, s.suspect, s.refused = nil, env.Never, false, false
}

func (r *reign) hungUp(from env.Address) {
	for _, b := range r.decided.Brokers {
		if s := r.sessions[b.ID]; s.from == from {
			s.from, s.suspect, s.probeAt = nil, true, r.env.Clock.Now()
			r.due = min(r.due, s.probeAt)
		}
	}
}

// probed notes how a probe has ended. One that is accepted stays open, so that a later death is noticed too.
func (r *reign) probed(conn env.Conn) {
	for _, b := range r.decided.Brokers {
		s := r.sessions[b.ID]
		if !s.probe.Owns(conn) {
			continue
		}
		if reply, err := s.probe.Receive(); reply != nil || err != nil {
			s.probe.Close()
			s.probe, s.probeAt = nil, r.env.Clock.Now().Add(probePause)
			if s.refused = errors.Is(err, env.ErrRefused); s.refused {
				r.due = min(r.due, r.env.Clock.Now())
			}
		}
	}
}

func (r *reign) judgeSessions(d *controller.Decision, now env.Time) {
	// If the controller itself stood still, the heartbeats may be waiting for it.
	interval := r.settings.Cluster.HeartbeatInterval
	wasPaused := now.Sub(r.due) > interval/2
	for _, b := range r.decided.Brokers {
		s := r.sessions[b.ID]
		if wasPaused {
			s.expires = max(s.expires, now.Add(interval))
		}
		switch {
		case b.Fenced:
		case s.refused:
			r.fence(d, b.ID, "its port refuses connections")
		case now >= s.expires:
			r.fence(d, b.ID, "its session has expired")
		case now >= s.probeAt:
			if s.probeAt, s.suspect = env.Never, true; b.Address() != "" {
				s.probe = peer.Dial(r.env, b.Address())
			}
		}
	}
}

func (r *reign) fence(d *controller.Decision, id kafka.BrokerID, reason string) {
	r.env.Log.Warn("fencing a broker", "broker", id, "reason", reason)
	r.sessions[id].stopProbing()
	d.Fence(id)
}

func (r *reign) sessionsDue() env.Time {
	due := env.Never
	for _, b := range r.decided.Brokers {
		if s := r.sessions[b.ID]; !b.Fenced {
			due = min(due, s.expires, s.probeAt)
		}
	}
	return max(due, r.env.Clock.Now())
}

func (r *reign) register(d *controller.Decision, asked *call.Registration) *call.Reply {
	b := &asked.Broker
	last, s := d.Broker(b.ID), r.sessions[b.ID]
	switch {
	case last == nil:
	case last.Incarnation == b.Incarnation:
		return &call.Reply{Epoch: last.Epoch, ProducerIDs: d.AllocateProducerIDs()}
	case last.Epoch != asked.Follows:
		return &call.Reply{Code: kafka.StaleBrokerEpoch, Message: "another life of the broker has registered meanwhile"}
	case (!last.Fenced || s.connected(r.env.Clock.Now())) && !s.succeededBy(last, b):
		return s.refuseRival(last, b)
	default:
		s.stopProbing()
	}
	r.sessions[b.ID] = &session{probeAt: env.Never, heardWallMs: -1}
	epoch := d.Register(*b, asked.Clean)
	return &call.Reply{Epoch: epoch, ProducerIDs: d.AllocateProducerIDs()}
}

// connected is true also of a broker that is fenced because it is still recovering its logs.
func (s *session) connected(now env.Time) bool { return s.from != nil && now < s.expires }

// succeededBy reports whether a new process shows that the last has ended, before
// its session has: it holds the lock on the same disk, or the same ports.
func (s *session) succeededBy(last, next *metadata.Broker) bool {
	return s.from == nil && last.SharesDisk(next) || s.suspect && slices.Equal(last.Endpoints, next.Endpoints)
}

func (s *session) refuseRival(last, rival *metadata.Broker) *call.Reply {
	if s.rival != rival.Incarnation {
		s.rival, s.pulls = rival.Incarnation, 0
	}
	if s.pulls >= proofOfLife {
		return fatal(kafka.DuplicateBrokerRegistration, "broker %d is already running, at %s; give this node another node.id, or stop that one", last.ID, last.Address())
	}
	return &call.Reply{
		Code:    kafka.DuplicateBrokerRegistration,
		Message: fmt.Sprintf("the session of broker %d, at %s, has not ended", last.ID, last.Address()),
	}
}
