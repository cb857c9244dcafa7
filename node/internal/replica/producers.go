package replica

import (
	"maps"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// rememberedBatches is how many requests a producer may have in flight, and so
// how far back a retry can reach.
const rememberedBatches = 5

// producers is what makes appends idempotent (KIP-98). It is nil until the first one.
type producers map[kafka.ProducerID]*producer

type producer struct {
	epoch kafka.ProducerEpoch
	// lastSeenMs is by the broker's clock. Kafka takes the records' timestamps, and
	// so forgets a live producer that sends old records.
	lastSeenMs int64
	batches    []sentBatch // of this epoch, oldest first; never empty
}

type sentBatch struct {
	firstSequence, lastSequence int32
	result                      Appended
}

// idempotent leaves out transaction markers, which have a producer but no sequence.
func idempotent(b record.Batch) bool { return b.ProducerID() >= 0 && b.BaseSequence() >= 0 }

// findDuplicate is the duplicate detection: it returns the result of the batch
// that b is a retry of.
func (ps producers) findDuplicate(b record.Batch) (first Appended, duplicate bool) {
	p := ps[b.ProducerID()]
	if p == nil || p.epoch != b.ProducerEpoch() {
		return Appended{}, false
	}
	for _, sent := range p.batches {
		if sent.firstSequence == b.BaseSequence() && sent.lastSequence == b.LastSequence() {
			return sent.result, true
		}
	}
	return Appended{}, false
}

// checkOrder refuses a batch that is not its producer's next. A producer without
// state must start at 0 if it is known to have written nothing here.
func (ps producers) checkOrder(b record.Batch, wroteNothing bool) *kafka.Error {
	if !idempotent(b) {
		return nil
	}
	var want int32
	switch p := ps[b.ProducerID()]; {
	case p == nil && !wroteNothing:
		return nil // its state may have expired, so any sequence will do (KIP-360)
	case p == nil:
		want = 0 // or else its first batch was overtaken, and could never land (KAFKA-15591)
	case b.ProducerEpoch() < p.epoch:
		return kafka.InvalidProducerEpoch.Errorf("Producer %d sent epoch %d, but has been seen with epoch %d.", b.ProducerID(), b.ProducerEpoch(), p.epoch)
	case b.ProducerEpoch() > p.epoch:
		want = 0
	default:
		want = p.nextSequence()
	}
	if b.BaseSequence() != want {
		return kafka.OutOfOrderSequenceNumber.Errorf("Producer %d sent sequence number %d in epoch %d, but the next is %d.", b.ProducerID(), b.BaseSequence(), b.ProducerEpoch(), want)
	}
	return nil
}

// remember notes a batch that is in the log. It needs only the header.
func (ps *producers) remember(b record.Batch, wallMs int64) {
	if !idempotent(b) {
		return
	}
	p := (*ps)[b.ProducerID()]
	switch {
	case p == nil:
		p = &producer{batches: make([]sentBatch, 0, rememberedBatches)}
		ps.put(b.ProducerID(), p)
	case !p.continuedBy(b):
		p.batches = p.batches[:0]
	case len(p.batches) == rememberedBatches:
		p.batches = slices.Delete(p.batches, 0, 1)
	}
	p.epoch, p.lastSeenMs = b.ProducerEpoch(), wallMs
	p.batches = append(p.batches, sentBatch{b.BaseSequence(), b.LastSequence(), resultOf(b)})
}

// continuedBy is false for a new epoch, and for a replayed batch that was taken
// after its producer had expired.
func (p *producer) continuedBy(b record.Batch) bool {
	return b.ProducerEpoch() == p.epoch && b.BaseSequence() == p.nextSequence()
}

func (p *producer) nextSequence() int32 {
	return record.AddSequence(p.batches[len(p.batches)-1].lastSequence, 1)
}

func (ps *producers) put(id kafka.ProducerID, p *producer) {
	if *ps == nil {
		*ps = producers{}
	}
	(*ps)[id] = p
}

// expire forgets the producers that were last seen at or before a time.
func (ps producers) expire(wallMs int64) {
	for _, id := range ps.ids() {
		if ps[id].lastSeenMs <= wallMs {
			delete(ps, id)
		}
	}
}

func (ps producers) ids() []kafka.ProducerID { return slices.Sorted(maps.Keys(ps)) }
