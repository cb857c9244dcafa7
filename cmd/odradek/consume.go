package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/consume"
	"odradek/cmd/odradek/internal/registry"
)

type consumeFlags struct {
	*pflag.FlagSet
	topic, include, offset  string
	partition, timeoutMs    int32
	maxMessages             int
	fromBeginning, skipping bool
	client, formatter       *propertyFlags
}

func newConsumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "consume (--topic NAME | --include PATTERN)",
		Short: "Print the records of topics",
		Example: `  odradek consume --topic orders --from-beginning --timeout-ms 1000
  odradek consume --topic orders --partition 0 --offset 42 --max-messages 1 --formatter-property print.key=true
  odradek consume --topic orders --value-deserializer schema`,
		Args: cobra.NoArgs,
	}
	f := &consumeFlags{FlagSet: command.Flags()}
	f.StringVar(&f.topic, "topic", "", "the `name` of the topic")
	f.StringVar(&f.include, "include", "", "read every topic whose name matches this `pattern`")
	f.Int32Var(&f.partition, "partition", client.AnyPartition, "read only the partition of this `number`")
	f.StringVar(&f.offset, "offset", "", "`where` to start in --partition: earliest, latest or an offset")
	f.BoolVar(&f.fromBeginning, "from-beginning", false, "start at the oldest record, not after the newest")
	f.IntVar(&f.maxMessages, "max-messages", consume.Unlimited, "stop after this `number` of records")
	f.Int32Var(&f.timeoutMs, "timeout-ms", 0, "stop when no record has come for this many `ms`")
	f.BoolVar(&f.skipping, "skip-message-on-error", false, "go on after a record that a deserializer refuses")
	f.client = newClientFlags(f.FlagSet)
	f.client.shorthand("group", "group.id", "read as a member of the group with this `id`, and commit what was printed")
	f.client.shorthand("isolation-level", "isolation.level", "the `level`: read_uncommitted or read_committed")
	f.formatter = newPropertyFlags(f.FlagSet, "formatter", "print.key=true or print.offset=true")
	f.formatter.shorthand("key-deserializer", "key.deserializer", "the `class` that reads keys, such as LongDeserializer; schema prints JSON by the registry's schemas")
	f.formatter.shorthand("value-deserializer", "value.deserializer", "the `class` that reads values")
	f.formatter.shorthand("schema-registry", "schema.registry.url", registryUsage)
	acceptOlderNames(f.FlagSet, map[string]string{
		"whitelist": "include", "property": "formatter-property",
		"consumer-property": "command-property", "consumer.config": "command-config",
	})
	command.RunE = f.run
	return command
}

func (f *consumeFlags) check(command *cobra.Command) error {
	switch {
	case f.Changed("group") && f.Lookup("group").Value.String() == "":
		return usagef("--group is empty")
	case (f.topic == "") == (f.include == ""):
		return usagef("give either --topic or --include")
	case f.Changed("partition") && f.topic == "":
		return usagef("--partition needs --topic")
	case f.Changed("offset") && !f.Changed("partition"):
		return usagef("--offset needs --partition")
	case f.Changed("offset") && f.fromBeginning:
		return usagef("--offset and --from-beginning exclude each other")
	case f.maxMessages < consume.Unlimited:
		return usagef("--max-messages cannot be negative")
	case f.Changed("timeout-ms") && f.timeoutMs < 1:
		return usagef("--timeout-ms must be at least 1")
	}
	return checkPartition(command, f.partition)
}

func (f *consumeFlags) run(command *cobra.Command, _ []string) (err error) {
	if err := f.check(command); err != nil {
		return err
	}
	clientProperties, formatterProperties := f.client.gather(), f.formatter.gather()
	consumer := consume.New(clientProperties, f.topic, f.partition)
	ctx := untilInterrupted(command)
	consumer.Format = consume.NewFormat(ctx, formatterProperties, registry.New(formatterProperties, clientProperties))
	consumer.MaxRecords, consumer.SkipUnprintable = f.maxMessages, f.skipping
	consumer.Patience = time.Duration(f.timeoutMs) * time.Millisecond
	if f.fromBeginning {
		consumer.From = consume.Earliest
	}
	if f.Changed("offset") {
		if consumer.From, err = consume.ParseOffset(f.offset); err != nil {
			return usagef("--offset: %w", err)
		}
	}
	if f.include != "" {
		if consumer.Include, err = client.TopicPattern(f.include); err != nil {
			return usagef("--include: %w", err)
		}
	}
	if err := finish(command, clientProperties, formatterProperties); err != nil {
		return err
	}
	return consumer.Run(ctx, command.OutOrStdout(), command.ErrOrStderr())
}
