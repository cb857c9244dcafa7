package perf

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/produce"
	"odradek/cmd/odradek/internal/properties"
)

// A Test is a run of one of the commands, set up. When ctx ends it reports what it has measured so far.
type Test func(ctx context.Context, progress Progress) (Report, error)

// A writer sends records, and fails its run at the first that is not acknowledged.
type writer struct {
	*kgo.Client
	fail context.CancelCauseFunc
}

// producerOf reads the properties of Kafka's producer.
func producerOf(p *properties.Set, topic string) *produce.Producer {
	p.Put("client.id", p.Text("client.id", "odradek-perf"))
	p.Put("buffer.memory", p.Text("buffer.memory", "33554432"))
	return produce.New(p, topic, client.AnyPartition)
}

func (w writer) send(ctx context.Context, value []byte, acknowledged func()) {
	w.Produce(ctx, &kgo.Record{Value: value}, func(_ *kgo.Record, err error) {
		if err != nil {
			w.fail(fmt.Errorf("a record was not acknowledged: %w", err))
		} else {
			acknowledged()
		}
	})
}

// failable returns a context that ends with ctx or at a failure, and a way to ask for that failure.
func failable(ctx context.Context) (running context.Context, fail context.CancelCauseFunc, failure func() error) {
	running, fail = context.WithCancelCause(ctx)
	return running, fail, func() error {
		if ctx.Err() != nil {
			return nil
		}
		return context.Cause(running)
	}
}

// Produce times each record until its acknowledgement.
func Produce(p *properties.Set, topic string, load Load) Test {
	producer := producerOf(p, topic)
	return func(ctx context.Context, progress Progress) (Report, error) {
		connection, err := producer.Connect(ctx)
		if err != nil {
			return Report{}, err
		}
		defer connection.Close()
		running, fail, failure := failable(ctx)
		defer fail(nil)

		w, m, value := writer{connection, fail}, newMeter("acknowledged", load.Rate, progress), load.values()
		for t := range load.turns(running) {
			m.expect(t)
			w.send(running, value(), func() {
				if t.measured {
					m.note(1, load.SizeBytes, t.since)
				}
			})
		}
		_ = w.Flush(running) // it fails only when the run has ended
		return m.report(), failure()
	}
}
