package main

import (
	"context"
	"regexp"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/transactions"
)

// transactionsFlags has the flags of all subcommands, of which one runs.
type transactionsFlags struct {
	id          string
	listing     transactions.Listing
	scope       transactions.Scope
	minutes     uint16
	startOffset int64
	marker      transactions.Marker
	client      *propertyFlags
}

func newTransactionsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "transactions",
		Short: "Show and abort transactions",
		Example: `  odradek transactions describe --transactional-id billing-1
  odradek transactions find-hanging --broker-id 1`,
	}
	f := &transactionsFlags{client: newClientFlags(command.PersistentFlags())}
	command.AddCommand(f.list(), f.describe(), f.describeProducers(), f.findHanging(), f.abort(), f.forceTerminate())
	return command
}

// subcommand runs a job, if it has the flags that it needs and check, unless nil, accepts the others.
func (f *transactionsFlags) subcommand(use, short string, needs []string, check func(*pflag.FlagSet) error, work func(context.Context, client.Session) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		flags := command.Flags()
		for _, name := range needs {
			if !flags.Changed(name) {
				return usagef("give --%s", name)
			}
		}
		for _, name := range []string{"transactional-id", "topic"} {
			if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
				return usagef("--%s cannot be empty", name)
			}
		}
		for _, name := range []string{"partition", "broker-id", "start-offset", "producer-id", "producer-epoch"} {
			if flags.Changed(name) && flags.Lookup(name).Value.String()[0] == '-' {
				return usagef("--%s cannot be negative", name)
			}
		}
		if check != nil {
			if err := check(flags); err != nil {
				return err
			}
		}
		return f.client.administer(command, work)
	}}
}

func (f *transactionsFlags) list() *cobra.Command {
	command := f.subcommand("list", "Name the transactional ids and their states", nil, func(*pflag.FlagSet) error {
		if _, err := regexp.Compile(f.listing.Pattern); err != nil {
			return usagef("--transactional-id-pattern: %w", err)
		}
		return nil
	}, func(ctx context.Context, s client.Session) error { return f.listing.Print(ctx, s) })
	command.Flags().Int64Var(&f.listing.LongerThanMs, "duration-filter", -1, "only those whose last transaction began more than so many `ms` ago")
	command.Flags().StringVar(&f.listing.Pattern, "transactional-id-pattern", "", "only the ids that match a regular `expression` as a whole")
	return command
}

func (f *transactionsFlags) ofID(name, short string, work func(context.Context, client.Session, string) error) *cobra.Command {
	command := f.subcommand(name+" --transactional-id ID", short, []string{"transactional-id"}, nil,
		func(ctx context.Context, s client.Session) error { return work(ctx, s, f.id) })
	command.Flags().StringVar(&f.id, "transactional-id", "", "the producer's transactional.`id`")
	acceptOlderNames(command.Flags(), map[string]string{"transactionalId": "transactional-id"})
	return command
}

func (f *transactionsFlags) describe() *cobra.Command {
	return f.ofID("describe", "Show what the coordinator knows of an id", transactions.Describe)
}

func (f *transactionsFlags) forceTerminate() *cobra.Command {
	command := f.ofID("force-terminate", "Fence an id's producer, and abort its transaction in all partitions", transactions.Terminate)
	command.Aliases = []string{"forceTerminateTransaction"}
	return command
}

func (f *transactionsFlags) addPartition(flags *pflag.FlagSet) {
	flags.StringVar(&f.scope.Topic, "topic", "", "a topic's `name`")
	flags.Int32Var(&f.scope.Partition, "partition", client.AnyPartition, "the `number` of one of its partitions")
	flags.Lookup("partition").DefValue = "0" // or the help would offer -1
}

func (f *transactionsFlags) addReplicas(flags *pflag.FlagSet) {
	f.addPartition(flags)
	flags.Int32Var(&f.scope.Broker, "broker-id", transactions.Leaders, "ask the broker with this `id`, and not the leaders")
	flags.Lookup("broker-id").DefValue = "0"
}

func (f *transactionsFlags) describeProducers() *cobra.Command {
	command := f.subcommand("describe-producers --topic NAME --partition N", "Show the producers that a partition remembers", []string{"topic", "partition"}, nil,
		func(ctx context.Context, s client.Session) error {
			return transactions.DescribeProducers(ctx, s, f.scope)
		})
	f.addReplicas(command.Flags())
	return command
}

func (f *transactionsFlags) findHanging() *cobra.Command {
	command := f.subcommand("find-hanging (--topic NAME | --broker-id ID)", "Find open transactions that no coordinator will end", nil, func(flags *pflag.FlagSet) error {
		switch {
		case flags.Changed("topic"):
		case flags.Changed("partition"):
			return usagef("--partition needs --topic")
		case !flags.Changed("broker-id"):
			return usagef("give --topic or --broker-id")
		}
		return nil
	}, func(ctx context.Context, s client.Session) error {
		return transactions.FindHanging(ctx, s, f.scope, time.Duration(f.minutes)*time.Minute)
	})
	f.addReplicas(command.Flags())
	command.Flags().Uint16Var(&f.minutes, "max-transaction-timeout", 15, "only those that have been silent for more `minutes` than this")
	return command
}

func (f *transactionsFlags) abort() *cobra.Command {
	const use = "abort --topic NAME --partition N (--start-offset N | --producer-id ID --producer-epoch N --coordinator-epoch N)"
	var byOffset bool
	command := f.subcommand(use, "Abort a hanging transaction in one partition", []string{"topic", "partition"}, func(flags *pflag.FlagSet) error {
		named := count(flags.Changed("producer-id"), flags.Changed("producer-epoch"), flags.Changed("coordinator-epoch"))
		if byOffset = flags.Changed("start-offset"); byOffset && named > 0 || !byOffset && named < 3 {
			return usagef("give either --start-offset, or --producer-id, --producer-epoch and --coordinator-epoch")
		}
		return nil
	}, func(ctx context.Context, s client.Session) error {
		in := client.Partition{Topic: f.scope.Topic, Index: f.scope.Partition}
		if byOffset {
			return transactions.AbortAt(ctx, s, in, f.startOffset)
		}
		return transactions.Abort(ctx, s, in, f.marker)
	})
	flags := command.Flags()
	f.addPartition(flags)
	flags.Int64Var(&f.startOffset, "start-offset", 0, "the `offset` at which the transaction begins")
	flags.Int64Var(&f.marker.ProducerID, "producer-id", 0, "the `id` of its producer; nothing then checks that it hangs")
	flags.Int16Var(&f.marker.ProducerEpoch, "producer-epoch", 0, "that producer's `epoch`")
	flags.Int32Var(&f.marker.CoordinatorEpoch, "coordinator-epoch", 0, "the `epoch` of its last coordinator")
	return command
}
