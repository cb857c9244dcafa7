//go:build peers

package streams

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/node/streams"
	"odradek/scenarios/internal/rig"
)

const ms = time.Millisecond

func pair(a, b string) string { return a + "+" + b }

func pairOrNone(a string, b *string) string {
	if b == nil {
		return pair(a, "none")
	}
	return pair(a, *b)
}

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func digest(last *streams.Store[string, string]) func(*streams.Context, func(record)) func(record) error {
	return func(c *streams.Context, forward func(record)) func(record) error {
		values := last.Open(c)
		c.Every(50*ms, streams.EventTime, func(nowMs int64) error {
			for key, value := range values.All() {
				forward(record{Key: key, Value: value, TimestampMs: nowMs})
				values.Delete(key)
			}
			return nil
		})
		return func(r record) error {
			values.Put(r.Key, r.Value)
			return nil
		}
	}
}

// operators is testdata/Operators.java.
type operators struct {
	*streams.Builder
	outputs            []string
	left, right, ticks *streams.Stream[string, string]
	rows, others       *streams.Table[string, string]
}

func to[K, V any](o *operators, name string, s *streams.Stream[K, V]) {
	s.To(streams.Topic[K, V]{Name: name})
	o.outputs = append(o.outputs, name)
}

func newOperators() *operators {
	b := streams.NewBuilder()
	o := &operators{
		Builder: b, left: streams.From(b, text{Name: "left"}), right: streams.From(b, text{Name: "right"}), ticks: streams.From(b, text{Name: "ticks"}),
		rows: streams.TableFrom(b, text{Name: "rows"}), others: streams.TableFrom(b, text{Name: "others"}),
	}
	o.addStateless()
	o.addAggregations()
	o.addJoins()
	to(o, "table-filter", o.rows.Filter(func(_, v string) bool { return len(v) > 1 }).Stream())
	to(o, "table-map", streams.MapTable(o.rows, func(_, v string) string { return v + "!" }).Stream())
	to(o, "to-table", o.right.ToTable("latest").Stream())
	to(o, "table-aggregate", streams.Aggregate(streams.GroupTableBy(o.rows, func(_, v string) (string, string) { return v[:1], v }), "sums", streams.Aggregator[string, string, int64]{
		Add: func(_, v string, sum int64) int64 { return sum + number(v) }, Subtract: func(_, v string, sum int64) int64 { return sum - number(v) },
	}).Stream())
	last := streams.NewStore[string, string](b, "last", nil, nil)
	// Java's driver has one task, and so one stream time, for all topics. The merge gives ours that too.
	to(o, "processor", streams.Process(o.ticks.Merge(o.left.Filter(func(_, _ string) bool { return false })), "digest", digest(last), last))
	return o
}

func (o *operators) addStateless() {
	left := o.left
	to(o, "filter", left.Filter(func(_, v string) bool { return len(v) > 1 }))
	to(o, "map-values", streams.MapValues(left, func(_, v string) string { return v + "!" }))
	to(o, "flat-map-values", streams.FlatMapValues(left, func(_, v string) []string { return strings.Split(v, "") }))
	to(o, "map", streams.Map(left, func(_, v string) (string, string) { return v, v + v }))
	to(o, "flat-map", streams.FlatMap(left, func(_, v string) []streams.Pair[string, string] {
		return []streams.Pair[string, string]{{Key: v, Value: "a"}, {Key: "b", Value: v}}
	}))
	to(o, "select-key", streams.SelectKey(left, func(_, v string) string { return v }))
	has := func(digit string) func(_, v string) bool {
		return func(_, v string) bool { return strings.Contains(v, digit) }
	}
	for i, branch := range left.Branch(has("1"), has("2")) {
		to(o, fmt.Sprint("branch-", i), branch)
	}
	to(o, "merge", left.Merge(o.right))
	to(o, "int", streams.MapValues(left, func(_, v string) int32 { return int32(number(v) - 20) }))
	to(o, "double", streams.MapValues(left, func(_, v string) float64 { return float64(number(v)-20) / float64(number(v)%5) }))
	to(o, "partition", streams.MapValues(left, func(_, v string) int32 {
		_, place, _ := text{}.Encode(record{Key: strings.Repeat(v+"é", int(number(v)%7))}, 1000)
		return place.Index
	}))
}

