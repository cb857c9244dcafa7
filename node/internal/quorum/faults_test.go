package quorum

import (
	"flag"
	"slices"
	"testing"
	"time"
)

var seeds = flag.Uint64("seeds", 24, "how many seeds each test of the quorum tries")

func eachSeed(test func(seed uint64)) {
	for seed := range *seeds {
		test(seed)
	}
}

// storm strikes at random from before the founding on, then heals all.
func storm(t *testing.T, seed uint64) *world {
	size := []int{3, 5, 3, 1}[seed%4]
	w := newWorld(t, seed, size, func(o *Options) {
		if o.SnapshotBytes = []int64{1, 300, 0}[seed%3]; seed%5 == 0 {
			byAddressOnly(o)
		}
	})
	w.syncTime = []time.Duration{time.Millisecond, 10 * time.Millisecond, 120 * time.Millisecond}[w.random.IntN(3)]
	var wiped []*voter // since the quorum was last whole
	for range 150 {
		if w.whole() {
			wiped = nil
		}
		v := w.voters[w.random.IntN(size)]
		if leader := w.leader(); leader != nil && w.random.IntN(3) == 0 {
			v = leader
		}
		switch w.random.IntN(20) {
		case 0:
			v.kill()
		case 1:
			v.cutPower()
		case 2:
			v.doom = 1 + w.random.IntN(20)
		case 3:
			v.pause(w.upTo(4 * time.Second))
		case 4:
			w.isolate(v)
		case 5:
			w.cut[[2]string{v.name, w.voters[w.random.IntN(size)].name}] = true
		case 6:
			v.host.Reset(50)
		case 7, 8:
			if slices.Contains(wiped, v) || len(wiped) < size/2 {
				wiped = append(slices.DeleteFunc(wiped, func(other *voter) bool { return other == v }), v)
				v.wipe()
			}
		case 9, 10, 11:
			clear(w.cut)
		case 12, 13, 14:
			w.startAll()
		default:
			v.start()
		}
		for range w.random.IntN(5) {
			for _, v := range w.voters { // a deposed leader too
				if v.life != nil && !v.life.paused {
					if _, ok := v.life.Leadership(); ok {
						v.propose()
					}
				}
			}
			w.run(w.upTo(time.Millisecond << w.random.IntN(11)))
		}
	}
	clear(w.cut)
	for _, v := range w.voters {
		v.doom = 0
	}
	w.startAll().run(10 * time.Second)
	w.settle(5 * time.Second)
	return w
}

func TestNoFaultLosesADecisionOrMakesTwoLeaders(t *testing.T) {
	decisions, swaps := 0, 0
	eachSeed(func(seed uint64) {
		w := storm(t, seed)
		decisions += len(w.decisions)
		if slices.ContainsFunc(w.voters, func(v *voter) bool { return v.said("giving it a vote") }) {
			swaps++
		}
	})
	if n := int(*seeds); decisions < 30*n || swaps < n/2 {
		t.Errorf("the faults let too little happen: %d decisions and %d runs with a swap", decisions, swaps)
	}
}

func TestASeedReplaysByteForByte(t *testing.T) {
	for seed := range uint64(6) {
		if a, b := storm(t, seed), storm(t, seed); a.network.Checksum() != b.network.Checksum() || a.now != b.now || !slices.Equal(a.decisions, b.decisions) {
			t.Errorf("seed %d ran in two ways", seed)
		}
	}
}
