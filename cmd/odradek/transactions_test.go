package main

import (
	"context"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kgo"
)

// begin ID TOPIC VALUE leaves a transaction open, with one record in partition 0.
func beginTransaction(ts *testscript.TestScript, _ bool, args []string) {
	_, address, _ := strings.Cut(ts.Getenv("NODE"), "=")
	producer, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(address, ",")...), kgo.TransactionalID(args[0]), kgo.TransactionTimeout(10*time.Minute), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	ts.Check(err)
	defer producer.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	ts.Check(producer.BeginTransaction())
	ts.Check(producer.ProduceSync(ctx, &kgo.Record{Topic: args[1], Value: []byte(args[2])}).FirstErr())
}
