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

// keptBatches is how many are kept, so that as many as a producer has in flight
// can be cut off the log and still leave those that a retry can reach.
const keptBatches = 2 * rememberedBatches

// producers is what makes appends idempotent (KIP-98). It is nil until the first one.
type producers map[kafka.ProducerID]*producer

type producer struct {
	// lastSeenMs is by the broker's clock. Kafka takes the records' timestamps, and
	// so forgets a live producer that sends old records.
	lastSeenMs int64
	since      kafka.Offset // before it, the producer was unknown
	batches    []sentBatch  // its last ones, oldest first; never empty
}

type sentBatch struct {
	epoch                       kafka.ProducerEpoch
	firstSequence, lastSequence int32
	result                      Appended
}

// idempotent leaves out transaction markers, which have a producer but no sequence.
func idempotent(b record.Batch) bool { return b.ProducerID() >= 0 && b.BaseSequence() >= 0 }

// findDuplicate is the duplicate detection: it returns the result of the batch
// that b is a retry of.
func (ps producers) findDuplicate(b record.Batch) (first Appended, duplicate bool) {
	p := ps[b.ProducerID()]
	if p == nil || p.last().epoch != b.ProducerEpoch() {
		return Appended{}, false
	}
	for _, sent := range p.remembered() {
		if sent.firstSequence == b.BaseSequence() && sent.lastSequence == b.LastSequence() {
			return sent.result, true
		}
	}
	return Appended{}, false
}

// checkOrder refuses a batch that is not its producer's next. A producer without
// state must not start past a sequence that is known to be missing here.
func (ps producers) checkOrder(b record.Batch, firstMissing int32) *kafka.Error {
	if !idempotent(b) {
		return nil
	}
	var want int32
	switch p := ps[b.ProducerID()]; {
	case p == nil && b.BaseSequence() <= firstMissing:
		return nil // its state may have expired, so it may go on where it was (KIP-360)
	case p == nil:
		want = firstMissing // or else that batch is overtaken, and could never land (KAFKA-15591)
	case b.ProducerEpoch() < p.last().epoch:
		return kafka.InvalidProducerEpoch.Errorf("Producer %d sent epoch %d, but has been seen with epoch %d.", b.ProducerID(), b.ProducerEpoch(), p.last().epoch)
	case b.ProducerEpoch() > p.last().epoch:
		want = 0
	default:
		want = p.last().nextSequence()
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
		p = &producer{since: b.BaseOffset()}
		ps.put(b.ProducerID(), p)
	case len(p.batches) == keptBatches:
		p.batches = slices.Delete(p.batches, 0, 1)
	}
	p.lastSeenMs = wallMs
	p.batches = append(p.batches, sentBatch{b.ProducerEpoch(), b.BaseSequence(), b.LastSequence(), resultOf(b)})
}

// remembered returns the batches that a retry can reach.
func (p *producer) remembered() []sentBatch {
	first := len(p.batches) - 1
	for first > max(0, len(p.batches)-rememberedBatches) && p.batches[first].continues(p.batches[first-1]) {
		first--
	}
	return p.batches[first:]
}

// continues is false for a new epoch, and for a batch that a leader took after
// its producer had expired there.
func (b sentBatch) continues(before sentBatch) bool {
	return b.epoch == before.epoch && b.firstSequence == before.nextSequence()
}

func (b sentBatch) nextSequence() int32 { return record.AddSequence(b.lastSequence, 1) }

func (p *producer) last() sentBatch { return p.batches[len(p.batches)-1] }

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
