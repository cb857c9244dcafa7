package main

import (
	"context"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/members"
)

// administering makes a subcommand that runs a job on the cluster. Its required flags are those that are named.
func administering(use, short string, job func(context.Context, client.Session) error, required ...string) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	flags := newClientFlags(command.Flags())
	command.RunE = func(*cobra.Command, []string) error {
		for _, name := range required {
			if !command.Flags().Changed(name) {
				return usagef("--%s is required", name)
			}
		}
		return flags.administer(command, job)
	}
	return command
}

func newClusterCommand() *cobra.Command {
	var id int32
	unregister := administering("unregister --id BROKER", "Forget a broker that has stopped for good", func(ctx context.Context, s client.Session) error {
		return members.Unregister(ctx, s, id)
	}, "id")
	unregister.Flags().Int32VarP(&id, "id", "i", 0, "the `broker`")
	command := &cobra.Command{Use: "cluster", Short: "List and unregister brokers"}
	var fenced bool
	list := administering("list-endpoints", "List the brokers", func(ctx context.Context, s client.Session) error { return members.ListBrokers(ctx, s, fenced) })
	list.Flags().BoolVar(&fenced, "include-fenced-brokers", false, "also those that are down")
	command.AddCommand(administering("cluster-id", "Print the cluster's id", members.PrintID), list, unregister)
	return command
}

func newQuorumCommand() *cobra.Command {
	var id int32
	var address string
	add := administering("add-controller --controller-id NODE --address HOST:PORT", "Give a node a vote, and wait until it has caught up",
		func(ctx context.Context, s client.Session) error { return members.AddVoter(ctx, s, id, address) }, "controller-id", "address")
	add.Flags().StringVar(&address, "address", "", "the `host:port` of its listener for controllers")
	remove := administering("remove-controller --controller-id NODE", "Take a node's vote",
		func(ctx context.Context, s client.Session) error { return members.RemoveVoter(ctx, s, id) }, "controller-id")
	remove.Flags().StringP("controller-directory-id", "d", "", "for Kafka's scripts; it has no effect")
	for _, c := range []*cobra.Command{add, remove} {
		c.Flags().Int32VarP(&id, "controller-id", "i", 0, "its `node.id`")
	}
	command := &cobra.Command{Use: "quorum", Short: "Describe, add and remove the voters"}
	describe := administering("describe", "List the voters, and how far behind each is", members.DescribeQuorum)
	for _, name := range []string{"status", "replication"} {
		describe.Flags().Bool(name, false, "for Kafka's scripts; the table is the same")
	}
	command.AddCommand(describe, add, remove)
	return command
}

func newFeaturesCommand() *cobra.Command {
	var dryRun bool
	upgrade := administering("upgrade", "Let the cluster use the newest formats, which bars going back to an earlier release",
		func(ctx context.Context, s client.Session) error { return members.UpgradeFeatures(ctx, s, dryRun) })
	upgrade.Flags().BoolVar(&dryRun, "dry-run", false, "only check that every node is ready")
	command := &cobra.Command{Use: "features", Short: "Describe and raise the feature levels"}
	command.AddCommand(administering("describe", "List the levels that are supported, and those in use", members.DescribeFeatures), upgrade)
	return command
}
