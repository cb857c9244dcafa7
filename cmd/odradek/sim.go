package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"odradek/sim"
)

func newSimCommand() *cobra.Command {
	command := &cobra.Command{Use: "sim", Short: "Run the broker under the deterministic simulator"}
	command.AddCommand(newSimListCommand(), newSimPlanCommand(), newSimRunCommand(), newSimSweepCommand())
	return command
}

func newSimListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the scenarios", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			table := tabwriter.NewWriter(c.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, s := range sim.Scenarios() {
				fmt.Fprintf(table, "%s\t%s\n", s.Name, s.About)
			}
			return table.Flush()
		},
	}
}

// simPlanFlags choose a plan: that of a seed, or one in a file.
type simPlanFlags struct {
	scenario, file string
	seed           uint64
}

func (f *simPlanFlags) register(c *cobra.Command) {
	c.Flags().StringVar(&f.scenario, "scenario", sim.DefaultScenario, "the scenario, from 'sim list'")
	c.Flags().Uint64Var(&f.seed, "seed", 1, "the seed that picks the scenario's plan")
	c.Flags().StringVar(&f.file, "plan", "", "a `file` with a plan, instead of a scenario and a seed")
}

func (f *simPlanFlags) plan(c *cobra.Command) (sim.Plan, error) {
	if !c.Flags().Changed("plan") {
		scenario, err := sim.FindScenario(f.scenario)
		if err != nil {
			return sim.Plan{}, usageError{err}
		}
		return scenario.Plan(f.seed), nil
	}
	if c.Flags().Changed("scenario") || c.Flags().Changed("seed") {
		return sim.Plan{}, usagef("a plan has its own scenario and seed; give --plan alone")
	}
	text, err := os.ReadFile(f.file)
	if err != nil {
		return sim.Plan{}, usageError{err}
	}
	plan, err := sim.ParsePlan(f.file, string(text))
	if err != nil {
		return sim.Plan{}, usageError{err}
	}
	return plan, nil
}

func newSimPlanCommand() *cobra.Command {
	var flags simPlanFlags
	command := &cobra.Command{
		Use: "plan", Short: "Print the plan that a seed stands for", Args: cobra.NoArgs,
		Example: "  odradek sim plan --scenario torn-tail --seed 7 > mine.plan",
		RunE: func(c *cobra.Command, _ []string) error {
			plan, err := flags.plan(c)
			if err == nil {
				_, err = fmt.Fprint(c.OutOrStdout(), plan)
			}
			return err
		},
	}
	flags.register(command)
	return command
}

func newSimRunCommand() *cobra.Command {
	var flags simPlanFlags
	var asJSON, tracing bool
	command := &cobra.Command{
		Use: "run", Short: "Run one seed or plan", Args: cobra.NoArgs,
		Example: "  odradek sim run --scenario power-loss --seed 7\n  odradek sim run --plan mine.plan --trace",
		RunE: func(c *cobra.Command, _ []string) error {
			plan, err := flags.plan(c)
			if err != nil {
				return err
			}
			out, aside := bufio.NewWriter(c.OutOrStdout()), bufio.NewWriter(c.ErrOrStderr())
			options := sim.Options{OnPanic: debug.PrintStack}
			if tracing && asJSON {
				options.Trace = aside
			} else if tracing {
				options.Trace = out
			}
			result := sim.Run(plan, options)
			if asJSON {
				err = json.NewEncoder(out).Encode(result)
			} else {
				printSimResult(out, result)
			}
			if !result.OK {
				err = errors.New("the run broke a promise")
			}
			return errors.Join(err, aside.Flush(), out.Flush())
		},
	}
	flags.register(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print the result as one JSON object")
	command.Flags().BoolVar(&tracing, "trace", false, "print every event; with --json, on standard error")
	return command
}

func printSimResult(out io.Writer, r sim.Result) {
	verdict := "ok"
	if !r.OK {
		verdict = "FAILED"
	}
	fmt.Fprintf(out, "%s seed %d: %s, hash %s\n", r.Scenario, r.Seed, verdict, r.Hash)
	printSimTotals(out, r.SimulatedMs, r.Events, r.Operations, r.Faults, r.Situations)
	for _, loss := range r.Losses {
		fmt.Fprintln(out, " ", loss)
	}
	for _, anomaly := range r.Anomalies {
		fmt.Fprintln(out, " ", anomaly)
	}
	for _, v := range r.Violations {
		fmt.Fprintln(out, v)
	}
}

func printSimTotals(out io.Writer, simulatedMs, events int64, operations int, faults, situations map[string]int) {
	counts := func(m map[string]int) string {
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(m)) {
			parts = append(parts, fmt.Sprint(m[name], " ", name))
		}
		if len(parts) == 0 {
			return "none"
		}
		return strings.Join(parts, ", ")
	}
	fmt.Fprintf(out, "  %v simulated, %d events, %d operations\n", time.Duration(simulatedMs)*time.Millisecond, events, operations)
	fmt.Fprintf(out, "  faults: %s\n  situations: %s\n", counts(faults), counts(situations))
}
