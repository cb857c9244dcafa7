package main

import (
	"context"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/election"
	"odradek/cmd/odradek/internal/jsonfile"
)

type electionFlags struct {
	kind, file string
	one        client.Partition
	all        bool
	client     *propertyFlags
}

func newElectionCommand() *cobra.Command {
	f := new(electionFlags)
	command := &cobra.Command{
		Use:   "leader-election --election-type TYPE (--topic NAME --partition N | --all-topic-partitions | --path-to-json-file FILE)",
		Short: "Elect the leaders of partitions",
		Example: `  odradek leader-election --election-type preferred --all-topic-partitions
  odradek leader-election --election-type unclean --topic orders --partition 0`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.kind, "election-type", "", "the `type`: preferred, for the first replica; or unclean, for any if there is no leader, which can lose records")
	flags.StringVar(&f.one.Topic, "topic", "", "the `name` of one partition's topic")
	flags.Int32Var(&f.one.Index, "partition", 0, "that partition's `number`")
	flags.BoolVar(&f.all, "all-topic-partitions", false, "every partition that needs the election")
	flags.StringVar(&f.file, "path-to-json-file", "", "a `file` such as "+`{"partitions":[{"topic":"orders","partition":0}]}`)
	f.client = newClientFlags(flags)
	acceptOlderNames(flags, map[string]string{"admin.config": "command-config"})
	return command
}

func (f *electionFlags) run(command *cobra.Command, _ []string) error {
	if !command.Flags().Changed("election-type") {
		return usagef("--election-type is required")
	}
	kind, err := election.ParseType(f.kind)
	if err != nil {
		return usagef("--election-type: %w", err)
	}
	partitions, err := f.partitions(command)
	if err != nil {
		return err
	}
	return f.client.administer(command, func(ctx context.Context, s client.Session) error {
		return election.Elect(ctx, s, kind, partitions)
	})
}

// partitions returns none for all.
func (f *electionFlags) partitions(command *cobra.Command) ([]client.Partition, error) {
	switch given := command.Flags().Changed; {
	case count(given("topic"), f.all, given("path-to-json-file")) != 1:
		return nil, usagef("give exactly one of --topic, --all-topic-partitions and --path-to-json-file")
	case given("topic") != given("partition"):
		return nil, usagef("--topic and --partition need each other")
	case given("topic"):
		return []client.Partition{f.one}, checkPartition(command, f.one.Index)
	case f.all:
		return nil, nil
	}
	entries, err := jsonfile.ReadPartitions(f.file)
	return client.Sorted(entries), err
}
