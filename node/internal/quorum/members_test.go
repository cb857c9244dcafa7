package quorum

import (
	"testing"
	"time"

	"odradek/node/internal/wholefile"
)

func TestEveryVoterInTurnRejoinsWithoutItsLog(t *testing.T) {
	bothForms(t, func(t *testing.T, form func(*Options)) {
		w := newWorld(t, 0, 3, form).startAll()
		for i, v := range w.voters {
			w.settle(time.Second)
			before := v.life.View().ID
			if v.wipe(); i == 1 {
				v.options.ClusterID = w.cluster // meta.properties is left
			}
			v.start()
			if w.settle(time.Second); v.life.View().ID == before || len(v.life.members.GetVoters()) != 3 {
				w.fatalf("%s is %+v among %v", v.name, v.life.View(), v.life.members)
			}
		}
	})
}

func TestARejoinSurvivesAFaultAtAnyMoment(t *testing.T) {
	for name, fault := range map[string]func(w *world, wiped *voter){
		"it is wiped again": func(_ *world, v *voter) { v.wipe() },
		"the leader dies":   func(w *world, _ *voter) { w.awaitLeader(time.Second).cutPower() },
		"all lose power": func(w *world, _ *voter) {
			for _, v := range w.voters {
				v.cutPower()
			}
		},
		"a second of five is wiped": func(w *world, _ *voter) {
			if len(w.voters) == 5 {
				w.awaitLeader(time.Second).wipe()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(func(seed uint64) {
				w, _ := settled(t, seed)
				v := w.followers()[0]
				v.wipe()
				w.startAll().run(w.upTo(90 * time.Millisecond))
				fault(w, v)
				w.startAll().settle(3 * time.Second)
			})
		})
	}
}

// The wiped voter and one that is behind are a majority, and must not act as one.
func TestAWipedVoterGivesNoMajority(t *testing.T) {
	w, leader := settled(t, 0)
	behind, wiped := w.followers()[0], w.followers()[1]
	behind.kill()
	w.commit()
	leader.kill()
	wiped.wipe()
	behind.start()
	wiped.start()
	if w.run(time.Minute); w.leader() != nil {
		w.fatalf("a leader without the last decision")
	}
	behind.mustSay("it has lost its log")
	w.startAll().settle(2 * time.Second)
}

func TestAVoterRestoredFromAnOldCopyHalts(t *testing.T) {
	w, _ := settled(t, 0)
	v := w.followers()[0]
	backup := v.disk.Files()[walPath]
	w.settle(time.Second)
	v.kill()
	if err := wholefile.Write(v.disk, walPath, backup); err != nil {
		t.Fatal(err)
	}
	v.mustHalt("the file is an old copy")
	v.wipe()
	w.startAll().settle(time.Second)
}
