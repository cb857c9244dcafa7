package sweep

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"odradek/sim"
)

// Options says which seeds to run.
type Options struct {
	Scenario sim.Scenario
	// First is the first seed, and Seeds how many follow it. Zero Seeds means no limit.
	First, Seeds uint64
	// FailFast ends the sweep at the first failure. Every seed below it has then been run.
	FailFast bool
}

// A Report sums up a sweep.
type Report struct {
	Scenario    string         `json:"scenario"`
	Runs        int            `json:"runs"`
	Failed      []sim.Result   `json:"failed"` // by seed
	Events      int64          `json:"events"`
	SimulatedMs int64          `json:"simulated_ms"`
	Operations  int            `json:"operations"`
	Faults      map[string]int `json:"faults"`
	Situations  map[string]int `json:"situations"`
}

// Run runs seeds in order until they are used up or ctx ends. Runs under way are finished.
func Run(ctx context.Context, options Options) Report {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var taken atomic.Uint64
	var workers sync.WaitGroup
	results := make(chan sim.Result)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for ctx.Err() == nil {
				n := taken.Add(1) - 1
				if options.Seeds > 0 && n >= options.Seeds {
					return
				}
				results <- sim.Run(options.Scenario.Plan(options.First+n), sim.Options{})
			}
		})
	}
	go func() {
		workers.Wait()
		close(results)
	}()

	report := Report{Scenario: options.Scenario.Name, Failed: []sim.Result{}, Faults: map[string]int{}, Situations: map[string]int{}}
	for result := range results {
		report.add(result)
		if !result.OK && options.FailFast {
			stop()
		}
	}
	slices.SortFunc(report.Failed, func(a, b sim.Result) int { return cmp.Compare(a.Seed, b.Seed) })
	return report
}

func (r *Report) add(result sim.Result) {
	r.Runs++
	r.Events += result.Events
	r.SimulatedMs += result.SimulatedMs
	r.Operations += result.Operations
	for kind, count := range result.Faults {
		r.Faults[kind] += count
	}
	for situation, count := range result.Situations {
		r.Situations[situation] += count
	}
	if !result.OK {
		r.Failed = append(r.Failed, result)
	}
}
