package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/properties"
	"odradek/cmd/odradek/internal/whatif"
	"odradek/node/config"
	"odradek/sim"
)

const maxWhatIfSeeds = 10_000

type whatIfFlags struct {
	setup                         whatif.Setup
	producer, page                string
	overrides, producerProperties []string
	faults                        []string
	seed, seeds                   uint64
	asJSON, printPlan             bool
}

func newSimWhatIfCommand() *cobra.Command {
	var f whatIfFlags
	long := []string{"Run your own settings through each class of fault, and print what is lost or repeated, the longest\n" +
		"outage, and the setting that prevents the harm. The exit code is 1 if an acknowledged record is lost.\n\nFaults:"}
	for _, fault := range whatif.Faults() {
		long = append(long, fmt.Sprintf("  %-14s %s", fault.Name, fault.About))
	}
	command := &cobra.Command{
		Use: "whatif server.properties", Short: "Try your own settings against each class of fault", Long: strings.Join(long, "\n"), Args: cobra.ExactArgs(1),
		Example: "  odradek sim whatif server.properties --producer producer.properties\n" +
			"  odradek sim whatif server.properties --fault power-cut --seed 2 --html run.html",
		RunE: func(c *cobra.Command, files []string) error {
			study, err := f.study(c.Flags(), files[0])
			if err != nil {
				return usageError{err}
			}
			study.Replay = func(fault string, seed uint64) string {
				return fmt.Sprintf("%s --fault %s --seed %d", f.call(c.Flags(), files[0]), fault, seed)
			}
			return f.run(c, study)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.producer, "producer", "", "the producer's properties `file`; without one it has the Java client's defaults")
	flags.IntVar(&f.setup.Brokers, "brokers", 3, "how many brokers")
	flags.IntVar(&f.setup.Factor, "replication-factor", 0, "of the topic (default: the file's default.replication.factor, or else 3)")
	flags.IntVar(&f.setup.Racks, "racks", 0, "how many racks the brokers stand in (default 3)")
	flags.StringArrayVar(&f.overrides, "override", nil, "a `key=value` that wins over server.properties; may be repeated")
	flags.StringArrayVar(&f.producerProperties, "producer-property", nil, "a `key=value` that wins over the producer's file; may be repeated")
	flags.StringSliceVar(&f.faults, "fault", nil, "try only these `faults`, such as crash,disk")
	flags.Uint64Var(&f.seeds, "seeds", 8, "how many runs of each fault")
	flags.Uint64Var(&f.seed, "seed", 0, "make only this run")
	flags.StringVar(&f.page, "html", "", "with one --fault and --seed: draw the run into this `file`")
	flags.BoolVar(&f.printPlan, "print-plan", false, "with one --fault and --seed: only print the run's plan, for 'sim run --plan'")
	flags.BoolVar(&f.asJSON, "json", false, "print the report as one JSON object")
	command.MarkFlagsMutuallyExclusive("seed", "seeds")
	command.MarkFlagsMutuallyExclusive("print-plan", "json")
	command.MarkFlagsMutuallyExclusive("print-plan", "html")
	return command
}

func (f *whatIfFlags) study(flags *pflag.FlagSet, file string) (*whatif.Study, error) {
	for _, name := range []string{"replication-factor", "racks", "seed", "seeds"} {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "0" {
			return nil, fmt.Errorf("--%s must be above zero", name)
		}
	}
	faults, err := whatif.FindFaults(f.faults)
	switch {
	case err != nil:
		return nil, err
	case f.seeds > maxWhatIfSeeds:
		return nil, fmt.Errorf("--seeds may be at most %d", maxWhatIfSeeds)
	case (flags.Changed("html") || f.printPlan) && (len(faults) > 1 || f.seed == 0):
		return nil, errors.New("--html and --print-plan are about one run: give one --fault, and --seed")
	}
	seeds := []uint64{max(f.seed, 1)}
	for f.seed == 0 && uint64(len(seeds)) < f.seeds {
		seeds = append(seeds, uint64(len(seeds)+1))
	}
	var serverErr, producerErr error
	f.setup.Server, serverErr = readOverridden(file, true, "--override", f.overrides)
	f.setup.Producer, producerErr = readOverridden(f.producer, flags.Changed("producer"), "--producer-property", f.producerProperties)
	if err := errors.Join(serverErr, producerErr); err != nil {
		return nil, err
	}
	return whatif.New(f.setup, faults, seeds)
}

func readOverridden(file string, given bool, flag string, pairs []string) (all []config.Property, err error) {
	if given {
		all, err = properties.ReadFile(file)
	}
	overriding, pairsErr := parsePairs(flag, pairs)
	return append(all, overriding...), errors.Join(err, pairsErr)
}

// call is the command, as far as it says what is simulated.
func (f *whatIfFlags) call(flags *pflag.FlagSet, file string) string {
	words := []string{"odradek sim whatif", shellWord(file)}
	for _, name := range []string{"producer", "brokers", "replication-factor", "racks"} {
		if flags.Changed(name) {
			words = append(words, "--"+name, shellWord(flags.Lookup(name).Value.String()))
		}
	}
	for _, pair := range f.overrides {
		words = append(words, "--override", shellWord(pair))
	}
	for _, pair := range f.producerProperties {
		words = append(words, "--producer-property", shellWord(pair))
	}
	return strings.Join(words, " ")
}

func (f *whatIfFlags) run(c *cobra.Command, study *whatif.Study) error {
	plan, err := study.FirstPlan()
	if f.printPlan && err == nil {
		_, err = fmt.Fprint(c.OutOrStdout(), plan)
		return err
	}
	if c.Flags().Changed("html") && err == nil {
		_, err = drawInto(f.page, plan, sim.Options{})
	}
	if err != nil {
		return err
	}
	debug.SetGCPercent(sweepGCPercent)
	report, err := study.Run()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(c.OutOrStdout())
	if f.asJSON {
		err = json.NewEncoder(out).Encode(report)
	} else {
		err = report.Print(out)
	}
	return errors.Join(err, out.Flush(), report.Err())
}

// shellWord quotes what a shell would not take as one word.
func shellWord(text string) string {
	if text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
