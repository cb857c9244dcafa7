package replica

import (
	"cmp"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// maxIdleProducers bounds the producers without an open transaction that a partition
// knows. At that many, it forgets the tenth that have been silent longest.
const maxIdleProducers = 100_000

func (p *Partition) remember(b record.Batch, wallMs int64) {
	if p.producers.remember(b, wallMs); len(p.producers)-len(p.log.OpenTransactions()) <= maxIdleProducers {
		return
	}
	type idle struct {
		id  kafka.ProducerID
		end kafka.Offset
	}
	var idlers []idle
	for _, id := range p.idleProducers() {
		idlers = append(idlers, idle{id, p.producers[id].end()})
	}
	slices.SortFunc(idlers, func(a, b idle) int { return cmp.Compare(a.end, b.end) })
	for _, oldest := range idlers[:maxIdleProducers/10] {
		delete(p.producers, oldest.id)
	}
}

// expireProducers forgets those that have been idle for producer.id.expiration.ms.
func (p *Partition) expireProducers() {
	if p.producerExpiration <= 0 {
		return
	}
	expiredMs := p.clock.WallMs() - p.producerExpiration.Milliseconds()
	for _, id := range p.idleProducers() {
		if p.producers[id].lastSeenMs <= expiredMs {
			delete(p.producers, id)
		}
	}
}

func (p *Partition) idleProducers() []kafka.ProducerID {
	return slices.DeleteFunc(p.producers.ids(), p.transacting)
}
