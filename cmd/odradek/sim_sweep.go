package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"odradek/sim"
	"odradek/sim/sweep"
)

type sweepFlags struct {
	sweep.Options
	scenario, seeds, dir string
	limit                time.Duration
	noShrink, asJSON     bool
}

func newSimSweepCommand() *cobra.Command {
	var f sweepFlags
	command := &cobra.Command{
		Use: "sweep", Short: "Run many seeds, on every core", Args: cobra.NoArgs,
		Long: "Runs seeds in order, and repeats one in twenty in a fresh process. Failures are grouped by cause,\n" +
			"and one of each is shrunk. After Ctrl-C or --for, the report says where to resume.",
		Example: "  odradek sim sweep --seeds 2000\n  odradek sim sweep --scenario torn-tail --for 10m\n  odradek sim sweep --seeds 50001-100000",
		RunE: func(c *cobra.Command, _ []string) error {
			if err := f.resolve(c); err != nil {
				return usageError{err}
			}
			ctx, stop := beginManyRuns(c.Context())
			defer stop()
			report := f.sweep(ctx)
			var err error
			if !f.noShrink {
				err = report.shrink(ctx, f.Scenario, f.dir)
			}
			if f.asJSON {
				err = cmp.Or(err, json.NewEncoder(c.OutOrStdout()).Encode(report))
			} else {
				report.print(c.OutOrStdout())
			}
			if len(report.Failed) > 0 {
				return errors.Join(fmt.Errorf("%d of %d runs broke a promise", len(report.Failed), report.Runs), err)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.scenario, "scenario", sim.DefaultScenario, "the scenario, from 'sim list'")
	flags.StringVar(&f.seeds, "seeds", "100", "how many seeds to run, or a `range` such as 501-1000 or 501-; with --for, no limit unless given")
	flags.Uint64Var(&f.First, "first", 1, "the first seed, if --seeds is a count")
	flags.DurationVar(&f.limit, "for", 0, "begin no run after this long")
	flags.BoolVar(&f.FailFast, "fail-fast", false, "stop at the first failure")
	flags.StringVar(&f.dir, "out", "sim-failures", "the `directory` for shrunk plans")
	flags.BoolVar(&f.noShrink, "no-shrink", false, "shrink no failure, and write no file")
	flags.BoolVar(&f.asJSON, "json", false, "print the report as one JSON object")
	return command
}

func (f *sweepFlags) resolve(c *cobra.Command) (err error) {
	if f.Scenario, err = sim.FindScenario(f.scenario); err != nil {
		return err
	}
	from, to, isRange := strings.Cut(f.seeds, "-")
	first, err := strconv.ParseUint(from, 10, 64)
	last, lastErr := strconv.ParseUint(cmp.Or(to, from), 10, 64)
	switch {
	case err != nil || lastErr != nil || last < first:
		return fmt.Errorf("--seeds: %q is neither a count nor a range such as 501-1000 or 501-", f.seeds)
	case !isRange && first == 0 || c.Flags().Changed("for") && f.limit <= 0:
		return errors.New("--seeds and --for must be above zero")
	case isRange && c.Flags().Changed("first"):
		return errors.New("a range of seeds has its own first; leave --first out")
	case isRange && to == "":
		f.First = first
	case isRange:
		f.First, f.Seeds = first, last-first+1
	case f.limit > 0 && !c.Flags().Changed("seeds"):
	case first-1 > math.MaxUint64-f.First:
		return fmt.Errorf("--first and --seeds go past the last seed, which is %d", uint64(math.MaxUint64))
	default:
		f.Seeds = first
	}
	return nil
}

func (f *sweepFlags) sweep(ctx context.Context) *sweepReport {
	if f.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.limit)
		defer cancel()
	}
	start, bar := time.Now(), newProgress()
	defer bar.clear()
	f.Repeat, f.Progress = f.repeat, func(runs, failed int) {
		share, took := 0.0, time.Since(start).Seconds()
		if f.Seeds > 0 {
			share = float64(runs) / float64(f.Seeds)
		}
		if f.limit > 0 {
			share = max(share, took/f.limit.Seconds())
		}
		bar.show(share, fmt.Sprintf("%d runs, %.0f/s, %d failed", runs, float64(runs)/took, failed))
	}
	report := &sweepReport{Report: sweep.Run(ctx, f.Options), Shrunk: map[string]shrunkReport{}}
	report.took = time.Since(start)
	switch {
	case report.Next < report.First: // there is no further seed
	case f.Seeds == 0:
		report.Remaining = fmt.Sprint(report.Next, "-")
	case uint64(report.Runs) < f.Seeds:
		report.Remaining = fmt.Sprint(report.Next, "-", f.First+f.Seeds-1)
	}
	return report
}

// repeat runs a seed in a fresh process, which has other addresses, map orders and globals.
func (f *sweepFlags) repeat(seed uint64) (result sim.Result, err error) {
	// This name outlives a rebuild of the program during a long sweep.
	program := "/proc/self/exe"
	if _, err := os.Stat(program); err != nil {
		if program, err = os.Executable(); err != nil {
			return result, err
		}
	}
	child := exec.Command(program, "sim", "run", "--json", "--scenario", f.scenario, "--seed", strconv.FormatUint(seed, 10))
	child.Args[0] = os.Args[0] // the program goes by the name that it is called by
	child.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC="+strconv.Itoa(sweepGCPercent))
	// In a group of its own it finishes its one run after Ctrl-C, as the sweep's own runs do.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, exit := child.Output()
	if err := json.Unmarshal(output, &result); err != nil {
		return result, cmp.Or(exit, err)
	}
	return result, nil
}
