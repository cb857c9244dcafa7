package main

import (
	"encoding/json"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/topics"
	"odradek/cmd/odradek/internal/verify"
)

const (
	// maxVerifyRecords bounds the memory, as the history is judged whole.
	maxVerifyRecords    = 1_000_000
	maxVerifyRate       = 100_000
	maxVerifyPartitions = 1000
	maxVerifyDuration   = 24 * time.Hour
)

func newVerifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify --bootstrap-server HOST:PORT",
		Short: "Check that a cluster loses, duplicates and reorders nothing",
		Long: "Write numbered records to a new topic of any cluster that speaks Kafka's protocol, read them\n" +
			"back, and check the history. It causes no faults: bring your own, or use odradek dev --chaos.\n" +
			"It exits with 1 if a promise was broken, or if it could not check.",
		Example: `  odradek verify --bootstrap-server localhost:9092
  odradek verify --bootstrap-server kafka1:9092 --duration 10m --replication-factor 3 --config min.insync.replicas=2`,
		Args: cobra.NoArgs,
	}
	var trial verify.Trial
	flags := command.Flags()
	flags.SortFlags = false
	clientFlags := newClientFlags(flags)
	flags.Lookup("bootstrap-server").Usage = "brokers to start from, as `host:port`,... (required)"
	flags.DurationVar(&trial.Duration, "duration", 30*time.Second, "the `time` to write for")
	flags.IntVar(&trial.Rate, "rate", 1000, "the most `records` a second")
	clientFlags.shorthand("acks", "acks", "the `acks` to wait for: all or 1 (default all)")
	flags.Int32Var(&trial.Partitions, "partitions", 6, "the topic's `number` of partitions")
	flags.Int16Var(&trial.ReplicationFactor, "replication-factor", 0, "its `number` of replicas (default the cluster's)")
	configs := flags.StringArray("config", nil, "a `name=value` of the topic, such as min.insync.replicas=2; may be repeated")
	flags.DurationVar(&trial.Patience, "timeout", time.Minute, "the `time` that each step before and after the writing may take")
	flags.BoolVar(&trial.KeepTopic, "keep-topic", false, "keep the topic after a pass too")
	asJSON := flags.Bool("json", false, "print the result as one JSON object")

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		given := clientFlags.gather()
		if _, named := given.Lookup("bootstrap.servers"); !named {
			if err := given.Finish(io.Discard); err != nil { // such as a file that was meant to name it
				return usageError{err}
			}
			return usagef("--bootstrap-server is required: this command writes to the cluster, so it assumes none")
		}
		if err := checkTrial(trial, flags); err != nil {
			return err
		}
		if !flags.Changed("replication-factor") {
			trial.ReplicationFactor = topics.BrokerDefault
		}
		if trial.Configs, err = topics.ParseConfigs(*configs); err == nil {
			err = verify.CheckConfigs(trial.Configs)
		}
		if err != nil {
			return usagef("--config: %w", err)
		}
		if given.Text("acks", "") == "0" {
			return usagef("with acks=0 nothing is acknowledged, so there is no promise to check")
		}
		// A silent broker must not hold the load up for much of a short run.
		given.Put("request.timeout.ms", given.Text("request.timeout.ms", "3000"))
		trial.LeaderAck = given.Choice("acks", "all", "-1", "1") == "1"
		trial.Cluster, trial.Progress = client.Configure(given, "odradek-verify"), command.ErrOrStderr()
		if err := finish(command, given); err != nil {
			return err
		}

		result, err := trial.Run(untilInterrupted(command))
		if err != nil {
			return err
		}
		if !*asJSON {
			result.Print(command.OutOrStdout())
		} else if err := json.NewEncoder(command.OutOrStdout()).Encode(result); err != nil {
			return err
		}
		return result.Err()
	}
	return command
}

func checkTrial(t verify.Trial, flags *pflag.FlagSet) error {
	switch records := int64(float64(t.Rate) * t.Duration.Seconds()); {
	case t.Duration <= 0 || t.Duration > maxVerifyDuration:
		return usagef("--duration must be above 0 and at most 24h")
	case t.Rate < 1 || t.Rate > maxVerifyRate:
		return usagef("--rate must be from 1 to %d", maxVerifyRate)
	case t.Partitions < 1 || t.Partitions > maxVerifyPartitions:
		return usagef("--partitions must be from 1 to %d", maxVerifyPartitions)
	case flags.Changed("replication-factor") && t.ReplicationFactor < 1:
		return usagef("--replication-factor must be at least 1")
	case t.Patience < time.Second:
		return usagef("--timeout must be at least 1s")
	case records > maxVerifyRecords:
		return usagef("--rate and --duration make %d records, and a history holds at most %d; --rate %d would fit",
			records, maxVerifyRecords, int(maxVerifyRecords/t.Duration.Seconds()))
	case records < verify.Producers*int64(t.Partitions):
		return usagef("--rate and --duration make %d records, too few for %d partitions", records, t.Partitions)
	}
	return nil
}