func (o *operators) addAggregations() {
	grouped, keyed := o.right.GroupByKey(), o.left.GroupByKey()
	to(o, "count", streams.Count(grouped, "count").Stream())
	to(o, "reduce", streams.Reduce(grouped, "reduce", func(sum, v string) string { return v + strconv.Itoa(len(sum)) }).Stream())
	to(o, "aggregate", streams.Aggregate(grouped, "aggregate", streams.Aggregator[string, string, int64]{
		Init: func() int64 { return 100 }, Add: func(_, v string, sum int64) int64 { return sum + number(v) },
	}).Stream())
	to(o, "group-by", streams.Count(streams.GroupBy(o.left, func(_, v string) string { return v[:1] }), "group-by").Stream())

	tumbling, hopping, sessions := streams.Tumbling(40*ms).Grace(9*ms), streams.Hopping(40*ms, 15*ms).Grace(20*ms), streams.Sessions(15*ms).Grace(10*ms)
	count := func(name string, g *streams.Grouped[string, string, string], windows streams.Windows) {
		to(o, name, streams.Count(streams.WindowedBy(g, windows), name).Stream())
	}
	count("tumbling", grouped, tumbling)
	to(o, "hopping", streams.Reduce(streams.WindowedBy(keyed, hopping), "hopping", pair).Stream())
	count("sessions", grouped, sessions)
	to(o, "sessions-reduce", streams.Reduce(streams.WindowedBy(keyed, sessions), "sessions-reduce", pair).Stream())
	count("tumbling-final", keyed, tumbling.Final())
	count("hopping-final", keyed, hopping.Final())
	count("sessions-final", keyed, sessions.Final())
}

func (o *operators) addJoins() {
	left, right, rows := o.left, o.right, o.rows
	to(o, "join", streams.Join(left, right, "join", streams.Within(20*ms, 100*ms), pair))
	to(o, "join-lopsided", streams.Join(left, right, "lopsided", streams.JoinWindow{Before: 4 * ms, After: 20 * ms, Grace: 100 * ms}, pair))
	to(o, "left-join", streams.LeftJoin(left, right, "left-join", streams.Within(30*ms, 31*ms), pairOrNone))
	to(o, "join-table", streams.JoinTable(left, rows, "join-table", pair))
	to(o, "left-join-table", streams.LeftJoinTable(left, rows, "left-join-table", pairOrNone))
	to(o, "join-table-rekeyed", streams.JoinTable(streams.SelectKey(left, func(_, v string) string { return "k" + v[:1] }), rows, "rekeyed", pair))
	to(o, "join-tables", streams.JoinTables(rows, o.others, pair).Stream())
	to(o, "left-join-tables", streams.LeftJoinTables(rows, o.others, pairOrNone).Stream())
}

// drawInputs makes lines for Operators.java. Times are even, so none is just on a session's closing edge.
func drawInputs(seed uint64) (lines []string) {
	random, nowMs := rand.New(rand.NewPCG(seed, 0)), 0
	for range 150 {
		topic := []string{"left", "left", "left", "right", "right", "right", "rows", "others", "ticks"}[random.IntN(9)]
		key, value := fmt.Sprint("k", 1+random.IntN(3)), strconv.Itoa(random.IntN(40))
		if draw := random.IntN(20); draw == 0 && topic != "ticks" {
			key = "-"
		} else if draw < 4 && topic != "ticks" && topic != "left" {
			value = "-"
		}
		nowMs += 2 * []int{0, 1, 2, 3, 12}[random.IntN(5)]
		lines = append(lines, fmt.Sprint(topic, " ", key, " ", value, " ", max(nowMs-2*random.IntN([]int{1, 5, 16}[random.IntN(3)]), 0)))
	}
	return append(lines, "left last 0 100000") // which closes every window
}

