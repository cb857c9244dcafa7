package replica

import (
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
)

// firstSearchOffsets is how far back rewind looks at first. Each try goes four times as far.
const firstSearchOffsets = 256

// rewind makes the producers what they were when the log ended at a mark, or a
// retry of a batch that was cut would look written. It reads the log only for a
// producer that loses more batches than it can have in flight, and only as far
// back as that producer's remembered batches lie.
func (ps producers) rewind(l *log.Log, to log.Mark) error {
	var lacking []kafka.ProducerID
	for _, id := range ps.ids() {
		p := ps[id]
		if p.since >= to.Offset {
			delete(ps, id)
		} else if len(p.batches) > 0 && p.last().result.EndOffset > to.Offset {
			p.batches = slices.DeleteFunc(p.batches, func(b sentBatch) bool { return b.result.EndOffset > to.Offset })
			if !p.remembersAll() {
				lacking = append(lacking, id)
			}
		}
	}
	for back := kafka.Offset(firstSearchOffsets); len(lacking) > 0; back *= 4 {
		var found producers
		from := max(to.Offset-back, l.BaseOffset())
		err := l.Scan(from, to, func(b record.Batch) {
			if _, lacks := slices.BinarySearch(lacking, b.ProducerID()); lacks && b.BaseOffset() >= ps[b.ProducerID()].since {
				found.remember(b, 0)
			}
		})
		if err != nil {
			return err
		}
		lacking = slices.DeleteFunc(lacking, func(id kafka.ProducerID) bool {
			return ps.refill(id, found[id], from <= max(ps[id].since, l.BaseOffset()))
		})
	}
	return nil
}

// refill gives a producer the batches that a search found, and says whether the search is over.
func (ps producers) refill(id kafka.ProducerID, found *producer, exhausted bool) (done bool) {
	p := ps[id]
	if found != nil { // what retention has taken, only the state still has
		p.batches = slices.DeleteFunc(p.batches, func(b sentBatch) bool { return b.result.BaseOffset >= found.batches[0].result.BaseOffset })
		p.batches = append(p.batches, found.batches...)
		p.batches = p.batches[max(len(p.batches)-keptBatches, 0):]
	}
	if len(p.batches) == 0 && exhausted {
		delete(ps, id)
	}
	return exhausted || p.remembersAll()
}

// remembersAll says that no earlier batch of the log could be one that a retry reaches.
func (p *producer) remembersAll() bool {
	if len(p.batches) == 0 {
		return false
	}
	n := len(p.remembered())
	return n == rememberedBatches || n < len(p.batches) || p.batches[0].result.BaseOffset == p.since
}
