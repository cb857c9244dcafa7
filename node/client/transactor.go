package client

import (
	"cmp"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// The last versions of the protocol in which an epoch lasts for many transactions (KIP-890).
const (
	lastOldAddPartitions   = 3
	lastOldEndTxn          = 4
	lastOldProduce         = 11
	lastOldTxnOffsetCommit = 4
)

// ErrInTransaction refuses a [Transactor.Begin] before the last transaction has ended.
var ErrInTransaction = errors.New("a transaction is under way")

// TransactorOptions configures a [Transactor].
type TransactorOptions struct {
	ID      string        // transactional.id
	Timeout time.Duration // transaction.timeout.ms; a minute by default
}

// A Transactor is the holder of a transactional id, and makes one [Transaction] at a time.
//
// It takes an epoch for each (KIP-890), unless the brokers or [Options.MaxVersions] leave it
// only the old protocol. In that one, a commit or abort that the network has delayed can end
// a later transaction.
type Transactor struct {
	client      *Client
	options     TransactorOptions
	producer    producer
	coordinator coordinator
	group       coordinator // of the last offsets that were sent

	old bool // the protocol
	// stale says that a request of this epoch may still be on its way, or was refused.
	stale bool
	err   error // why it has lost its id for good

	begun   func(*Transaction, error) // of a Begin that waits
	current *Transaction

	busy     bool // it has one request open at a time
	dueAt    env.Time
	giveUpAt env.Time // on that request and its retries
	backoff  backoff
}

// NewTransactor returns a producer whose first [Transactor.Begin] fences all earlier
// holders of its id, and ends what they have left open. It always waits for all replicas.
func (c *Client) NewTransactor(options TransactorOptions) *Transactor {
	options.Timeout = cmp.Or(options.Timeout, time.Minute)
	t := &Transactor{client: c, options: options, stale: true, dueAt: env.Never, giveUpAt: env.Never}
	t.producer = producer{client: c, id: noProducer, epoch: -1, transactor: t}
	t.coordinator = coordinator{client: c, key: options.ID, kind: ofTransactions, lane: c.newLane()}
	t.group = coordinator{client: c, lane: c.newLane()}
	c.transactors = append(c.transactors, t)
	return t
}

// Begin starts a transaction. It may be called again after [ErrTimeout]. Any other error of
// a broker's is final, such as kerr.ProducerFenced: another has taken the id, or a
// transaction has timed out. Only a new Transactor can then go on.
func (t *Transactor) Begin(done func(*Transaction, error)) {
	switch {
	case t.err != nil:
		t.client.soon(func() { done(nil, t.err) })
	case t.begun != nil || t.current != nil:
		t.client.soon(func() { done(nil, ErrInTransaction) })
	default:
		t.begun = done
		t.hurry()
	}
}

// hurry has it look for its next request, unless a retry is due anyway.
func (t *Transactor) hurry() {
	if t.client.unflushed = true; t.dueAt == env.Never {
		t.dueAt = 0
	}
}

func (t *Transactor) flush(now env.Time) {
	if !t.busy && now >= t.dueAt {
		t.dueAt = env.Never
		t.advance()
	}
	if t.current != nil {
		t.current.sendBatches(now)
	}
	t.coordinator.flush(now)
	t.group.flush(now)
}

func (t *Transactor) deadline() env.Time {
	deadline := min(t.producer.deadline(), t.coordinator.deadline(), t.group.deadline())
	if t.busy {
		return deadline
	}
	return min(deadline, t.dueAt)
}

func (t *Transactor) advance() {
	switch {
	case t.current != nil:
		t.current.advance()
	case t.begun == nil:
	case t.stale:
		t.renew()
	default:
		t.current = &Transaction{transactor: t, id: t.producer.id, epoch: t.producer.epoch}
		t.answerBegin(t.current, nil)
	}
}

func (t *Transactor) answerBegin(x *Transaction, err error) {
	done := t.begun
	t.begun = nil
	done(x, err)
}

// renew asks for a new epoch. It names the last, so that a zombie cannot take the id back (KIP-360).
func (t *Transactor) renew() {
	request := &kmsg.InitProducerIDRequest{
		TransactionalID: &t.options.ID, TransactionTimeoutMillis: millis(t.options.Timeout),
		ProducerID: int64(t.producer.id), ProducerEpoch: int16(t.producer.epoch),
	}
	verdict := func(r *kmsg.InitProducerIDResponse) error { return kerr.ErrorForCode(r.ErrorCode) }
	try(t, &t.coordinator, request, verdict, func(response *kmsg.InitProducerIDResponse, err error) {
		if err == nil {
			t.old = !t.client.connection(t.coordinator.address, t.coordinator.lane).hasEpochPerTransaction()
			t.adopt(response.ProducerID, response.ProducerEpoch)
			return
		}
		if !errors.Is(err, ErrTimeout) {
			t.err = err
		}
		t.answerBegin(nil, err)
	})
}

func (t *Transactor) adopt(id int64, epoch int16) {
	t.producer.id, t.producer.epoch, t.producer.streams, t.stale = kafka.ProducerID(id), kafka.ProducerEpoch(epoch), nil, false
}

// try makes one attempt at a request. If that is worth repeating, the transactor
// advances again after a pause. Otherwise done is told, at the latest after the delivery timeout.
func try[Response kmsg.Response](t *Transactor, k *coordinator, request kmsg.Request, verdict func(Response) error, done func(Response, error)) {
	c := t.client
	t.busy, t.giveUpAt = true, min(t.giveUpAt, c.env.Clock.Now().Add(c.options.DeliveryTimeout))
	ask(k, request, 0, verdict, func(response Response, err error) {
		t.busy, c.unflushed = false, true
		t.backoff.finished(c, err == nil)
		if refusal, refused := errors.AsType[*kerr.Error](err); err != nil && (!refused || refusal.Retriable || refusal == kerr.ConcurrentTransactions) {
			if t.dueAt = t.backoff.until; t.dueAt < t.giveUpAt {
				return
			}
			err = ErrTimeout
		}
		t.dueAt, t.giveUpAt = 0, env.Never
		done(response, err)
	})
}

// hasEpochPerTransaction reports whether both sides speak version 2 of the protocol (KIP-890).
func (k *connection) hasEpochPerTransaction() bool {
	passes := func(key kmsg.Key, last int16) bool { return k.capped(key.Int16(), last+1) > last }
	return k.transactionVersion >= 2 &&
		passes(kmsg.Produce, lastOldProduce) && passes(kmsg.EndTxn, lastOldEndTxn) && passes(kmsg.TxnOffsetCommit, lastOldTxnOffsetCommit)
}
