package oracle

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"odradek/checker"
	"odradek/node/client"
)

// Testify gives each partition's history its final log and the losses that were allowed.
func (o *Oracle) Testify(historyOf func(client.Partition) *checker.Partition) {
	for _, p := range o.partitions {
		history := historyOf(client.Partition{Topic: p.id.Topic, Index: p.id.Index, TopicID: p.id.TopicID})
		history.Log, history.Compacted = p.values(p.finalLog()), slices.Sorted(maps.Keys(p.compacted))
		for i, e := range p.eras[1:] {
			before := p.eras[i].batches
			history.Truncations = append(history.Truncations, checker.Truncation{
				At: e.began, Until: cmp.Or(e.settled, math.MaxInt64), Unclean: e.unclean,
				End: endOf(before[:e.inherited]), Lost: p.values(before[e.inherited:]),
			})
		}
	}
}

// finalLog is that of the last leader, which may have acknowledged and lost its
// partition in one run, so that its last high watermark was never shown.
func (p *partition) finalLog() []*batch {
	log, epoch := p.era().batches, int32(-1)
	for _, r := range p.replicas {
		if committed := p.era().batches; r.state.Leader == r.node.id && r.state.LeaderEpoch > epoch && inCommon(r.log.batches, committed, 0) == len(committed) {
			log, epoch = r.log.batches, r.state.LeaderEpoch
		}
	}
	return log
}

// Replaced reports whether the committed log now has another record in the place of one that was read.
func (o *Oracle) Replaced(wanted client.Partition, r client.Record) bool {
	p := o.find(wanted)
	if p == nil || len(p.eras) == 1 {
		return false
	}
	rest := from(p.era().batches, r.Offset)
	return len(rest) > 0 && slices.ContainsFunc(p.entriesOf(rest[0]), func(e entry) bool {
		return e.Offset == r.Offset && Identity(e.Record) != Identity(r)
	})
}

// TombstoneHeader is the header that tells one tombstone from another.
const TombstoneHeader = "tombstone"

// Identity is the value by which a history knows a record.
func Identity(r client.Record) string {
	if r.Value == nil && len(r.Headers) == 1 && r.Headers[0].Key == TombstoneHeader {
		return string(r.Headers[0].Value)
	}
	return string(r.Value)
}

func (p *partition) values(batches []*batch) (values []string) {
	for _, b := range batches {
		for _, e := range p.entriesOf(b) {
			values = append(values, Identity(e.Record))
		}
	}
	return values
}
