package sweep

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime"
	"sync"

	"odradek/sim"
	"odradek/sim/internal/shrink"
)

// DefaultShrinkRuns is the budget of [Shrink] if it is given none.
const DefaultShrinkRuns = 800

// ShrinkOptions bounds a search.
type ShrinkOptions struct {
	// Runs is the most that count. Those that a spare core began in vain do not.
	// With at most 5 faults left, the search also ends after 5,000 events for each of these runs.
	Runs int
	// App is that of [sim.Options]. Its promises are about its cluster, so with one only faults
	// and time are removed. It is called for several runs at once, on different goroutines.
	App func(*sim.App)
	// Progress, if set, is told now and then of the runs so far, and of the smallest plan.
	Progress func(runs int, best sim.Plan)
}

// Shrunk is a small plan, and how it fails.
type Shrunk struct {
	Plan   sim.Plan
	Result sim.Result
	Runs   int
}

var (
	// ErrPasses refuses to shrink a plan that breaks no promise.
	ErrPasses = errors.New("the plan breaks no promise, so there is nothing to shrink")
	// ErrUnmet refuses one that only misses a situation which it expects.
	ErrUnmet = errors.New("the plan only misses a situation that it expects, and so would an empty one")
)

// Shrink removes faults, clients, topics, nodes, settings and time from a plan while it
// fails for the same cause. It uses every core, and its result does not depend on their number.
// If ctx ends, it returns the smallest plan so far.
func Shrink(ctx context.Context, p sim.Plan, options ShrinkOptions) (Shrunk, error) {
	s := shrink.Search{Best: p, Result: sim.Run(p, sim.Options{App: options.App}), Runs: 1, Budget: cmp.Or(options.Runs, DefaultShrinkRuns), OnlyFaults: options.App != nil}
	switch {
	case s.Result.OK:
		return Shrunk{}, ErrPasses
	case s.Result.Failure.Kind == "unmet-expectation":
		return Shrunk{}, ErrUnmet
	}
	s.First = func(trials iter.Seq[*shrink.Trial]) *shrink.Trial {
		if options.Progress != nil {
			options.Progress(s.Runs, s.Best)
		}
		return firstFailing(ctx, trials, options.App)
	}
	s.Stop = func() bool { return ctx.Err() != nil }
	s.Run()
	return Shrunk{s.Best, s.Result, s.Runs}, nil
}

// firstFailing begins trials in order, and none once one is known to fail.
func firstFailing(ctx context.Context, trials iter.Seq[*shrink.Trial], app func(*sim.App)) *shrink.Trial {
	ctx, found := context.WithCancel(ctx)
	defer found()
	type attempt struct {
		trial *shrink.Trial
		fails bool
	}
	var begun []*attempt
	var running sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for trial := range trials {
		if cores <- struct{}{}; ctx.Err() != nil {
			break
		}
		a := &attempt{trial: trial}
		begun = append(begun, a)
		running.Go(func() {
			if a.fails = trial.Run(app); a.fails {
				found()
			}
			<-cores
		})
	}
	running.Wait()
	for _, a := range begun {
		if a.fails {
			return a.trial
		}
	}
	return nil
}
