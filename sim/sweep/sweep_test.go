package sweep

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/sim"
)

func scenario(t *testing.T, name string) sim.Scenario {
	s, err := sim.FindScenario(name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// failsAtOnce makes every run short, with one of two causes.
func failsAtOnce(a *sim.App) {
	a.Always([]string{"Heads.", "Tails."}[a.Rand().IntN(2)], func(sim.State) error { return errors.New("not so") })
}

func TestFailuresAreGroupedByCause(t *testing.T) {
	r := Run(t.Context(), Options{Scenario: scenario(t, "swarm-1"), First: 11, Seeds: 20, App: failsAtOnce})
	var seeds []uint64
	for _, c := range r.Causes {
		for _, seed := range c.Seeds {
			if failed := r.Failed[seed-11]; failed.Seed != seed || failed.Failure.Cause != c.Cause {
				t.Errorf("seed %d is under %q, and has %+v", seed, c.Cause, failed)
			}
		}
		if seeds = append(seeds, c.Seeds...); !slices.Contains(c.Seeds, c.Simplest) {
			t.Errorf("%+v: the simplest is not among them", c)
		}
	}
	if len(r.Causes) != 2 || len(seeds) != 20 {
		t.Errorf("the causes are %v", r.Causes)
	}
}

func TestASweepThatStopsCanBeResumedWithoutAGap(t *testing.T) {
	options := Options{Scenario: scenario(t, "swarm-1"), First: 5, Seeds: 200, App: failsAtOnce}
	whole := Run(t.Context(), options)
	options.FailFast = true
	head := Run(t.Context(), options)
	options.First, options.Seeds, options.FailFast = head.Next, 205-head.Next, false
	tail := Run(t.Context(), options)
	if diff := cmp.Diff(whole.Failed, append(head.Failed, tail.Failed...)); diff != "" || tail.Next != 205 {
		t.Errorf("it resumed at %d and ended before %d:\n%s", head.Next, tail.Next, diff)
	}
}

func TestASweepEndsWithTheLastSeed(t *testing.T) {
	if r := Run(t.Context(), Options{Scenario: scenario(t, "swarm-1"), First: math.MaxUint64 - 1, App: failsAtOnce}); r.Runs != 2 {
		t.Errorf("%d seeds ran", r.Runs)
	}
}

func TestOneRunInTwentyIsRepeatedAndMustBeTheSame(t *testing.T) {
	s := scenario(t, "swarm-1")
	r := Run(t.Context(), Options{Scenario: s, First: 1, Seeds: 60, App: failsAtOnce, Repeat: func(seed uint64) (sim.Result, error) {
		again := sim.Run(s.Plan(seed), sim.Options{App: failsAtOnce})
		switch seed {
		case 21:
			again.Hash = "another"
		case 41:
			return again, errors.New("killed")
		}
		return again, nil
	}})
	i := slices.IndexFunc(r.Causes, func(c Cause) bool { return c.Cause == string(sim.Nondeterminism) })
	if r.Repeated != 3 || i < 0 || !slices.Equal(r.Causes[i].Seeds, []uint64{21, 41}) {
		t.Fatalf("%d were repeated, and the causes are %v", r.Repeated, r.Causes)
	}
	if differs, died := r.Failed[20].Failure.Detail, r.Failed[40].Failure.Detail; !strings.Contains(differs, "the hash another") || !strings.Contains(died, "killed") {
		t.Errorf("the details are %q and %q", differs, died)
	}
}

func TestAReportNamesWhatWasNeverReached(t *testing.T) {
	var told []int
	r := Run(t.Context(), Options{Scenario: scenario(t, "gc-pause"), First: 1, Seeds: 2, Progress: func(runs, _ int) { told = append(told, runs) }})
	if r.Faults["pause"] == 0 || slices.Contains(r.Unreached, "batch-retried") || !slices.Contains(r.Unreached, "session-expired") ||
		len(r.Unreached)+len(r.Situations) != len(sim.Situations()) || !slices.Equal(told, []int{1, 2}) {
		t.Errorf("after the progress %v the report is %+v", told, r)
	}
}
