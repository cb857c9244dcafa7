package quorum

import (
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"odradek/node/internal/peer"
)

// maxBacklogBytes is how far a link may be behind before messages are dropped.
// Raft sends again whatever matters.
const maxBacklogBytes = 2 * maxInflightBytes

var errTruncated = errors.New("a truncated Raft frame")

// send adds a message to its link's next frame. The body of a frame is the
// cluster id and then messages in protobuf, each behind its length as a varint.
func (q *Quorum) send(m *pb.Message) {
	to, outcome := m.GetTo(), raft.SnapshotFinish
	if l := q.linkTo(voterID(to)); l != nil && l.conn.Unsent()+int64(len(l.outbox)) < maxBacklogBytes {
		if len(l.outbox) == 0 {
			l.outbox = protowire.AppendString(nil, q.store.Cluster)
		}
		var err error
		l.outbox, err = proto.MarshalOptions{}.MarshalAppend(protowire.AppendVarint(l.outbox, uint64(proto.Size(m))), m)
		q.fail(err)
	} else {
		outcome = raft.SnapshotFailure
		q.call(func() { q.node.ReportUnreachable(to) })
	}
	if m.GetType() == pb.MsgSnap {
		// What follows on the link arrives behind it, and is rejected if it was lost.
		q.call(func() { q.node.ReportSnapshot(to, outcome) })
	}
	if m.GetType() == pb.MsgPreVoteResp && !m.GetReject() {
		q.yield()
	}
}

// Receive takes the body of a [peer.Hello], which has a reply, or of a
// [peer.Raft], and may keep it. A refusal is a reason to close that connection
// and no more; what is fatal comes from the next Advance.
func (q *Quorum) Receive(key peer.Key, body []byte) (reply []byte, refusal error) {
	if key == peer.Hello {
		return q.answer(body)
	}
	if key != peer.Raft {
		return nil, fmt.Errorf("API %d is not the quorum's", key)
	}
	cluster, n := protowire.ConsumeBytes(body)
	if n < 0 {
		return nil, errTruncated
	}
	if q.node == nil || string(cluster) != q.store.Cluster {
		return nil, fmt.Errorf("a Raft frame of cluster %.40q, and this voter's is %q", cluster, q.ClusterID())
	}
	for body = body[n:]; len(body) > 0; body = body[n:] {
		var encoded []byte
		if encoded, n = protowire.ConsumeBytes(body); n < 0 {
			return nil, errTruncated
		}
		m := &pb.Message{}
		if err := proto.Unmarshal(encoded, m); err != nil {
			return nil, err
		}
		if voterID(m.GetTo()) != q.store.id {
			continue // for whoever had this address before
		}
		if err := q.check(m); err != nil {
			return nil, fmt.Errorf("%s from node %d: %w", m.GetType(), voterID(m.GetFrom()).node(), err)
		}
		q.take(m)
	}
	return nil, nil
}

// check refuses what no voter sends.
func (q *Quorum) check(m *pb.Message) error {
	from := voterID(m.GetFrom()).node()
	known := []pb.MessageType{
		pb.MsgApp, pb.MsgAppResp, pb.MsgHeartbeat, pb.MsgHeartbeatResp, pb.MsgSnap, pb.MsgTimeoutNow,
		pb.MsgPreVote, pb.MsgPreVoteResp, pb.MsgVote, pb.MsgVoteResp,
	}
	switch {
	case !slices.Contains(known, m.GetType()) || m.GetTerm() == 0:
		return errors.New("it is not a message between voters")
	case from == q.options.Node || q.store.Roster == nil && !slices.Contains(nodesOf(q.store.Founders), from):
		return errors.New("that is not another voter")
	case m.GetType() == pb.MsgHeartbeatResp && len(m.Context) > 0:
		return errors.New("it confirms a read that was not asked for")
	case m.GetType() == pb.MsgAppResp && q.leads() && m.GetTerm() == q.status.GetTerm() && m.GetIndex() > q.store.lastIndex():
		return errors.New("it answers for entries that were never sent")
	case m.GetType() == pb.MsgSnap && len(m.GetSnapshot().GetMetadata().GetConfState().GetVoters()) == 0:
		return errors.New("its snapshot has no voters")
	}
	for i, entry := range m.Entries {
		if entry.GetIndex() != m.GetIndex()+1+uint64(i) || entry.GetTerm() == 0 || entry.GetTerm() > m.GetTerm() {
			return errors.New("its entries are out of order")
		}
	}
	return nil
}

func (q *Quorum) take(m *pb.Message) {
	from, kind, term := voterID(m.GetFrom()), m.GetType(), m.GetTerm()
	switch {
	case kind == pb.MsgHeartbeat && term >= q.status.GetTerm() && m.GetCommit() > q.store.lastIndex():
		q.fail(fmt.Errorf("%s ends at entry %d, but this voter had told the leader that it has entry %d: the file is an old copy, or the disk lost synced data; remove %s, and the voter rejoins as a new one",
			q.store.path, q.store.lastIndex(), m.GetCommit(), q.options.Dir))
	case kind == pb.MsgPreVote && from == q.leader() && term > q.status.GetTerm():
		q.loseLeader("it is campaigning")
	case q.resignation.asked && (kind == pb.MsgTimeoutNow || kind == pb.MsgPreVoteResp):
		return
	}
	leading := fromLeader(m)
	// The only error is for an answer from a voter that has been removed.
	q.call(func() { _ = q.node.Step(m) })

	now := q.env.Clock.Now()
	if e := &q.election; leading && from == q.leader() && term == q.status.GetTerm() {
		e.followed, e.heardAt, e.survived = from, now, false
	}
	q.hear(from)
	if l := q.lastLinkTo(from); l != nil && q.failure == nil {
		l.heardAt, l.heardMs = now, q.env.Clock.WallMs()
		if q.leads() && q.matched(from) >= q.store.lastIndex() {
			l.caughtUpMs = l.heardMs
		}
	}
}
