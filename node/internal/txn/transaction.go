package txn

import (
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
)

const (
	empty          = kmsg.TransactionStateEmpty
	ongoing        = kmsg.TransactionStateOngoing
	prepareCommit  = kmsg.TransactionStatePrepareCommit
	prepareAbort   = kmsg.TransactionStatePrepareAbort
	completeCommit = kmsg.TransactionStateCompleteCommit
	completeAbort  = kmsg.TransactionStateCompleteAbort
	dead           = kmsg.TransactionStateDead
)

// lastEpoch is the highest that a producer gets. The one above is for the markers that end it.
const lastEpoch = math.MaxInt16 - 1

var nobody = Producer{ID: kafka.NoProducer, Epoch: -1}

// stored is what the log has of a transactional id.
type stored struct {
	producer Producer
	// last may still ask for producer: its epoch was raised at its own request, whose
	// reply may be lost, or by a timeout. Anyone else with an older epoch is fenced.
	last Producer
	// next replaces an id whose epochs are used up, when the markers are written.
	next       kafka.ProducerID
	state      kmsg.TransactionState
	bumped     bool // the ending has raised the epoch
	partitions []kafka.TopicPartition
	timeout    time.Duration
	startedMs  int64
	updatedMs  int64
}

// A transaction is a transactional id, with the latest transaction that it had.
type transaction struct {
	*Coordinator
	id string
	stored
	stamp   Stamp
	outcome *journal.Outcome // that is to get its record, if it has changed

	// dueAt is the timeout while it is ongoing, and the next round of marks while it is ending.
	dueAt    env.Time
	backoff  time.Duration
	unmarked map[kafka.TopicPartition]bool
	waiting  []waiter // oldest first
}

// A waiter is a call or a claim for the transaction after the one that is ending.
type waiter struct {
	asked journal.Reply
	until env.Time
}

func producerOf(id int64, epoch int16) Producer {
	return Producer{ID: kafka.ProducerID(id), Epoch: kafka.ProducerEpoch(epoch)}
}

func (t *transaction) ending() bool { return t.state == prepareCommit || t.state == prepareAbort }

// become changes the state, and has it stored before any later reply leaves.
func (t *transaction) become(state kmsg.TransactionState) {
	if t.state, t.updatedMs = state, t.env.Clock.WallMs(); t.outcome == nil {
		t.outcome, t.changed = t.newOutcome(t.id), append(t.changed, t)
	}
}

func (t *transaction) wake(at env.Time) { t.timers.Set(t.id, t, at) }

func (t *transaction) expire(now env.Time) {
	for ; len(t.waiting) > 0 && t.waiting[0].until <= now; t.waiting = t.waiting[1:] {
		t.waiting[0].asked.Refuse(refusal(kafka.ConcurrentTransactions))
		t.send(t.id, t.waiting[0].asked)
	}
	switch {
	case t.state != ongoing && !t.ending():
		return
	case now < t.dueAt:
		t.wake(t.dueAt)
	case t.state == ongoing:
		t.env.Log.Info("aborting a transaction that has timed out", "transactional_id", t.id, "producer_id", t.producer.ID, "timeout", t.timeout)
		t.fence(t.producer)
	default:
		t.sendMarks()
	}
	if len(t.waiting) > 0 {
		t.wake(t.waiting[0].until)
	}
}

// hold keeps a call or a claim until the markers are written.
func (t *transaction) hold(asked journal.Reply) *kafka.Error {
	if len(t.waiting) == maxWaiting {
		return refusal(kafka.ConcurrentTransactions)
	}
	w := waiter{asked, t.env.Clock.Now().Add(maxWait)}
	t.waiting = append(t.waiting, w)
	t.wake(w.until)
	return nil
}

// check lets only the id's present producer pass.
func (t *transaction) check(p Producer) *kafka.Error {
	switch {
	case p.ID != t.producer.ID:
		return refusal(kafka.InvalidProducerIDMapping)
	case p.Epoch != t.producer.Epoch || p.Epoch > lastEpoch:
		return refusal(kafka.ProducerFenced)
	}
	return nil
}

// initialize gives the id to a new producer, or a new epoch to one that says who it is (KIP-360).
func (c *Coordinator) initialize(t *transaction, call *Call, req *kmsg.InitProducerIDRequest) *kafka.Error {
	asker, timeout := producerOf(req.ProducerID, req.ProducerEpoch), time.Duration(req.TransactionTimeoutMillis)*time.Millisecond
	if timeout <= 0 || timeout > c.settings.MaxTimeout {
		return refusal(kafka.InvalidTransactionTimeout)
	}
	if t == nil {
		t = &transaction{Coordinator: c, id: call.ID, stored: stored{producer: nobody, last: nobody, next: kafka.NoProducer}}
	}
	returning := asker != nobody && asker == t.last
	switch {
	case t.ending():
		return t.hold(call)
	case asker != nobody && asker != t.producer && !returning && t.producer != nobody:
		return refusal(kafka.ProducerFenced)
	case t.state == ongoing:
		t.fence(asker)
		c.Serve(c.image, call)
		return nil
	case returning && t.producer.Epoch <= lastEpoch:
	case t.producer != nobody && t.producer.Epoch < lastEpoch:
		t.producer.Epoch++
	case call.Spare == nil:
		c.reply(call, nil)
		return nil
	default:
		t.producer = Producer{ID: *call.Spare}
	}
	t.last, t.timeout, t.startedMs, t.bumped = asker, timeout, kafka.NoTimestamp, false
	c.ids.Set(t.id, t)
	t.become(empty)
	c.reply(call, &kmsg.InitProducerIDResponse{ProducerID: int64(t.producer.ID), ProducerEpoch: int16(t.producer.Epoch)})
	return nil
}
