package oracle

import (
	"slices"

	"odradek/checker"
	"odradek/node/client"
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/view"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// An Oracle watches one run.
type Oracle struct {
	// Situations counts what has been noted.
	Situations map[plan.Situation]int
	// OnSituation is told of each, with the node that it is about, or 0.
	OnSituation func(s plan.Situation, node int32)
	// OnLeaderBehind is told of a new leader whose high watermark is below the end of its log.
	OnLeaderBehind func(p client.Partition, leader int32)
	// OnOpening is told of each transaction that a coordinator begins.
	OnOpening func(Opening)
	// OnDecision is told of each transaction that a coordinator ends.
	OnDecision func(Decision)
	// OnGranted is told of each entry that is committed, and OnSighting of each broker whose metadata has changed since the first.
	OnGranted  func(view.Entry)
	OnSighting func(node int32)
	// Source is the oracle of the cluster that this one's mirrors copy, if it has any.
	Source *Oracle
	// Deserted says that the clients have been stopped.
	Deserted bool
	// Changes counts those of the metadata and of the replicas.
	Changes int

	world   scene
	plan    *plan.Plan
	moments []env.Time // of each tick of the history's clock
	nodes   []*Node

	newest     view.Cluster
	images     map[int64]view.Cluster // by position
	partitions []*partition           // all there ever were
	byID       map[view.PartitionID]*partition
	cleanups   map[string]*config.Topic // see Cleanup
	tidiesSoon bool
	transacts  bool
	doomed     []client.TopicID   // somebody has asked to delete them
	unclean    []client.Partition // or for an unclean election in them

	rights map[view.Entry]*right

	quorum
	store       *store // nil unless the metadata is in ZooKeeper
	everDamaged bool
	hushed      bool
	ledgers     map[*era]*ledger
}

// New returns an oracle that watches no node yet.
func New(w *world.World, p *plan.Plan) *Oracle {
	return &Oracle{
		Situations: map[plan.Situation]int{}, world: scene{w, p}, plan: p, ledgers: map[*era]*ledger{}, cleanups: map[string]*config.Topic{}, tidiesSoon: p.TidiesSoon(), transacts: p.Transacts(),
		rights: map[view.Entry]*right{}, images: map[int64]view.Cluster{}, byID: map[view.PartitionID]*partition{}, quorum: quorum{leaders: map[uint64]uint64{}},
	}
}

// Now advances the history's clock, so that no two of its events are concurrent by accident.
func (o *Oracle) Now() checker.Time {
	o.moments = append(o.moments, o.world.Now())
	return checker.Time(len(o.moments))
}

// Hush counts no situation until its result is called. Those of a run's last shutdown prove nothing.
func (o *Oracle) Hush() (resume func()) {
	o.hushed = true
	return func() { o.hushed = false }
}

// Note counts a situation. The node is 0 if it is about none.
func (o *Oracle) Note(s plan.Situation, node int32) {
	if o.hushed {
		return
	}
	if s == plan.RecordsDeleted && node > 0 && o.world.Now() < o.nodes[node-1].fullUntil {
		o.Note(plan.DeletedWhenFull, node)
	}
	o.world.Tracef("sim", "situation: %s, node %d", s, node)
	o.Situations[s]++
	o.OnSituation(s, node)
}

// AllowDeletion says that a topic may vanish from now on.
func (o *Oracle) AllowDeletion(id client.TopicID) { o.doomed = append(o.doomed, id) }

// AllowUncleanElection says that an operator has asked for one.
func (o *Oracle) AllowUncleanElection(p client.Partition) { o.unclean = append(o.unclean, p) }

// EverDamaged reports whether a bit has been flipped, which a consumer may then be the first to see.
func (o *Oracle) EverDamaged() bool { return o.everDamaged }

// find returns the last partition that fits, or nil.
func (o *Oracle) find(wanted client.Partition) *partition {
	for _, p := range slices.Backward(o.partitions) {
		if p.id.Index == wanted.Index && p.id.Topic == wanted.Topic && (wanted.TopicID == client.TopicID{} || wanted.TopicID == p.id.TopicID) {
			return p
		}
	}
	return nil
}

// State returns what the controller has decided of a partition last, if it exists.
func (o *Oracle) State(wanted client.Partition) (view.Partition, bool) {
	if p := o.find(wanted); p != nil && !p.deleted {
		return p.state, true
	}
	return view.Partition{}, false
}

// End returns where a partition's committed log ends.
func (o *Oracle) End(wanted client.Partition) int64 {
	if p := o.find(wanted); p != nil {
		return endOf(p.era().batches)
	}
	return 0
}

// MayHaveLost reports whether records that were read may rightly be gone.
func (o *Oracle) MayHaveLost(wanted client.Partition) bool {
	p := o.find(wanted)
	return p != nil && (len(p.eras) > 1 || slices.Contains(o.doomed, p.id.TopicID))
}

// LedSince reports whether a broker has been the newest leader, and has known it, all the time since then.
func (o *Oracle) LedSince(wanted client.Partition, broker int32, since checker.Time) bool {
	p := o.find(wanted)
	if p == nil || p.deleted || p.state.Leader != broker {
		return false
	}
	r := p.replica(broker)
	return r.leads() && r.state.LeaderEpoch == p.state.LeaderEpoch && r.ledSince <= since
}

// Deposed returns a broker that takes itself for the leader, and has not heard of a later one.
func (o *Oracle) Deposed(wanted client.Partition) (broker int32, found bool) {
	if p := o.find(wanted); p != nil {
		for _, r := range p.replicas {
			if r.leads() && r.node.id != p.state.Leader && r.state.LeaderEpoch < p.state.LeaderEpoch {
				return r.node.id, true
			}
		}
	}
	return 0, false
}

// Current reports whether every node that runs has the newest metadata. One that
// does not serve yet may begin to before a request is answered.
func (o *Oracle) Current() bool {
	return o.treeIsShown() && !slices.ContainsFunc(o.nodes, func(n *Node) bool { return n.running && n.position < o.newest.Position })
}
