package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"odradek/sim"
	"odradek/sim/sweep"
)

// A shrunkReport is a shrunk plan as --json prints it.
type shrunkReport struct {
	Plan         string     `json:"plan"`
	File         string     `json:"file,omitempty"`
	FaultsBefore int        `json:"faults_before"`
	Faults       int        `json:"faults"`
	Runs         int        `json:"runs"`
	Result       sim.Result `json:"result"`
}

func newSimShrinkCommand() *cobra.Command {
	var flags simPlanFlags
	var file string
	var runs int
	var asJSON bool
	command := &cobra.Command{
		Use: "shrink", Short: "Make a plan that fails as small as it can be", Args: cobra.NoArgs,
		Long: "Removes faults, clients, topics, nodes, settings and time while the same promise still breaks.\n" +
			"The plan goes to standard output or to --out. After Ctrl-C it is the smallest so far.",
		Example: "  odradek sim shrink --scenario swarm-3 --seed 4711 --out small.plan\n  odradek sim shrink --plan mine.plan > small.plan",
		RunE: func(c *cobra.Command, _ []string) error {
			plan, err := flags.plan(c)
			if err != nil {
				return err
			}
			if runs < 1 {
				return usagef("--runs must be above zero")
			}
			ctx, stop := beginManyRuns(c.Context())
			defer stop()
			shrunk, err := shrinkPlan(ctx, plan, runs)
			if err != nil {
				return err
			}
			if file != "" {
				err = shrunk.save(file)
			}
			switch out := c.OutOrStdout(); {
			case asJSON:
				return cmp.Or(json.NewEncoder(out).Encode(shrunk), err)
			case shrunk.File == "": // also if it could not be saved, so that the work is not lost
				fmt.Fprintln(c.ErrOrStderr(), shrunk.summary())
				_, printErr := fmt.Fprint(out, shrunk.Plan)
				return cmp.Or(err, printErr)
			default:
				printFailure(out, shrunk.Result, simCommandLine("run", "--plan", file))
				fmt.Fprintln(out, shrunk.summary())
				return nil
			}
		},
	}
	flags.register(command)
	command.Flags().StringVarP(&file, "out", "o", "", "write the plan to this `file`")
	command.Flags().IntVar(&runs, "runs", sweep.DefaultShrinkRuns, "the most runs to spend")
	command.Flags().BoolVar(&asJSON, "json", false, "print the plan and its result as one JSON object")
	return command
}

func shrinkPlan(ctx context.Context, plan sim.Plan, budget int) (shrunkReport, error) {
	bar := newProgress()
	defer bar.clear()
	shrunk, err := sweep.Shrink(ctx, plan, sweep.ShrinkOptions{Runs: budget, Progress: func(runs int, best sim.Plan) {
		bar.show(float64(runs)/float64(budget), fmt.Sprintf("shrinking: %d of %d faults left", best.Faults(), plan.Faults()))
	}})
	if err != nil {
		return shrunkReport{}, err
	}
	var text strings.Builder
	for line := range strings.FieldsFuncSeq(shrunk.Result.Failure.String(), func(r rune) bool { return r == '\n' || r == '\r' }) {
		fmt.Fprintln(&text, "#", line)
	}
	text.WriteString(shrunk.Plan.String())
	return shrunkReport{Plan: text.String(), FaultsBefore: plan.Faults(), Faults: shrunk.Plan.Faults(), Runs: shrunk.Runs, Result: shrunk.Result}, nil
}

func (s *shrunkReport) save(file string) error {
	err := os.WriteFile(file, []byte(s.Plan), 0o666)
	if err == nil {
		s.File = file
	}
	return err
}

func (s *shrunkReport) summary() string {
	return fmt.Sprintf("shrunk in %d runs; faults: %d of %d", s.Runs, s.Faults, s.FaultsBefore)
}
