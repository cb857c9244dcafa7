package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/perf"
	"odradek/cmd/odradek/internal/properties"
)

const (
	maxPerfRecordBytes = 100 << 20
	// defaultPerfDuration ends a load that was given no limit.
	defaultPerfDuration = 10 * time.Second
)

func newPerfCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "perf",
		Short: "Measure the throughput and the latency of any Kafka cluster",
		Example: `  odradek perf produce --topic load --num-records 1000000 --record-size 1000
  odradek perf consume --topic load
  odradek perf latency --topic load --throughput 10000 --duration 30s`,
	}
	command.AddCommand(
		newPerfLoad("produce", "Send records, and time each until it is acknowledged", "as many as the cluster takes", 0, perf.Produce),
		newPerfConsume(),
		newPerfLoad("latency", "Send records, and time each until a consumer has it", "one record at a time", perf.StampBytes, perf.EndToEnd),
	)
	return command
}

func newPerfLoad(name, about, unlimited string, leastBytes int, test func(*properties.Set, string, perf.Load) perf.Test) *cobra.Command {
	var load perf.Load
	command := newPerfTest(name, about, func(p *properties.Set, topic string) (perf.Test, error) {
		switch {
		case load.Records < 0 || load.Warmup < 0 || load.Duration < 0:
			return nil, errors.New("--num-records, --warmup-records and --duration cannot be negative")
		case load.SizeBytes < leastBytes || load.SizeBytes > maxPerfRecordBytes:
			return nil, fmt.Errorf("--record-size must be from %d to %d", leastBytes, maxPerfRecordBytes)
		case load.Rate == -1:
			load.Rate = 0
		case load.Rate >= 0.01:
		default:
			return nil, errors.New("--throughput must be at least 0.01, or -1 for no limit")
		}
		if load.Records == 0 && load.Duration == 0 {
			load.Duration = defaultPerfDuration
		}
		return test(p, topic, load), nil
	})
	flags := command.Flags()
	flags.Int64Var(&load.Records, "num-records", 0, "stop after this `many` records")
	flags.DurationVar(&load.Duration, "duration", 0, "or after this `time` (default "+defaultPerfDuration.String()+" without --num-records)")
	flags.Int64Var(&load.Warmup, "warmup-records", 0, "send this `many` first, and do not measure them")
	flags.IntVar(&load.SizeBytes, "record-size", 100, "the `bytes` of each value")
	flags.Float64Var(&load.Rate, "throughput", -1, "the `records` a second; -1 is "+unlimited)
	return command
}

func newPerfConsume() *cobra.Command {
	var most int64
	command := newPerfTest("consume", "Read what a topic holds, from its start", func(p *properties.Set, topic string) (perf.Test, error) {
		if most < 0 {
			return nil, errors.New("--num-records cannot be negative")
		}
		return perf.Consume(p, topic, most), nil
	})
	command.Flags().Int64Var(&most, "num-records", 0, "stop after this `many` records")
	return command
}

// newPerfTest has what the three commands share.
func newPerfTest(name, about string, setUp func(p *properties.Set, topic string) (perf.Test, error)) *cobra.Command {
	command := &cobra.Command{Use: name + " --topic NAME", Short: about, Args: cobra.NoArgs}
	flags := command.Flags()
	topic := flags.String("topic", "", "the `name` of the topic")
	everyMs := flags.Int32("reporting-interval", 5000, "the `ms` between reports of progress, on standard error")
	asJSON := flags.Bool("json", false, "print the result as one JSON object")
	clientFlags := newClientFlags(flags)
	acceptOlderNames(flags, map[string]string{"messages": "num-records", "producer.config": "command-config", "consumer.config": "command-config"})

	command.RunE = func(command *cobra.Command, _ []string) error {
		switch {
		case *topic == "":
			return usagef("--topic is required")
		case *everyMs <= 0:
			return usagef("--reporting-interval must be above zero")
		}
		given := clientFlags.gather()
		test, err := setUp(given, *topic)
		if err != nil {
			return usageError{err}
		}
		if err := finish(command, given); err != nil {
			return err
		}
		report, err := test(untilInterrupted(command), perf.Progress{To: command.ErrOrStderr(), Every: time.Duration(*everyMs) * time.Millisecond})
		switch {
		case err != nil && report.Records > 0:
			return fmt.Errorf("after %d records: %w", report.Records, err)
		case err != nil:
			return err
		case *asJSON:
			return json.NewEncoder(command.OutOrStdout()).Encode(report)
		}
		_, err = fmt.Fprintln(command.OutOrStdout(), report)
		return err
	}
	return command
}
