package quorum

import (
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/view"
)

const unknownMs = -1

// A Description is the quorum as its leader knows it.
type Description struct {
	Leader  kafka.BrokerID
	Term    uint64
	Commit  metadata.Position
	Members []Member // the voters by node, then the learners and those that are yet to answer
}

// A Member is a voter or a learner.
type Member struct {
	Voter
	// ID is new whenever the node starts without its log.
	ID      kafka.UUID
	Learner bool
	// End is the last index that it is known to have.
	End metadata.Position
	// LastHeardMs and LastCaughtUpMs are wall time, or -1.
	LastHeardMs, LastCaughtUpMs int64
}

// Describe is for DescribeQuorum. Only a leader knows how far the members are.
func (q *Quorum) Describe() Description {
	d := Description{Leader: q.leader().node(), Term: q.status.GetTerm(), Commit: metadata.Position(q.status.GetCommit())}
	for _, raftID := range slices.Concat(q.members.GetVoters(), q.members.GetLearners()) {
		id := voterID(raftID)
		voter, _ := q.voterOn(id.node())
		m := Member{
			Voter: voter, ID: uuidOf(id), Learner: !q.votes(id), End: metadata.Position(q.matched(id)),
			LastHeardMs: unknownMs, LastCaughtUpMs: unknownMs,
		}
		if id == q.store.id {
			m.LastHeardMs = q.env.Clock.WallMs()
			m.LastCaughtUpMs = m.LastHeardMs
		} else if l := q.lastLinkTo(id); l != nil {
			m.LastHeardMs, m.LastCaughtUpMs = l.heardMs, l.caughtUpMs
		}
		d.Members = append(d.Members, m)
	}
	for _, v := range q.Voters() {
		if !slices.ContainsFunc(d.Members, func(m Member) bool { return m.Node == v.Node }) {
			d.Members = append(d.Members, Member{Voter: v, Learner: true, End: -1, LastHeardMs: unknownMs, LastCaughtUpMs: unknownMs})
		}
	}
	return d
}

// Leader returns who is believed to lead, if that and its address are known.
func (q *Quorum) Leader() (Voter, bool) {
	if q.leader() == 0 {
		return Voter{Node: kafka.NoBroker}, false
	}
	voter, known := q.voterOn(q.leader().node())
	return voter, known || q.leads()
}

func (q *Quorum) voterOn(node kafka.BrokerID) (_ Voter, known bool) {
	if q.alone() {
		return Voter{Node: node, Address: q.options.Voters[0].Address}, true
	}
	voter := Voter{Node: node}
	for _, l := range q.links {
		if l.node == node && (voter.Address == "" || l.fit()) {
			voter.Address = l.Address
		}
	}
	return voter, voter.Address != ""
}

// View is the voter's state for a judge.
func (q *Quorum) View() view.Voter {
	return view.Voter{
		ID: uint64(q.store.id), Member: q.votes(q.store.id),
		Term: q.status.GetTerm(), Leader: q.status.Lead,
		// Raft's commit index may be ahead of entries that wait for the next write.
		Commit: q.store.hard.GetCommit(), Last: q.store.lastIndex(), Snapshot: q.store.snapshotIndex,
	}
}
