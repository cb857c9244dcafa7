package controller

import (
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A revision is a partition's state while it is being changed. Its lists are
// shared with earlier images, so they are replaced and never edited.
type revision struct {
	metadata.Partition
	replicas []kafka.BrokerID
	factor   int // the replication factor

	// suspect is a replica that may have lost the end of its log.
	suspect kafka.BrokerID
	// unclean allows a leader that may lack committed records.
	unclean bool
	// newLeaderEpoch asks for one even if the leader stays.
	newLeaderEpoch bool
}

// revise is the one way in which a partition changes. The edit, which may be nil,
// says what has happened. The rest follows: who is in sync, who is eligible, who leads.
func (d *Decision) revise(topic kafka.UUID, index int32, edit func(*revision)) {
	t := d.TopicByID(topic)
	was := *t.Partitions[index]
	r := &revision{
		Partition: was, replicas: t.Replicas[index], factor: replicationFactor(t, index),
		suspect: kafka.NoBroker, unclean: t.Settings.UncleanElection,
	}
	if was.LeaderEpoch == kafka.NoLeaderEpoch { // nobody has led it, and an empty log is in sync
		r.ISR = r.replicas
	}
	if edit != nil {
		edit(r)
	}
	r.MinISR = min(d.minISR(t, r.replicas), r.factor)
	r.Offline = filter(r.Offline, r.isReplica)
	r.ISR = filter(r.ISR, func(id kafka.BrokerID) bool { return d.usable(r, id) })
	r.ELR = metadata.With(r.ELR, was.ISR...)
	r.keepCandidates()
	if !slices.Contains(r.ISR, r.Leader) {
		d.elect(r)
	}
	if r.Leader != was.Leader || r.newLeaderEpoch {
		r.LeaderEpoch++
	}
	if !r.Equal(&was) {
		r.Epoch = was.Epoch + 1
		d.record(metadata.Record{Partition: &metadata.PartitionRecord{Topic: topic, Index: index, Partition: r.Partition}})
	}
}

func (r *revision) isReplica(id kafka.BrokerID) bool { return slices.Contains(r.replicas, id) }

// usable reports whether a broker can lead the partition or be in its ISR now (KIP-841).
func (d *Decision) usable(r *revision, id kafka.BrokerID) bool {
	return d.Live(id) && r.isReplica(id) && !slices.Contains(r.Offline, id)
}

// keepCandidates remembers who holds all that is committed, for as long as the
// ISR is too small to commit more (KIP-966).
func (r *revision) keepCandidates() {
	if len(r.ISR) >= r.MinISR {
		r.ELR, r.LastKnown = nil, nil
		return
	}
	r.ELR = filter(metadata.Without(r.ELR, r.ISR...), r.isReplica)
	if slices.Contains(r.ELR, r.suspect) {
		r.ELR, r.LastKnown = metadata.Without(r.ELR, r.suspect), metadata.With(r.LastKnown, r.suspect)
	}
	r.LastKnown = filter(metadata.Without(r.LastKnown, r.ISR...), r.isReplica)
}

// minISR is the topic's setting, or the cluster's default, or else the strictest
// that the files of the controller and of the replicas' brokers ask for.
func (d *Decision) minISR(t *metadata.Topic, replicas []kafka.BrokerID) int {
	least := t.Settings.MinISR
	sets := func(o metadata.Override) bool { return o.Name == "min.insync.replicas" }
	if slices.ContainsFunc(t.Overrides, sets) || slices.ContainsFunc(d.Overrides(kafka.NoBroker), sets) {
		return least
	}
	for _, id := range replicas {
		if b := d.Broker(id); b != nil {
			least = max(least, b.MinISR)
		}
	}
	return least
}

// replicationFactor does not count what a reassignment has yet to finish.
func replicationFactor(t *metadata.Topic, index int32) int {
	if m := t.Move(index); m != nil {
		return len(m.From)
	}
	return len(t.Replicas[index])
}

// Resume finishes the decision of which a predecessor may have stored only a prefix.
func (d *Decision) Resume() {
	d.reviseAll(d.allTopics(), everyPartition, nil)
	d.fit()
}

// reviseAll revises the partitions that match, and ends the reassignments that this completes.
func (d *Decision) reviseAll(topics []*metadata.Topic, match func(*metadata.Topic, int32) bool, edit func(*revision)) {
	for _, t := range topics {
		for index := range int32(len(t.Partitions)) {
			if match(t, index) {
				d.revise(t.ID, index, edit)
			}
		}
		d.finishMoves(t.ID)
	}
}

func (d *Decision) allTopics() []*metadata.Topic { return slices.Collect(d.Topics()) }

func filter(brokers []kafka.BrokerID, keep func(kafka.BrokerID) bool) (kept []kafka.BrokerID) {
	for _, id := range brokers {
		if keep(id) {
			kept = append(kept, id)
		}
	}
	return kept
}
