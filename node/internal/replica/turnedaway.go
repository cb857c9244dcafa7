package replica

import (
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// turnedAway is the producers that were refused before they had written anything
// here, oldest first. Their next batches may be in flight, and must not get ahead
// of the refused one on the grounds that their state may have expired. A restart
// forgets them, as it also ends what they had in flight.
type turnedAway []kafka.ProducerID

// maxTurnedAway bounds that list. For a producer that drops out, the rule is Kafka's.
const maxTurnedAway = 256

// TurnAway notes that the caller has refused a batch for reasons of its own. If
// it was its producer's first, only sequence 0 is taken from that producer next.
func (p *Partition) TurnAway(b record.Batch) {
	if idempotent(b) && b.BaseSequence() == 0 && p.producers[b.ProducerID()] == nil {
		p.turnedAway.add(b.ProducerID())
	}
}

func (t *turnedAway) add(id kafka.ProducerID) {
	if t.remove(id); len(*t) == maxTurnedAway {
		*t = slices.Delete(*t, 0, 1)
	}
	*t = append(*t, id)
}

func (t *turnedAway) remove(id kafka.ProducerID) {
	if i := slices.Index(*t, id); i >= 0 {
		*t = slices.Delete(*t, i, i+1)
	}
}
