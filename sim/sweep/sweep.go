package sweep

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"odradek/checker"
	"odradek/sim"
)

// repeatEvery makes 5% of the runs be repeated.
const repeatEvery = 20

// Options says which seeds to run.
type Options struct {
	Scenario sim.Scenario
	// First is the first seed, and Seeds how many follow it. Zero Seeds means no limit.
	First, Seeds uint64
	// FailFast ends the sweep at the first failure. Every seed below it has then been run.
	FailFast bool
	// App is that of [sim.Options]. It is called for several runs at once, on different goroutines.
	App func(*sim.App)
	// Repeat, if set, runs a seed again, best in a fresh process. It is asked for the first and for
	// every twentieth after that. A run that differs, or that gives an error, fails as [sim.Nondeterminism].
	Repeat func(seed uint64) (sim.Result, error)
	// Progress, if set, is told after each run how many have ended, and how many of them failed.
	Progress func(runs, failed int)
}

type outcome struct {
	sim.Result
	repeated bool
}

// Run runs seeds in order until they are used up or ctx ends. Runs under way are finished.
func Run(ctx context.Context, options Options) Report {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var taken atomic.Uint64
	var workers sync.WaitGroup
	outcomes := make(chan outcome)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for ctx.Err() == nil {
				n := taken.Add(1) - 1
				if options.Seeds > 0 && n >= options.Seeds || n > math.MaxUint64-options.First {
					return
				}
				outcomes <- options.run(n)
			}
		})
	}
	go func() {
		workers.Wait()
		close(outcomes)
	}()

	report := newReport(options)
	for o := range outcomes {
		if report.add(o); !o.OK && options.FailFast {
			stop()
		}
		if options.Progress != nil {
			options.Progress(report.Runs, len(report.Failed))
		}
	}
	report.finish()
	return report
}

func (o *Options) run(n uint64) outcome {
	result := sim.Run(o.Scenario.Plan(o.First+n), sim.Options{App: o.App})
	if o.Repeat == nil || n%repeatEvery != 0 {
		return outcome{result, false}
	}
	again, err := o.Repeat(result.Seed)
	detail := fmt.Sprintf("the run had %s, and its repetition %s", fingerprint(result), fingerprint(again))
	if err != nil {
		detail = fmt.Sprintf("the run had %s, and its repetition did not end: %v", fingerprint(result), err)
	} else if fingerprint(again) == fingerprint(result) {
		return outcome{result, true}
	}
	// It comes first, as whatever else was found may not replay.
	const kind = sim.Nondeterminism
	result.OK, result.Violations = false, append([]checker.Violation{{Kind: kind, Message: detail}}, result.Violations...)
	result.Failure = &sim.Failure{Kind: kind, Promise: sim.Promise(kind), Detail: detail, Cause: string(kind)}
	return outcome{result, true}
}

func fingerprint(r sim.Result) string {
	return fmt.Sprintf("the hash %s, %d events and %d violations", r.Hash, r.Events, len(r.Violations))
}
