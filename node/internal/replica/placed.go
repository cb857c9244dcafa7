package replica

import (
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// place takes a mirror's batch only where the log ends. That stands in for a producer's
// sequence: a retry, an overtaker and the batch of a rival all find the log elsewhere.
func (p *Partition) place(b record.Batch, from kafka.Offset) (Appended, error) {
	if end := p.log.EndOffset(); from != end {
		return Appended{}, kafka.OffsetOutOfRange.Errorf("The batch is for offset %d, but the log ends at %d.", from, end)
	}
	return p.stage(b)
}

// SparesMarker says that a producer's marker would end nothing here, and take an offset that is a mirror's to fill.
func (p *Partition) SparesMarker(id kafka.ProducerID) bool {
	return p.settings.KeepsOffsets && !p.transacting(id)
}
