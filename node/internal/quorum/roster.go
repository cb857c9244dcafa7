package quorum

import (
	"cmp"
	"encoding/json"
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"

	"odradek/node/internal/kafka"
)

// maxVoters leaves room to replace two of five.
const maxVoters = 7

// A roster is the nodes that an operator wants to vote. It takes the place of the configured list once
// there is one. It is no configuration of Raft's: the leader brings that nearer to it, one member at a time.
type roster struct {
	// Index is that of its entry. Only one that is committed is ever told, so the highest is the newest.
	Index  uint64  `json:"index"`
	Voters []Voter `json:"voters"`
	// Leaving were members when it was made, and may have to vote until their removal is committed.
	Leaving []Voter `json:"leaving,omitempty"`
}

func (r *roster) index() uint64 {
	if r == nil {
		return 0
	}
	return r.Index
}

// wants is true of every node while there is no roster.
func (r *roster) wants(node kafka.BrokerID) bool {
	return r == nil || slices.ContainsFunc(r.Voters, func(v Voter) bool { return v.Node == node })
}

// adopt takes a roster from the log or from a greeting, if it is news.
func (q *Quorum) adopt(r *roster) {
	if r.index() <= q.store.Roster.index() {
		return
	}
	q.store.Roster, q.store.outdated = r, true
	if q.env.Log.Info("the quorum's voters have changed", "voters", r.Voters); !r.wants(q.options.Node) {
		q.env.Log.Warn("this node is no voter; stop it, or restart it without the role of controller")
	}
	q.linkRoster()
}

// linkRoster adds the links that are missing, and judges all anew by the charter.
func (q *Quorum) linkRoster() {
	r := cmp.Or(q.store.Roster, &roster{})
	for _, v := range slices.Concat(r.Voters, r.Leaving) {
		if !slices.ContainsFunc(q.links, func(l *link) bool { return l.Address == v.Address && l.expects(v.Node) }) {
			l := newLink(v)
			l.own, q.links = v.Node == q.options.Node, append(q.links, l)
		}
	}
	for _, l := range q.others() {
		if l.up {
			l.misfit = q.misfit(l)
		}
	}
}

// Voters is the roster, or else the members with their addresses.
func (q *Quorum) Voters() (voters []Voter) {
	if r := q.store.Roster; r != nil {
		return slices.Clone(r.Voters)
	}
	for _, node := range nodesOf(q.store.Founders) {
		voter, _ := q.voterOn(node)
		voters = append(voters, voter)
	}
	return voters
}

// Changed reports whether there is a roster.
func (q *Quorum) Changed() bool { return q.store.Roster != nil }

// Add proposes another voter, which gets its vote once it answers and has caught up. It needs [Quorum.Leadership].
func (q *Quorum) Add(v Voter) error {
	voters := q.Voters()
	switch {
	case slices.ContainsFunc(voters, func(other Voter) bool { return other.Node == v.Node }):
		return kafka.DuplicateVoter.Errorf("Node %d is a voter already.", v.Node)
	case slices.ContainsFunc(voters, func(other Voter) bool { return other.Address == v.Address }):
		return kafka.InvalidRequest.Errorf("Another voter has the address %s. Remove that first.", v.Address)
	case len(voters) == maxVoters:
		return kafka.InvalidRequest.Errorf("A quorum has at most %d voters.", maxVoters)
	}
	return q.proposeRoster(append(voters, v))
}

// Remove proposes to do without a voter. It needs [Quorum.Leadership].
func (q *Quorum) Remove(node kafka.BrokerID) error {
	voters := q.Voters()
	left := slices.DeleteFunc(slices.Clone(voters), func(v Voter) bool { return v.Node == node })
	switch {
	case len(left) == len(voters):
		return kafka.VoterNotFound.Errorf("Node %d is no voter.", node)
	case !q.survivesWithout(node):
		return kafka.InvalidRequest.Errorf("Without node %d, no majority of the voters would be up.", node)
	}
	return q.proposeRoster(left)
}

// survivesWithout reports whether most of the other voters answer, and one of them is to stay.
func (q *Quorum) survivesWithout(node kafka.BrokerID) bool {
	others, up, staying := 0, 0, false
	for _, raftID := range q.members.GetVoters() {
		if id := voterID(raftID); id.node() != node {
			if others++; id == q.store.id || q.linkTo(id) != nil {
				up, staying = up+1, staying || q.store.Roster.wants(id.node())
			}
		}
	}
	return up > others/2 && staying
}

func (q *Quorum) proposeRoster(voters []Voter) error {
	if i := slices.IndexFunc(voters, func(v Voter) bool { return v.Address == "" }); i >= 0 {
		return kafka.InvalidRequest.Errorf("The address of voter %d is not known. Start it, with a listener for controllers that controller.quorum.voters names.", voters[i].Node)
	}
	if q.changeAt > q.applied { // Raft would drop a second one in silence
		return kafka.RequestTimedOut.Errorf("Another change of the voters is under way. Try again.")
	}
	r := &roster{Voters: voters}
	for _, id := range q.members.GetVoters() {
		if v, known := q.voterOn(voterID(id).node()); known && !r.wants(v.Node) {
			r.Leaving = append(r.Leaving, v)
		}
	}
	context, err := json.Marshal(r)
	if err != nil {
		return err
	}
	// To Raft this kind of change is none.
	return q.proposeChange(&pb.ConfChange{Type: pb.ConfChangeUpdateNode.Enum(), NodeId: new(uint64(q.store.id)), Context: context})
}

func (q *Quorum) proposeChange(change *pb.ConfChange) error {
	err := q.propose(func() error { return q.node.ProposeConfChange(change) })
	q.changeAt = q.proposed
	return err
}

// Behind lists the voters that are not known to support a level of odradek.version.
func (q *Quorum) Behind(level int16) (nodes []kafka.BrokerID) {
	for _, raftID := range q.members.GetVoters() {
		if id := voterID(raftID); id != q.store.id && (q.linkTo(id) == nil || q.linkTo(id).greeting.Level < level) {
			nodes = append(nodes, id.node())
		}
	}
	return nodes
}
