package client

import (
	"cmp"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// window is how many batches a broker remembers of a producer (KAFKA-5494). A
// batch further than that behind the newest could not be retried safely.
const window = 5

// A batch is one call of Produce.
type batch struct {
	data     record.Batch
	deadline env.Time
	done     func(Ack)

	attempts  int
	firstErr  error
	last      Attempt
	numbered  bool
	inFlight  bool
	uncertain bool // some attempt may have been stored
	settled   bool
}

func (b *batch) settle(offset int64, err error) {
	if !b.settled {
		b.settled = true
		b.done(Ack{Offset: offset, Err: err, Unknown: err != nil && b.uncertain, Attempts: b.attempts, FirstErr: b.firstErr, Last: b.last})
	}
}

// A stream is one producer's sequence of batches in one partition.
type stream struct {
	partition Partition
	queue     []*batch // the first is never settled
	plain     bool     // its batches have no numbers
	eager     bool     // it fills its window before it is confirmed

	retries, maxInFlight int // as in [Options]

	transactional bool // so it cannot go on under another epoch
	barred        bool // its partition has yet to be added to the transaction
	abandoned     bool

	id       kafka.ProducerID // negative while the stream waits for a new epoch
	epoch    kafka.ProducerEpoch
	sequence int32

	inFlight  int
	address   string // of the broker that has them
	draining  bool   // an attempt failed, so the retry waits for the others
	confirmed bool   // the broker has acknowledged a batch of this epoch
}

// begin starts the sequence anew, which only a new epoch allows (KIP-360).
//
// A batch that may be stored fails, for under new numbers it could be stored twice. The sequence error that
// led here does not prove it absent: it may be a deposed leader's, or a late copy may still be on its way.
func (s *stream) begin(id kafka.ProducerID, epoch kafka.ProducerEpoch) {
	for _, b := range s.queue {
		if b.uncertain {
			b.settle(-1, kerr.OutOfOrderSequenceNumber)
		}
	}
	s.id, s.epoch, s.sequence, s.confirmed = id, epoch, 0, false
	s.queue = slices.DeleteFunc(s.queue, func(b *batch) bool { return b.settled })
	for _, b := range s.queue {
		b.numbered = false
	}
}

// next returns the batch to send now, if there is one.
func (s *stream) next(now env.Time) *batch {
	if s.draining || s.barred || s.id < 0 && !s.plain || len(s.queue) == 0 || s.queue[0].deadline <= now {
		return nil
	}
	// A broker that does not know a producer takes any sequence from it, so a
	// second batch could overtake a first that failed (KAFKA-15591).
	limit := 1
	if s.confirmed || s.eager {
		limit = cmp.Or(s.maxInFlight, window)
	}
	if !s.plain {
		limit = min(limit, window)
	}
	for _, b := range s.queue[:min(limit, len(s.queue))] {
		if !b.inFlight && !b.settled {
			return b
		}
	}
	return nil
}

// mayGoTo keeps the numbered batches in flight on one connection. A new leader that
// does not know the producer would take a later one ahead of those that the old one has.
func (s *stream) mayGoTo(address string) bool {
	return s.plain || s.inFlight == 0 || s.address == address
}

func (s *stream) launch(b *batch, address string) {
	if !b.numbered && !s.plain {
		b.numbered = true
		if s.transactional {
			b.data.SetTransaction(s.id, s.epoch, s.sequence)
		} else {
			b.data.SetProducer(s.id, s.epoch, s.sequence)
		}
		s.sequence = record.AddSequence(s.sequence, b.data.Count())
	}
	b.inFlight, s.address = true, address
	s.inFlight++
}

// land takes the result of one attempt, and reports whether the route is in doubt.
func (s *stream) land(b *batch, sent bool, offset int64, a Attempt) (retry bool) {
	err := a.Err
	b.inFlight = false
	s.inFlight--
	if sent {
		b.last = a
		if b.attempts++; b.attempts == 1 {
			b.firstErr = err
		}
	}
	switch {
	case err == nil:
		s.confirmed = true
		b.settle(offset, nil)
	case isOneOf(err, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp,
		kerr.UnsupportedCompressionType, kerr.UnsupportedVersion, kerr.InvalidTopicException, kerr.TopicAuthorizationFailed):
		b.settle(-1, err)
	case s.transactional && (isSequenceError(err) && b == s.queue[0] ||
		isOneOf(err, kerr.InvalidTxnState, kerr.TransactionAbortable, kerr.InvalidProducerIDMapping, kerr.ProducerFenced, kerr.TransactionalIDAuthorizationFailed)):
		b.settle(-1, err)
	case isSequenceError(err):
		// Behind a failed batch this is expected. At the head it means a gap that
		// no retry can fill.
		if retry = true; b == s.queue[0] {
			s.id = noProducer
		}
	default:
		retry = true
		b.uncertain = b.uncertain || sent && !errors.Is(err, kerr.NotEnoughReplicas)
		switch spent := b.attempts > s.retries; {
		case spent && s.plain:
			b.settle(-1, err)
		case spent && s.retries > 0: // it leaves a gap in the numbers, as one that times out does
			b.deadline = 0
		}
	}
	s.draining = (s.draining || retry) && s.inFlight > 0
	for len(s.queue) > 0 && s.queue[0].settled {
		s.queue = s.queue[1:]
	}
	return retry
}

// deadline ignores a stream with attempts in flight, which have their own.
func (s *stream) deadline() env.Time {
	if len(s.queue) == 0 || s.inFlight > 0 {
		return env.Never
	}
	return s.queue[0].deadline
}

// expire gives up on the head, and on every batch that may be stored behind
// it: under new numbers those could be stored twice.
func (s *stream) expire(now env.Time) {
	var expired []*batch
	for len(s.queue) > 0 && (s.queue[0].numbered || s.queue[0].settled || s.queue[0].deadline <= now) {
		expired, s.queue = append(expired, s.queue[0]), s.queue[1:]
	}
	s.id = noProducer
	for _, b := range expired {
		b.settle(-1, ErrTimeout)
	}
}

// abandon fails every batch, without waiting for those in flight.
func (s *stream) abandon(err error) {
	queue := s.queue
	s.queue, s.abandoned = nil, s.abandoned || len(queue) > 0
	for _, b := range queue {
		b.uncertain = b.uncertain || b.inFlight
		b.settle(-1, err)
	}
}

func isSequenceError(err error) bool {
	return isOneOf(err, kerr.OutOfOrderSequenceNumber, kerr.UnknownProducerID, kerr.InvalidProducerEpoch)
}

func isOneOf(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}
