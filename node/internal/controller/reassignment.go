package controller

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// An assignment is a topic's replicas while they are being changed, so that many
// changes make one record.
type assignment struct {
	metadata.TopicRecord
	moves   map[int32]metadata.Move
	changed bool
}

func newAssignment(t *metadata.Topic) *assignment {
	a := &assignment{TopicRecord: t.TopicRecord, moves: map[int32]metadata.Move{}}
	a.Replicas = slices.Clone(t.Replicas)
	for _, m := range t.Moves {
		a.moves[m.Index] = m
	}
	return a
}

func (d *Decision) assign(a *assignment) {
	if a.changed {
		a.Moves = slices.SortedFunc(maps.Values(a.moves), func(a, b metadata.Move) int { return cmp.Compare(a.Index, b.Index) })
		d.record(metadata.Record{Topic: &a.TopicRecord})
	}
}

// Reassign starts, redirects and cancels the moves of partitions (KIP-455).
func (d *Decision) Reassign(req *kmsg.AlterPartitionAssignmentsRequest) *kmsg.AlterPartitionAssignmentsResponse {
	resp := kmsg.NewPtrAlterPartitionAssignmentsResponse()
	resp.AllowReplicationFactorChange = req.AllowReplicationFactorChange
	named := map[string]bool{}
	for _, asked := range req.Topics {
		rows := kmsg.AlterPartitionAssignmentsResponseTopic{Topic: asked.Topic}
		var a *assignment
		if t := d.Topic(asked.Topic); t != nil && !named[t.Name] {
			a, named[t.Name] = newAssignment(t), true
		}
		partitions, repeated := distinct(asked.Partitions, func(p kmsg.AlterPartitionAssignmentsRequestTopicPartition) int32 { return p.Partition })
		for _, p := range partitions {
			_, err := d.partition(asked.Topic, p.Partition)
			switch {
			case err != nil:
			case a == nil || repeated[p.Partition]:
				err = kafka.InvalidRequest.Errorf("The request names this topic or partition twice.")
			case p.Replicas == nil:
				err = d.cancelMove(a, p.Partition)
			default:
				err = d.startMove(a, p.Partition, p.Replicas, req.Version == 0 || req.AllowReplicationFactorChange)
			}
			row := kmsg.AlterPartitionAssignmentsResponseTopicPartition{Partition: p.Partition}
			row.ErrorCode, row.ErrorMessage = err.Wire()
			rows.Partitions = append(rows.Partitions, row)
		}
		if a != nil {
			a.Fits = a.Fits && !a.changed // an operator has taken charge
			d.assign(a)
			d.finishMoves(a.ID)
		}
		resp.Topics = append(resp.Topics, rows)
	}
	return resp
}

func (d *Decision) startMove(a *assignment, index int32, chosen []int32, anyFactor bool) *kafka.Error {
	to, err := d.checkReplicas(chosen)
	if err != nil {
		return err
	}
	m, moving := a.moves[index]
	if !moving {
		m = metadata.Move{Index: index, From: a.Replicas[index], To: a.Replicas[index]}
	}
	if !anyFactor && len(to) != len(m.To) {
		return kafka.InvalidReplicationFactor.Errorf("The replication factor would change from %d to %d.", len(m.To), len(to))
	}
	if !slices.Equal(to, m.To) {
		m.To = to
		a.moves[index], a.Replicas[index], a.changed = m, metadata.With(to, a.Replicas[index]...), true
	}
	return nil
}

func (d *Decision) cancelMove(a *assignment, index int32) *kafka.Error {
	m, moving := a.moves[index]
	if !moving {
		return kafka.NoReassignmentInProgress.Errorf("The partition is not being reassigned.")
	}
	p := d.TopicByID(a.ID).Partitions[index]
	stays := func(id kafka.BrokerID) bool { return slices.Contains(m.From, id) }
	complete := candidates(p)
	if len(filter(complete, stays)) < min(p.MinISR, len(complete)) || len(p.ISR) > 0 && !slices.ContainsFunc(p.ISR, stays) ||
		len(p.ISR) < p.MinISR && len(filter(complete, stays)) < len(complete) {
		return kafka.InvalidReplicaAssignment.Errorf("Too few of the old replicas are in sync to do without the new ones. Bring them back, or let the reassignment finish.")
	}
	d.endMove(a, index, m.From)
	return nil
}

