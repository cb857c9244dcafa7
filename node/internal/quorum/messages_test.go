package quorum

import (
	"encoding/json"
	"testing"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"odradek/node/internal/peer"
)

func frameOf(cluster string, m *pb.Message) []byte {
	encoded, _ := proto.Marshal(m)
	return protowire.AppendBytes(protowire.AppendString(nil, cluster), encoded)
}

func TestOnlyMessagesForThisVoterOfThisClusterAreStepped(t *testing.T) {
	w, leader := settled(t, 0)
	v := w.followers()[0].life
	before := v.View()
	heartbeat := func(from, to uint64) *pb.Message {
		return &pb.Message{Type: pb.MsgHeartbeat.Enum(), From: &from, To: &to, Term: new(before.Term + 1)}
	}
	good := frameOf(w.cluster, heartbeat(leader.life.View().ID, before.ID))
	for name, c := range map[string]struct {
		body    []byte
		refused bool
	}{
		"another cluster":  {frameOf(otherCluster, heartbeat(before.Leader, before.ID)), true},
		"another identity": {frameOf(w.cluster, heartbeat(before.Leader, before.ID+1)), false},
		"another node":     {frameOf(w.cluster, heartbeat(uint64(newVoterID(9, 1)), before.ID)), true},
		"itself":           {frameOf(w.cluster, heartbeat(before.ID, before.ID)), true},
		"a local message":  {frameOf(w.cluster, &pb.Message{Type: pb.MsgHup.Enum(), From: &before.Leader, To: &before.ID}), true},
		"a part":           {good[:len(good)-1], true},
		"nothing":          {nil, true},
	} {
		if _, refusal := v.Receive(peer.Raft, c.body); (refusal != nil) != c.refused || v.Advance() != nil || v.View() != before {
			t.Errorf("%s: %v, and now %+v", name, refusal, v.View())
		}
	}
	if _, refusal := v.Receive(peer.Raft, good); refusal != nil || v.View().Term == before.Term {
		t.Error(refusal)
	}
}

func TestAHelloMayHaveFieldsOfALaterRelease(t *testing.T) {
	_, leader := settled(t, 0)
	reply, refusal := leader.life.Receive(peer.Hello, []byte(`{"version":9,"id":4294967297,"colour":"blue"}`))
	var fields map[string]any
	if refusal != nil || json.Unmarshal(reply, &fields) != nil || fields["version"] == nil || fields["cluster"] != leader.cluster {
		t.Errorf("%s, %v", reply, refusal)
	}
	for _, body := range []string{"", "{}", "[", `{"id":4294967297,"cluster":"x"}`} {
		if _, refusal := leader.life.Receive(peer.Hello, []byte(body)); refusal == nil {
			t.Errorf("took %q", body)
		}
	}
}

type anyState struct{ State }

func (anyState) Restore([]byte) error { return nil }

func TestNoMessageMakesAVoterPanic(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		w := newWorld(t, 0, 3).startAll()
		w.awaitLeader(time.Second)
		v := rapid.SampledFrom(w.voters).Draw(r, "receiver")
		q := v.life.Quorum
		q.state = anyState{q.state}
		ids := rapid.SampledFrom(append([]uint64{0, 1}, q.members.GetVoters()...))
		small := func(label string) *uint64 { return new(rapid.Uint64Range(0, 5).Draw(r, label)) }
		for range 30 {
			m := &pb.Message{
				Type: pb.MessageType(rapid.Int32Range(2, 18).Draw(r, "type")).Enum(), From: new(ids.Draw(r, "from")), To: new(uint64(q.store.id)),
				Term: small("term"), Index: small("index"), LogTerm: small("log term"), Commit: small("commit"),
				Reject: new(rapid.Bool().Draw(r, "reject")), RejectHint: small("hint"),
				Snapshot: &pb.Snapshot{Metadata: &pb.SnapshotMetadata{Index: small("snapshot"), Term: small("its term"), ConfState: &pb.ConfState{
					Voters: rapid.SliceOfN(ids, 0, 3).Draw(r, "voters"), Learners: rapid.SliceOfN(ids, 0, 1).Draw(r, "learners"),
				}}},
			}
			for i := range *small("entries") {
				m.Entries = append(m.Entries, &pb.Entry{Index: new(m.GetIndex() + 1 + i), Term: m.Term, Type: pb.EntryType(*small("kind") / 2).Enum()})
			}
			_, _ = q.Receive(peer.Raft, frameOf(w.cluster, m))
			q.Describe()
			if q.Advance() != nil {
				return
			}
			for _, event := range v.disk.Settle() {
				_ = q.Step(&event)
			}
		}
	})
}
