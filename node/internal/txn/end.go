package txn

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

const (
	// firstBumpingEnd is the version of EndTxn that ends the epoch too (KIP-890).
	firstBumpingEnd = 5
	// Patience is how long the sender of a note waits for an answer.
	Patience = 500 * time.Millisecond
	// firstBackoff is short because the usual refusal comes from a broker that hears of an election a moment late.
	firstBackoff = 5 * time.Millisecond
)

// Backoff returns how long to wait after a refused note, given the last such wait.
func Backoff(last time.Duration) time.Duration { return min(max(2*last, firstBackoff), Patience) }

func (t *transaction) end(call *Call, req *kmsg.EndTxnRequest) *kafka.Error {
	asker, bumps := producerOf(req.ProducerID, req.ProducerEpoch), req.Version >= firstBumpingEnd
	// The old protocol cannot tell a repeated request from one for the next transaction.
	repeated := t.state != empty && t.state != ongoing && (bumps && asker == t.last && asker != nobody || !bumps && asker == t.producer)
	switch committed := t.state == prepareCommit || t.state == completeCommit; {
	case repeated && committed != req.Commit:
		return refusal(kafka.InvalidTxnState)
	case repeated && t.successor().Epoch > lastEpoch:
		return refusal(kafka.ProducerFenced)
	// A deposed coordinator would take a later transaction's commit for its own last one's. It cannot replicate a record.
	case repeated && !bumps:
		t.become(t.state)
	case repeated:
	case t.ending():
		return t.hold(call)
	case t.check(asker) != nil:
		return t.check(asker)
	// A producer of the new protocol cannot know whether its first batch has begun a transaction.
	case t.state != ongoing && (req.Commit || !bumps):
		return refusal(kafka.InvalidTxnState)
	case !bumps:
		t.prepare(req.Commit, false)
	case asker.Epoch == lastEpoch && call.Spare == nil:
		t.reply(call, nil)
		return nil
	default:
		if t.last = asker; asker.Epoch == lastEpoch {
			t.next = *call.Spare
		}
		t.prepare(req.Commit, true)
	}
	t.reply(call, &kmsg.EndTxnResponse{ProducerID: int64(t.successor().ID), ProducerEpoch: int16(t.successor().Epoch)})
	return nil
}

// successor is the producer of the next transaction.
func (t *transaction) successor() Producer {
	if t.next != kafka.NoProducer {
		return Producer{ID: t.next}
	}
	return t.producer
}

// fence aborts the ongoing transaction in a new epoch, which only an heir may ask for.
func (t *transaction) fence(heir Producer) {
	t.last = heir
	t.prepare(false, true)
}

// prepare decides.
func (t *transaction) prepare(commit, bump bool) {
	if t.bumped = bump; bump {
		t.producer.Epoch++
	}
	if commit {
		t.become(prepareCommit)
	} else {
		t.become(prepareAbort)
	}
	t.backoff = 0
	t.sendMarks()
}

// sendMarks asks for the markers that are missing. A topic that the image lacks has
// been deleted: whoever added it knew it, and no later coordinator's image is older.
func (t *transaction) sendMarks() {
	for _, tp := range t.partitions {
		if !t.exists(tp) {
			delete(t.unmarked, tp)
		} else if topic := t.image.Topic(tp.Topic); t.unmarked[tp] {
			t.send(t.id, &Note{
				Kind: Mark, ID: t.id, Producer: t.producer, Partition: tp, TopicID: topic.ID, Stamp: t.stamp,
				Version2: t.bumped, Commit: t.state == prepareCommit, LeaderEpoch: topic.Partitions[tp.Partition].LeaderEpoch,
			})
		}
	}
	if len(t.unmarked) == 0 {
		t.complete()
		return
	}
	t.dueAt = t.env.Clock.Now().Add(Patience)
	t.wake(t.dueAt)
}

// marked takes a leader's answer.
func (t *transaction) marked(n *Note) {
	switch now := t.env.Clock.Now(); {
	case !t.ending() || n.Stamp != t.stamp || !t.unmarked[n.Partition]:
	// After a later epoch, which only an operator's marker brings, nothing of this one is open there.
	case n.Code == kafka.None || n.Code == kafka.InvalidProducerEpoch:
		if delete(t.unmarked, n.Partition); len(t.unmarked) == 0 {
			t.complete()
		}
	case now.Add(Backoff(t.backoff)) < t.dueAt:
		t.backoff = Backoff(t.backoff)
		t.dueAt = now.Add(t.backoff)
		t.wake(t.dueAt)
	case n.Code == kafka.TransactionCoordinatorFenced && now >= t.nextComplaint:
		t.nextComplaint = now.Add(time.Minute)
		t.env.Log.Warn("a partition refuses a marker, as it has one of a later coordinator", "transactional_id", t.id, "partition", n.Partition.String(), "coordinator_epoch", t.stamp.Coordinator)
	}
}

func (t *transaction) complete() {
	if t.state == prepareCommit {
		t.become(completeCommit)
	} else {
		t.become(completeAbort)
	}
	waiting := t.waiting
	t.producer, t.next, t.partitions, t.unmarked, t.waiting = t.successor(), kafka.NoProducer, nil, nil, nil
	t.timers.Cancel(t.id)
	for _, w := range waiting {
		t.Serve(t.image, w.asked)
	}
}
