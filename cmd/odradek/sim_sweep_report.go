package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"odradek/sim"
	"odradek/sim/sweep"
)

const (
	// shownSeeds is how many seeds of a cause are printed.
	shownSeeds = 10
	// maxShrunkCauses keeps a sweep of a badly broken build from shrinking for hours.
	maxShrunkCauses = 10
)

// A sweepReport adds what the command does after a sweep.
type sweepReport struct {
	sweep.Report
	// Remaining is the --seeds that goes on from here, if any are left.
	Remaining string                  `json:"remaining,omitempty"`
	Shrunk    map[string]shrunkReport `json:"shrunk"` // by cause
	took      time.Duration
}

func (r *sweepReport) simplest(c sweep.Cause) sim.Result {
	return r.Failed[slices.IndexFunc(r.Failed, func(failed sim.Result) bool { return failed.Seed == c.Simplest })]
}

func (r *sweepReport) shrink(ctx context.Context, scenario sim.Scenario, dir string) (errs error) {
	for _, c := range r.Causes {
		kind := r.simplest(c).Failure.Kind
		if kind == sim.Nondeterminism || ctx.Err() != nil || len(r.Shrunk) == maxShrunkCauses {
			continue
		}
		shrunk, err := shrinkPlan(ctx, scenario.Plan(c.Simplest), sweep.DefaultShrinkRuns)
		if errors.Is(err, sweep.ErrUnmet) {
			continue
		} else if err != nil {
			errs = errors.Join(errs, fmt.Errorf("seed %d did not fail again: %w", c.Simplest, err))
			continue
		}
		if err = os.MkdirAll(dir, 0o777); err == nil {
			err = shrunk.save(filepath.Join(dir, fmt.Sprintf("%s-%s-%d.plan", kind, r.Scenario, c.Simplest)))
		}
		r.Shrunk[c.Cause], errs = shrunk, errors.Join(errs, err)
	}
	return errs
}

func (r *sweepReport) print(out io.Writer) {
	fmt.Fprintf(out, "%s: %d runs in %v, %d failed\n", r.Scenario, r.Runs, r.took.Round(time.Millisecond), len(r.Failed))
	if r.Runs > 0 {
		fmt.Fprintf(out, "  seeds %d-%d, of which %d repeated in a fresh process\n", r.First, r.Next-1, r.Repeated)
	}
	printSimTotals(out, r.SimulatedMs, r.Events, r.Operations, r.Faults, r.Situations)
	printList(out, fmt.Sprintf("never reached (%d of %d)", len(r.Unreached), len(sim.Situations())), r.Unreached)
	for i, c := range r.Causes {
		var seeds []string
		for _, seed := range c.Seeds[:min(len(c.Seeds), shownSeeds)] {
			seeds = append(seeds, strconv.FormatUint(seed, 10))
		}
		if more := len(c.Seeds) - shownSeeds; more > 0 {
			seeds = append(seeds, fmt.Sprint("and ", more, " more"))
		}
		fmt.Fprintf(out, "\ncause %d of %d, in seeds %s\n", i+1, len(r.Causes), strings.Join(seeds, ", "))
		if shrunk := r.Shrunk[c.Cause]; shrunk.File != "" {
			fmt.Fprintf(out, "seed %d %s\n", c.Simplest, shrunk.summary())
			printFailure(out, shrunk.Result, simCommandLine("run", "--plan", shrunk.File))
		} else {
			printFailure(out, r.simplest(c), (&simPlanFlags{scenario: r.Scenario, seed: c.Simplest}).replay())
		}
	}
	if r.Remaining != "" {
		fmt.Fprintf(out, "\nto resume: %s\n", simCommandLine("sweep", "--scenario", r.Scenario, "--seeds", r.Remaining))
	}
}
