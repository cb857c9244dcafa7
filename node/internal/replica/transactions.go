package replica

import (
	"math"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// Mark stages a marker, also if its producer has no open transaction here. Bumped
// says that its epoch is one above that of the transaction which it ends (KIP-890).
//
// A *[kafka.Error] is a refusal. After any other error, abandon the partition.
func (p *Partition) Mark(m record.Marker, bumped bool) (Appended, error) {
	switch known := p.producers[m.Producer]; {
	case m.Producer < 0 || m.Epoch < 0:
		return Appended{}, kafka.InvalidRequest.Errorf("A marker cannot have producer %d with epoch %d.", m.Producer, m.Epoch)
	case known == nil:
	case m.Epoch < known.epoch():
		return Appended{}, known.fences(m.Producer, m.Epoch)
	case bumped && m.Epoch < math.MaxInt16 && p.InTransaction(m.Producer, m.Epoch): // a late copy (KIP-1228)
		return Appended{}, kafka.InvalidProducerEpoch.Errorf("The marker of producer %d is for the transaction before that of epoch %d, which is open.", m.Producer, m.Epoch)
	case m.CoordinatorEpoch < known.coordinatorEpoch():
		return Appended{}, kafka.TransactionCoordinatorFenced.Errorf("The marker of producer %d has coordinator epoch %d, but one with %d has been written.", m.Producer, m.CoordinatorEpoch, known.coordinatorEpoch())
	}
	return p.stage(m.Batch(p.clock.WallMs()))
}

// InTransaction says that a producer has a transaction open at exactly this epoch.
// Staged batches count.
func (p *Partition) InTransaction(id kafka.ProducerID, epoch kafka.ProducerEpoch) bool {
	known := p.producers[id]
	return known != nil && known.epoch() == epoch && p.transacting(id)
}

func (p *Partition) transacting(id kafka.ProducerID) bool {
	_, open := p.log.OpenSince(id)
	return open
}

// CoordinatorEpoch is that of a producer's last marker, or -1.
func (p *Partition) CoordinatorEpoch(id kafka.ProducerID) kafka.LeaderEpoch {
	if known := p.producers[id]; known != nil {
		return known.coordinatorEpoch()
	}
	return kafka.NoLeaderEpoch
}

// Settles says that [Partition.Append] would not write a batch whatever its
// coordinator says, as it is a duplicate or of a fenced epoch.
func (p *Partition) Settles(b record.Batch) bool {
	_, duplicate := p.producers.findDuplicate(b)
	return duplicate || p.Fences(b.ProducerID(), b.ProducerEpoch())
}

// Fences says that a producer has been seen with a later epoch.
func (p *Partition) Fences(id kafka.ProducerID, epoch kafka.ProducerEpoch) bool {
	known := p.producers[id]
	return known != nil && epoch < known.epoch()
}

// checkTransaction refuses a batch that would be half in a transaction.
func (p *Partition) checkTransaction(b record.Batch) *kafka.Error {
	switch {
	case b.Transactional() && (b.ProducerID() < 0 || b.ProducerEpoch() < 0):
		return kafka.InvalidRecord.Errorf("A transactional batch cannot have producer %d with epoch %d.", b.ProducerID(), b.ProducerEpoch())
	case !b.Transactional() && p.transacting(b.ProducerID()):
		return kafka.InvalidTxnState.Errorf("Producer %d has a transaction open, and sent a batch that is not transactional.", b.ProducerID())
	}
	return nil
}

// LastStableOffset is the end of what read_committed may read. A transaction holds
// it back until its marker is below the high watermark.
func (p *Partition) LastStableOffset() kafka.Offset { return p.log.LastStableOffset() }

// A Producer is what a partition knows of one (KIP-664). What it has none of is -1.
type Producer struct {
	ID               kafka.ProducerID
	Epoch            kafka.ProducerEpoch
	LastSequence     int32
	LastSeenMs       int64
	CoordinatorEpoch kafka.LeaderEpoch
	OpenSince        kafka.Offset
}

// DescribeProducers returns them all, by id.
func (p *Partition) DescribeProducers() []Producer {
	all := make([]Producer, 0, len(p.producers))
	for _, id := range p.producers.ids() {
		known := p.producers[id]
		one := Producer{id, known.epoch(), -1, known.lastSeenMs, known.coordinatorEpoch(), kafka.NoOffset}
		if len(known.batches) > 0 && known.last().epoch == one.Epoch {
			one.LastSequence = known.last().lastSequence
		}
		if first, open := p.log.OpenSince(id); open {
			one.OpenSince = first
		}
		all = append(all, one)
	}
	return all
}
