package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/topics"
)

// A topicsAction is one of the things that the command does, and the flags that go with it.
type topicsAction struct {
	name, usage  string
	needs, takes []string
	run          func(context.Context, topics.Admin, *topicsFlags) error
}

var topicsActions = []topicsAction{
	{"create", "create a topic", []string{"topic"},
		[]string{"partitions", "replication-factor", "replica-assignment", "config", "if-not-exists"},
		func(ctx context.Context, a topics.Admin, f *topicsFlags) error { return a.Create(ctx, f.topic) }},
	{"list", "list topics", nil,
		[]string{"topic", "exclude-internal"},
		func(ctx context.Context, a topics.Admin, f *topicsFlags) error { return a.List(ctx, f.selection) }},
	{"describe", "show topics with their settings and partitions", nil,
		[]string{"topic", "topic-id", "exclude-internal", "if-exists", "topics-with-overrides",
			"under-replicated-partitions", "unavailable-partitions", "under-min-isr-partitions", "at-min-isr-partitions"},
		func(ctx context.Context, a topics.Admin, f *topicsFlags) error {
			return a.Describe(ctx, f.selection, f.filter)
		}},
	{"alter", "add partitions to topics", []string{"topic", "partitions"},
		[]string{"replica-assignment", "exclude-internal", "if-exists"},
		func(ctx context.Context, a topics.Admin, f *topicsFlags) error {
			return a.Grow(ctx, f.selection, f.topic.Partitions, f.topic.Assignment)
		}},
	{"delete", "delete topics", []string{"topic"},
		[]string{"exclude-internal", "if-exists"},
		func(ctx context.Context, a topics.Admin, f *topicsFlags) error { return a.Delete(ctx, f.selection) }},
}

type topicsFlags struct {
	*pflag.FlagSet
	topic      topics.NewTopic
	selection  topics.Selection
	filter     topics.Filter
	assignment string
	configs    []string
	ifExists   bool
	client     *propertyFlags
}

func newTopicsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "topics (--create | --list | --describe | --alter | --delete)",
		Short: "Create, list, describe, grow and delete topics",
		Example: `  odradek topics --create --topic orders --partitions 3 --replication-factor 1
  odradek topics --describe --topic 'orders.*'`,
		Args: cobra.NoArgs,
	}
	f := &topicsFlags{FlagSet: command.Flags()}
	f.SortFlags = false
	for _, action := range topicsActions {
		f.Bool(action.name, false, action.usage)
	}
	f.StringVar(&f.topic.Name, "topic", "", "the `name` to create; for the other actions, a regular expression")
	f.StringVar(&f.selection.ID, "topic-id", "", "describe the topic that has this `id`")
	f.Int32Var(&f.topic.Partitions, "partitions", topics.BrokerDefault, "the `number` of partitions; -1 is the broker's num.partitions")
	f.Int16Var(&f.topic.ReplicationFactor, "replication-factor", topics.BrokerDefault, "the `number` of replicas; -1 is the broker's default")
	f.StringVar(&f.assignment, "replica-assignment", "", "the `brokers` of each partition, as in 1:2,2:3")
	f.StringArrayVar(&f.configs, "config", nil, "a topic setting as `name=value`; may be repeated")
	f.BoolVar(&f.topic.MayExist, "if-not-exists", false, "succeed if the topic is there already")
	f.BoolVar(&f.ifExists, "if-exists", false, "succeed if no topic matches")
	f.BoolVar(&f.selection.ExcludeInternal, "exclude-internal", false, "leave out the broker's own topics")
	f.BoolVar(&f.filter.WithOverrides, "topics-with-overrides", false, "describe only topics that have settings other than the defaults")
	f.BoolVar(&f.filter.UnderReplicated, "under-replicated-partitions", false, "describe only partitions with a replica out of sync")
	f.BoolVar(&f.filter.Unavailable, "unavailable-partitions", false, "describe only partitions that have no leader")
	f.BoolVar(&f.filter.UnderMinISR, "under-min-isr-partitions", false, "describe only partitions below min.insync.replicas")
	f.BoolVar(&f.filter.AtMinISR, "at-min-isr-partitions", false, "describe only partitions at min.insync.replicas")
	f.client = newClientFlags(f.FlagSet)
	command.RunE = f.run
	return command
}

func (f *topicsFlags) run(command *cobra.Command, _ []string) error {
	action, err := f.action()
	if err != nil {
		return err
	}
	if err := f.parse(action.name); err != nil {
		return err
	}
	clientProperties := f.client.gather()
	cluster := client.Configure(clientProperties, "odradek-topics")
	if err := finish(command, clientProperties); err != nil {
		return err
	}
	connection, err := cluster.Connect(command.Context())
	if err != nil {
		return err
	}
	defer connection.Close()
	return action.run(command.Context(), topics.Admin{Client: connection, Timeout: cluster.RequestTimeout, Out: command.OutOrStdout()}, f)
}

// action returns the one that was asked for, if it has the flags that it needs and none of another's.
func (f *topicsFlags) action() (topicsAction, error) {
	asked := slices.DeleteFunc(slices.Clone(topicsActions), func(a topicsAction) bool { return f.Lookup(a.name).Value.String() != "true" })
	if len(asked) != 1 {
		return topicsAction{}, usagef("give exactly one of --create, --list, --describe, --alter and --delete")
	}
	action := asked[0]
	for _, other := range topicsActions {
		for _, flag := range other.takes {
			if f.Changed(flag) && !slices.Contains(action.needs, flag) && !slices.Contains(action.takes, flag) {
				return action, usagef("--%s does not go with --%s", flag, action.name)
			}
		}
	}
	for _, flag := range action.needs {
		if !f.Changed(flag) {
			return action, usagef("--%s needs --%s", action.name, flag)
		}
	}
	return action, nil
}

// parse reads the flags that have a syntax of their own, and checks those that limit each other.
func (f *topicsFlags) parse(action string) (err error) {
	if f.topic.Configs, err = topics.ParseConfigs(f.configs); err != nil {
		return usagef("--config: %w", err)
	}
	if f.Changed("replica-assignment") {
		if f.topic.Assignment, err = topics.ParseAssignment(f.assignment); err != nil {
			return usagef("--replica-assignment: %w", err)
		}
	}
	if f.Changed("topic") && action != "create" {
		if f.selection.Pattern, err = client.TopicPattern(f.topic.Name); err != nil {
			return usagef("--topic: %w", err)
		}
	}
	f.selection.Name = cmp.Or(f.selection.ID, f.topic.Name)
	f.selection.MustExist = (f.Changed("topic") || f.Changed("topic-id")) && !f.ifExists && action != "list"

	switch assigned := f.topic.Assignment != nil; {
	case f.Changed("topic") && f.Changed("topic-id"):
		return usagef("--topic and --topic-id exclude each other")
	case assigned && action == "create" && (f.Changed("partitions") || f.Changed("replication-factor")):
		return usagef("--replica-assignment takes the place of --partitions and --replication-factor")
	case assigned && action == "alter" && len(f.topic.Assignment) != int(f.topic.Partitions):
		return usagef("--replica-assignment must cover all %d partitions, the old ones too", f.topic.Partitions)
	case f.filter.WithOverrides && f.filter != topics.Filter{WithOverrides: true}:
		return usagef("--topics-with-overrides shows no partitions, so it takes no filter of them")
	}
	return nil
}
