package voter

import (
	"errors"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
	"odradek/node/internal/quorum"
)

const (
	// findingTime is how long brokers get to find a new controller before it looks for them.
	findingTime = 300 * time.Millisecond
	// probePause is between two probes. A dying process may close its listener last.
	probePause = 25 * time.Millisecond
)

// heartbeats is the liveness of a cluster on Raft. Every call is one.
type heartbeats struct {
	reign    *reign
	env      *env.Env
	sessions map[kafka.BrokerID]*session
}

// A session is what the controller knows of whether a broker is alive. Silence
// proves nothing until it expires. But a process is dead at once if its
// connection has gone and its port refuses a new one.
type session struct {
	expires env.Time
	probe   *peer.Link
	probeAt env.Time
	suspect bool // it is being probed
	refused bool
}

// newHeartbeats gives each broker a whole session, but for the last controller's:
// its silence began before the election.
func newHeartbeats(r *reign, q *quorum.Quorum) *heartbeats {
	h := &heartbeats{r, r.env, map[kafka.BrokerID]*session{}}
	now, timeout := r.env.Clock.Now(), r.settings.Cluster.SessionTimeout
	predecessor, lastHeard, known := q.Predecessor()
	for _, b := range r.decided.Brokers {
		s := &session{expires: now.Add(timeout), probeAt: now.Add(findingTime)}
		if known && b.ID == predecessor {
			s.expires, s.probeAt = max(lastHeard.Add(timeout), s.probeAt), now
		}
		h.sessions[b.ID] = s
	}
	return h
}

func (h *heartbeats) heard(b *metadata.Broker, p *pending) (alive bool) {
	s := h.sessions[b.ID]
	s.expires = h.env.Clock.Now().Add(h.reign.settings.Cluster.SessionTimeout)
	if p.Pull != nil {
		s.stopProbing()
	}
	return true
}

// admit waits for the last process's session to end, unless the next shows that it
// has died: by holding the lock on the same disk, or the same ports.
func (h *heartbeats) admit(last, next *metadata.Broker) bool {
	if last != nil {
		s, connected := h.sessions[last.ID], h.reign.contact(last.ID).from != nil
		// A broker that is recovering its logs is fenced, and yet alive.
		alive := !last.Fenced || connected && h.env.Clock.Now() < s.expires
		succeeded := !connected && last.SharesDisk(next) || s.suspect && slices.Equal(last.Endpoints, next.Endpoints)
		if alive && !succeeded {
			return false
		}
		s.stopProbing()
	}
	h.sessions[next.ID] = &session{probeAt: env.Never}
	return true
}

func (s *session) stopProbing() {
	s.probe.Close()
	s.probe, s.probeAt, s.suspect, s.refused = nil, env.Never, false, false
}

func (h *heartbeats) hungUp(id kafka.BrokerID) {
	s := h.sessions[id]
	s.suspect, s.probeAt = true, h.env.Clock.Now()
	h.reign.due = min(h.reign.due, s.probeAt)
}

// readable notes how a probe has ended. One that is accepted stays open, so that a later death is noticed too.
func (h *heartbeats) readable(conn env.Conn) {
	for _, b := range h.reign.decided.Brokers {
		s := h.sessions[b.ID]
		if !s.probe.Owns(conn) {
			continue
		}
		if reply, err := s.probe.Receive(); reply != nil || err != nil {
			s.probe.Close()
			s.probe, s.probeAt = nil, h.env.Clock.Now().Add(probePause)
			if s.refused = errors.Is(err, env.ErrRefused); s.refused {
				h.reign.due = min(h.reign.due, h.env.Clock.Now())
			}
		}
	}
}

func (h *heartbeats) judge(d *controller.Decision, now env.Time) {
	// If the controller itself stood still, the heartbeats may be waiting for it.
	interval := h.reign.settings.Cluster.HeartbeatInterval
	wasPaused := now.Sub(h.reign.due) > interval/2
	for _, b := range h.reign.decided.Brokers {
		s := h.sessions[b.ID]
		if wasPaused {
			s.expires = max(s.expires, now.Add(interval))
		}
		switch {
		case b.Fenced:
		case s.refused:
			h.fence(d, b.ID, "its port refuses connections")
		case now >= s.expires:
			h.fence(d, b.ID, "its session has expired")
		case now >= s.probeAt:
			if s.probeAt, s.suspect = env.Never, true; b.Address() != "" {
				s.probe = peer.Pass{}.Dialer(h.env).Dial(b.Address()) // it sends nothing, so it needs no pass
			}
		}
	}
}

func (h *heartbeats) fence(d *controller.Decision, id kafka.BrokerID, reason string) {
	h.sessions[id].stopProbing()
	h.reign.fence(d, id, reason)
}

func (h *heartbeats) due() env.Time {
	due := env.Never
	for _, b := range h.reign.decided.Brokers {
		if s := h.sessions[b.ID]; !b.Fenced {
			due = min(due, s.expires, s.probeAt)
		}
	}
	return max(due, h.env.Clock.Now())
}

func (h *heartbeats) end() {
	for _, b := range h.reign.decided.Brokers {
		h.sessions[b.ID].stopProbing()
	}
}
