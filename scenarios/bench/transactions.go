package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// transactionCount is how many are made. The first half warms the broker.
	transactionCount      = 3000
	transactionPartitions = 3
)

func (s *session) measureOnlyTransactions() error {
	if err := s.cluster.Start(); err != nil {
		return err
	}
	return s.measureTransactions()
}

// measureTransactions has one producer commit a record to each of a few partitions, and
// begin again when a read_committed consumer has them all, so that no backoff is measured.
func (s *session) measureTransactions() error {
	topic, err := s.newTopic(transactionPartitions)
	if err != nil {
		return err
	}
	seeds := kgo.SeedBrokers(topic.leaders[0].Address)
	producer, err := kgo.NewClient(seeds, kgo.TransactionalID(topic.Name), kgo.DefaultProduceTopic(topic.Name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer producer.Close()
	consumer, err := kgo.NewClient(seeds, kgo.ConsumeTopics(topic.Name), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer consumer.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	var commits, wholes []time.Duration
	for range transactionCount {
		commit, whole, err := transact(ctx, producer, consumer)
		if err != nil {
			return err
		}
		commits, wholes = append(commits, commit), append(wholes, whole)
	}
	s.noteWarm("commit of a transaction", commits)
	s.noteWarm("transaction, from begin until read", wholes)
	return nil
}

func transact(ctx context.Context, producer, consumer *kgo.Client) (commit, whole time.Duration, err error) {
	var records []*kgo.Record
	for partition := range int32(transactionPartitions) {
		records = append(records, &kgo.Record{Partition: partition, Value: make([]byte, 100)})
	}
	began := time.Now()
	if err := errors.Join(producer.BeginTransaction(), producer.ProduceSync(ctx, records...).FirstErr()); err != nil {
		return 0, 0, err
	}
	written := time.Now()
	err = producer.EndTransaction(ctx, kgo.TryCommit)
	commit = time.Since(written)
	for unread := len(records); unread > 0 && err == nil; {
		fetches := consumer.PollFetches(ctx)
		unread, err = unread-fetches.NumRecords(), fetches.Err()
	}
	return commit, time.Since(began), err
}

// noteWarm notes the percentiles of the second half.
func (s *session) noteWarm(name string, took []time.Duration) {
	warm := slices.Sorted(slices.Values(took[len(took)/2:]))
	s.note(name+", p50 µs", microseconds(warm[len(warm)/2]))
	s.note(name+", p99 µs", microseconds(warm[len(warm)*99/100]))
}
