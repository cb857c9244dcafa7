package quorum

import (
	"slices"
	"strings"
	"testing"
	"time"

	"odradek/node/internal/kafka"
)

const otherCluster = "AAAAAAAAQACAAAAAAAAAAQ"

func (v *voter) mustSay(text string) {
	v.t.Helper()
	if !v.said(text) {
		v.fatalf("%s has not said %q", v.name, text)
	}
}

func (v *voter) mustHalt(text string) {
	v.t.Helper()
	v.mayHalt = true
	v.start()
	v.await("a halt", 3*time.Second, func() bool { return v.halted != nil })
	if !strings.Contains(v.halted.Error(), text) {
		v.fatalf("%s halted without %q", v.name, text)
	}
}

func bothForms(t *testing.T, test func(*testing.T, func(*Options))) {
	t.Run("voters", func(t *testing.T) { test(t, func(*Options) {}) })
	t.Run("bootstrap servers", func(t *testing.T) { test(t, byAddressOnly) })
}

func TestFoundingWaitsForEveryVoterAndSaysForWhom(t *testing.T) {
	bothForms(t, func(t *testing.T, form func(*Options)) {
		w := newWorld(t, 0, 3, form)
		w.voters[0].start()
		w.voters[1].start()
		if w.run(time.Minute); w.cluster != "" {
			w.fatalf("founded by two of three")
		}
		w.voters[0].mustSay("host2:9093: connection refused")
		w.startAll()
		leader := w.settle(200 * time.Millisecond)
		if _, err := kafka.ParseUUID(w.cluster); err != nil {
			t.Error(err)
		}
		for _, v := range w.voters {
			if got, ok := v.life.Leader(); !ok || got != (Voter{leader.options.Node, leader.name + ":9093"}) {
				t.Errorf("%s follows %v", v.name, got)
			}
		}
	})
}

func TestFoundingSurvivesACrashAtAnyCall(t *testing.T) {
	for calls := 1; calls < 40; calls++ {
		for victims := 1; victims <= 3; victims++ {
			w := newWorld(t, uint64(calls*3+victims), 3)
			for _, v := range w.voters[:victims] {
				v.doom = calls
			}
			w.startAll().run(time.Second)
			for _, v := range w.voters {
				v.doom = 0
			}
			w.startAll().settle(3 * time.Second)
		}
	}
}

// The others must not found a second time on what they heard before the wipe.
func TestAWipeDuringFoundingLeavesOneQuorum(t *testing.T) {
	eachSeed(func(seed uint64) {
		w := newWorld(t, seed, 3).startAll()
		w.mayDiffer = true // a quorum that only the wiped voter had founded dies with it
		w.run(w.upTo(8 * time.Millisecond))
		w.cut[[2]string{"host0", "host1"}], w.cut[[2]string{"host1", "host0"}] = true, true
		if w.run(w.upTo(time.Millisecond << w.random.IntN(10))); w.leader() != nil {
			w.leader().propose()
			w.run(30 * time.Millisecond)
		}
		w.voters[2].wipe()
		w.startAll().run(time.Second)
		clear(w.cut)
		w.settle(5 * time.Second)
	})
}

func TestVotersThatRememberAClusterDoNotFoundAnother(t *testing.T) {
	w := newWorld(t, 0, 3)
	w.voters[1].options.ClusterID = otherCluster
	if w.startAll().run(10 * time.Second); w.cluster != "" {
		w.fatalf("founded")
	}
	w.voters[0].mustSay("1@host1:9093: it has lost its log of cluster " + otherCluster)
	w.voters[1].mustSay("this voter has lost its log")
}

func TestALoneVoterKeepsAGivenClusterID(t *testing.T) {
	w := newWorld(t, 0, 1, func(o *Options) { o.ClusterID, o.Voters = otherCluster, nil }).startAll()
	if w.cluster != otherCluster {
		t.Error(w.cluster)
	}
}

func TestVotersThatDisagreeDoNotFound(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"it lists the voters [2@host2:9093]": func(o *Options) { o.Voters = o.Voters[2:] },
		"it answers as node 7":               func(o *Options) { o.Node, o.Voters[2].Node = 7, 7 },
		"waits for some of [0@host0:9093 8@": func(o *Options) { o.Voters[1].Node = 8 },
	} {
		w := newWorld(t, 0, 3)
		spoil(&w.voters[2].options)
		w.startAll().run(10 * time.Second)
		if w.voters[0].mustSay(want); w.voters[0].life.ClusterID() != "" {
			w.fatalf("founded")
		}
	}
}

func TestALogThatDoesNotFitTheSettingsIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"belongs to a quorum of the nodes [0 1 2]": func(o *Options) { o.Voters = nil },
		"8@host1:9093":                   func(o *Options) { o.Voters[1].Node = 8 },
		"node 0, and node.id is 1":       func(o *Options) { o.Node = 1 },
		"and meta.properties to cluster": func(o *Options) { o.ClusterID = otherCluster },
	} {
		w, _ := settled(t, 0)
		w.voters[0].kill()
		spoil(&w.voters[0].options)
		w.voters[0].mustHalt(want)
	}
}

func TestAVoterWithTheDiskOfAnotherClusterHalts(t *testing.T) {
	other, _ := settled(t, 2)
	other.voters[0].kill()
	w, _ := settled(t, 0)
	w.mayDiffer = true
	v := w.voters[0]
	v.kill()
	v.disk = other.voters[0].disk
	w.decisions, w.proposals = other.decisions, other.proposals
	v.mustHalt("but most of the voters")
}

func TestASecondProcessWithAVotersNodeIDHalts(t *testing.T) {
	bothForms(t, func(t *testing.T, form func(*Options)) {
		w := newWorld(t, 0, 3, form).startAll()
		leader := w.settle(time.Second)
		before := slices.Clone(leader.life.members.GetVoters())
		w.add(w.voters[1].options).mustHalt("answers at that voter's address host1:9093")
		if w.run(3 * time.Second); w.leader() != leader || !slices.Equal(before, leader.life.members.GetVoters()) {
			w.fatalf("it changed the quorum")
		}
	})
}
