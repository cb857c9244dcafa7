package client

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

var (
	// ErrAborted says that a transaction has not committed, and never will. It wraps the cause, if there is one.
	ErrAborted = errors.New("the transaction is aborted")
	// ErrEnded refuses a call on a transaction whose commit or abort has been asked for.
	ErrEnded = errors.New("the transaction has ended")
)

// A Transaction is batches and offsets that take effect together, or not at all.
// One that fails dooms the rest. Each must be ended, by Commit or by Abort.
type Transaction struct {
	transactor *Transactor
	id         kafka.ProducerID
	epoch      kafka.ProducerEpoch

	used       bool        // a broker may have heard of it
	added      []Partition // in the old protocol
	unanswered int         // batches
	offsets    *sentOffsets
	err        error // that has doomed it; an ErrAborted

	ended func(error) // of the Commit or Abort
	ends  int         // attempts at that
}

// Producer returns the producer id and the epoch that its batches carry.
func (x *Transaction) Producer() (id int64, epoch int16) { return int64(x.id), int16(x.epoch) }

// Produce is [Client.Produce] inside the transaction.
func (x *Transaction) Produce(p Partition, records []Record, done func(Ack)) error {
	if err := x.usable(); err != nil {
		return err
	}
	t := x.transactor
	s, err := t.producer.enqueue(p, records, func(ack Ack) {
		if x.unanswered--; ack.Err != nil {
			x.fail(ack.Err)
		}
		t.hurry()
		done(ack)
	})
	if err != nil {
		return err
	}
	if s.id < 0 {
		s.begin(x.id, x.epoch)
	}
	s.barred = t.old && !slices.Contains(x.added, p)
	x.used, x.unanswered = true, x.unanswered+1
	t.hurry()
	return nil
}

// Commit waits for the batches and the offsets, and commits them. After an
// [ErrAborted] none of them counts. After any other error all or none do.
func (x *Transaction) Commit(done func(error)) {
	if x.ended != nil {
		x.transactor.client.soon(func() { done(ErrEnded) })
		return
	}
	x.ended = done
	x.transactor.hurry()
}

// Abort gives the transaction up, without waiting for its batches. If the coordinator cannot be told,
// the next Begin or the timeout aborts it. So the only error is [ErrEnded].
func (x *Transaction) Abort(done func(error)) {
	if x.ended == nil && x.err == nil {
		x.err = ErrAborted
	}
	x.Commit(func(err error) {
		if errors.Is(err, ErrAborted) {
			err = nil
		}
		done(err)
	})
}

func (x *Transaction) usable() error {
	if x.ended != nil {
		return ErrEnded
	}
	return x.err
}

func (x *Transaction) doom(cause error) {
	if x.err == nil {
		x.err = fmt.Errorf("%w: %w", ErrAborted, cause)
	}
}

// fail is doom for a request that has failed, after which the sequences or the epoch are in doubt.
func (x *Transaction) fail(cause error) {
	x.transactor.stale = true
	x.doom(cause)
}

func (x *Transaction) sendBatches(now env.Time) {
	p := &x.transactor.producer
	for _, s := range p.streams {
		if s.deadline() <= now {
			s.expire(now)
		}
	}
	if x.err != nil {
		x.abandon()
		return
	}
	for p.sendRound(now) {
	}
}

// abandon fails what a doomed transaction has yet to send, or to hear of.
func (x *Transaction) abandon() {
	for _, s := range x.transactor.producer.streams {
		s.abandon(x.err)
	}
	if x.offsets.open() && x.offsets.attempts > 0 {
		x.transactor.stale = true
	}
	x.offsets.settle(x.err)
}

// advance makes the request that is due.
func (x *Transaction) advance() {
	var barred []Partition
	for _, s := range x.transactor.producer.streams {
		if s.barred {
			barred = append(barred, s.partition)
		}
	}
	switch {
	case x.err != nil:
		if x.abandon(); x.ended != nil {
			x.end()
		}
	case len(barred) > 0:
		x.addPartitions(barred)
	case x.offsets.open():
		x.advanceOffsets()
	case x.ended != nil && x.unanswered == 0:
		x.end()
	}
}

func (x *Transaction) addPartitions(partitions []Partition) {
	t := x.transactor
	request := &kmsg.AddPartitionsToTxnRequest{TransactionalID: t.options.ID}
	request.ProducerID, request.ProducerEpoch = x.Producer()
	request.Topics = byTopic(partitions, func(topic string, _ TopicID, indexes []int32) kmsg.AddPartitionsToTxnRequestTopic {
		return kmsg.AddPartitionsToTxnRequestTopic{Topic: topic, Partitions: indexes}
	})
	try(t, &t.coordinator, request, additionVerdict, func(_ *kmsg.AddPartitionsToTxnResponse, err error) {
		if err != nil {
			x.fail(err)
			return
		}
		x.added = append(x.added, partitions...)
		for _, s := range t.producer.streams {
			s.barred = s.barred && !slices.Contains(partitions, s.partition)
		}
	})
	request.Version = lastOldAddPartitions
}

func additionVerdict(response *kmsg.AddPartitionsToTxnResponse) (err error) {
	for _, t := range response.Topics {
		for _, row := range t.Partitions {
			if row.ErrorCode != kerr.OperationNotAttempted.Code { // which another row explains
				err = orRefusal(err, row.ErrorCode, nil)
			}
		}
	}
	return err
}

func (x *Transaction) end() {
	t := x.transactor
	if !x.used {
		x.finish()
		return
	}
	request := &kmsg.EndTxnRequest{TransactionalID: t.options.ID, Commit: x.err == nil}
	request.ProducerID, request.ProducerEpoch = x.Producer()
	x.ends++
	verdict := func(r *kmsg.EndTxnResponse) error { return kerr.ErrorForCode(r.ErrorCode) }
	try(t, &t.coordinator, request, verdict, func(response *kmsg.EndTxnResponse, err error) {
		switch t.stale = t.stale || err != nil; {
		case err == nil && !t.old:
			t.adopt(response.ProducerID, response.ProducerEpoch)
		case err == nil || x.err != nil:
		case x.ends == 1 && isOneOf(err, kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidTxnState, kerr.InvalidProducerIDMapping, kerr.TransactionAbortable):
			x.doom(err)
		default: // an earlier attempt may have committed it
			x.err = err
		}
		x.finish()
	})
	if t.old {
		request.Version = lastOldEndTxn
	}
}

func (x *Transaction) finish() {
	x.transactor.current = nil
	x.ended(x.err)
}
