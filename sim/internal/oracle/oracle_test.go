package oracle

import (
	"encoding/binary"
	"testing"

	"github.com/klauspost/crc32"

	"odradek/disksim"
	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/view"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

const (
	testDir     = "/data/orders-0"
	testSegment = testDir + "/00000000000000000000.log"
)

// A puppet is a machine that shows what the test has put into it.
type puppet struct {
	env.Machine
	cluster view.Cluster
}

func (p *puppet) Position() int64       { return p.cluster.Position }
func (p *puppet) Cluster() view.Cluster { return p.cluster }

type puppetShard struct {
	env.Machine
	replica view.Replica
}

func (p *puppetShard) AppendReplicas(to []view.Replica) []view.Replica { return append(to, p.replica) }

// A stage is three brokers with orders-0, which node 1 leads.
type stage struct {
	*Oracle
	t          *testing.T
	controller puppet
	decided    func()
	state      view.Partition
}

func newStage(t *testing.T, topicSettings string) *stage {
	p, err := plan.Parse("test", "node 1\nnode 2 roles=broker\nnode 3 roles=broker\ntopic orders "+topicSettings)
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{Oracle: New(world.New(1, p.Network, nil), p), t: t}
	s.OnSituation, s.OnLeaderBehind = func(plan.Situation, int32) {}, func(client.Partition, int32) {}
	for _, id := range p.Brokers() {
		n := s.AddNode(s.world.AddHost(p.HostName(id), world.Hardware{}))
		n.host.Disk.Intercept = func(call disksim.Call) error {
			n.DiskCall(call)
			return nil
		}
		s.controller.cluster.Brokers = append(s.controller.cluster.Brokers, view.Broker{ID: id})
	}
	s.decided = s.nodes[0].Watch(&s.controller)
	s.state = view.Partition{PartitionID: view.PartitionID{Topic: "orders"}, Replicas: p.Brokers(), MinISR: 2}
	s.decide(1, []int32{1, 2, 3}, nil)
	for _, id := range p.Brokers() {
		s.show(id, "", 0)
	}
	return s
}

func (s *stage) decide(leader int32, isr, elr []int32) {
	if s.state.Epoch++; leader != s.state.Leader {
		s.state.LeaderEpoch++
	}
	s.state.Leader, s.state.ISR, s.state.ELR = leader, isr, elr
	s.controller.cluster.Position++
	s.controller.cluster.Partitions = []view.Partition{s.state}
	s.decided()
}

// show makes a node's log a batch for each letter, and has its shard show that.
func (s *stage) show(id int32, letters string, highWatermark int64) {
	var content []byte
	for offset, letter := range []byte(letters) {
		b := append(make([]byte, batchHeaderBytes), letter)
		binary.BigEndian.PutUint64(b, uint64(offset))
		binary.BigEndian.PutUint32(b[lengthAt:], uint32(len(b)-lengthEnd))
		binary.BigEndian.PutUint32(b[crcAt:], crc32.Checksum(b[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
		content = append(content, b...)
	}
	n := s.nodes[id-1]
	_ = n.host.Disk.MkdirAll(testDir)
	file, err := n.host.Disk.Create(testSegment)
	if err != nil || file.WriteAt(0, content) != nil {
		s.t.Fatal("cannot write a segment:", err)
	}
	n.Serving()
	n.Watch(&puppetShard{replica: view.Replica{
		PartitionID: s.state.PartitionID, Dir: testDir, Leader: s.state.Leader, LeaderEpoch: s.state.LeaderEpoch, PartitionEpoch: s.state.Epoch,
		MaximalISR: s.state.ISR, HighWatermark: highWatermark, End: int64(len(letters)),
	}})()
}

func (s *stage) commit(letters string, ids ...int32) {
	for _, id := range ids {
		s.show(id, letters, 0)
	}
	s.show(1, letters, int64(len(letters)))
}

func (s *stage) cutPower(id int32) {
	s.nodes[id-1].Ended(false)
	s.nodes[id-1].LostPower(disksim.Damage{})
}

func TestWhatTheOracleAllows(t *testing.T) {
	tests := []struct {
		name, settings string
		play           func(*stage)
		want           string
		wantEnd        int64
	}{
		{"a commit that all have", "", func(s *stage) { s.commit("ab", 2, 3) }, "", 2},
		{"one that a member of the ISR lacks", "", func(s *stage) { s.commit("ab", 2) }, "incomplete-candidate", 2},
		{"one that is not synced", "flush.messages=1", func(s *stage) { s.commit("a", 2, 3) }, "unsynced-commit", 1},
		{"a follower with other records", "", func(s *stage) {
			s.decide(1, []int32{1, 2}, nil)
			s.commit("ab", 2)
			s.show(3, "ax", 2)
		}, "log-mismatch", 2},
		{"a loss in a mere crash", "", func(s *stage) {
			s.show(2, "ab", 0)
			s.nodes[1].Ended(false)
			s.show(2, "a", 0)
		}, "lost-write", 0},
		{"other bytes after a power cut", "", func(s *stage) {
			s.show(2, "ab", 0)
			s.cutPower(2)
			s.show(2, "ax", 0)
		}, "bad-recovery", 0},
		{"a leader that one power cut has shortened", "", func(s *stage) {
			s.commit("ab", 2, 3)
			s.cutPower(1)
			s.show(1, "a", 0)
		}, "incomplete-candidate", 2},
		{"one that is the best of two that were", "", func(s *stage) {
			s.decide(1, []int32{1, 2}, nil)
			s.commit("ab", 2)
			s.cutPower(1)
			s.cutPower(2)
			s.state.LastKnown = []int32{1, 2}
			s.decide(-1, nil, nil)
			s.show(1, "", 0)
			s.show(2, "a", 0)
			s.decide(2, []int32{2}, nil)
		}, "", 1},
		{"a controller that forgets a complete replica", "", func(s *stage) {
			s.commit("a", 2, 3)
			s.decide(1, []int32{1}, nil)
		}, "too-few-candidates", 1},
		{"an unclean election that is allowed", "unclean.leader.election.enable=true", func(s *stage) {
			s.decide(1, []int32{1, 2}, nil)
			s.commit("ab", 2)
			s.decide(3, []int32{3}, nil)
		}, "", 0},
		{"an ELR beside a sufficient ISR", "", func(s *stage) { s.decide(1, []int32{1, 2}, []int32{3}) }, badMetadata, 0},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := newStage(t, test.settings)
			test.play(s)
			var got world.Failure
			if failure := s.world.Failure(); failure != nil {
				got = *failure
			}
			if end := s.End(client.Partition{Topic: "orders"}); got.Kind != test.want || end != test.wantEnd {
				t.Errorf("got %+v with %d records committed, want %q with %d", got, end, test.want, test.wantEnd)
			}
		})
	}
}
