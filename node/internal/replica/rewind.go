package replica

import (
	"maps"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
)

// firstSearchOffsets is how far back rewind looks at first. Each try goes four times as far.
const firstSearchOffsets = 256

// A lack is what a cut has taken from a producer's state that only the log can give back.
type lack struct{ batches, marker bool }

// rewind makes the producers what they were when the log ended at a mark, or a
// retry of a batch that was cut would look written. It reads the log only for a
// producer that loses more batches than it can have in flight, or all its kept markers,
// and only as far back as those before them lie. The log's transactions are as of the mark.
func (ps *producers) rewind(l *log.Log, to log.Mark) error {
	lacks := ps.cut(to.Offset)
	for _, txn := range l.OpenTransactions() {
		if (*ps)[txn.Producer] == nil { // it has expired since the marker that is cut
			ps.put(txn.Producer, &producer{since: txn.First})
			lacks[txn.Producer] = lack{batches: true}
		}
	}
	for back := kafka.Offset(firstSearchOffsets); len(lacks) > 0; back *= 4 {
		var found producers
		from := max(to.Offset-back, l.BaseOffset())
		err := l.Scan(from, to, func(b record.Batch) {
			if _, lacking := lacks[b.ProducerID()]; lacking && b.BaseOffset() >= (*ps)[b.ProducerID()].since {
				found.remember(b, 0)
			}
		})
		if err != nil {
			return err
		}
		for _, id := range slices.Sorted(maps.Keys(lacks)) {
			p, lacked := (*ps)[id], lacks[id]
			p.refill(found[id])
			exhausted := from <= max(p.since, l.BaseOffset())
			if exhausted || (!lacked.batches || p.remembersAll()) && (!lacked.marker || len(p.markers) > 0) {
				delete(lacks, id)
			}
			if exhausted && p.empty() {
				delete(*ps, id)
			}
		}
	}
	return nil
}

// cut drops what the producers did from an offset on.
func (ps producers) cut(offset kafka.Offset) map[kafka.ProducerID]lack {
	lacks := map[kafka.ProducerID]lack{}
	for _, id := range ps.ids() {
		p := ps[id]
		if p.since >= offset {
			delete(ps, id)
			continue
		}
		batches, marked := len(p.batches), len(p.markers) > 0 && p.markedSince < offset
		p.forget(offset)
		if l := (lack{p.empty() || len(p.batches) < batches && !p.remembersAll(), marked && len(p.markers) == 0}); l != (lack{}) {
			lacks[id] = l
		}
	}
	return lacks
}

// refill gives a producer what a search has found, if anything.
func (p *producer) refill(found *producer) {
	if found == nil {
		return
	}
	if len(found.batches) > 0 { // what retention has taken, only the state still has
		p.batches = slices.DeleteFunc(p.batches, func(b sentBatch) bool { return b.result.BaseOffset >= found.batches[0].result.BaseOffset })
		p.batches = append(p.batches, found.batches...)
		p.batches = p.batches[max(len(p.batches)-keptBatches, 0):]
	}
	if len(p.markers) == 0 {
		p.markers = found.markers
	}
}

// remembersAll says that no earlier batch of the log could be one that a retry reaches.
func (p *producer) remembersAll() bool {
	if len(p.batches) == 0 {
		return false
	}
	n := len(p.remembered())
	return n == rememberedBatches || n < len(p.batches) || p.batches[0].result.BaseOffset == p.since
}
