package oracle

import (
	"slices"

	"odradek/node/view"
	"odradek/sim/internal/plan"
)

const badMetadata = "bad-metadata"

// seeHolder requires each position to mean one image, and a machine's positions to rise.
func (n *Node) seeHolder(holder view.Holder, before int64) int64 {
	position := holder.Position()
	if position == before {
		return position
	}
	image := holder.Cluster()
	known, seen := n.images[position]
	switch {
	case position < before:
		n.world.Fail("stale-metadata", "node %d went from position %d back to %d", n.id, before, position)
	case seen && !sameCluster(&known, &image):
		n.world.Fail("metadata-diverged", "at position %d node %d has %+v, but another had %+v", position, n.id, image, known)
	case !seen:
		if n.images[position] = image; n.store != nil {
			n.findInTree(image)
		}
	}
	if position > n.newest.Position && n.store == nil {
		n.adopt(image)
	}
	return position
}

func sameCluster(a, b *view.Cluster) bool {
	return a.ID == b.ID && slices.Equal(a.Access, b.Access) && slices.Equal(a.Brokers, b.Brokers) && slices.EqualFunc(a.Partitions, b.Partitions, samePartition)
}

func samePartition(a, b view.Partition) bool {
	return a.PartitionID == b.PartitionID && a.Leader == b.Leader && a.LeaderEpoch == b.LeaderEpoch && a.Epoch == b.Epoch && a.MinISR == b.MinISR &&
		slices.Equal(a.Replicas, b.Replicas) && slices.Equal(a.Adding, b.Adding) && slices.Equal(a.Removing, b.Removing) &&
		slices.Equal(a.ISR, b.ISR) && slices.Equal(a.ELR, b.ELR) && slices.Equal(a.LastKnown, b.LastKnown) && slices.Equal(a.Offline, b.Offline) &&
		slices.Equal(a.Reports, b.Reports)
}

func brokerOf(c *view.Cluster, id int32) (view.Broker, bool) {
	if i := slices.IndexFunc(c.Brokers, func(b view.Broker) bool { return b.ID == id }); i >= 0 {
		return c.Brokers[i], true
	}
	return view.Broker{}, false
}

func (o *Oracle) fenced(id int32) bool {
	b, registered := brokerOf(&o.newest, id)
	return b.Fenced || !registered
}

// adopt takes the newest image that any machine has shown, or that ZooKeeper holds.
func (o *Oracle) adopt(image view.Cluster) {
	old := o.newest
	o.Changes++
	if o.newest = image; old.ID != "" && old.ID != image.ID {
		o.world.Fail(badMetadata, "the cluster %s has become %s", old.ID, image.ID)
	}
	o.adoptAccess(old.Access, image.Access)
	for _, was := range old.Brokers {
		is, _ := brokerOf(&image, was.ID)
		if is != was {
			o.brokerChanged(was, is)
		}
	}
	for _, was := range old.Partitions {
		if !slices.ContainsFunc(image.Partitions, func(is view.Partition) bool { return is.PartitionID == was.PartitionID }) {
			p := o.byID[was.PartitionID]
			if p.deleted = true; !slices.Contains(o.doomed, p.id.TopicID) {
				p.fail("lost-topic", "nobody deleted it, but it is gone at position %d", image.Position)
			}
		}
	}
	for _, state := range image.Partitions {
		p := o.partition(state.PartitionID)
		if slices.ContainsFunc(state.ISR, o.fenced) {
			p.fail(badMetadata, "a broker of the ISR %v is fenced: %+v", state.ISR, image.Brokers)
		}
		if !samePartition(p.state, state) {
			p.adopt(state)
		}
		p.checkReports(&old)
	}
}

func (o *Oracle) brokerChanged(was, is view.Broker) {
	o.world.Tracef("sim", "broker: %+v", is)
	if is.Epoch < was.Epoch {
		o.world.Fail(badMetadata, "broker %d went from epoch %d back to %d", was.ID, was.Epoch, is.Epoch)
	}
	if is.Fenced && !was.Fenced {
		o.Note(plan.BrokerFenced, was.ID)
	}
	for _, p := range o.partitions {
		if is.Epoch > was.Epoch && !p.deleted && p.state.Leader > 0 && p.replica(p.state.Leader).isAdding(was.ID) {
			o.Note(plan.JoinerRebooted, was.ID)
		}
	}
}

