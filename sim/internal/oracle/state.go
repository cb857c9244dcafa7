package oracle

import (
	"odradek/checker"
	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/view"
)

// When is the simulated time of a time of the history, or 0 if that is none.
func (o *Oracle) When(t checker.Time) env.Time {
	if t < 1 || int(t) > len(o.moments) {
		return 0
	}
	return o.moments[t-1]
}

// Fenced reports whether a broker is, or has never registered.
func (o *Oracle) Fenced(id int32) bool { return o.fenced(id) }

// Decided lists the partitions of the newest metadata.
func (o *Oracle) Decided() []view.Partition { return o.newest.Partitions }

// Holdings returns the end of a partition's committed log, and its open replicas by node.
func (o *Oracle) Holdings(id view.PartitionID) (committed int64, copies map[int32]view.Replica) {
	p, copies := o.byID[id], map[int32]view.Replica{}
	for _, r := range p.replicas {
		if r.shown {
			copies[r.node.id] = r.state
		}
	}
	return endOf(p.era().batches), copies
}

// CommittedRecords returns a partition's committed log without its markers.
func (o *Oracle) CommittedRecords(wanted client.Partition) (records []client.Record) {
	p := o.find(wanted)
	if p == nil {
		return nil
	}
	for _, b := range p.era().batches {
		if !b.control() {
			for _, e := range p.entriesOf(b) {
				records = append(records, e.Record)
			}
		}
	}
	return records
}

// StableRecords returns what read_committed gets of a topic, one partition after the other.
func (o *Oracle) StableRecords(topic string) (partitions [][]client.Record) {
	for p := o.find(client.Partition{Topic: topic}); p != nil; p = o.find(client.Partition{Topic: topic, Index: int32(len(partitions))}) {
		var records []client.Record
		for rest := p.era().batches; len(rest) > 0; rest = rest[1:] {
			if fate := fateOf(rest, endOf(rest)); fate == undecided {
				break
			} else if fate == kept {
				for _, e := range p.entriesOf(rest[0]) {
					records = append(records, e.Record)
				}
			}
		}
		partitions = append(partitions, records)
	}
	return partitions
}
