package workload

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/checker"
	"odradek/node/client"
	"odradek/node/env"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

const (
	// lateActs is about the most acts by which a request is late.
	lateActs = 6
	// firstNewEndTxn is the version by which a client shows that it takes an epoch for each transaction.
	firstNewEndTxn = 5
	// firstNewTxnOffsetCommit is the same for its offsets.
	firstNewTxnOffsetCommit = 5
)

// A transactor makes an agent's transactions, and records them.
type transactor struct {
	*agent
	id       string
	subject  int32 // of its situations
	settings plan.Transacting

	// Of the present process:
	tap       *tap
	producer  *client.Transactor
	beginning bool
	open      *transaction
}

// restart is told of each new process, and puts a tap in its network.
func (t *transactor) restart(e *env.Env) *env.Env {
	tapped := *e
	t.tap = &tap{Network: e.Network, clock: e.Clock, inspect: t.inspect}
	t.producer, t.beginning, t.open, tapped.Network = nil, false, nil, t.tap
	return &tapped
}

func (t *transactor) chance(percent int) bool { return !t.winding && t.random.IntN(100) < percent }

func (t *transactor) inspect(frame []byte) (delay time.Duration, released func()) {
	x, key, version := t.open, kmsg.Key(binary.BigEndian.Uint16(frame[4:])), int16(binary.BigEndian.Uint16(frame[6:]))
	if key == kmsg.EndTxn {
		if (&kmsg.EndTxnRequest{Version: version}).IsFlexible() {
			frame = frame[:len(frame)-1] // it has no tags
		}
		x.ends, x.old, x.commit = x.ends+1, version < firstNewEndTxn, frame[len(frame)-1] == 1
		t.oracle.Note(plan.TxnEnding, t.subject)
	}
	if !t.settings.MayHold(key) || !t.chance(t.settings.Late) {
		return 0, nil
	}
	return 1 + world.UpTo(t.random, lateActs*t.every), func() {
		t.world.Tracef(t.host.Name, "a late %s leaves", key.Name())
		switch {
		case x != nil && x.ending && key == kmsg.TxnOffsetCommit && version < firstNewTxnOffsetCommit:
			x.offsetsLate = true
		case x == nil || x == t.open:
		case key == kmsg.Produce && x.record.Outcome == checker.Failed:
			t.oracle.Note(plan.LateProduce, 0)
		case key == kmsg.EndTxn && t.open != nil && t.open.written:
			t.oracle.Note(plan.LateEndTxn, 0)
		}
	}
}

// idle reports whether it could begin.
func (t *transactor) idle() bool { return !t.beginning && t.open == nil }

// ready reports whether a transaction is open, and waits for the next act.
func (t *transactor) ready() bool {
	return t.open != nil && !t.open.ending && (t.winding || t.env.Clock.Now() >= t.open.stalledUntil)
}

// begin calls work if it gets a transaction, and insists once the faults have healed.
// One that is fenced starts over, as its supervisor would have it.
func (t *transactor) begin(work func(*transaction)) {
	if t.producer == nil {
		expiry := t.settings.Expiry
		if t.winding { // however slow the run's machines are, one transaction must fit
			expiry = 30 * time.Second
		}
		t.producer = t.client.NewTransactor(client.TransactorOptions{ID: t.id, Timeout: expiry})
	}
	t.beginning = true
	t.producer.Begin(func(begun *client.Transaction, err error) {
		if t.beginning = false; err != nil {
			t.world.Tracef(t.host.Name, "cannot begin: %v", err)
			if t.mayFail("begin", err); !errors.Is(err, client.ErrTimeout) {
				t.oracle.Note(plan.WriterFenced, 0)
				t.producer = nil
			}
			if t.winding {
				t.begin(work)
			}
			return
		}
		x := &transaction{Transaction: begun, holder: t.producer, commitsBefore: t.oracle.Commits(t.id), lateFrom: env.Never}
		if t.winding {
			x.lateFrom = t.env.Clock.Now().Add(t.settings.Expiry)
		}
		x.record.Producer, x.epoch = begun.Producer()
		x.record.Name, x.record.Outcome = fmt.Sprintf("transaction %d of %s", len(t.transactions), t.host.Name), checker.Failed
		t.world.Tracef(t.host.Name, "begins %s as producer %d in epoch %d", x.record.Name, x.record.Producer, x.epoch)
		if t.open, t.transactions = x, append(t.transactions, x); t.chance(t.settings.Stalls) {
			x.stalledUntil = t.env.Clock.Now().Add(t.settings.Expiry/2 + world.UpTo(t.random, t.settings.Expiry))
		}
		work(x)
	})
}

// write sends a burst to any partitions.
func (t *transactor) write(x *transaction, batches, records, bytes int) {
	for range 1 + t.random.IntN(batches) {
		t.produceIn(x, t.steady[t.random.IntN(len(t.steady))], 1+t.random.IntN(records), bytes, func(ack client.Ack) {
			if ack.Err == nil && !x.written {
				if x.written = true; !x.ending {
					t.oracle.Note(plan.TxnWritten, t.subject)
				}
			}
		})
	}
}

// end commits the open transaction or aborts it, and tells whether it is known to have committed.
func (t *transactor) end(commit bool, done func(committed bool)) {
	x, finish := t.open, t.open.Abort
	if x.ending = true; commit {
		x.record.Call, x.record.Outcome, finish = t.Now(), checker.Unknown, x.Commit
	}
	t.world.Tracef(t.host.Name, "ends %s, commit: %v", x.record.Name, commit)
	finish(func(err error) {
		t.world.Tracef(t.host.Name, "has ended %s: %v", x.record.Name, err)
		switch t.mayFail("end "+x.record.Name, err); {
		case !commit || errors.Is(err, client.ErrAborted):
			x.record.Outcome = checker.Failed
			t.oracle.Note(plan.TxnAborted, 0)
		case err != nil:
			t.oracle.Note(plan.TxnUnsure, 0)
		case t.oracle.Commits(t.id) == x.commitsBefore && !t.oracle.LostTransactions():
			t.fail(earlyAnswer, "the commit of %s was acknowledged before a record of that was committed", x.record.Name)
		default:
			x.record.Outcome = checker.Acknowledged
			t.oracle.Note(plan.TxnCommitted, 0)
		}
		if t.open = nil; errors.Is(err, client.ErrAborted) && t.env.Clock.Now() >= x.lateFrom {
			t.producer = nil // so that the next has time enough
		}
		done(x.record.Outcome == checker.Acknowledged)
	})
}

// mayFail fails the run for a refusal that no fault, timeout or rival could explain.
func (t *transactor) mayFail(what string, err error) {
	refusal, refused := errors.AsType[*kerr.Error](err)
	if refused && !refusal.Retriable && !isFenced(refusal) && !slices.Contains([]*kerr.Error{
		kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidProducerIDMapping, kerr.InvalidTxnState, kerr.TransactionAbortable,
		kerr.OutOfOrderSequenceNumber, kerr.UnknownProducerID, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.RebalanceInProgress,
	}, refusal) {
		t.fail("refused", "%s: %v", what, err)
	}
}
