package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/textfile"
	"odradek/sim"
)

func newSimCommand() *cobra.Command {
	command := &cobra.Command{Use: "sim", Short: "Run the broker under the deterministic simulator"}
	command.AddCommand(newSimListCommand(), newSimPlanCommand(), newSimRunCommand(), newSimShrinkCommand(), newSimSweepCommand(), newSimWhatIfCommand())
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
	text, err := textfile.Read(f.file, sim.MaxPlanBytes)
	if err != nil {
		return sim.Plan{}, usageError{err}
	}
	plan, err := sim.ParsePlan(f.file, string(text))
	if err != nil {
		return sim.Plan{}, usageError{err}
	}
	return plan, nil
}

// replay is the command that runs the chosen plan.
func (f *simPlanFlags) replay() string {
	if f.file != "" {
		return simCommandLine("run", "--plan", f.file)
	}
	return simCommandLine("run", "--scenario", f.scenario, "--seed", strconv.FormatUint(f.seed, 10))
}

var plainWord = regexp.MustCompile(`^[\w./:,@+-]+$`)

// simCommandLine calls this program as it was called, in words that a shell takes as they are.
func simCommandLine(args ...string) string {
	program := os.Args[0]
	if strings.Contains(program, "/go-build") { // go run's, which may be gone by then
		program = "odradek"
	}
	words := append([]string{program, "sim"}, args...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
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
