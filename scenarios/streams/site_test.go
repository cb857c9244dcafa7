package streams

import (
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/node/client"
	"odradek/node/streams"
	"odradek/realio/streaming"
	"odradek/scenarios/internal/rig"
)

type (
	text   = streams.Topic[string, string]
	record = streams.Record[string, string]
)

const partitions = 3

var quickGroups = []string{
	"group.initial.rebalance.delay.ms=0", "group.min.session.timeout.ms=100", "offsets.topic.num.partitions=1",
	"transaction.state.log.num.partitions=1", "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1",
}

// A site is a real broker, as another client sees it.
type site struct {
	*testing.T
	address string
	client  *kgo.Client
}

func newSite(t *testing.T, address string, topics ...string) *site {
	s := &site{t, address, rig.Client(t, address, kgo.MetadataMinAge(50*time.Millisecond))}
	for _, topic := range topics {
		_, err := kadm.NewClient(s.client).CreateTopic(t.Context(), partitions, -1, nil, topic)
		rig.Must(t, err)
	}
	return s
}

func (s *site) write(topic string, values ...string) {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Key: []byte(value), Value: []byte(value)})
	}
	rig.Must(s, s.client.ProduceSync(s.Context(), records...).FirstErr())
}

// follow reads what a topic has committed, from its start, until done returns nil.
func (s *site) follow(topic string, see func(*kgo.Record), done func() error) {
	s.Helper()
	reader := rig.Client(s, s.address, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(100*time.Millisecond))
	rig.Must(s, rig.Await(func() error {
		ctx, cancel := context.WithTimeout(s.Context(), 100*time.Millisecond)
		defer cancel()
		reader.PollFetches(ctx).EachRecord(see)
		return done()
	}))
}

// awaitCounts wants each count to rise by one at a time, in the partition that Java's producer would choose.
func (s *site) awaitCounts(topic string, want map[string]int64) {
	s.Helper()
	got, java := map[string]int64{}, kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	s.follow(topic, func(r *kgo.Record) {
		if got[string(r.Key)]++; got[string(r.Key)] != int64(binary.BigEndian.Uint64(r.Value)) || int(r.Partition) != java.Partition(r, partitions) {
			s.Fatalf("result %d of %q is %x, in partition %d", got[string(r.Key)], r.Key, r.Value, r.Partition)
		}
	}, func() error {
		if !maps.Equal(got, want) {
			return fmt.Errorf("the counts are %v, and not %v", got, want)
		}
		return nil
	})
}

func (s *site) config(name string) streams.Config {
	return streams.Config{
		ApplicationID: "words", Address: name, Client: client.Options{Bootstrap: strings.Split(s.address, ",")},
		Guarantee: streams.ExactlyOnce, SessionTimeout: 3 * time.Second,
	}
}

// start returns the app, and what ends it in good order.
func (s *site) start(topology *streams.Topology, config streams.Config, options streaming.Options) (app *streaming.App, stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	options.Log = slog.New(slog.NewTextHandler(s.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	app, err := streaming.Start(ctx, topology, config, options)
	rig.Must(s, err)
	s.Cleanup(func() { _ = app.Wait() })
	return app, func() {
		cancel()
		rig.Must(s, app.Wait())
	}
}

func (s *site) awaitTasks(app *streaming.App, count int) (status streams.Status) {
	s.Helper()
	rig.Must(s, rig.Await(func() error {
		if status = streams.StatusOf(app); status.Running != count || status.Restoring > 0 || status.Lag > 0 {
			return fmt.Errorf("it has %+v, and not %d tasks at rest", status, count)
		}
		return nil
	}))
	return status
}

func build(t *testing.T, b *streams.Builder) *streams.Topology {
	topology, err := b.Build()
	rig.Must(t, err)
	return topology
}

func wordCount(t *testing.T) (*streams.Topology, *streams.Table[string, int64]) {
	b := streams.NewBuilder()
	words := streams.FlatMapValues(streams.From(b, text{Name: "lines"}), func(_, line string) []string { return strings.Fields(line) })
	table := streams.Count(streams.GroupBy(words, func(_, word string) string { return word }), "count")
	table.Stream().To(streams.Topic[string, int64]{Name: "counts"})
	return build(t, b), table
}
