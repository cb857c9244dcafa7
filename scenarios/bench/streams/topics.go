package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	input      = "visits"
	partitions = 4
	keys       = 10_000
	// perMs makes 300,000 records of a window.
	perMs = 5
)

func (b *bench) create(topic string) error {
	c, err := kgo.NewClient(kgo.SeedBrokers(b.address))
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = kadm.NewClient(c).CreateTopic(context.Background(), partitions, 1, nil, topic)
	return err
}

// fill writes records of 100 bytes under random keys, each up to a second out of order.
func (b *bench) fill() error {
	c, err := kgo.NewClient(kgo.SeedBrokers(b.address), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(64<<10))
	if err = errors.Join(err, b.create(input)); err != nil {
		return err
	}
	defer c.Close()
	ctx, random, value := context.Background(), rand.New(rand.NewPCG(1, 1)), []byte(strings.Repeat("x", 100))
	start, written := time.Now().Add(-24*time.Hour), kgo.AbortingFirstErrPromise(c)
	for i := range b.records {
		at := start.Add(time.Duration(i/perMs+random.IntN(1000)) * time.Millisecond)
		c.Produce(ctx, &kgo.Record{Topic: input, Key: fmt.Append(nil, "page-", random.IntN(keys)), Value: value, Timestamp: at}, written.Promise())
	}
	return written.Err()
}

// check waits until the windows' last counts add up to the input.
func (b *bench) check(topic string) error {
	c, err := kgo.NewClient(kgo.SeedBrokers(b.address), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	counts, sum := map[string]int{}, 0
	for sum < b.records && ctx.Err() == nil {
		c.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			count := int(binary.BigEndian.Uint64(r.Value))
			sum, counts[string(r.Key)] = sum+count-counts[string(r.Key)], count
		})
	}
	if sum != b.records {
		return fmt.Errorf("the counts add up to %d, of %d records", sum, b.records)
	}
	return nil
}
