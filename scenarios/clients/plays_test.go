//go:build peers

package clients

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// beginWithFranz leaves a transaction open, with a value in the first partitions of a topic.
func beginWithFranz(t *testing.T, producer *kgo.Client, topic string, partitions int32, value string) {
	t.Helper()
	rig.Must(t, producer.BeginTransaction())
	for partition := range partitions {
		rig.Must(t, producer.ProduceSync(bounded(t), &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)}).FirstErr())
	}
}

func transactional(id string, options ...kgo.Opt) []kgo.Opt {
	return append([]kgo.Opt{kgo.TransactionalID(id), kgo.RecordPartitioner(kgo.ManualPartitioner())}, options...)
}

// franzPlay sends offsets only with a commit, and only those that it has polled as a member.
func franzPlay(options ...kgo.Opt) play {
	return func(t *testing.T, addresses, name string) string {
		first, err := kgo.NewGroupTransactSession(append(transactional(name, options...),
			kgo.SeedBrokers(strings.Split(addresses, ",")...), kgo.ConsumerGroup(name), kgo.ConsumeTopics("input"))...)
		rig.Must(t, err)
		defer first.Close()
		begin := func(value string) {
			rig.Must(t, first.PollRecords(bounded(t), 1).Err())
			beginWithFranz(t, first.Client(), name, playPartitions, value)
		}
		begin("committed")
		_, err = first.End(bounded(t), kgo.TryCommit)
		rig.Must(t, err)
		begin("aborted")
		_, err = first.End(bounded(t), kgo.TryAbort)
		rig.Must(t, err)
		begin("zombie")

		second := rig.Client(t, addresses, transactional(name, options...)...)
		_, _, err = second.ProducerID(bounded(t))
		rig.Must(t, err)
		_, err = first.End(bounded(t), kgo.TryCommit)
		seen := []string{verdict(err, kerr.ProducerFenced, kerr.InvalidProducerEpoch)}
		beginWithFranz(t, second, name, playPartitions, "last")
		rig.Must(t, second.EndTransaction(bounded(t), kgo.TryCommit))

		reader := rig.Client(t, addresses, append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()),
			kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{name: {0: kgo.NewOffset().AtStart()}}))...)
		for ctx := bounded(t); seen[len(seen)-1] != "last"; {
			fetches := reader.PollFetches(ctx)
			rig.Must(t, fetches.Err())
			fetches.EachRecord(func(r *kgo.Record) { seen = append(seen, string(r.Value)) })
		}
		return strings.Join(seen, "\n") + "\n"
	}
}

func saramaPlay(version sarama.KafkaVersion) play {
	return func(t *testing.T, addresses, name string) string {
		config, seeds := sarama.NewConfig(), strings.Split(addresses, ",")
		config.Version, config.Net.MaxOpenRequests, config.Consumer.IsolationLevel = version, 1, sarama.ReadCommitted
		config.Producer.Transaction.ID, config.Producer.Idempotent, config.Producer.RequiredAcks = name, true, sarama.WaitForAll
		config.Producer.Return.Successes, config.Producer.Partitioner = true, sarama.NewManualPartitioner
		instance := func() sarama.SyncProducer {
			producer, err := sarama.NewSyncProducer(seeds, config)
			rig.Must(t, err)
			t.Cleanup(func() { rig.Must(t, producer.Close()) })
			return producer
		}
		begin := func(producer sarama.SyncProducer, value string, offset int64) {
			rig.Must(t, producer.BeginTxn())
			for partition := range int32(playPartitions) {
				_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: name, Partition: partition, Value: sarama.StringEncoder(value)})
				rig.Must(t, err)
			}
			if offset > 0 {
				rig.Must(t, producer.AddOffsetsToTxn(map[string][]*sarama.PartitionOffsetMetadata{"input": {{Offset: offset, LeaderEpoch: -1}}}, name))
			}
		}
		first := instance()
		begin(first, "committed", 1)
		rig.Must(t, first.CommitTxn())
		begin(first, "aborted", 2)
		rig.Must(t, first.AbortTxn())
		begin(first, "zombie", 3)
		second := instance()
		seen := []string{verdict(first.CommitTxn(), sarama.ErrProducerFenced, sarama.ErrInvalidProducerEpoch)}
		begin(second, "last", 0)
		rig.Must(t, second.CommitTxn())

		consumer, err := sarama.NewConsumer(seeds, config)
		rig.Must(t, err)
		partition, err := consumer.ConsumePartition(name, 0, sarama.OffsetOldest)
		rig.Must(t, err)
		for ctx := bounded(t); seen[len(seen)-1] != "last"; {
			select {
			case message := <-partition.Messages():
				seen = append(seen, string(message.Value))
			case <-ctx.Done():
				t.Fatalf("saw only %q", seen)
			}
		}
		rig.Must(t, errors.Join(partition.Close(), consumer.Close()))
		return strings.Join(seen, "\n") + "\n"
	}
}

// verdict puts the answer to a zombie's commit into a line. Old versions have no PRODUCER_FENCED.
func verdict(err, fenced, oldEpoch error) string {
	if errors.Is(err, fenced) || errors.Is(err, oldEpoch) {
		return "fenced"
	}
	return fmt.Sprint("the zombie's commit returned ", err)
}
