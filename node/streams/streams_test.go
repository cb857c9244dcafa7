package streams_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/node/streams"
	"odradek/node/streams/serde"
)

type (
	text   = streams.Topic[string, string]
	record = streams.Record[string, string]
)

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func says(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBuildReportsEveryMistake(t *testing.T) {
	b := streams.NewBuilder()
	in := streams.From(b, text{Name: "in"})
	streams.From(b, text{Name: "in"}).To(text{Name: "a b"})
	streams.Count(in.GroupByKey(), "twice")
	streams.Count(streams.WindowedBy(in.GroupByKey(), streams.Hopping(time.Hour, time.Millisecond)), "twice")
	streams.Count(streams.GroupBy(in, func(_, _ string) bool { return true }), "flags")
	streams.Aggregate(streams.WindowedBy(in.GroupByKey(), streams.Sessions(time.Second)), "visits", streams.Aggregator[string, string, int64]{Add: func(_, _ string, n int64) int64 { return n }})
	streams.NewStore[string, string](b, "unused", nil, nil)
	in.Merge(streams.From(streams.NewBuilder(), text{Name: "other"}))
	_, err := b.Build()
	says(t, err, `"in" is read twice`, `the topic name "a b"`, `"twice" is given to two`, "3600000 windows", "keys, which are of type bool",
		"with Merge", `"unused" is given to no processor`, "another builder")
}

func TestTopicsThatMeetNeedTheSamePartitions(t *testing.T) {
	b := streams.NewBuilder()
	streams.JoinTable(streams.From(b, text{Name: "in"}).Repartition("wide", 5, nil), streams.TableFrom(b, text{Name: "rows"}), "join", func(a, _ string) string { return a })
	topology := must(b.Build())
	same(t, "sub-topology 0\n  reads in\nsub-topology 1\n  reads rows\n  reads app-wide-repartition, from sub-topology 0\n  keeps app-rows-changelog\n", topology.Describe("app"))
	_, err := streams.NewDriver(topology, streams.Config{}, 2)
	says(t, err, `"wide" has 5 partitions and "rows" has 2`)
}

func TestABadRecordMeetsItsPolicy(t *testing.T) {
	b := streams.NewBuilder()
	type item struct{ Price int }
	streams.MapValues(streams.From(b, streams.Topic[string, item]{Name: "in", Value: serde.XML[item]()}), func(_ string, i item) string { return fmt.Sprint(i.Price) }).To(text{Name: "out"})
	topology := must(b.Build())
	run := func(config streams.Config) (*streams.Driver, []record, error) {
		d := must(streams.NewDriver(topology, config, 1))
		err := streams.Pipe(d, text{Name: "in"}, record{Value: "<i><Price>1</Price></i>"}, record{Key: "k", Value: "<i>"}, record{Value: "<i/>", TimestampMs: -5}, record{Value: "<i/>"})
		return d, must(streams.Read(d, text{Name: "out"})), err
	}
	_, out, err := run(streams.Config{})
	if bad, ok := errors.AsType[*streams.BadRecordError](err); !ok || bad.Offset != 1 || len(out) != 1 {
		t.Errorf("got %v after %v", err, out)
	}
	d, out, err := run(streams.Config{OnBadRecord: streams.Skip})
	same(t, []any{nil, 2, int64(2)}, []any{err, len(out), streams.StatusOf(d).Bad})

	d, _, _ = run(streams.Config{OnBadRecord: streams.DeadLetter, DeadLetterTopic: "dead"})
	var letters []string
	for _, r := range must(streams.Read(d, text{Name: "dead"})) {
		letters = append(letters, fmt.Sprintf("%s=%s %.24s at %s", r.Key, r.Value, r.Headers[0].Value, r.Headers[3].Value))
	}
	same(t, []string{"k=<i> its value cannot be deco at 1", "=<i/> its event time is -5 at 2"}, letters)
	_, err = streams.NewDriver(topology, streams.Config{OnBadRecord: streams.DeadLetter}, 1)
	says(t, err, "need each other")
}

func TestCoalescePassesOnTheLastChangeOfEachKey(t *testing.T) {
	b := streams.NewBuilder()
	streams.TableFrom(b, text{Name: "in"}).Coalesce().Stream().To(text{Name: "out"})
	d := must(streams.NewDriver(must(b.Build()), streams.Config{}, 1))
	check(streams.Pipe(d, text{Name: "in"}, record{Key: "a", Value: "1"}, record{Key: "b", Value: "2"}, record{Key: "a", Value: "3", TimestampMs: 7}, record{Key: "b", NoValue: true}))
	same(t, []record{{Key: "a", Value: "3", TimestampMs: 7}, {Key: "b", NoValue: true}}, must(streams.Read(d, text{Name: "out"})))
}

func TestWindowsCanBeReadWhileTheyAreRetained(t *testing.T) {
	b := streams.NewBuilder()
	byLength := text{Name: "in", Partitioner: func(key string, partitions int32) int32 { return int32(len(key)) % partitions }}
	grouped := streams.From(b, byLength).GroupByKey()
	tumbling := streams.Count(streams.WindowedBy(grouped, streams.Tumbling(10*time.Millisecond).Retain(20*time.Millisecond)), "tumbling")
	sessions := streams.Count(streams.WindowedBy(grouped, streams.Sessions(5*time.Millisecond).Retain(time.Hour)), "sessions")
	d := must(streams.NewDriver(must(b.Build()), streams.Config{}, 5))
	for _, ms := range []int64{1, 14, 16, 35} {
		check(streams.Pipe(d, byLength, record{Key: "a", TimestampMs: ms}, record{Key: "b", TimestampMs: ms}))
	}
	same(t, "[{{a 10 20} 2} {{a 30 40} 1}]", fmt.Sprint(must(streams.GetWindows(d, tumbling, "a", 0, 100))))
	same(t, "[{{b 1 1} 1} {{b 14 16} 2}]", fmt.Sprint(must(streams.GetWindows(d, sessions, "b", 0, 34))))
	count, found, err := tumbling.Get(d, streams.Windowed[string]{Key: "b", StartMs: 10})
	same(t, []any{int64(2), true, nil}, []any{count, found, err})
}

func TestAFailureNamesItsRecordAndIsFinal(t *testing.T) {
	b := streams.NewBuilder()
	seen := streams.NewStore[string, string](b, "seen", nil, nil)
	streams.Process(streams.From(b, text{Name: "in"}), "picky", func(c *streams.Context, _ func(record)) func(record) error {
		return func(r record) error {
			if seen.Open(c).Put(r.Key, r.Value); r.Value == "" {
				return errors.New("it is empty")
			}
			return nil
		}
	}, seen)
	d := must(streams.NewDriver(must(b.Build()), streams.Config{}, 1))
	check(streams.Pipe(d, text{Name: "in"}, record{Key: "k", Value: "good"}))
	says(t, streams.Pipe(d, text{Name: "in"}, record{Key: "k"}), `in-0 at offset 1: processor "picky": it is empty`)
	says(t, streams.Pipe(d, text{Name: "in"}, record{Key: "k", Value: "later"}), "it is empty")
	value, _, err := seen.Get(d, "k")
	same(t, []any{"good", nil}, []any{value, err})
}

func TestAProcessorsStoreIsReadByItsInputsPartitioner(t *testing.T) {
	b, in := streams.NewBuilder(), text{Name: "in", Partitioner: func(key string, n int32) int32 { return int32(key[0]) % n }}
	store := streams.NewStore[string, string](b, "last", nil, nil)
	streams.Process(streams.From(b, in).DropNulls(), "keep", func(c *streams.Context, _ func(record)) func(record) error {
		return func(r record) error {
			store.Open(c).Put(r.Key, r.Value)
			return nil
		}
	}, store)
	topology, err := b.Build()
	same(t, nil, err)
	driver, err := streams.NewDriver(topology, streams.Config{}, 3)
	same(t, nil, err)
	for key := range strings.SplitSeq("abcdef", "") {
		same(t, nil, streams.Pipe(driver, in, record{Key: key, Value: key}, record{Key: key, NoValue: true}))
		value, _, _ := store.Get(driver, key)
		same(t, key, value)
	}
}
