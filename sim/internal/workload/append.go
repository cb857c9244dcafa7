package workload

import (
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/checker"
	"odradek/node/client"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
)

// produce sends one batch of new values, and records it.
func (a *agent) produce(p client.Partition, count, maxBytes int, done func(client.Ack)) {
	a.produceIn(nil, p, count, maxBytes, done)
}

// produceIn is produce in a transaction, unless that is nil. A doomed one sends nothing, and done is not called.
func (a *agent) produceIn(x *transaction, p client.Partition, count, maxBytes int, done func(client.Ack)) {
	history := a.Partition(p)
	entry := checker.Append{Client: a.number, Call: a.Now()}
	send := a.client.Produce
	if x != nil {
		send, entry.Transaction, x.touched = x.Produce, &x.record, append(x.touched, p)
	}
	records := make([]client.Record, count)
	for i := range records {
		records[i] = a.newRecord(p.Topic, maxBytes)
		entry.Values = append(entry.Values, oracle.Identity(records[i]))
	}
	at := len(history.Appends)
	err := send(p, records, func(ack client.Ack) {
		if a.world.Tracing() {
			a.world.Tracef(a.host.Name, "%s: %s", history.Name, tell(entry.Values, ack))
		}
		if a.unanswered--; a.deniesBatch(ack.Last.Err, x != nil) {
			a.oracle.CheckDenial(p, entry.Values[0], ack.Last.Broker, a.env.Clock.Now().Sub(ack.Last.At))
		}
		history.Appends[at].Return, history.Appends[at].Offset, history.Appends[at].Outcome = a.Now(), ack.Offset, a.outcome(ack)
		if !a.options.Idempotent() {
			history.Appends[at].Resends = max(ack.Attempts-1, 0)
		}
		done(ack)
	})
	if err == nil {
		history.Appends, a.unanswered = append(history.Appends, entry), a.unanswered+1
	} else if !errors.Is(err, client.ErrAborted) {
		a.fail("refused", "produce: %v", err)
	}
}

// deniesBatch reports whether an error says that the broker does not have the batch. A transaction's epoch
// may have been fenced since it was stored, or given to a second writer by a coordinator that has lost records.
func (a *agent) deniesBatch(err error, transactional bool) bool {
	if errors.Is(err, kerr.OutOfOrderSequenceNumber) {
		return !transactional || !a.oracle.LostTransactions()
	}
	return !transactional && (errors.Is(err, kerr.UnknownProducerID) || errors.Is(err, kerr.InvalidProducerEpoch))
}

// tell puts an answer into words.
func tell(values []string, ack client.Ack) string {
	text, _, _ := strings.Cut(values[0], " ")
	if len(values) > 1 {
		text += fmt.Sprintf(" and %d more", len(values)-1)
	}
	switch {
	case ack.Err != nil && ack.Unknown:
		text += fmt.Sprint(" may be stored or not: ", ack.Err)
	case ack.Err != nil:
		text += fmt.Sprint(" refused: ", ack.Err)
	case ack.Offset < 0:
		text += " sent"
	default:
		text += fmt.Sprint(" acknowledged at offset ", ack.Offset)
	}
	if ack.Attempts > 1 {
		text += fmt.Sprintf("; the first of %d attempts got: %v", ack.Attempts, ack.FirstErr)
	}
	return text
}

func (a *agent) outcome(ack client.Ack) checker.Outcome {
	if errors.Is(ack.FirstErr, kerr.NotEnoughReplicas) || errors.Is(ack.FirstErr, kerr.NotEnoughReplicasAfterAppend) {
		a.oracle.Note(plan.NotEnoughReplicas, 0)
	}
	refusal, refused := errors.AsType[*kerr.Error](ack.Err)
	switch {
	case ack.Err == nil && a.acks == client.AcksNone:
		return checker.Unknown
	case ack.Err == nil && a.acks == client.AcksLeader:
		return checker.Written
	case ack.Err == nil:
		if ack.Attempts > 1 {
			a.oracle.Note(plan.BatchRetried, 0)
		}
		return checker.Acknowledged
	case errors.Is(ack.Err, client.ErrTimeout), errors.Is(ack.Err, kerr.MessageTooLarge), errors.Is(ack.Err, kerr.RecordListTooLarge):
	case errors.Is(ack.Err, kerr.OutOfOrderSequenceNumber) && ack.Unknown: // behind one of those, or behind a loss
	case !a.options.Idempotent() && (!refused || refusal.Retriable): // it is out of retries
	case a.transactor != nil:
		a.transactor.mayFail("produce", ack.Err)
	default:
		a.fail("refused", "produce: %v", ack.Err)
	}
	if ack.Unknown {
		a.oracle.Note(plan.BatchAbandoned, 0)
		return checker.Unknown
	}
	a.oracle.Note(plan.BatchRefused, 0)
	return checker.Failed
}
