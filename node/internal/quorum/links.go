package quorum

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
)

const (
	// probeTimeouts is how many election timeouts lie between two Hellos on a
	// link, and how many a reply may take. Raft's frames have no reply, so only
	// this shows that a connection is half open.
	probeTimeouts = 2
	// maxAsked is above one because a Hello that a power cut swallowed is never
	// answered, while the next one draws a reset at once.
	maxAsked = 4
	// firstRedialsPerTimeout gives the first delay after a failed dial. It doubles up to the timeout.
	firstRedialsPerTimeout = 100
)

var (
	errSilent  = errors.New("no answer")
	errUnasked = errors.New("a reply to no request")
)

// A link is this voter's way to one configured address.
type link struct {
	Voter
	node kafka.BrokerID // as configured, or else as it last answered
	own  bool           // this process answered, so it is not dialed again

	conn    *peer.Link
	up      bool     // conn has had a reply
	asked   int      // how many Hellos await their replies
	stale   bool     // there is a reason to say Hello at once
	due     env.Time // to dial, to ask, or to give up asking
	backoff time.Duration
	err     error  // why the last connection ended
	unsent  int64  // of conn, when due was set
	outbox  []byte // the Raft frame that is being gathered

	greeting greeting // the last reply
	encoded  []byte
	misfit   string

	heardAt             env.Time // a Raft message of greeting.ID
	heardMs, caughtUpMs int64
}

func newLink(to Voter) *link {
	return &link{Voter: to, node: to.Node, heardMs: unknownMs, caughtUpMs: unknownMs}
}

func (l *link) expects(node kafka.BrokerID) bool { return l.Node == kafka.NoBroker || l.Node == node }

// fit reports whether the expected voter answers.
func (l *link) fit() bool { return l.up && l.misfit == "" }

// usable reports whether Raft's messages may go over a link.
func (q *Quorum) usable(l *link) bool {
	return l.fit() && q.node != nil && l.greeting.Cluster == q.store.Cluster
}

// linkTo returns a usable link or nil.
func (q *Quorum) linkTo(id voterID) *link {
	if l := q.lastLinkTo(id); l != nil && q.usable(l) {
		return l
	}
	return nil
}

// lastLinkTo returns the link on which a voter last answered, or nil.
func (q *Quorum) lastLinkTo(id voterID) (found *link) {
	for _, l := range q.links {
		if id != 0 && l.greeting.ID == id && (found == nil || l.fit()) {
			found = l
		}
	}
	return found
}

// tendLinks dials, asks and sends.
func (q *Quorum) tendLinks() {
	now, probe := q.env.Clock.Now(), probeTimeouts*q.options.ElectionTimeout
	for _, l := range q.links {
		if l.asked > 0 && now >= l.due {
			// A long snapshot may be ahead of the Hello.
			if unsent := l.conn.Unsent(); l.up && unsent < l.unsent {
				l.unsent, l.due = unsent, now.Add(probe)
			} else {
				q.drop(l, errSilent)
			}
		}
		if l.own {
			l.due = env.Never
			continue
		}
		if len(l.outbox) > 0 {
			l.conn.Send(peer.Raft, l.outbox)
			l.outbox = nil
		}
		if l.stale && l.asked < maxAsked || now >= l.due {
			if l.conn == nil {
				l.conn = q.dialer.Dial(l.Address)
			}
			l.conn.Send(peer.Hello, q.hellos.encoded)
			if l.asked++; l.asked == 1 {
				l.due, l.unsent = now.Add(probe), l.conn.Unsent()
			}
			l.stale = false
		}
	}
}

func (q *Quorum) read(l *link) {
	for l.conn != nil {
		body, err := l.conn.Receive()
		if body != nil {
			err = q.takeReply(l, body)
		} else if err == nil {
			return
		}
		if err != nil || l.own {
			q.drop(l, err)
		}
	}
}

func (q *Quorum) takeReply(l *link, body []byte) error {
	if l.asked == 0 {
		return errUnasked
	}
	news := !l.up
	if l.encoded == nil || !bytes.Equal(body, l.encoded) {
		g, err := parseGreeting(body)
		if err != nil {
			return err
		}
		if g.ID != l.greeting.ID {
			l.heardMs, l.caughtUpMs = unknownMs, unknownMs
		}
		l.greeting, l.encoded, news = g, slices.Clone(body), true
	}
	l.up, l.asked, l.err = true, l.asked-1, nil
	l.due = q.env.Clock.Now().Add(probeTimeouts * q.options.ElectionTimeout)
	if news {
		q.meet(l)
	} else {
		l.backoff = 0 // only a connection that has lasted shows that redialing at once is no busy loop
	}
	return nil
}

// drop closes a link. One that was up is dialed again at once: a refusal then
// proves that the process is gone, where silence would take a timeout.
func (q *Quorum) drop(l *link, err error) {
	first := q.options.ElectionTimeout / firstRedialsPerTimeout
	if l.up {
		l.backoff = min(l.backoff, first)
	}
	l.due = q.env.Clock.Now().Add(l.backoff)
	l.backoff = min(max(2*l.backoff, first), q.options.ElectionTimeout)
	l.conn.Close()
	l.conn, l.up, l.asked, l.outbox, l.err = nil, false, 0, nil, err
	if errors.Is(err, env.ErrRefused) && q.follows(l.node) {
		q.loseLeader("its address refuses connections")
	}
}