func (p *partition) adopt(is view.Partition) {
	was, isNew := p.state, len(p.state.Replicas) == 0
	p.state, p.minISRs[is.Epoch] = is, is.MinISR
	p.world.Tracef("sim", "%s: leader %d in epoch %d, replicas %v, ISR %v of at least %d, ELR %v, last known %v",
		p.name, is.Leader, is.LeaderEpoch, is.Replicas, is.ISR, is.MinISR, is.ELR, is.LastKnown)
	if flaw := flawOf(&was, &is, isNew); flaw != "" {
		p.fail(badMetadata, "%s: %+v after %+v", flaw, is, was)
		return
	}
	if p.deleted {
		p.fail("undead-topic", "it was deleted, but is back")
	}
	if isNew {
		p.copies = is.MinISR
		return
	}
	p.moved = p.moved || !slices.Equal(was.Replicas, is.Replicas)
	before, now := slices.Concat(was.ISR, was.ELR), slices.Concat(is.ISR, is.ELR)
	if p.copies = min(p.copies, is.MinISR); !isSubset(was.Replicas, is.Replicas) {
		p.copies = min(p.copies, max(len(now), 1)) // an operator has thrown copies away
	}
	// Decisions that are committed together show as one, so the leader may have lost its place
	// among the candidates unseen, and may have restarted again since its election.
	heirs := slices.Concat(now, is.LastKnown)
	disguised := is.Epoch > was.Epoch+1 && len(heirs) == 1 && p.mayElectUncleanly()
	if (len(now) > 0 && !overlap(before, now) || disguised) && is.LeaderEpoch > was.LeaderEpoch {
		p.electedUnproven(&was, p.replica(heirs[0]))
	}
	if candidates := len(heirs); candidates < p.copies && len(p.era().batches) > 0 {
		p.fail("too-few-candidates", "%d replicas have what is committed, but the controller remembers %d: %+v", p.copies, candidates, is)
	}
	p.noteChanges(&was)
	p.checkCandidates()
	if is.Leader > 0 && p.replica(is.Leader).node.serving {
		p.replica(is.Leader).checkMaximalISR()
	}
}

// electedUnproven takes an election from outside the ISR and the ELR. If it may
// be unclean it starts an era, even without a loss: the old leader may still be committing.
func (p *partition) electedUnproven(was *view.Partition, heir *replica) {
	p.unproven = true
	if compared := len(was.ISR)+len(was.ELR) == 0; compared && len(was.Replicas) > 1 {
		p.Note(plan.LogsCompared, heir.node.id)
		p.checkComparison(was, heir)
	}
	if p.mayElectUncleanly() && len(was.Replicas) > 1 {
		p.Note(plan.UncleanElection, heir.node.id)
		p.fork(heir, true)
	}
}

func flawOf(was, is *view.Partition, isNew bool) string {
	switch {
	case !isSubset(is.ISR, is.Replicas) || !isSubset(is.ELR, is.Replicas) || overlap(is.ISR, is.ELR):
		return "the ISR and the ELR are not disjoint sets of replicas"
	case len(is.ELR) > 0 && len(is.ISR) >= is.MinISR:
		return "there is an ELR, though the high watermark can move"
	case is.Leader >= 0 && !slices.Contains(is.ISR, is.Leader):
		return "the leader is not in the ISR"
	case overlap(is.Offline, is.ISR):
		return "an offline replica is in the ISR"
	case isNew:
	case is.LeaderEpoch < was.LeaderEpoch || is.Epoch < was.Epoch:
		return "an epoch went back"
	case is.Leader != was.Leader && is.Leader >= 0 && is.LeaderEpoch == was.LeaderEpoch:
		return "a new leader has no new epoch"
	}
	return ""
}
