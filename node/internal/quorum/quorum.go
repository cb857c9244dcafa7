package quorum

import (
	"encoding/binary"
	"fmt"
	"log/slog"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A Quorum is this node's voter. It is a part of the control machine, which
// passes it every Synced event.
type Quorum struct {
	disk    env.Disk
	wal     *wal
	storage *raft.MemoryStorage
	node    *raft.RawNode

	ready   *raft.Ready // taken from the node and not yet handed back
	syncing bool        // ready is on its way to the disk
	leading bool
	last    metadata.Position
}

// voterID includes the directory, so that a node that has lost its disk, and
// with it its promises, cannot pass for the voter that it was.
func voterID(node kafka.BrokerID, directory kafka.UUID) uint64 {
	return (uint64(node)+1)<<32 | uint64(binary.BigEndian.Uint32(directory[:]))
}

// Open reads the log in dir, or starts one, and stands for election.
func Open(e *env.Env, dir string, node kafka.BrokerID, directory kafka.UUID) (*Quorum, error) {
	id := voterID(node, directory)
	q := &Quorum{disk: e.Disk, storage: raft.NewMemoryStorage()}
	founding := &pb.Message{Snapshot: &pb.Snapshot{Metadata: &pb.SnapshotMetadata{
		Index: new(uint64(1)), Term: new(uint64(1)), ConfState: &pb.ConfState{Voters: []uint64{id}},
	}}, Term: new(uint64(1)), Commit: new(uint64(1))}
	var err error
	if q.wal, err = openWAL(e, dir, founding, q.store); err != nil {
		return nil, err
	}
	if _, members, _ := q.storage.InitialState(); len(members.GetVoters()) != 1 || members.GetVoters()[0] != id {
		return nil, fmt.Errorf("%s was written by another voter; it must stay beside its own meta.properties", q.wal.path)
	}
	q.node, err = raft.NewRawNode(&raft.Config{
		ID: id, Storage: q.storage, ElectionTick: 10, HeartbeatTick: 1, PreVote: true, CheckQuorum: true,
		MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 64,
		Logger: &raft.DefaultLogger{Logger: slog.NewLogLogger(e.Log.Handler(), slog.LevelDebug)},
	})
	if err != nil {
		return nil, err
	}
	return q, q.node.Campaign()
}

// store gives Raft's memory what the log holds. It checks what the library
// would panic over.
func (q *Quorum) store(m *pb.Message) error {
	if m.Snapshot != nil {
		if err := q.storage.ApplySnapshot(m.Snapshot); err != nil {
			return err
		}
	}
	next, _ := q.storage.LastIndex()
	for i, entry := range m.Entries {
		if index := entry.GetIndex(); index > next+1 || i > 0 && index != next+1 {
			return fmt.Errorf("entry %d follows entry %d", index, next)
		}
		next = entry.GetIndex()
	}
	if m.GetCommit() > next {
		return fmt.Errorf("entry %d is committed but the last is %d", m.GetCommit(), next)
	}
	if err := q.storage.Append(m.Entries); err != nil || m.Term == nil {
		return err
	}
	return q.storage.SetHardState(&pb.HardState{Term: m.Term, Vote: m.Vote, Commit: m.Commit})
}

// Leading reports whether this voter leads and has applied all that earlier
// leaders committed. Only then may it decide.
func (q *Quorum) Leading() bool { return q.leading }

// Propose appends a decision, and returns the position that it will have.
func (q *Quorum) Propose(decision []byte) (metadata.Position, error) {
	if err := q.node.Propose(decision); err != nil {
		return 0, err
	}
	q.last++
	return q.last, nil
}

// Synced takes the end of the sync that Advance asked for.
func (q *Quorum) Synced(err error) error {
	if err != nil {
		return err
	}
	q.syncing = false
	return q.wal.seal()
}

// Advance does all that can be done before the next sync ends, and passes
// decisions to apply as they commit. What is proposed during one sync shares the next.
func (q *Quorum) Advance(apply func(metadata.Position, []byte) error) error {
	for !q.syncing && (q.ready != nil || q.node.HasReady()) {
		var err error
		if q.ready == nil {
			err = q.persist(q.node.Ready())
		} else {
			err = q.finish(apply)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Quorum) persist(ready raft.Ready) error {
	q.ready = &ready
	m := &pb.Message{Entries: ready.Entries}
	if state := ready.HardState; !raft.IsEmptyHardState(state) {
		m.Term, m.Vote, m.Commit = state.Term, state.Vote, state.Commit
	}
	// A commit index alone is not worth a write: the next election finds it again.
	if ready.MustSync {
		if err := q.wal.append(m); err != nil {
			return err
		}
		q.syncing = true
		q.disk.Sync(0, q.wal.path)
	}
	return q.store(m)
}

func (q *Quorum) finish(apply func(metadata.Position, []byte) error) error {
	status := q.node.BasicStatus()
	for _, entry := range q.ready.CommittedEntries {
		at := metadata.Position(entry.GetIndex())
		if len(entry.Data) > 0 {
			if err := apply(at, entry.Data); err != nil {
				return fmt.Errorf("%s: %w", q.wal.path, err)
			}
		}
		// A leader's first entry is empty, and all before it commit with it.
		if !q.leading && status.RaftState == raft.StateLeader && entry.GetTerm() == status.GetTerm() {
			q.leading, q.last = true, at
		}
	}
	q.node.Advance(*q.ready)
	q.ready = nil
	return nil
}