// A transcript is each output topic's records, as a key, a value and a time.
type transcript map[string][]string

func runOurs(t *testing.T, lines []string) transcript {
	o := newOperators()
	topology, err := o.Build()
	rig.Must(t, err)
	driver, err := streams.NewDriver(topology, streams.Config{}, 1)
	rig.Must(t, err)
	for _, line := range lines {
		words := strings.Fields(line)
		r := record{Key: words[1], NoKey: words[1] == "-", Value: words[2], NoValue: words[2] == "-", TimestampMs: number(words[3])}
		rig.Must(t, streams.Pipe(driver, text{Name: words[0]}, r))
	}
	hex := func(data string, null bool) string {
		if null {
			return "-"
		}
		return fmt.Sprintf("x%x", data)
	}
	written := transcript{}
	for _, name := range o.outputs {
		records, err := streams.Read(driver, text{Name: name})
		rig.Must(t, err)
		written[name] = []string{}
		for _, r := range records {
			written[name] = append(written[name], fmt.Sprint(hex(r.Key, r.NoKey), " ", hex(r.Value, r.NoValue), " ", r.TimestampMs))
		}
	}
	return written
}

// essence leaves out what the two need not agree on. Of most operators that is nothing.
func essence(topic string, records []string) []string {
	switch topic {
	case "left-join", "tumbling-final", "hopping-final", "sessions-final": // the order in which what is due comes out
		return slices.Sorted(slices.Values(records))
	case "sessions", "sessions-reduce": // the deletion of a session that is put back at once
		var kept []string
		for i, change := range records {
			if key, rest, _ := strings.Cut(change, " "); rest[0] != '-' || !strings.HasPrefix(records[i+1], key+" ") {
				kept = append(kept, change)
			}
		}
		return kept
	case "table-filter", "join-tables", "left-join-tables": // the deletion of a row that is not there
		present := map[string]bool{}
		return slices.DeleteFunc(records, func(change string) bool {
			key, rest, _ := strings.Cut(change, " ")
			was := present[key]
			present[key] = rest[0] != '-'
			return !was && !present[key]
		})
	}
	return records
}

func TestEachOperatorGivesWhatKafkaStreamsGives(t *testing.T) {
	rig.Need(t, rig.KafkaStreams)
	t.Parallel()
	rounds, classes := uint64(5), t.TempDir()
	if rig.Long {
		rounds = 60
	}
	var script strings.Builder
	for seed := range rounds {
		script.WriteString(strings.Join(drawInputs(seed), "\n") + "\n\n")
	}
	rig.Run(t, rig.KafkaStreams.Compile(classes, "testdata/Operators.java"))
	java := rig.KafkaStreams.Java(classes, "Operators", t.TempDir())
	java.Stdin = strings.NewReader(script.String())
	outputs := strings.Split(rig.Run(t, java), "\n\n")
	for seed := range rounds {
		ours, theirs := runOurs(t, drawInputs(seed)), transcript{}
		for line := range strings.SplitSeq(outputs[seed], "\n") {
			topic, rest, _ := strings.Cut(line, " ")
			theirs[topic] = append(theirs[topic], rest)
		}
		if diff := cmp.Diff(slices.Sorted(maps.Keys(theirs)), slices.Sorted(maps.Keys(ours))); diff != "" {
			t.Fatalf("seed %d, the topics that Java has written to -, and ours +:\n%s", seed, diff)
		}
		for _, topic := range slices.Sorted(maps.Keys(ours)) {
			if diff := cmp.Diff(essence(topic, theirs[topic]), essence(topic, ours[topic])); diff != "" {
				t.Errorf("seed %d, %s, -Java +ours:\n%s", seed, topic, diff)
			}
		}
	}
}
