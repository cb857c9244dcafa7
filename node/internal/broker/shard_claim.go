package broker

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/group"
	"odradek/node/internal/kafka"
	"odradek/node/internal/txn"
)

const (
	// maxClaimWait bounds how long a write waits for its transaction's coordinator.
	maxClaimWait = 5 * time.Second
	// maxClaims bounds the producers that wait on one partition.
	maxClaims = 1000
	// From these versions on a write adds its partition to the transaction (KIP-890).
	firstAddingProduce, firstAddingCommit = 12, 5
	// From these on its sender knows TRANSACTION_ABORTABLE.
	firstAbortableProduce, firstAbortableCommit = 11, 4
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

// A heldWrite is a batch of an errand, or else offsets.
type heldWrite struct {
	id       string
	producer txn.Producer
	version  int16
	errand   *appendErrand
	appending
	call *group.Call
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

// needsClaim reports whether a batch must wait, be it for its own claim or behind an earlier batch.
func (s *shard) needsClaim(p *partition, e *appendErrand, a appending) bool {
	b := a.batch
	if p.claimOf(b.ProducerID()) != nil {
		return true
	}
	return b.Transactional() && (e.version >= firstAddingProduce || s.settings.Transactions.Verify) &&
		!p.replica.InTransaction(b.ProducerID(), b.ProducerEpoch()) && !p.replica.Settles(b)
}

func (s *shard) holdBatch(p *partition, e *appendErrand, a appending) *kafka.Error {
	a.batch = slices.Clone(a.batch) // the errand's buffer goes with this run
	w := heldWrite{id: e.transactionalID, producer: txn.Producer{ID: a.batch.ProducerID(), Epoch: a.batch.ProducerEpoch()}, version: e.version, errand: e, appending: a}
	if !s.hold(p, w, w.version >= firstAddingProduce, min(max(e.timeout, txn.Patience), maxClaimWait)) {
		p.replica.TurnAway(a.batch)
		return tooManyClaims(kafka.NotEnoughReplicas)
	}
	e.open++
	return nil
}

func tooManyClaims(code kafka.Code) *kafka.Error {
	return code.Errorf("%d producers wait already to begin a transaction on this partition.", maxClaims)
}

// holdOffsets reports whether a call is one that must wait.
func (s *shard) holdOffsets(p *partition, call *group.Call) bool {
	req, ok := call.Request.(*kmsg.TxnOffsetCommitRequest)
	if !ok {
		return false
	}
	w := heldWrite{id: req.TransactionalID, producer: txn.Producer{ID: kafka.ProducerID(req.ProducerID), Epoch: kafka.ProducerEpoch(req.ProducerEpoch)}, version: req.Version, call: call}
	switch {
	case w.id == "" || len(w.id) > txn.MaxIDBytes:
		s.turnAway(call, kafka.InvalidRequest.Errorf("A transactional id has 1 to %d bytes.", txn.MaxIDBytes))
	case p.replica.Fences(w.producer.ID, w.producer.Epoch):
		s.refuseWrite(p, w, &kafka.Error{Code: kafka.InvalidProducerEpoch})
	case p.claimOf(w.producer.ID) != nil || !p.replica.InTransaction(w.producer.ID, w.producer.Epoch) && !call.Vouched:
		if !s.hold(p, w, w.version >= firstAddingCommit, maxClaimWait) {
			s.turnAway(call, tooManyClaims(kafka.CoordinatorNotAvailable))
		}
	default:
		return false
	}
	return true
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

// refuseWrite puts a coordinator's refusal into the words of the write's API.
func (s *shard) refuseWrite(p *partition, w heldWrite, why *kafka.Error) {
	told := *why
	switch batch := w.call == nil; {
	case why.Code == kafka.ProducerFenced:
		told.Code = kafka.InvalidProducerEpoch
	case why.Code == kafka.TransactionAbortable && (batch && w.version < firstAbortableProduce || !batch && w.version < firstAbortableCommit):
		told.Code = kafka.InvalidTxnState
	case why.Code == kafka.CoordinatorNotAvailable && batch: // the code on which every producer tries again
		told.Code = kafka.NotEnoughReplicas
	}
	if w.call != nil {
		s.turnAway(w.call, &told)
		return
	}
	if w.row.Err = &told; p.replica != nil {
		p.replica.TurnAway(w.batch)
	}
	s.settle(w.errand)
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
