package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"odradek/sim"
	"odradek/sim/sweep"
)

// sweepGCPercent trades memory for speed: a run leaves little but garbage.
const sweepGCPercent = 800

func newSimSweepCommand() *cobra.Command {
	var options sweep.Options
	var scenario string
	var limit time.Duration
	var asJSON bool
	command := &cobra.Command{
		Use: "sweep", Short: "Run many seeds, on every core", Args: cobra.NoArgs,
		Example: "  odradek sim sweep --seeds 2000\n  odradek sim sweep --scenario torn-tail --for 10m",
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if options.Scenario, err = sim.FindScenario(scenario); err != nil {
				return usageError{err}
			}
			if options.Seeds == 0 || c.Flags().Changed("for") && limit <= 0 {
				return usagef("--seeds and --for must be above zero")
			}
			ctx, cancel := signal.NotifyContext(c.Context(), os.Interrupt)
			defer cancel()
			if limit > 0 {
				ctx, cancel = context.WithTimeout(ctx, limit)
				defer cancel()
				if !c.Flags().Changed("seeds") {
					options.Seeds = 0
				}
			}
			debug.SetGCPercent(sweepGCPercent)
			start := time.Now()
			report := sweep.Run(ctx, options)
			if asJSON {
				err = json.NewEncoder(c.OutOrStdout()).Encode(report)
			} else {
				printSweepReport(c.OutOrStdout(), report, time.Since(start))
			}
			if len(report.Failed) > 0 {
				return fmt.Errorf("%d of %d runs broke a promise", len(report.Failed), report.Runs)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&scenario, "scenario", sim.DefaultScenario, "the scenario, from 'sim list'")
	flags.Uint64Var(&options.Seeds, "seeds", 100, "how many seeds to run; with --for, no limit unless given")
	flags.Uint64Var(&options.First, "first", 1, "the first seed")
	flags.DurationVar(&limit, "for", 0, "stop after this long")
	flags.BoolVar(&options.FailFast, "fail-fast", false, "stop at the first failure")
	flags.BoolVar(&asJSON, "json", false, "print the report as one JSON object")
	return command
}

func printSweepReport(out io.Writer, r sweep.Report, took time.Duration) {
	for _, failed := range r.Failed {
		fmt.Fprintf(out, "%v\n  replay: odradek sim run --scenario %s --seed %d\n", failed.Violations[0], failed.Scenario, failed.Seed)
	}
	fmt.Fprintf(out, "%s: %d runs in %v, %d failed\n", r.Scenario, r.Runs, took.Round(time.Millisecond), len(r.Failed))
	printSimTotals(out, r.SimulatedMs, r.Events, r.Operations, r.Faults, r.Situations)
}
