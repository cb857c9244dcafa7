package oracle

import (
	"fmt"
	"slices"
)

// patienceMs is the longest setting whose effect a run waits for.
const patienceMs = 10_000

// Untidy is [Oracle.Restless] for a cluster in which retention and compaction must also have done their work.
func (o *Oracle) Untidy() string {
	if what := o.Restless(); what != "" {
		return what
	}
	for _, p := range o.partitions {
		for _, r := range p.replicas {
			if what := r.untidy(); what != "" {
				return fmt.Sprintf("the replica of %s on node %d %s", p.name, r.node.id, what)
			}
		}
	}
	return ""
}

func (r *replica) untidy() string {
	if r.cleanup == nil || !r.shown || !r.tidiesSoon {
		return ""
	}
	var first, later []*batch // the first segment, and the others
	if i := slices.IndexFunc(r.log.stored, func(b *batch) bool { return b.segment != r.log.stored[0].segment }); i >= 0 {
		first, later = r.log.stored[:i], r.log.stored[i:]
	} else {
		first = r.log.stored
	}
	var laterBytes, latestMs int64
	for _, b := range later {
		laterBytes += int64(len(b.bytes))
	}
	for _, b := range first {
		latestMs = max(latestMs, b.maxTimestamp())
	}
	switch c, applies := r.cleanup, r.cleanup.Delete && r.leads() && len(first) > 0; {
	case r.state.Start < r.replica(r.partition.state.Leader).state.Start:
		return "starts before its leader"
	case r.forgetful():
		return "has forgotten a producer"
	case len(first) > 0 && endOf(first) <= r.state.Start || r.log.leftovers(r.node.host.Disk):
		return "keeps files that it has no use for"
	case applies && c.RetentionBytes >= 0 && laterBytes >= c.RetentionBytes:
		return "is over retention.bytes"
	case applies && c.RetentionMs >= 0 && r.steadyClocks && latestMs+c.RetentionMs < r.node.host.WallMs():
		return "is over retention.ms"
	}
	return r.uncompacted()
}

// forgetful reports whether a replica knows fewer producers than its full log has. A
// deep cut may rightly take all that was known of one, and so may an allowed loss: a copy
// that began afresh was to learn of it from the batches that are gone.
func (r *replica) forgetful() bool {
	producers := map[int64]bool{-1: true}
	for _, b := range r.log.batches {
		producers[b.producer()] = true
	}
	return r.state.Producers < len(producers)-1 && len(r.eras) == 1 && !slices.ContainsFunc(r.replicas, func(other *replica) bool { return other.rewound })
}

// uncompacted says what a replica's cleaner has yet to do, if it is to leave nothing dirty.
func (r *replica) uncompacted() string {
	if c := r.cleanup; !c.Compact || c.MinDirtyMillionths > 0 || r.mayHang() || !r.steadyClocks || c.DeleteRetentionMs > patienceMs || c.MinCompactionLagMs > patienceMs {
		return ""
	}
	seen := map[string]bool{}
	for _, b := range r.log.stored {
		for _, e := range r.entriesOf(b) {
			switch {
			case b.segment == r.log.active, b.control():
				continue
			case b.transactional() && fateOf(from(r.log.batches, e.Offset), r.state.HighWatermark) == aborted:
				return "keeps an aborted record"
			case seen[string(e.Key)]:
				return "keeps a record that a later one replaces"
			case e.Value == nil:
				return "keeps a tombstone"
			}
			seen[string(e.Key)] = true
		}
	}
	return ""
}
