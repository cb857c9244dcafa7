package main

import (
	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/produce"
	"odradek/cmd/odradek/internal/registry"
)

const registryUsage = "the `URLs` of the schema registry (default " + registry.DefaultURL + ")"

func newProduceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "produce --topic NAME",
		Short: "Send each line of standard input as a record",
		Example: `  echo hello | odradek produce --topic orders
  odradek produce --topic orders --reader-property parse.key=true --reader-property key.separator=: < orders.txt
  echo '{"id":7}' | odradek produce --topic orders --value-schema-file order.avsc`,
		Args: cobra.NoArgs,
	}
	flags := command.Flags()
	topic := flags.String("topic", "", "the `name` of the topic")
	partition := flags.Int32("partition", client.AnyPartition, "send every record to the partition of this `number`")
	sync := flags.Bool("sync", false, "wait for each acknowledgement before reading on")
	readerFlags := newPropertyFlags(flags, "reader", "parse.key=true or parse.headers=true")
	for _, part := range []string{"value", "key"} {
		readerFlags.shorthand(part+"-schema-file", part+".schema.file", "encode each "+part+", given as JSON, by the schema in this `file`, and register that")
		readerFlags.shorthand(part+"-schema-id", part+".schema.id", "or by the registry's schema of this `id`, or the subject's latest")
	}
	readerFlags.shorthand("schema-registry", "schema.registry.url", registryUsage)
	clientFlags := newClientFlags(flags)
	clientFlags.shorthand("request-required-acks", "acks", "the `acks` to wait for: 0, 1 or all (default all)")
	clientFlags.shorthand("compression-codec", "compression.type", "the `codec`: none, gzip, snappy, lz4 or zstd (default none)")
	clientFlags.shorthand("partitioner", "partitioner.class", "the `rule`: murmur2 (Java's hash of the key), round-robin or sticky (default murmur2)")
	clientFlags.shorthand("batch-size", "batch.size", "the `bytes` that go to one partition before records without a key move to another")
	clientFlags.shorthand("timeout", "linger.ms", "the `ms` that a record waits for others to share its batch")
	clientFlags.shorthand("max-block-ms", "max.block.ms", "the `ms` to wait for the topic to exist")
	clientFlags.shorthand("max-memory-bytes", "buffer.memory", "the `bytes` that may wait for an acknowledgement")
	clientFlags.shorthand("message-send-max-retries", "retries", "how many `times` a batch is sent again")
	clientFlags.shorthand("retry-backoff-ms", "retry.backoff.ms", "the `ms` before a retry")
	clientFlags.shorthand("request-timeout-ms", "request.timeout.ms", "the `ms` that the broker may take to acknowledge")
	clientFlags.shorthand("metadata-expiry-ms", "metadata.max.age.ms", "the `ms` between refreshes of metadata")
	clientFlags.shorthand("socket-buffer-size", "send.buffer.bytes", "the `bytes` of the socket's send buffer")
	acceptOlderNames(flags, map[string]string{
		"broker-list": "bootstrap-server", "property": "reader-property", "max-partition-memory-bytes": "batch-size",
		"producer-property": "command-property", "producer.config": "command-config",
	})

	command.RunE = func(command *cobra.Command, _ []string) error {
		switch {
		case *topic == "":
			return usagef("--topic is required")
		case flags.Changed("partition") && flags.Changed("partitioner"):
			return usagef("--partition and --partitioner exclude each other")
		}
		if err := checkPartition(command, *partition); err != nil {
			return err
		}
		clientProperties, readerProperties := clientFlags.gather(), readerFlags.gather()
		producer := produce.New(clientProperties, *topic, *partition)
		producer.Sync, producer.Format = *sync, produce.NewFormat(readerProperties)
		producer.UseSchemas(readerProperties, registry.New(readerProperties, clientProperties))
		if err := finish(command, clientProperties, readerProperties); err != nil {
			return err
		}
		return producer.Run(untilInterrupted(command), command.InOrStdin(), command.ErrOrStderr())
	}
	return command
}
