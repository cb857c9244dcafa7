package main

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	quotaBytes = 2 << 20
	// A client is measured only after quotaWarmUp, in which Kafka's windows fill.
	quotaWarmUp, quotaTime = 15 * time.Second, 30 * time.Second
)

// measureQuotas lets a franz-go client write all that it can under a quota, and then read.
// Meanwhile, and once before, it times a neighbour's single records.
func (s *session) measureQuotas() error {
	if err := s.cluster.Start(); err != nil {
		return err
	}
	topic, err := s.newTopic(1)
	if err != nil {
		return err
	}
	err = errors.Join(produce(topic, workload{batch: orders(128, 1000, kgo.NoCompression()), producers: 1, inFlight: 5, requests: 2000}), s.limitHog())
	if err == nil {
		err = s.measureLatencyAs("neighbour alone")
	}
	if err == nil {
		err = s.measureHog("producer", hogWrites, kgo.DefaultProduceTopic(topic.Name), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MaxBufferedBytes(quotaBytes))
	}
	if err == nil {
		err = s.measureHog("consumer", hogReads, kgo.ConsumeTopics(topic.Name))
	}
	return err
}

func (s *session) limitHog() error {
	client, err := kgo.NewClient(kgo.SeedBrokers(s.cluster.Addresses()))
	if err != nil {
		return err
	}
	defer client.Close()
	altered, err := kadm.NewClient(client).AlterClientQuotas(context.Background(), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new("hog")}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: "producer_byte_rate", Value: quotaBytes}, {Key: "consumer_byte_rate", Value: quotaBytes}},
	}})
	if err != nil {
		return err
	}
	return altered[0].Err
}

func hogWrites(ctx context.Context, client *kgo.Client, moved *atomic.Int64) {
	for value := make([]byte, 1000); ctx.Err() == nil; {
		client.Produce(ctx, &kgo.Record{Value: value}, func(_ *kgo.Record, err error) {
			if err == nil {
				moved.Add(int64(len(value)))
			}
		})
	}
}

func hogReads(ctx context.Context, client *kgo.Client, moved *atomic.Int64) {
	for ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) { moved.Add(int64(len(r.Value))) })
	}
}

func (s *session) measureHog(name string, hog func(context.Context, *kgo.Client, *atomic.Int64), options ...kgo.Opt) error {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.cluster.Addresses()), kgo.ClientID("hog"))...)
	if err != nil {
		return err
	}
	defer client.Close()
	var moved atomic.Int64
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	running.Go(func() { hog(ctx, client, &moved) })
	defer running.Wait()
	defer cancel()

	time.Sleep(quotaWarmUp)
	began, before := time.Now(), moved.Load()
	err = s.measureLatencyAs("neighbour of a throttled " + name)
	time.Sleep(time.Until(began.Add(quotaTime)))
	rate := float64(moved.Load()-before) / time.Since(began).Seconds()
	s.noteWithin("throttled "+name+", percent off its quota", 100*math.Abs(rate/quotaBytes-1), 10)
	return err
}
