package quorum

import (
	"testing"
	"time"

	"odradek/node/env"
)

// settled returns an idle quorum of 3 or 5 and its leader.
func settled(t *testing.T, seed uint64) (*world, *voter) {
	t.Helper()
	w := newWorld(t, seed, 3+int(seed%2)*2).startAll()
	w.settle(300 * time.Millisecond)
	w.run(w.upTo(3 * time.Second))
	return w, w.leader()
}

func TestADeadLeaderIsReplacedAtOnce(t *testing.T) {
	for name, after := range map[string]func(*voter){
		"it stays down":       func(*voter) {},
		"it restarts at once": (*voter).start,
		"it returns wiped":    func(v *voter) { v.wipe(); v.start() },
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(func(seed uint64) {
				w, old := settled(t, seed)
				term, _ := old.life.Leadership()
				old.propose()
				w.run(w.upTo(3 * time.Millisecond))
				old.kill()
				after(old)
				if next, _ := w.awaitLeader(300 * time.Millisecond).life.Leadership(); next <= term {
					w.fatalf("term %d follows term %d", next, term)
				}
			})
		})
	}
}

func TestAQuorumThatRestartsElectsAsSoonAsAMajorityIsUp(t *testing.T) {
	eachSeed(func(seed uint64) {
		w, _ := settled(t, seed)
		for _, v := range w.voters {
			v.cutPower()
		}
		for _, i := range w.random.Perm(len(w.voters))[:len(w.voters)/2+1] {
			w.run(w.upTo(time.Millisecond << w.random.IntN(14)))
			w.voters[i].start()
		}
		w.awaitLeader(300 * time.Millisecond)
	})
}

func TestASilentLeaderIsReplacedAfterTheTimeoutAndFollowsWhenItWakes(t *testing.T) {
	eachSeed(func(seed uint64) {
		w, old := settled(t, seed)
		old.pause(10 * time.Second)
		pausedAt := w.now
		if w.run(750 * time.Millisecond); w.leader() != nil {
			w.fatalf("replaced before the timeout")
		}
		next := w.awaitLeader(550 * time.Millisecond)
		if node, heard, ok := next.life.Predecessor(); !ok || node != old.options.Node || heard.Sub(pausedAt).Abs() > 210*time.Millisecond {
			w.fatalf("its predecessor is %d, heard at %d, %t", node, heard, ok)
		}
		term, _ := next.life.Leadership()
		w.run(12 * time.Second)
		if now, ok := next.life.Leadership(); !ok || now != term {
			w.fatalf("the old leader's waking ended term %d", term)
		}
		if _, _, ok := next.life.Predecessor(); ok {
			w.fatalf("a predecessor that is heard again still counts")
		}
		if leader, ok := old.life.Leader(); !ok || leader != old.options.Voters[next.options.Node] {
			w.fatalf("it follows %v", leader)
		}
	})
}

func TestAFollowersTroublesDisturbNoLeader(t *testing.T) {
	eachSeed(func(seed uint64) {
		w, leader := settled(t, seed)
		term, _ := leader.life.Leadership()
		v := w.followers()[0]
		for _, trouble := range []func(){v.kill, v.cutPower, v.wipe, func() { w.isolate(v) }, func() { v.pause(5 * time.Second) }} {
			trouble()
			w.commit()
			w.run(5 * time.Second)
			clear(w.cut)
			v.start()
			w.settle(3500 * time.Millisecond)
		}
		if now, ok := leader.life.Leadership(); !ok || now != term {
			w.fatalf("term %d ended", term)
		}
	})
}

func TestALeaderWithoutAMajorityStepsDown(t *testing.T) {
	w, leader := settled(t, 0)
	w.isolate(leader)
	w.run(2100 * time.Millisecond)
	if _, err := leader.life.Propose([]byte("x")); err == nil {
		t.Error("it still takes proposals")
	}
}

func TestResigningHandsOverToALiveVoter(t *testing.T) {
	eachSeed(func(seed uint64) {
		w, old := settled(t, seed)
		if len(w.voters) == 5 {
			w.followers()[0].cutPower()
			w.commit()
		}
		old.propose()
		old.life.step(func() error { old.life.Resign(); return nil })
		if _, ok := old.life.Leadership(); ok || old.life.Resigned() {
			w.fatalf("it decides while it hands over, or has not waited")
		}
		w.await("the resignation", 50*time.Millisecond, old.life.Resigned)
		next := w.awaitLeader(50 * time.Millisecond)
		if len(next.life.decisions) != len(w.proposals) {
			w.fatalf("the last proposal was lost")
		}
		next.kill()
		if w.awaitLeader(300*time.Millisecond) == old {
			w.fatalf("it leads again")
		}
	})
}

func TestResigningEndsWhenNobodyTakesOver(t *testing.T) {
	for _, c := range []struct {
		fault func(*voter)
		limit time.Duration
	}{{(*voter).kill, 10 * time.Millisecond}, {(*voter).cutPower, time.Second}} {
		w, leader := settled(t, 0)
		for _, v := range w.followers() {
			c.fault(v)
		}
		leader.life.step(func() error { leader.life.Resign(); return nil })
		w.await("the resignation", c.limit, leader.life.Resigned)
	}
}

func TestALoneVoterNeedsNoTimerAndFewSyncs(t *testing.T) {
	w := newWorld(t, 0, 1).startAll()
	v := w.awaitLeader(10 * time.Millisecond)
	// The draft; the file and two directories; the vote; the first entry.
	if v.life.Deadline() != env.Never || v.syncs != 6 || w.network.Checksum() != 0 {
		t.Errorf("deadline %d after %d syncs", v.life.Deadline(), v.syncs)
	}
	if v.life.Resign(); !v.life.Resigned() || w.leader() != v {
		t.Error("it has nobody to hand over to, and should decide to the end")
	}
}

func TestTheLeaderDescribesWhoIsBehind(t *testing.T) {
	w, leader := settled(t, 0)
	behind := w.followers()[0]
	behind.kill()
	diedMs := w.WallMs()
	w.commit()
	w.run(time.Second)
	d := leader.life.Describe()
	if d.Leader != leader.options.Node || d.Commit != w.decisions[1].At || len(d.Members) != 3 {
		t.Fatalf("%+v", d)
	}
	for i, m := range d.Members {
		lags := m.Node == behind.options.Node
		if m.Voter != leader.options.Voters[i] || m.Learner || m.End < d.Commit != lags ||
			m.LastHeardMs <= diedMs+1 != lags || m.LastCaughtUpMs <= diedMs+1 != lags || m.LastCaughtUpMs < 0 {
			t.Errorf("%+v at commit %d", m, d.Commit)
		}
	}
}
