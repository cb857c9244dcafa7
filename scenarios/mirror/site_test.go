package mirror

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/node/mirror"
	"odradek/scenarios/internal/rig"
)

// small makes a lone broker's own topics few, and its groups quick to form.
var small = []string{
	"offsets.topic.num.partitions=2", "transaction.state.log.num.partitions=1", "transaction.state.log.replication.factor=1",
	"transaction.state.log.min.isr=1", "group.initial.rebalance.delay.ms=0", "auto.create.topics.enable=false",
}

// eager has a mirror look for news five times a second.
var eager = []string{
	"--override", "refresh.topics.interval.seconds=0.2", "--override", "sync.topic.configs.interval.seconds=0.2",
	"--override", "sync.group.offsets.interval.seconds=0.2", "--override", "sync.topic.acls.interval.seconds=0.2",
}

// A site is a cluster as its users see it.
type site struct {
	*testing.T
	address string
	admin   *kadm.Client
}

func siteAt(t *testing.T, address string) site {
	return site{t, address, kadm.NewClient(rig.Client(t, address, kgo.MetadataMinAge(10*time.Millisecond)))}
}

func newSite(t *testing.T, properties ...string) site {
	return siteAt(t, rig.StartNode(t, slices.Concat(small, properties)...).Address)
}

// bounded ends a wait that would otherwise hang the test.
func (s site) bounded() context.Context {
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	s.Cleanup(cancel)
	return ctx
}

func (s site) create(topic string, partitions int32, settings ...string) {
	s.Helper()
	configs := map[string]*string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		configs[name] = &value
	}
	_, err := s.admin.CreateTopic(s.bounded(), partitions, 1, configs, topic)
	rig.Must(s, err)
}

func (s site) set(topic, name, value string) {
	s.Helper()
	_, err := s.admin.AlterTopicConfigs(s.bounded(), []kadm.AlterConfig{{Name: name, Value: &value}}, topic)
	rig.Must(s, err)
}

// awaitSetting waits until a topic has a value.
func (s site) awaitSetting(topic, name, want string) {
	s.Helper()
	rig.Must(s, rig.Await(func() error {
		described, err := s.admin.DescribeTopicConfigs(s.Context(), topic)
		for _, resource := range described {
			for _, c := range resource.Configs {
				if c.Key == name && c.MaybeValue() == want {
					return nil
				}
			}
		}
		return errors.Join(err, fmt.Errorf("%s has not got %s=%s", topic, name, want))
	}))
}

func (s site) producer(options ...kgo.Opt) *kgo.Client {
	return rig.Client(s, s.address, append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10*time.Millisecond), kgo.ProducerLinger(0))...)
}

// order is the record with a number. Keys, values and headers take turns at being null and empty, and timestamps are old and out of order.
func order(topic string, partitions, number int) *kgo.Record {
	r := &kgo.Record{
		Topic: topic, Partition: int32(number % partitions), Key: fmt.Append(nil, "order-", number), Value: bytes.Repeat([]byte{byte(number)}, number%50),
		Timestamp: time.Now().Add(-time.Hour - time.Duration(number%7)*time.Minute), Headers: []kgo.RecordHeader{{Key: "number", Value: fmt.Append(nil, number)}},
	}
	switch number % 5 {
	case 1:
		r.Value = nil
	case 2:
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: "null"}, kgo.RecordHeader{Key: "null", Value: []byte{}})
	case 3:
		r.Key = nil
	}
	return r
}

// write produces the orders from one number up to another.
func (s site) write(topic string, partitions, from, to int) {
	s.Helper()
	var records []*kgo.Record
	for number := from; number < to; number++ {
		records = append(records, order(topic, partitions, number))
	}
	rig.Must(s, s.producer().ProduceSync(s.bounded(), records...).FirstErr())
}

// read returns at least so many committed records from the start of a topic, partition by partition.
func (s site) read(topic string, count int, options ...kgo.Opt) (records []*kgo.Record) {
	s.Helper()
	own := []kgo.Opt{kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.MetadataMinAge(50 * time.Millisecond), kgo.MetadataMaxAge(200 * time.Millisecond), kgo.FetchMaxWait(100 * time.Millisecond)}
	consumer := rig.Client(s, s.address, append(own, options...)...)
	defer consumer.Close()
	for ctx := s.bounded(); len(records) < count; {
		if records = append(records, consumer.PollFetches(ctx).Records()...); ctx.Err() != nil {
			s.Fatalf("%s has %d of %d records", topic, len(records), count)
		}
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return int(a.Partition - b.Partition) })
	return records
}

func (s site) commit(group, topic string, partition int32, offset int64) {
	s.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(topic, partition, offset, -1)
	rig.Must(s, s.admin.CommitAllOffsets(s.bounded(), group, offsets))
}

// awaitOffset waits until a group has an offset in partition 0 that is good.
func (s site) awaitOffset(group, topic string, good func(int64) bool) {
	s.Helper()
	rig.Must(s, rig.Await(func() error {
		offsets, err := s.admin.FetchOffsets(s.Context(), group)
		if at, found := offsets.Lookup(topic, 0); !found || !good(at.At) {
			return errors.Join(err, fmt.Errorf("%s has the offsets %v", group, offsets))
		}
		return nil
	}))
}

// Ways to compare records.
const withOffsets, withoutOffsets = true, false

func sameRecords(t *testing.T, want, got []*kgo.Record, offsets bool) {
	t.Helper()
	lines := func(records []*kgo.Record) (lines []string) {
		for _, r := range records {
			line := fmt.Sprintf("partition %d at %d: %#v %#v %#v", r.Partition, r.Timestamp.UnixMilli(), r.Key, r.Value, r.Headers)
			if offsets {
				line += fmt.Sprint(" offset ", r.Offset)
			}
			lines = append(lines, line)
		}
		return lines
	}
	if diff := cmp.Diff(lines(want), lines(got)); diff != "" {
		t.Fatalf("-source +copy:\n%.3000s", diff)
	}
}

// between returns the arguments of a mirror that flags describe.
func between(from, to site, flags ...string) []string {
	return slices.Concat([]string{"mirror", "--from", from.address, "--to", to.address}, eager, flags)
}

func file(t *testing.T, lines ...string) string {
	path := filepath.Join(t.TempDir(), "mm2.properties")
	rig.Must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return path
}

// status returns what a mirror with these arguments says of its one flow.
func status(t *testing.T, args []string) (report mirror.Report) {
	t.Helper()
	rig.Must(t, json.Unmarshal([]byte(rig.Run(t, rig.Odradek(t, slices.Concat(args, []string{"--status", "--json"})...))), &report))
	return report
}
