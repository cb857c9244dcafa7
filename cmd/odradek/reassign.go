package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/jsonfile"
	"odradek/cmd/odradek/internal/reassign"
)

const planFlag = "reassignment-json-file"

var reassignActions = actions{
	{"generate", "propose a plan, and change nothing", []string{"topics-to-move-json-file", "broker-list"}, []string{"disable-rack-aware"}},
	{"execute", "start a plan; with --balance or --drain, carry theirs out", []string{planFlag}, []string{"additional", "disallow-replication-factor-change", "throttle"}},
	{"verify", "show how far a plan is", []string{planFlag}, []string{"preserve-throttles"}},
	{"cancel", "undo the moves of a plan that are still under way", []string{planFlag}, []string{"preserve-throttles"}},
	{"list", "show the moves that are under way", nil, nil},
}

// dirThrottleFlag is known only to be refused with a reason.
const dirThrottleFlag = "replica-alter-log-dirs-throttle"

type reassignFlags struct {
	planFile, topicsFile, brokers string
	ignoreRacks, keepThrottles    bool
	balance                       bool
	drain                         string
	limits                        reassign.Limits
	client                        *propertyFlags
}

func newReassignCommand() *cobra.Command {
	f := new(reassignFlags)
	command := &cobra.Command{
		Use:     "reassign (--balance | --drain BROKER | --generate | --execute | --verify | --cancel | --list)",
		Aliases: []string{"reassign-partitions"},
		Short:   "Move partitions between brokers, or change their number of replicas",
		Example: `  odradek reassign --balance
  odradek reassign --drain 4 --execute --throttle 20000000
  odradek reassign --generate --topics-to-move-json-file topics.json --broker-list 2,3,4
  odradek reassign --execute --reassignment-json-file plan.json`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.BoolVar(&f.balance, "balance", false, "show the fewest moves that even out replicas and preferred leaders")
	flags.StringVar(&f.drain, "drain", "", "show the fewest moves that empty these `brokers`, as in 4 or 4,5")
	reassignActions.addTo(flags)
	flags.StringVar(&f.planFile, planFlag, "", "a plan, a `file` such as "+`{"partitions":[{"topic":"orders","partition":0,"replicas":[2,3]}]}`)
	flags.StringVar(&f.topicsFile, "topics-to-move-json-file", "", "a `file` such as "+`{"topics":[{"topic":"orders"}]}`)
	flags.StringVar(&f.brokers, "broker-list", "", "the `brokers` to spread the topics over, as in 2,3,4")
	flags.BoolVar(&f.ignoreRacks, "disable-rack-aware", false, "propose without regard to broker.rack")
	flags.BoolVar(&f.limits.Additional, "additional", false, "start even if other moves are under way")
	flags.BoolVar(&f.limits.KeepReplicationFactor, "disallow-replication-factor-change", false, "refuse to change a partition's number of replicas")
	flags.Int64Var(&f.limits.BytesPerSecond, "throttle", -1, fmt.Sprint(
		"the most `bytes` a second that each broker sends, and fetches, for the moves; --balance and --drain take ", reassign.DefaultBytesPerSecond, " unless it is given"))
	flags.BoolVar(&f.keepThrottles, "preserve-throttles", false, "leave the throttles of the brokers and the plan's topics as they are")
	flags.Int64(dirThrottleFlag, -1, "")
	flags.Lookup(dirThrottleFlag).Hidden = true
	f.client = newClientFlags(flags)
	return command
}

func (f *reassignFlags) run(command *cobra.Command, _ []string) error {
	if rate, _ := command.Flags().GetInt64(dirThrottleFlag); rate >= 0 {
		return usagef("--%s: this release moves nothing between log directories; --throttle is for moves between brokers", dirThrottleFlag)
	}
	if f.balance || command.Flags().Changed("drain") {
		return f.rebalance(command)
	}
	chosen, err := slices.Concat(goalFlags, reassignActions).chosen(command.Flags())
	switch {
	case err != nil:
		return err
	case chosen == "list":
		return f.client.administer(command, reassign.List)
	case chosen == "generate":
		return f.generate(command)
	}
	plan, err := reassign.ReadPlan(f.planFile)
	if err != nil {
		return err
	}
	return f.client.administer(command, func(ctx context.Context, s client.Session) error {
		switch chosen {
		case "execute":
			return reassign.Execute(ctx, s, plan, f.limits)
		case "verify":
			return reassign.Verify(ctx, s, plan, f.keepThrottles)
		default:
			return reassign.Cancel(ctx, s, plan, f.keepThrottles)
		}
	})
}

func (f *reassignFlags) generate(command *cobra.Command) error {
	brokers, err := reassign.ParseBrokers(f.brokers)
	if err != nil {
		return usagef("--broker-list: %w", err)
	}
	topics, err := jsonfile.ReadTopics(f.topicsFile)
	if err != nil {
		return err
	}
	return f.client.administer(command, func(ctx context.Context, s client.Session) error {
		return reassign.Generate(ctx, s, topics, brokers, !f.ignoreRacks)
	})
}
