package quorum

import (
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
)

// mendMembers, on a leader, takes the next step toward a quorum of the voters
// that now answer at the configured addresses. Each step changes one member and
// waits for the last, so any two majorities overlap. It depends only on the
// members and on who answers, so the next leader carries on.
func (q *Quorum) mendMembers() {
	if _, ok := q.Leadership(); !ok || q.changeAt > q.applied {
		return
	}
	for _, l := range q.links {
		if !q.usable(l) || q.votes(l.greeting.ID) || !q.store.Roster.wants(l.greeting.ID.node()) {
			continue
		}
		if kind, id, what := q.nextChange(l.greeting.ID); id != 0 {
			q.changeMember(kind, id, what)
			return
		}
	}
	for _, raftID := range slices.Concat(q.members.GetLearners(), q.members.GetVoters()) {
		if id := voterID(raftID); !q.store.Roster.wants(id.node()) && q.survivesWithout(id.node()) {
			q.dismiss(id)
			return
		}
	}
}

// dismiss has a leader that is to go hand over, so that it never commits a change that the others may not hear of.
func (q *Quorum) dismiss(id voterID) {
	if id != q.store.id {
		q.changeMember(pb.ConfChangeRemoveNode, id, "removing a voter")
	} else if heir := q.bestHeir(); heir != 0 && q.status.LeadTransferee == raft.None {
		q.call(func() { q.node.TransferLeader(uint64(heir)) })
	}
}

func (q *Quorum) changeMember(kind pb.ConfChangeType, id voterID, what string) {
	q.env.Log.Info(what, "voter", id.node(), "identity", uuidOf(id))
	q.fail(q.proposeChange(&pb.ConfChange{Type: kind.Enum(), NodeId: new(uint64(id))}))
}

// nextChange returns what brings a newcomer closer to a vote, or no id if it must catch up first.
func (q *Quorum) nextChange(newcomer voterID) (_ pb.ConfChangeType, _ voterID, what string) {
	onItsNode := func(ids []uint64) voterID {
		if i := slices.IndexFunc(ids, func(id uint64) bool { return voterID(id).node() == newcomer.node() }); i >= 0 {
			return voterID(ids[i])
		}
		return 0
	}
	learner, voter := onItsNode(q.members.GetLearners()), onItsNode(q.members.GetVoters())
	switch {
	case learner == 0:
		return pb.ConfChangeAddLearnerNode, newcomer, "a voter is new, or back without its log; adding it as a learner"
	case learner != newcomer:
		return pb.ConfChangeRemoveNode, learner, "a learner has lost its log; removing it"
	case q.matched(newcomer) < q.status.GetCommit():
		return 0, 0, ""
	case voter != 0:
		return pb.ConfChangeRemoveNode, voter, "a learner has caught up; removing the voter that it was"
	default:
		return pb.ConfChangeAddNode, newcomer, "a learner has caught up; giving it a vote"
	}
}

// matched is, on a leader, the last index that a member is known to have.
func (q *Quorum) matched(member voterID) (index uint64) {
	q.node.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		if voterID(id) == member {
			index = progress.Match
		}
	})
	return index
}
