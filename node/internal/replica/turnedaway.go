package replica

import (
	"math"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// turnedAway is the refused batches of producers that have no state here, oldest
// first. Their next batches may be in flight, and must not get ahead of the refused
// one on the grounds that their state may have expired. A restart forgets them, as
// it also ends what they had in flight.
type turnedAway []refusedBatch

type refusedBatch struct {
	producer kafka.ProducerID
	epoch    kafka.ProducerEpoch
	sequence int32
}

// maxTurnedAway bounds that list. For a producer that drops out, the rule is Kafka's.
const maxTurnedAway = 256

// TurnAway notes that the caller has refused a batch for reasons of its own. If
// its producer has no state here, no later batch is taken before that one.
func (p *Partition) TurnAway(b record.Batch) {
	if idempotent(b) && p.producers[b.ProducerID()] == nil {
		p.turnedAway.add(b, min(b.BaseSequence(), p.turnedAway.firstMissing(b)))
	}
}

// firstMissing returns the highest sequence with which a producer without state may start.
func (t turnedAway) firstMissing(b record.Batch) int32 {
	if i := t.index(b.ProducerID()); i >= 0 && t[i].epoch == b.ProducerEpoch() {
		return t[i].sequence
	}
	return math.MaxInt32
}

func (t turnedAway) index(id kafka.ProducerID) int {
	return slices.IndexFunc(t, func(r refusedBatch) bool { return r.producer == id })
}

func (t *turnedAway) add(b record.Batch, sequence int32) {
	if t.remove(b.ProducerID()); len(*t) == maxTurnedAway {
		*t = slices.Delete(*t, 0, 1)
	}
	*t = append(*t, refusedBatch{b.ProducerID(), b.ProducerEpoch(), sequence})
}

func (t *turnedAway) remove(id kafka.ProducerID) {
	if i := t.index(id); i >= 0 {
		*t = slices.Delete(*t, i, i+1)
	}
}
