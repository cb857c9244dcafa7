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

// keptMarkers is how many of a producer's markers are kept, so that an ordinary cut leaves one.
const keptMarkers = 3

// producers is what makes appends idempotent (KIP-98). It is nil until the first one.
type producers map[kafka.ProducerID]*producer

type producer struct {
	// lastSeenMs is by the broker's clock. Kafka takes the records' timestamps, and
	// so forgets a live producer that sends old records.
	lastSeenMs int64
	since      kafka.Offset // before it, the producer was unknown
	batches    []sentBatch  // its last ones, oldest first
	markers    []sentMarker // likewise; it has a batch or a marker
	// markedSince is the offset of its first marker, if it has one.
	markedSince kafka.Offset
}

type sentMarker struct {
	offset           kafka.Offset
	epoch            kafka.ProducerEpoch
	coordinatorEpoch kafka.LeaderEpoch
}

type sentBatch struct {
	epoch                       kafka.ProducerEpoch
	firstSequence, lastSequence int32
	result                      Appended
}

// tracked says that a batch changes its producer's state.
func tracked(b record.Batch) bool { return idempotent(b) || b.ProducerID() >= 0 && b.Transactional() }

// idempotent leaves out what a coordinator writes, which has a producer but no sequence.
func idempotent(b record.Batch) bool { return b.ProducerID() >= 0 && b.BaseSequence() >= 0 }

// findDuplicate is the duplicate detection: it returns the result of the batch
// that b is a retry of.
func (ps producers) findDuplicate(b record.Batch) (first Appended, duplicate bool) {
	p := ps[b.ProducerID()]
	if p == nil || !idempotent(b) || p.epoch() != b.ProducerEpoch() {
		return Appended{}, false
	}
	for _, sent := range p.remembered() {
		if sent.epoch == b.ProducerEpoch() && sent.firstSequence == b.BaseSequence() && sent.lastSequence == b.LastSequence() {
			return sent.result, true
		}
	}
	return Appended{}, false
}

// checkOrder refuses a batch that is not its producer's next. A producer without
// state must not start past a sequence that is known to be missing here.
func (ps producers) checkOrder(b record.Batch, firstMissing int32) *kafka.Error {
	if !tracked(b) {
		return nil
	}
	var want int32
	switch p := ps[b.ProducerID()]; {
	case p == nil && b.BaseSequence() <= firstMissing:
		return nil // its state may have expired, so it may go on where it was (KIP-360)
	case p == nil:
		want = firstMissing // or else that batch is overtaken, and could never land (KAFKA-15591)
	case b.ProducerEpoch() < p.epoch():
		return p.fences(b.ProducerID(), b.ProducerEpoch())
	case !idempotent(b):
		return nil
	case len(p.batches) == 0 || b.ProducerEpoch() != p.last().epoch:
		want = 0
	default:
		want = p.last().nextSequence()
	}
	if b.BaseSequence() != want {
		return kafka.OutOfOrderSequenceNumber.Errorf("Producer %d sent sequence number %d in epoch %d, but the next is %d.", b.ProducerID(), b.BaseSequence(), b.ProducerEpoch(), want)
	}
	return nil
}

func (p *producer) fences(id kafka.ProducerID, stale kafka.ProducerEpoch) *kafka.Error {
	return kafka.InvalidProducerEpoch.Errorf("Producer %d sent epoch %d, but has been seen with epoch %d.", id, stale, p.epoch())
}

// remember notes a batch that is in the log. Of all but a marker it needs only the header.
func (ps *producers) remember(b record.Batch, wallMs int64) {
	if !tracked(b) {
		return
	}
	p := (*ps)[b.ProducerID()]
	if p == nil {
		p = &producer{since: b.BaseOffset()}
		ps.put(b.ProducerID(), p)
	}
	if p.lastSeenMs = wallMs; !b.Control() {
		p.batches = push(p.batches, keptBatches, sentBatch{b.ProducerEpoch(), b.BaseSequence(), b.LastSequence(), resultOf(b)})
		return
	}
	sent := sentMarker{b.BaseOffset(), b.ProducerEpoch(), p.coordinatorEpoch()}
	if m, whole := b.Marker(); whole {
		sent.coordinatorEpoch = m.CoordinatorEpoch
	}
	if len(p.markers) == 0 {
		p.markedSince = sent.offset
	}
	p.markers = push(p.markers, keptMarkers, sent)
}

// push appends to a list that keeps only its last so many.
func push[T any](list []T, most int, next T) []T {
	return append(slices.Delete(list, 0, max(len(list)+1-most, 0)), next)
}

// epoch is that of the producer's last batch or marker. Lower ones are fenced.
func (p *producer) epoch() kafka.ProducerEpoch {
	if n := len(p.markers); n > 0 && p.markers[n-1].offset+1 == p.end() {
		return p.markers[n-1].epoch
	}
	return p.last().epoch
}

// end is the offset behind its last batch or marker.
func (p *producer) end() (end kafka.Offset) {
	if len(p.batches) > 0 {
		end = p.last().result.EndOffset
	}
	if n := len(p.markers); n > 0 {
		end = max(end, p.markers[n-1].offset+1)
	}
	return end
}

// forget drops the batches and markers from an offset on.
func (p *producer) forget(offset kafka.Offset) {
	p.batches = slices.DeleteFunc(p.batches, func(b sentBatch) bool { return b.result.EndOffset > offset })
	p.markers = slices.DeleteFunc(p.markers, func(m sentMarker) bool { return m.offset >= offset })
}

func (p *producer) empty() bool { return len(p.batches)+len(p.markers) == 0 }

func (p *producer) coordinatorEpoch() kafka.LeaderEpoch {
	if len(p.markers) == 0 {
		return kafka.NoLeaderEpoch
	}
	return p.markers[len(p.markers)-1].coordinatorEpoch
}

// remembered returns the batches that a retry can reach.
func (p *producer) remembered() []sentBatch {
	first := max(len(p.batches)-1, 0)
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

func (ps producers) ids() []kafka.ProducerID { return slices.Sorted(maps.Keys(ps)) }
