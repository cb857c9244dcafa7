package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"odradek/sim"
)

// shownStrikes is how many of the last steps before a failure are printed.
const shownStrikes = 8

func newSimRunCommand() *cobra.Command {
	var flags simPlanFlags
	var asJSON, tracing bool
	var until, page string
	options := sim.Options{OnPanic: debug.PrintStack}
	command := &cobra.Command{
		Use: "run", Short: "Run one seed or plan", Args: cobra.NoArgs,
		Example: `  odradek sim run --scenario power-loss --seed 7
  odradek sim run --plan mine.plan --trace --partition orders-0 --from 2s --to 3s
  odradek sim run --plan mine.plan --until 2.5s`,
		RunE: func(c *cobra.Command, _ []string) error {
			plan, err := flags.plan(c)
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(traceFlags, c.Flags().Changed); i >= 0 && !tracing {
				return usagef("--%s narrows a trace; add --trace", traceFlags[i])
			}
			if err = options.Filter.Check(plan); err == nil && c.Flags().Changed("until") {
				options.Until, err = parseMoment(until)
			}
			if err != nil {
				return usageError{err}
			}
			out, aside := bufio.NewWriter(c.OutOrStdout()), bufio.NewWriter(c.ErrOrStderr())
			for _, doubt := range plan.Doubts() {
				fmt.Fprintln(c.ErrOrStderr(), "warning:", doubt)
			}
			if tracing && asJSON {
				options.Trace = aside
			} else if tracing {
				options.Trace = out
			}
			var result sim.Result
			if !c.Flags().Changed("html") {
				result = sim.Run(plan, options)
			} else if result, err = drawInto(page, plan, options); err != nil {
				return err
			}
			if asJSON {
				err = json.NewEncoder(out).Encode(result)
			} else {
				printSimResult(out, result, flags.replay())
			}
			if !result.OK {
				err = errors.New("the run broke a promise")
			}
			return errors.Join(err, aside.Flush(), out.Flush())
		},
	}
	flags.register(command)
	f := command.Flags()
	f.SortFlags = false
	f.BoolVar(&asJSON, "json", false, "print the result as one JSON object")
	f.StringVar(&page, "html", "", "draw the run into this `file`, as one page that needs nothing else")
	f.StringVar(&until, "until", "", "stop after this `event` (a number from the trace, or a time such as 2.5s), and print the cluster's state")
	f.BoolVar(&tracing, "trace", false, "print every event; with --json, on standard error")
	f.Int32SliceVar(&options.Filter.Nodes, "node", nil, "trace only these `nodes`, such as 1,3, and the faults")
	f.StringSliceVar(&options.Filter.Partitions, "partition", nil, "trace only these `partitions`, such as orders-0, and the faults")
	f.DurationVar(&options.Filter.From, "from", 0, "trace from this simulated time on")
	f.DurationVar(&options.Filter.To, "to", 0, "trace up to this simulated time")
	return command
}

var traceFlags = []string{"node", "partition", "from", "to"}

func parseMoment(text string) (*sim.Moment, error) {
	if event, err := strconv.ParseInt(text, 10, 64); err == nil && event > 0 {
		return &sim.Moment{Event: event}, nil
	}
	if at, err := time.ParseDuration(text); err == nil && at >= 0 {
		return &sim.Moment{Time: at}, nil
	}
	return nil, fmt.Errorf("--until: %q is neither the number of an event nor a time such as 2.5s", text)
}

func printSimResult(out io.Writer, r sim.Result, replay string) {
	verdict := "ok"
	switch {
	case !r.OK:
		verdict = "FAILED"
	case r.Stopped:
		verdict = "stopped"
	case r.State != nil:
		verdict = "ok, and over before --until"
	}
	fmt.Fprintf(out, "%s seed %d: %s, hash %s\n", r.Scenario, r.Seed, verdict, r.Hash)
	printSimTotals(out, r.SimulatedMs, r.Events, r.Operations, r.Faults, r.Situations)
	for _, loss := range r.Losses {
		fmt.Fprintln(out, " ", loss)
	}
	for _, anomaly := range r.Anomalies {
		fmt.Fprintln(out, " ", anomaly)
	}
	for _, step := range r.Unstruck {
		fmt.Fprintln(out, "  never struck:", step)
	}
	if r.State != nil {
		fmt.Fprintf(out, "\n%v", r.State)
	}
	if !r.OK {
		fmt.Fprintln(out)
		printFailure(out, r, replay)
	}
}

func printFailure(out io.Writer, r sim.Result, replay string) {
	fmt.Fprint(out, r.Failure)
	strikes, label := r.Failure.Strikes, "after"
	if earlier := len(strikes) - shownStrikes; earlier > 1 {
		printRow(out, label, fmt.Sprint(earlier, " earlier steps, and"))
		strikes, label = strikes[earlier:], ""
	}
	for _, strike := range strikes {
		printRow(out, label, strings.TrimSpace(strike.String()))
		label = ""
	}
	for _, v := range r.Violations[1:] {
		printRow(out, "also", v.String())
	}
	printRow(out, "replay", replay)
}

// printRow goes on in the columns of a [sim.Failure].
func printRow(out io.Writer, label, text string) { fmt.Fprintf(out, "  %-10s %s\n", label, text) }

func printSimTotals(out io.Writer, simulatedMs, events int64, operations int, faults, situations map[string]int) {
	fmt.Fprintf(out, "  %v simulated, %d events, %d operations\n", time.Duration(simulatedMs)*time.Millisecond, events, operations)
	printList(out, "faults", counted(faults))
	printList(out, "situations", counted(situations))
}

func counted(counts map[string]int) (items []string) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, fmt.Sprint(counts[name], " ", name))
	}
	return items
}

// printList wraps its items at a width that suits a terminal.
func printList(out io.Writer, label string, items []string) {
	const width = 100
	if len(items) == 0 {
		items = []string{"none"}
	}
	line := "  " + label + ":"
	for _, item := range items {
		if len(line)+len(item)+2 > width {
			fmt.Fprintln(out, line)
			line = "   "
		}
		line += " " + item + ","
	}
	fmt.Fprintln(out, strings.TrimSuffix(line, ","))
}
