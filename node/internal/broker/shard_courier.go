package broker

import (
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
	"odradek/node/internal/txn"
)

const (
	// notesFrameBytes is where a courier ends a frame.
	notesFrameBytes = 256 << 10
	// maxUnsentNoteBytes is where it drops notes, which their senders repeat.
	maxUnsentNoteBytes = 16 << 20
)

// A courier is a shard's link for notes to one other broker. Notes go one way, so
// one that waits for replication holds up no other.
type courier struct {
	to          kafka.BrokerID
	link        *peer.Link
	frame       []byte // of this run
	unconfirmed int    // frames
	deadline    env.Time
}

// post sends a note to the leader that it is for, or an answer back to its broker.
func (s *shard) post(n *txn.Note) {
	tp, to := addressee(s.image, n), n.From
	if !n.Answered {
		n.From, to = s.broker.id, s.broker.id // without a leader, this broker refuses it
		if t := s.image.Topic(tp.Topic); t != nil && t.Has(tp.Partition) && t.Partitions[tp.Partition].Leader != kafka.NoBroker {
			to = t.Partitions[tp.Partition].Leader
		}
	}
	switch b := s.image.Broker(to); {
	case s.state >= closing || b == nil:
	case to == s.broker.id:
		s.env.Mail.Send(s.broker.shards[s.broker.shardOf(tp)], &noteErrand{errand{image: s.image}, []*txn.Note{n}})
	default:
		at := slices.IndexFunc(s.couriers, func(c *courier) bool { return c.to == to })
		if at < 0 {
			at, s.couriers = len(s.couriers), append(s.couriers, &courier{to: to, link: s.dialer.Dial(s.addressOf(to)), deadline: env.Never})
		}
		c := s.couriers[at]
		if c.frame = n.AppendTo(c.frame); len(c.frame) >= notesFrameBytes {
			s.sendNotes(c)
		}
	}
}

func (s *shard) sendNotes(c *courier) {
	if len(c.frame) > 0 && c.link.Unsent() < maxUnsentNoteBytes {
		c.link.Send(peer.Notes, c.frame)
		if c.unconfirmed++; c.unconfirmed == 1 {
			c.deadline = s.courierDeadline()
		}
	}
	c.frame = c.frame[:0]
}

func (s *shard) courierDeadline() env.Time { return s.env.Clock.Now().Add(maxClaimWait) }

// confirmed reads what has arrived on a courier's link, and drops one that has failed.
func (s *shard) confirmed(conn env.Conn) {
	s.dropCouriers(func(c *courier) bool {
		for c.link.Owns(conn) {
			body, err := c.link.Receive()
			if body == nil {
				return err != nil
			}
			if c.unconfirmed, c.deadline = c.unconfirmed-1, env.Never; c.unconfirmed > 0 {
				c.deadline = s.courierDeadline()
			}
		}
		return false
	})
}

func (s *shard) dropCouriers(broken func(*courier) bool) {
	s.couriers = slices.DeleteFunc(s.couriers, func(c *courier) bool {
		drop := broken(c)
		if drop {
			c.link.Close()
		}
		return drop
	})
}

func (s *shard) readNotes(e *noteErrand) {
	for _, n := range e.notes {
		switch {
		case n.ForCoordinator():
			s.coordinate(addressee(s.image, n), n)
		case n.Kind == txn.Claim:
			s.judged(n)
		default:
			s.mark(marking{Note: n})
		}
	}
	if e.from != nil {
		s.env.Mail.Send(e.from, e)
	}
}
