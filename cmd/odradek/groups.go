package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/groups"
	"odradek/cmd/odradek/internal/properties"
)

var groupsActions = actions{
	{"list", "name the groups", nil, []string{"state", "type"}},
	{"describe", "show groups' offsets and lag, members or state", nil, []string{"group", "all-groups", "offsets", "members", "state", "verbose"}},
	{"delete", "delete groups that have no members", nil, []string{"group", "all-groups"}},
	{"delete-offsets", "delete a group's offsets in topics that it does not read", []string{"group", "topic"}, nil},
	{"reset-offsets", "move the offsets of groups that have no members", nil, append([]string{"group", "all-groups", "topic", "all-topics", "dry-run", "execute", "export"}, resetTargets...)},
}

// The words that --list can filter by.
var (
	groupStates = []string{"empty", "preparingrebalance", "completingrebalance", "assigning", "reconciling", "stable", "dead"}
	groupTypes  = []string{"classic", "consumer"}
)

// bare is the value of --state and --type when they have none.
const bare = ","

type groupsFlags struct {
	*pflag.FlagSet
	ids, topics            []string
	states, types, pattern string
	all, members, verbose  bool
	reset                  resetFlags
	client                 *propertyFlags
}

func newGroupsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "groups (--list | --describe | --delete | --delete-offsets | --reset-offsets)",
		Short: "Show and change consumer groups",
		Example: `  odradek groups --describe --group billing
  odradek groups --reset-offsets --group billing --topic orders --by-duration PT1H --execute`,
	}
	f := &groupsFlags{FlagSet: command.Flags()}
	groupsActions.addTo(f.FlagSet)
	f.StringArrayVar(&f.ids, "group", nil, "a group's `id`; may be repeated")
	f.BoolVar(&f.all, "all-groups", false, "every group")
	f.Bool("offsets", false, "show offsets and lag, as by default")
	f.BoolVar(&f.members, "members", false, "show the members")
	f.StringVar(&f.states, "state", "", "show the state; with --list, only groups in these `states`, such as stable,empty")
	f.StringVar(&f.types, "type", "", "show the protocol, and only groups of these `types`: classic, consumer")
	f.Lookup("state").NoOptDefVal, f.Lookup("type").NoOptDefVal = bare, bare
	f.BoolVar(&f.verbose, "verbose", false, "show epochs and assignments too")
	f.StringArrayVar(&f.topics, "topic", nil, "a `topic`, or some of its partitions as in orders:0,1; may be repeated")
	f.reset.addTo(f.FlagSet)
	f.StringVar(&f.pattern, "validate-regex", "", "only check that a subscription's `pattern` is valid")
	f.client = newClientFlags(f.FlagSet)
	f.client.shorthand("timeout", "request.timeout.ms", "how many `ms` to wait for a coordinator")
	command.RunE = f.run
	return command
}

type job func(ctx context.Context, s client.Session, ids []string) error

func (f *groupsFlags) run(command *cobra.Command, args []string) error {
	if f.Changed("validate-regex") {
		if _, err := regexp.Compile(f.pattern); err != nil {
			return err
		}
		fmt.Fprintf(command.OutOrStdout(), "The regular expression `%s` is valid.\n", f.pattern)
		return nil
	}
	chosen, err := groupsActions.chosen(f.FlagSet)
	switch {
	case err != nil:
		return err
	case chosen != "list" && len(args) > 0:
		return usagef("unexpected argument %s", properties.Cite(args[0]))
	case chosen != "list" && (len(f.ids) > 0) == f.all:
		return usagef("give either --group or --all-groups")
	}
	work, err := f.job(chosen, args)
	if err != nil {
		return err
	}
	return f.client.administer(command, func(ctx context.Context, s client.Session) (err error) {
		ids := slices.Compact(slices.Sorted(slices.Values(f.ids)))
		if f.all {
			if ids, err = groups.All(ctx, s); err != nil {
				return err
			}
		}
		return work(ctx, s, ids)
	})
}

func (f *groupsFlags) job(chosen string, args []string) (job, error) {
	selection, err := groups.ParseSelection(f.topics)
	if err != nil {
		return nil, usagef("--topic: %w", err)
	}
	switch chosen {
	case "list":
		listing, err := f.listing(args)
		return func(ctx context.Context, s client.Session, _ []string) error { return listing.Print(ctx, s) }, err
	case "describe":
		view, err := f.view()
		return func(ctx context.Context, s client.Session, ids []string) error {
			return groups.Describe(ctx, s, ids, view, f.verbose)
		}, err
	case "delete":
		return groups.Delete, nil
	case "delete-offsets":
		if len(f.ids) > 1 {
			return nil, usagef("--delete-offsets takes one --group")
		}
		return func(ctx context.Context, s client.Session, ids []string) error {
			return groups.DeleteOffsets(ctx, s, ids[0], selection)
		}, nil
	}
	return f.reset.job(selection)
}

// listing takes arguments too, because a value that may be left out becomes one after a space.
func (f *groupsFlags) listing(args []string) (l groups.Listing, _ error) {
	if f.Changed("state") {
		l.States = []string{}
	}
	if f.Changed("type") {
		l.Types = []string{}
	}
	for word := range strings.SplitSeq(strings.ToLower(strings.Join(append(args, f.states, f.types), ",")), ",") {
		switch word = strings.TrimSpace(word); {
		case word == "":
		case l.States != nil && slices.Contains(groupStates, word):
			l.States = append(l.States, word)
		case l.Types != nil && slices.Contains(groupTypes, word):
			l.Types = append(l.Types, word)
		default:
			return l, usagef("%q is neither a --state (%s) nor a --type (%s)", word, strings.Join(groupStates, ", "), strings.Join(groupTypes, ", "))
		}
	}
	return l, nil
}

func (f *groupsFlags) view() (groups.View, error) {
	switch {
	case count(f.Changed("offsets"), f.members, f.Changed("state")) > 1:
		return nil, usagef("give at most one of --offsets, --members and --state")
	case f.members:
		return groups.Members, nil
	case f.states == bare:
		return groups.State, nil
	case f.Changed("state"):
		return nil, usagef("--state takes no value with --describe")
	}
	return groups.Offsets, nil
}
