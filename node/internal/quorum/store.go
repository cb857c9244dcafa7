package quorum

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// foundingIndex is the index and the term of the empty snapshot that a quorum starts from.
const foundingIndex = 1

// A store is all that a voter must remember, in memory for Raft and in the wal.
type store struct {
	wal
	id voterID
	charter
	memory *raft.MemoryStorage
	hard   *pb.HardState
	// snapshotIndex is where the file's entries begin. Memory may hold earlier ones.
	snapshotIndex uint64
	// outdated says that the file has an earlier charter.
	outdated bool
}

// openStore reads the log or creates it. A lone voter's is founded at once.
func openStore(e *env.Env, o Options) (*store, error) {
	s := &store{wal: wal{disk: e.Disk, path: path.Join(o.Dir, walName)}, memory: raft.NewMemoryStorage(), hard: &pb.HardState{}}
	err := s.replay(e, s.load)
	created := s.file == nil && errors.Is(err, fs.ErrNotExist)
	if err != nil && !created {
		return nil, err
	}
	loneCharter := func() charter {
		return charter{Cluster: cmp.Or(o.ClusterID, kafka.NewUUID(e.Random).String()), Founders: []voterID{s.id}}
	}
	upgraded := !created && s.id == 0
	switch {
	case created:
		s.id = newVoterID(o.Node, uint32(e.Random.Uint64()))
	case upgraded:
		// Version 1 knew only a lone voter, and took its identity from the directory's.
		s.id = newVoterID(o.Node, binary.BigEndian.Uint32(o.Directory[:]))
		if voters := s.members().GetVoters(); len(voters) != 1 || voterID(voters[0]) != s.id {
			return nil, fmt.Errorf("%s was written by another voter; it must stay beside its own meta.properties", s.path)
		}
		s.charter = loneCharter()
	}
	if err := s.check(o); err != nil {
		return nil, err
	}
	switch {
	case s.Cluster == "" && o.alone():
		return s, s.found(loneCharter())
	case created || upgraded:
		return s, s.rewrite(s.replaceNow)
	}
	return s, s.settle()
}

func (s *store) check(o Options) error {
	switch {
	case s.id.node() != o.Node:
		return fmt.Errorf("%s was written by another voter: node %d, and node.id is %d", s.path, s.id.node(), o.Node)
	case s.Cluster == "":
	case o.ClusterID != "" && o.ClusterID != s.Cluster:
		return fmt.Errorf("%s belongs to cluster %s, and meta.properties to cluster %s", s.path, s.Cluster, o.ClusterID)
	case s.Roster == nil && !o.fits(s.Founders):
		return fmt.Errorf("%s belongs to a quorum of the nodes %v, and the configured voters are %v; list those, and change them with odradek quorum",
			s.path, nodesOf(s.Founders), o.Voters)
	}
	return nil
}

// load takes a message of the file.
func (s *store) load(m *pb.Message) error {
	if m.From != nil {
		s.id = voterID(m.GetFrom())
		if err := json.Unmarshal(m.Context, &s.charter); err != nil {
			return err
		}
	}
	return s.remember(m)
}

// remember gives Raft's memory a snapshot, entries and hard state. It checks
// what the library would panic over.
func (s *store) remember(m *pb.Message) error {
	if m.Snapshot != nil {
		if err := s.memory.ApplySnapshot(m.Snapshot); err != nil {
			return err
		}
		s.snapshotIndex = m.Snapshot.GetMetadata().GetIndex()
	}
	last := s.lastIndex()
	for i, entry := range m.Entries {
		if index := entry.GetIndex(); index <= s.snapshotIndex || index > last+1 || i > 0 && index != last+1 {
			return fmt.Errorf("entry %d follows entry %d", index, last)
		}
		last = entry.GetIndex()
	}
	if m.GetCommit() > last {
		return fmt.Errorf("entry %d is committed but the last is %d", m.GetCommit(), last)
	}
	if err := s.memory.Append(m.Entries); err != nil || m.Term == nil {
		return err
	}
	s.hard = &pb.HardState{Term: m.Term, Vote: m.Vote, Commit: m.Commit}
	return s.memory.SetHardState(s.hard)
}

func (s *store) lastIndex() uint64 {
	last, _ := s.memory.LastIndex() // memory never fails
	return last
}

// members is the configuration of the snapshot.
func (s *store) members() *pb.ConfState {
	_, members, _ := s.memory.InitialState()
	return members
}

// found makes this voter one of the quorum's first, and blocks until that is durable.
func (s *store) found(c charter) error {
	members := &pb.ConfState{}
	for _, id := range c.Founders {
		members.Voters = append(members.Voters, uint64(id))
	}
	first := new(uint64(foundingIndex))
	snapshot := &pb.Snapshot{Metadata: &pb.SnapshotMetadata{Index: first, Term: first, ConfState: members}}
	if err := s.remember(&pb.Message{Snapshot: snapshot, Term: first, Commit: first}); err != nil {
		return err
	}
	return s.join(c)
}

// join binds this voter to a quorum, and blocks until that is durable.
func (s *store) join(c charter) error {
	s.charter = c
	return s.rewrite(s.replaceNow)
}

// save starts to make durable what Raft asks for.
func (s *store) save(ready *raft.Ready) error {
	// The commit index goes with every write, so that whoever has a change of
	// members knows after a restart that the one before it is in force.
	hard := cmp.Or(ready.HardState, s.hard)
	m := &pb.Message{Entries: ready.Entries, Term: hard.Term, Vote: hard.Vote, Commit: hard.Commit}
	if !raft.IsEmptySnap(ready.Snapshot) {
		m.Snapshot = ready.Snapshot
	}
	switch err := s.remember(m); {
	case err != nil:
		return err
	case m.Snapshot != nil:
		return s.rewrite(s.replace)
	// Once a change of members shows, an operator may switch off the voter that a forgotten commit would need.
	case ready.MustSync, slices.ContainsFunc(ready.CommittedEntries, func(e *pb.Entry) bool { return e.GetType() == pb.EntryConfChange }):
		return s.append(m)
	}
	return nil // a commit index alone is not worth a write: the next election finds it again
}

// trim starts to replace the entries up to index with a snapshot. Memory keeps
// those since the snapshot before, for a voter that is only a little behind.
func (s *store) trim(index uint64, members *pb.ConfState, state []byte) error {
	if _, err := s.memory.CreateSnapshot(index, members, state); err != nil {
		return err
	}
	if err := s.memory.Compact(s.snapshotIndex); err != nil && !errors.Is(err, raft.ErrCompacted) {
		return err
	}
	s.snapshotIndex = index
	return s.rewrite(s.replace)
}

// rewrite passes write the whole store as one message.
func (s *store) rewrite(write func(*pb.Message) error) (err error) {
	m := &pb.Message{From: new(uint64(s.id)), Term: s.hard.Term, Vote: s.hard.Vote, Commit: s.hard.Commit}
	s.outdated = false
	if m.Context, err = json.Marshal(s.charter); err != nil {
		return err
	}
	if s.snapshotIndex > 0 {
		if m.Snapshot, err = s.memory.Snapshot(); err != nil {
			return err
		}
	}
	if last := s.lastIndex(); last > s.snapshotIndex {
		if m.Entries, err = s.memory.Entries(s.snapshotIndex+1, last+1, math.MaxUint64); err != nil {
			return err
		}
	}
	return write(m)
}
