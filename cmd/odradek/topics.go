package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/topics"
)

var topicsActions = actions{
	{"create", "create a topic", []string{"topic"}, []string{"partitions", "replication-factor", "replica-assignment", "config", "if-not-exists"}},
	{"list", "list topics", nil, []string{"topic", "exclude-internal"}},
	{"describe", "show topics with their settings and partitions", nil, []string{
		"topic", "topic-id", "exclude-internal", "if-exists", "topics-with-overrides",
		"under-replicated-partitions", "unavailable-partitions", "under-min-isr-partitions", "at-min-isr-partitions",
	}},
	{"alter", "add partitions to topics", []string{"topic", "partitions"}, []string{"replica-assignment", "exclude-internal", "if-exists"}},
	{"delete", "delete topics", []string{"topic"}, []string{"exclude-internal", "if-exists"}},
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
	topicsActions.addTo(f.FlagSet)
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
	chosen, err := topicsActions.chosen(f.FlagSet)
	if err != nil {
		return err
	}
	if err := f.parse(chosen); err != nil {
		return err
	}
	return f.client.administer(command, func(ctx context.Context, s client.Session) error {
		switch admin := (topics.Admin{Session: s}); chosen {
		case "create":
			return admin.Create(ctx, f.topic)
		case "list":
			return admin.List(ctx, f.selection)
		case "describe":
			return admin.Describe(ctx, f.selection, f.filter)
		case "alter":
			return admin.Grow(ctx, f.selection, f.topic.Partitions, f.topic.Assignment)
		default:
			return admin.Delete(ctx, f.selection)
		}
	})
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
