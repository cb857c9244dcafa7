package quorum

import (
	"encoding/json"
	"fmt"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"odradek/node/env"
	"odradek/node/internal/metadata"
)

// entryOverheadBytes makes empty entries count toward a snapshot too.
const entryOverheadBytes = 16

// pending is a Ready that was taken from Raft and waits for the disk.
type pending struct {
	raft.Ready
	since env.Time
	voted bool // it changes the term or the vote
}

// work runs Raft until it is idle or waits for a sync.
func (q *Quorum) work() (err error) {
	for err == nil && q.failure == nil && !q.store.busy() {
		switch {
		case q.pending != nil:
			err = q.finish()
		case q.appliedBytes >= q.options.SnapshotBytes:
			err = q.snapshot()
		case q.store.outdated:
			err = q.store.rewrite(q.store.replace)
		default:
			q.handOver()
			q.mendMembers()
			if !q.node.HasReady() {
				return nil
			}
			err = q.persist()
		}
	}
	return err
}

func (q *Quorum) persist() error {
	p := &pending{since: q.env.Clock.Now()}
	if q.call(func() { p.Ready = q.node.Ready() }); q.failure != nil {
		return nil
	}
	before := q.store.hard
	if err := q.store.save(&p.Ready); err != nil {
		return err
	}
	p.voted = before.GetTerm() != q.store.hard.GetTerm() || before.GetVote() != q.store.hard.GetVote()
	q.pending = p
	if p.voted {
		return nil
	}
	// A leader whose term is durable promises nothing by sending, so its
	// followers may sync while it does.
	var held []*pb.Message
	for _, m := range p.Messages {
		if fromLeader(m) {
			q.send(m)
		} else {
			held = append(held, m)
		}
	}
	p.Messages = held
	return nil
}

func fromLeader(m *pb.Message) bool {
	return m.GetType() == pb.MsgApp || m.GetType() == pb.MsgHeartbeat || m.GetType() == pb.MsgSnap
}

func (q *Quorum) finish() error {
	p := q.pending
	q.pending = nil
	for _, m := range p.Messages {
		q.send(m)
	}
	if p.voted {
		q.awaitElection(q.env.Clock.Now().Sub(p.since))
	}
	if !raft.IsEmptySnap(p.Snapshot) {
		if err := q.restore(p.Snapshot); err != nil {
			return err
		}
	}
	for _, entry := range p.CommittedEntries {
		if err := q.apply(entry); err != nil {
			return fmt.Errorf("%s: entry %d: %w", q.store.path, entry.GetIndex(), err)
		}
	}
	q.call(func() { q.node.Advance(p.Ready) })
	return nil
}

func (q *Quorum) restore(snapshot *pb.Snapshot) error {
	q.applied, q.appliedBytes = snapshot.GetMetadata().GetIndex(), 0
	q.members = snapshot.GetMetadata().GetConfState()
	if q.applied <= foundingIndex {
		return nil
	}
	if err := q.state.Restore(snapshot.Data); err != nil {
		return fmt.Errorf("%s: snapshot at %d: %w", q.store.path, q.applied, err)
	}
	return nil
}

func (q *Quorum) apply(entry *pb.Entry) error {
	q.applied = entry.GetIndex()
	q.appliedBytes += int64(len(entry.Data)) + entryOverheadBytes
	// A leader's first entry is empty, and all before it commit with it.
	if term := q.status.GetTerm(); q.leads() && q.ledTerm != term && entry.GetTerm() == term {
		q.ledTerm, q.proposed, q.changeAt = term, q.applied, 0
		q.env.Log.Debug("leading the quorum", "term", term)
	}
	switch {
	case entry.GetType() == pb.EntryConfChange:
		change := &pb.ConfChange{}
		if err := proto.Unmarshal(entry.Data, change); err != nil {
			return err
		}
		if change.GetType() == pb.ConfChangeUpdateNode {
			r := &roster{}
			if err := json.Unmarshal(change.Context, r); err != nil {
				return err
			}
			r.Index = q.applied
			q.adopt(r)
		}
		q.call(func() { q.members = q.node.ApplyConfChange(change) })
		// A learner takes only a snapshot that lists it.
		q.appliedBytes = max(q.appliedBytes, q.options.SnapshotBytes)
		return q.failure
	case entry.GetType() != pb.EntryNormal:
		return fmt.Errorf("its type is %s; run a newer release", entry.GetType())
	case len(entry.Data) > 0:
		return q.state.Apply(metadata.Position(q.applied), entry.Data)
	}
	return nil
}

func (q *Quorum) snapshot() error {
	state, err := q.state.Snapshot()
	if err != nil {
		return err
	}
	q.appliedBytes = 0
	return q.store.trim(q.applied, q.members, state)
}
