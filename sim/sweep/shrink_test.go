package sweep

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/sim"
)

const noisy = `
node 1 shards=2
topic orders
producer
at 1s crash node 1 for 100ms
then reset same after 1s
at 3s jump-clock node 1 by 1m
at 4s restart node 1 for 100ms
then pause same for 1s after 1s
at 9s power-cut node 1 for 1s
`

// neverPaused is broken by one step of noisy.
func neverPaused(a *sim.App) {
	a.Always("No node is paused.", func(s sim.State) error {
		if s.Nodes[0].Status == "paused" {
			return errors.New("node 1 is")
		}
		return nil
	})
}

func parse(t *testing.T, text string) sim.Plan {
	p, err := sim.ParsePlan("plan", text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestShrinkingGivesTheSamePlanOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var all []Shrunk
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		shrunk, err := Shrink(t.Context(), parse(t, noisy), ShrinkOptions{App: neverPaused})
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, shrunk)
	}
	if diff := cmp.Diff(all[0], all[1], cmp.Transformer("text", sim.Plan.String)); diff != "" {
		t.Error(diff)
	}
	small := all[0].Plan
	if text := small.String(); small.Faults() != 1 || !strings.Contains(text, "node 1 shards=2") || !strings.Contains(text, "producer") {
		t.Errorf("want one fault, and the app's cluster as it was:\n%s", text)
	}
	if diff := cmp.Diff(sim.Run(small, sim.Options{App: neverPaused}), all[0].Result); diff != "" {
		t.Errorf("-replayed +reported:\n%s", diff)
	}
}

func TestShrinkingThatIsCutShortGivesAPlanThatFails(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for ctx, runs := range map[context.Context]int{t.Context(): 2, ended: 0} {
		shrunk, err := Shrink(ctx, parse(t, noisy), ShrinkOptions{App: neverPaused, Runs: runs})
		if err != nil || shrunk.Runs != max(runs, 1) || sim.Run(shrunk.Plan, sim.Options{App: neverPaused}).OK {
			t.Errorf("with a budget of %d: %v after %d runs:\n%v", runs, err, shrunk.Runs, shrunk.Plan)
		}
	}
}

func TestOnlyABrokenPromiseIsShrunk(t *testing.T) {
	for text, want := range map[string]error{"node 1": ErrPasses, "node 1\nexpect torn-tail": ErrUnmet} {
		if _, err := Shrink(t.Context(), parse(t, text), ShrinkOptions{}); !errors.Is(err, want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
