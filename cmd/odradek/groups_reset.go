package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/groups"
)

var resetTargets = []string{"to-earliest", "to-latest", "to-current", "to-offset", "shift-by", "to-datetime", "by-duration", "from-file"}

type resetFlags struct {
	*pflag.FlagSet
	groups.Reset
	number            int64
	text              string
	allTopics, dryRun bool
}

func (f *resetFlags) addTo(flags *pflag.FlagSet) {
	f.FlagSet = flags
	f.BoolVar(&f.allTopics, "all-topics", false, "every partition that the group has an offset in")
	f.Bool("to-earliest", false, "to the start of the log")
	f.Bool("to-latest", false, "to its end")
	f.Bool("to-current", false, "to where it is, or else to the end")
	f.Int64Var(&f.number, "to-offset", 0, "to this `offset`")
	f.Int64Var(&f.number, "shift-by", 0, "by this `number` of records, which may be negative")
	f.StringVar(&f.text, "to-datetime", "", "to the first record at or after a `time`, such as 2030-01-02T15:04:05.000")
	f.StringVar(&f.text, "by-duration", "", "likewise, this `long` ago, such as PT30M")
	f.StringVar(&f.text, "from-file", "", "to the offsets in a CSV `file`, as --export writes it")
	f.BoolVar(&f.dryRun, "dry-run", false, "only show the new offsets, as by default")
	f.BoolVar(&f.Execute, "execute", false, "commit them")
	f.BoolVar(&f.Export, "export", false, "show them as CSV")
}

func (f *resetFlags) job(selection groups.Selection) (job, error) {
	targets := slices.DeleteFunc(slices.Clone(resetTargets), func(name string) bool { return !f.Changed(name) })
	switch {
	case len(targets) != 1:
		return nil, usagef("give exactly one of --%s", strings.Join(resetTargets, ", --"))
	case count(len(selection) > 0, f.allTopics, f.Changed("from-file")) != 1:
		return nil, usagef("give exactly one of --topic, --all-topics and --from-file")
	case f.dryRun && f.Execute:
		return nil, usagef("--dry-run and --execute exclude each other")
	case len(selection) > 0:
		f.Topics = selection
	}
	if err := f.aim(targets[0]); err != nil {
		return nil, usagef("--%s: %w", targets[0], err)
	}
	return func(ctx context.Context, s client.Session, ids []string) error {
		if !f.dryRun && !f.Execute {
			fmt.Fprintln(s.Warnings, "This is a dry run. Add --execute to commit these offsets.")
		}
		return f.Run(ctx, s, ids)
	}, nil
}

func (f *resetFlags) aim(target string) (err error) {
	switch target {
	case "to-datetime":
		var t time.Time
		t, err = groups.ParseTime(f.text)
		f.At = &t
	case "by-duration":
		var d time.Duration
		d, err = groups.ParseDuration(f.text)
		f.At = new(time.Now().Add(-d))
	case "from-file":
		f.File, err = groups.ReadFile(f.text)
	}
	f.To = func(p groups.Position) (int64, error) {
		switch {
		case target == "to-earliest":
			return p.Start, nil
		case target == "to-latest", target == "to-current" && p.Committed < 0:
			return p.End, nil
		case target == "to-current":
			return p.Committed, nil
		case target == "to-offset":
			return f.number, nil
		case target == "shift-by" && p.Committed < 0:
			return 0, errors.New("there is no offset to shift")
		case target == "shift-by":
			return p.Committed + min(f.number, math.MaxInt64-p.Committed), nil
		}
		return p.Given, nil
	}
	return err
}
