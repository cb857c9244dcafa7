package broker

import (
	"cmp"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/txn"
)

const (
	// maxClaimWait bounds how long a write waits for its transaction's coordinator.
	maxClaimWait = 5 * time.Second
	// maxClaims bounds the producers that wait on one partition.
	maxClaims = 1000
)

// transacting is a leader's dealings with transaction coordinators, in one leader epoch.
type transacting struct {
	claims   []*claim // by producer id, which has one at most
	markings []marking
	// opened has the stamp of each open transaction that began in this epoch.
	opened map[kafka.ProducerID]txn.Stamp
}

// A claim holds a producer's writes until its coordinator has said that this
// partition will get a marker. Without one they would hold back every reader for good.
type claim struct {
	note    txn.Note
	writes  []heldWrite // in the order in which they came
	marked  txn.Stamp   // of the latest marker of this producer since the note was sent, if overrun
	overrun bool

	until, repeatAt env.Time
	backoff         time.Duration
}

func (p *partition) findClaim(id kafka.ProducerID) (at int, found bool) {
	return slices.BinarySearchFunc(p.claims, id, func(c *claim, id kafka.ProducerID) int { return cmp.Compare(c.note.Producer.ID, id) })
}

func (p *partition) claimOf(id kafka.ProducerID) *claim {
	if at, found := p.findClaim(id); found {
		return p.claims[at]
	}
	return nil
}

func (s *shard) hold(p *partition, w heldWrite, adds bool, wait time.Duration) (ok bool) {
	at, found := p.findClaim(w.producer.ID)
	if !found && len(p.claims) == maxClaims {
		return false
	}
	if !found {
		p.claims = slices.Insert(p.claims, at, &claim{until: s.env.Clock.Now().Add(wait), note: txn.Note{
			Kind: txn.Claim, ID: w.id, Producer: w.producer, Partition: p.place.TopicPartition, TopicID: p.key.topic, Version2: adds, Ticket: s.env.Random.Uint64(),
		}})
	}
	p.claims[at].writes = append(p.claims[at].writes, w)
	s.touch(p)
	return true
}

// expireClaims gives up on the old ones. It comes before the run's write.
func (s *shard) expireClaims(p *partition) {
	for _, c := range slices.Clone(p.claims) {
		if s.env.Clock.Now() >= c.until && p.leader != nil {
			s.endClaim(p, c, kafka.CoordinatorNotAvailable.Errorf("No current coordinator has vouched for the transaction in time."))
		}
	}
}

// pursueClaims sends those that are due, and returns when the next is.
func (s *shard) pursueClaims(p *partition) env.Time {
	next := env.Never
	for _, c := range p.claims {
		if now := s.env.Clock.Now(); now >= c.repeatAt {
			c.repeatAt = now.Add(txn.Patience)
			s.post(new(c.note))
		}
		next = min(next, c.until, c.repeatAt)
	}
	return next
}

// judged takes a coordinator's answer.
func (s *shard) judged(n *txn.Note) {
	p, refusal := s.leading(partitionKey{n.TopicID, n.Partition.Partition}, kafka.NoLeaderEpoch)
	if refusal != nil {
		return
	}
	c := p.claimOf(n.Producer.ID)
	if c == nil || c.note.Ticket != n.Ticket {
		return
	}
	// The transaction has ended while the answer travelled, or a deposed coordinator has not heard that it has.
	outdated := c.overrun && !c.marked.Before(n.Stamp) || n.Stamp.Coordinator < p.replica.CoordinatorEpoch(n.Producer.ID)
	switch s.touch(p); n.Code {
	case kafka.None:
		if !outdated {
			s.endClaim(p, c, nil)
			p.noteOpened(n)
			return
		}
		c.overrun, c.note.Ticket = false, s.env.Random.Uint64()
	case kafka.NotCoordinator, kafka.CoordinatorNotAvailable, kafka.CoordinatorLoadInProgress, kafka.ConcurrentTransactions:
	default:
		s.endClaim(p, c, n.Code.Errorf("The coordinator of %q does not have %s in an open transaction of producer %d in epoch %d.", n.ID, n.Partition, n.Producer.ID, n.Producer.Epoch))
		return
	}
	c.backoff = txn.Backoff(c.backoff)
	c.repeatAt = s.env.Clock.Now().Add(c.backoff)
}

func (p *partition) noteOpened(n *txn.Note) {
	if p.leader == nil || !p.replica.InTransaction(n.Producer.ID, n.Producer.Epoch) {
		return
	}
	if p.opened == nil {
		p.opened = map[kafka.ProducerID]txn.Stamp{}
	}
	p.opened[n.Producer.ID] = n.Stamp
}

// endClaim lets the writes go on. The verdict holds only for those that it was about.
func (s *shard) endClaim(p *partition, c *claim, refusal *kafka.Error) {
	p.claims = slices.DeleteFunc(p.claims, func(other *claim) bool { return other == c })
	for _, w := range c.writes {
		switch about := w.producer == c.note.Producer && w.id == c.note.ID; {
		case about && refusal != nil:
			s.refuseWrite(p, w, refusal)
		case w.call != nil:
			w.call.Vouched = about
			s.coordinate(p.place.TopicPartition, w.call)
		default:
			w.row.Err = s.appendBatch(w.errand, w.appending, about)
			s.settle(w.errand)
		}
	}
}

// endTransacting fails all that waits, at the end of a leader epoch.
func (s *shard) endTransacting(p *partition, why *kafka.Error) {
	was := p.transacting
	p.transacting = transacting{}
	for _, c := range was.claims {
		for _, w := range c.writes {
			if w.call != nil {
				s.turnAway(w.call, notCoordinator())
			} else {
				s.refuseWrite(p, w, why)
			}
		}
	}
	for _, m := range was.markings {
		s.answerMark(m, why.Code)
	}
}
