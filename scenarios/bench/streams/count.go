package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"odradek/node/client"
	"odradek/node/streams"
	"odradek/realio/streaming"
)

// count is WindowedCount.java, and takes the same arguments.
func count(args []string) error {
	address, name, guarantee, store, dir := args[0], args[1], args[3], args[4], args[5]
	records, err := strconv.Atoi(args[2])
	if err != nil {
		return err
	}
	b, seen := streams.NewBuilder(), 0
	visits := streams.From(b, streams.Topic[string, string]{Name: input}).Peek(func(_, _ string) {
		if seen++; seen == records/2 || seen == records {
			fmt.Println(seen)
		}
	})
	minutes := streams.WindowedBy(visits.GroupByKey(), streams.Tumbling(time.Minute).Grace(10*time.Second))
	streams.Count(minutes, "count").Coalesce().Stream().To(streams.Topic[streams.Windowed[string], int64]{Name: name})
	topology, err := b.Build()
	if err != nil {
		return err
	}
	config := streams.Config{ApplicationID: name, Client: client.Options{Bootstrap: []string{address}}}
	options := streaming.Options{Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))}
	if guarantee == "exactly_once_v2" {
		config.Guarantee = streams.ExactlyOnce
	}
	if store == "disk" {
		options.StateDir = dir
	}
	return streaming.Run(context.Background(), topology, config, options)
}
