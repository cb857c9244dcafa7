package oracle

import (
	"slices"
	"strconv"

	"odradek/checker"
	"odradek/node/client"
	"odradek/node/view"
	"odradek/sim/internal/plan"
)

// An era is the committed log between two losses. Most partitions have one.
type era struct {
	batches    []*batch
	firstEpoch int32 // leaders of earlier epochs commit to earlier eras
	inherited  int   // batches of the era before
	unclean    bool
	began      checker.Time
	// settled is when the last replica had left the era before. It is 0 until then.
	settled checker.Time
}

// A partition is one life of one, with all its copies.
type partition struct {
	*Oracle
	id      view.PartitionID
	name    string
	durable bool
	thinning
	register register
	watch    copyWatch // if it is a mirror's

	state    view.Partition // the newest
	minISRs  map[int32]int  // by partition epoch
	deleted  bool
	replicas []*replica // by node
	eras     []*era

	// copies is how many replicas are sure to have each committed record: the lowest
	// min.insync.replicas since the ISR was last full. Fewer losses than that lose nothing.
	copies int
	// unproven says that the last election was not among replicas that were known to be complete.
	unproven bool
}

func (o *Oracle) partition(id view.PartitionID) *partition {
	if p := o.byID[id]; p != nil {
		return p
	}
	p := &partition{
		Oracle: o, id: id, name: id.Topic + "-" + strconv.Itoa(int(id.Index)), durable: o.plan.Durable(id.Topic),
		thinning: o.newThinning(id.Topic), minISRs: map[int32]int{}, eras: []*era{{}},
	}
	for _, n := range o.nodes {
		r := &replica{partition: p, node: n, removed: true, noted: map[plan.Situation]int32{}}
		p.replicas, n.replicas, n.byID[id] = append(p.replicas, r), append(n.replicas, r), r
	}
	o.byID[id], o.partitions = p, append(o.partitions, p)
	return p
}

func (p *partition) replica(node int32) *replica { return p.replicas[node-1] }
func (p *partition) era() *era                   { return p.eras[len(p.eras)-1] }

func (r *replica) eraOf(leaderEpoch int32) *era {
	for _, e := range slices.Backward(r.eras[1:]) {
		if e.firstEpoch <= leaderEpoch || e == r.founded {
			return e
		}
	}
	return r.eras[0]
}

func (p *partition) fail(kind, format string, args ...any) {
	p.world.Fail(kind, p.name+": "+format, args...)
}

func (p *partition) mayElectUncleanly() bool {
	return p.plan.ElectsUncleanly(p.id.Topic) || slices.Contains(p.unclean, client.Partition{Topic: p.id.Topic, Index: p.id.Index})
}

// overdrawn reports whether more has been lost than the settings promise to survive.
func (p *partition) overdrawn() bool {
	losses := 0
	for _, r := range p.replicas {
		if r.suspect() {
			losses++
		}
	}
	return losses >= p.copies
}

// fork starts an era with what a replica has of the last.
func (p *partition) fork(heir *replica, unclean bool) {
	kept, old := heir.held(), p.era().batches
	p.world.Tracef("sim", "%s: a new era begins at offset %d of %d", p.name, endOf(old[:kept]), endOf(old))
	p.eras = append(p.eras, &era{batches: slices.Clone(old[:kept]), firstEpoch: p.state.LeaderEpoch, inherited: kept, unclean: unclean, began: p.Now()})
	if p.copies = 1; heir.lossy {
		heir.founded = p.era()
	}
	for _, r := range p.replicas {
		r.agreed = min(r.agreed, kept)
	}
	if kept < len(old) {
		p.Note(plan.CommittedLost, heir.node.id)
	}
}

// closeEras notes when no replica can answer from an earlier era any more.
func (p *partition) closeEras() {
	e := p.era()
	if len(p.eras) == 1 || e.settled > 0 || slices.ContainsFunc(p.replicas, func(r *replica) bool {
		return r.shown && (r.state.LeaderEpoch < e.firstEpoch || r.state.HighWatermark > endOf(r.log.batches[:r.held()]))
	}) {
		return
	}
	for _, e := range p.eras {
		if e.settled == 0 {
			e.settled = p.Now()
		}
	}
}
