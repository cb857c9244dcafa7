package shrink

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"odradek/sim"
	"odradek/sim/internal/plan"
)

// search shrinks on one core, with an app's promise in the place of a bug.
func search(t *testing.T, text string, app func(*sim.App)) *plan.Plan {
	t.Helper()
	p, err := sim.ParsePlan("plan", text)
	if err != nil {
		t.Fatal(err)
	}
	s := Search{Best: p, Result: sim.Run(p, sim.Options{App: app}), Budget: 300, Stop: func() bool { return false }}
	if s.Result.OK {
		t.Fatal("the plan passes")
	}
	s.First = func(trials iter.Seq[*Trial]) *Trial {
		for trial := range trials {
			if trial.Run(app) {
				return trial
			}
		}
		return nil
	}
	want := s.Result.Failure.Cause
	s.Run()
	if got := sim.Run(s.Best, sim.Options{App: app}); got.OK || got.Failure.Cause != want {
		t.Fatalf("the cause was %q, and now there is %v:\n%v", want, got.Failure, s.Best)
	}
	return s.copy()
}

func having(s sim.State, status string) bool {
	return slices.ContainsFunc(s.Nodes, func(n sim.NodeState) bool { return n.Status == status })
}

const crowded = `
length 12s
network delay=2ms
node 1 shards=2
node 2 rack=a
node 3
node 4 roles=broker
set offsets.topic.num.partitions=1 replica.lag.time.max.ms=1000
topic payments factor=2
topic orders partitions=2 factor=3
producer codec=lz4
fetcher
member billing
at 1s jump-clock node 2 by 1m
at 2s crash member 1 for 1s
at 3s slow node 4 by 5ms for 1s
then reset same
at 5s pause leader(orders-0) for 2s
then reset all percent 10 after 100ms
then power-cut follower(orders-0) for 1s after 100ms
at 9s wipe node 4 for 1s
`

func TestAllGoesThatTheFailureDoesNotNeed(t *testing.T) {
	p := search(t, crowded, func(a *sim.App) {
		a.Always("No node is off while another is paused.", func(s sim.State) error {
			if orders, _ := s.Partition("orders", 0); len(orders.ISR) > 0 && having(s, "paused") && having(s, "off") {
				return errors.New("one is")
			}
			return nil
		})
	})
	got := fmt.Sprintf("%d steps, %d nodes, %d topics, %d clients, %d settings", len(p.Steps), len(p.Nodes), len(p.Topics), len(p.Producers)+len(p.Fetchers)+len(p.Members), len(p.Settings))
	if got != "2 steps, 2 nodes, 1 topics, 0 clients, 0 settings" || p.Length > 3*time.Second {
		t.Errorf("%s are left:\n%v", got, p)
	}
}

func TestAnotherPromiseIsNotTakenForTheFirst(t *testing.T) {
	p := search(t, "node 1\nat 1s jump-clock node 1 by 1m\nat 2s pause node 1 for 1s\nat 5s power-cut node 1 for 1s", func(a *sim.App) {
		paused := false
		blame := func(afterPause bool) func(sim.State) error {
			return func(s sim.State) error {
				if paused = paused || having(s, "paused"); having(s, "off") && paused == afterPause {
					return errors.New("it does")
				}
				return nil
			}
		}
		a.Always("The power does not fail after a pause.", blame(true))
		a.Always("Nor does it without one.", blame(false))
	})
	if len(p.Steps) != 2 || p.Steps[0].Kind != plan.Pause {
		t.Errorf("want the pause and the power cut:\n%v", p)
	}
}