// finishMoves ends the reassignments whose new replicas are all in sync, and
// enough to go on without those that leave.
func (d *Decision) finishMoves(topic kafka.UUID) {
	t := d.TopicByID(topic)
	done := slices.DeleteFunc(slices.Clone(t.Moves), func(m metadata.Move) bool { return !d.arrived(t, m) })
	switch onZooKeeper := d.Cluster.Controller != nil; {
	case len(done) == 0:
		return
	case len(done) > maxSingleMoves || onZooKeeper || d.Cluster.Level(metadata.OwnFeature) < metadata.SingleMoves:
		a := newAssignment(t)
		for _, m := range done {
			d.endMove(a, m.Index, m.To)
		}
		d.assign(a)
	default:
		for _, m := range done {
			d.narrow(t.ID, m.Index, m.To)
			d.record(metadata.Record{EndMove: &metadata.EndMove{Topic: t.ID, Index: m.Index, Replicas: m.To}})
		}
	}
	d.fit()
}

// maxSingleMoves is how many may end at once before the topic's whole record is
// the cheaper. ZooKeeper always gets that, as it keeps an assignment in one znode.
const maxSingleMoves = 32

func (d *Decision) arrived(t *metadata.Topic, m metadata.Move) bool {
	behind := metadata.Without(m.To, t.Partitions[m.Index].ISR...)
	reordered := len(m.To) == len(t.Replicas[m.Index]) && len(m.To) == len(m.From)
	return reordered || len(metadata.Without(behind, m.From...)) == 0 && len(m.To)-len(behind) >= min(d.minISR(t, m.To), len(m.To))
}

func (d *Decision) endMove(a *assignment, index int32, replicas []kafka.BrokerID) {
	d.narrow(a.ID, index, replicas)
	delete(a.moves, index)
	a.Replicas[index], a.changed = replicas, true
}

// narrow takes the others out of a partition's state. That comes before they
// leave its assignment, so that each prefix of the records is sound.
func (d *Decision) narrow(topic kafka.UUID, index int32, replicas []kafka.BrokerID) {
	d.revise(topic, index, func(r *revision) {
		// One that leaves deletes its log. If it came back within the leader epoch,
		// the leader could still credit it with what it had fetched.
		r.newLeaderEpoch = len(replicas) < len(r.replicas)
		r.replicas, r.factor = replicas, len(replicas)
		if r.newLeaderEpoch {
			r.Logs = nil // each epoch has its own reports
		}
	})
}

// ListReassignments lists the moves under way of the partitions that are named, or of all.
func (d *Decision) ListReassignments(req *kmsg.ListPartitionReassignmentsRequest) *kmsg.ListPartitionReassignmentsResponse {
	asked := kafka.PartitionSet{}
	for _, t := range req.Topics {
		asked.Add(t.Topic, t.Partitions)
	}
	resp := kmsg.NewPtrListPartitionReassignmentsResponse()
	for t := range d.Topics() {
		rows := kmsg.ListPartitionReassignmentsResponseTopic{Topic: t.Name}
		for _, m := range t.Moves {
			if req.Topics == nil || asked[t.Name][m.Index] {
				adding, removing := t.Moving(m.Index)
				rows.Partitions = append(rows.Partitions, kmsg.ListPartitionReassignmentsResponseTopicPartition{
					Partition: m.Index, Replicas: kafka.Numbers(t.Replicas[m.Index]),
					AddingReplicas: kafka.Numbers(adding), RemovingReplicas: kafka.Numbers(removing),
				})
			}
		}
		if len(rows.Partitions) > 0 {
			resp.Topics = append(resp.Topics, rows)
		}
	}
	return resp
}
