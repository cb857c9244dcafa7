package workload

import (
	"fmt"
	"strconv"
	"time"

	"odradek/node/client"
	"odradek/node/streams"
	"odradek/node/streams/schemas"
	"odradek/node/streams/serde"
	"odradek/sim/internal/plan"
)

// The shop is the stream application that streamers run unless a user gives another. Its inputs
// are numbers under customers' names. Each result depends only on the order within a partition,
// so plain loops over the inputs say what must come out, whatever has failed meanwhile.
const (
	// shopEpochMs is when runs start, so that no result is old enough for retention.
	shopEpochMs                = 1_893_456_000_000
	windowMs, graceMs, reachMs = 200, 30, 60
	settleEvery, kinds         = 4, 5
)

// eventMs puts every third number out of order.
func eventMs(number int) int64 {
	if number%3 == 0 {
		number -= number % 11
	}
	return shopEpochMs + 10*int64(number)
}

func shopInput(name string) streams.Topic[string, int] {
	return streams.Topic[string, int]{
		Name:      name,
		Value:     serde.Of(func(n int) ([]byte, error) { return []byte(strconv.Itoa(n)), nil }, func(text []byte) (int, error) { return strconv.Atoi(string(text)) }),
		EventTime: func(r streams.Record[string, int]) int64 { return eventMs(r.Value) },
	}
}

// shopTopology has each kind of state: a processor's, a window's, a join's, and one behind a repartition topic.
func shopTopology(withRegistry bool) (_ *streams.Topology, tallies *streams.Table[int32, int64]) {
	b, results := streams.NewBuilder(), streams.Topic[string, string]{Name: plan.ShopResults}
	orders, payments := streams.From(b, shopInput(plan.ShopOrders)), streams.From(b, shopInput(plan.ShopPayments))

	sums := serde.Long()
	if withRegistry {
		sums = must(schemas.Avro[int64](`"long"`))
	}
	tabs := streams.NewStore(b, "tabs", serde.String(), sums)
	streams.Process(orders, "settle", func(c *streams.Context, forward func(streams.Record[string, string])) func(streams.Record[string, int]) error {
		open := tabs.Open(c)
		return func(r streams.Record[string, int]) error {
			tab, _ := open.Get(r.Key)
			if tab += int64(r.Value); r.Value%settleEvery == 0 {
				open.Delete(r.Key)
			} else {
				open.Put(r.Key, tab)
			}
			forward(streams.Record[string, string]{Key: r.Key, Value: fmt.Sprint("tab ", tab, " after ", r.Value), TimestampMs: r.TimestampMs})
			return nil
		}
	}, tabs).To(results)

	windows := streams.Tumbling(windowMs * time.Millisecond).Grace(graceMs * time.Millisecond).Final()
	streams.Map(streams.Count(streams.WindowedBy(orders.GroupByKey(), windows), "rush").Stream(), func(w streams.Windowed[string], count int64) (string, string) {
		return w.Key, fmt.Sprint("count ", count, " until ", w.EndMs-shopEpochMs)
	}).To(results)

	streams.Join(orders, payments, "paid", streams.Within(reachMs*time.Millisecond, time.Hour), func(order, payment int) string {
		return fmt.Sprint("pair ", order, " and ", payment)
	}).To(results)

	tallies = streams.Count(streams.GroupBy(orders, func(_ string, n int) int32 { return int32(n % kinds) }), "tallies")
	streams.Map(tallies.Coalesce().Stream(), func(kind int32, count int64) (string, string) { return tallyKey(kind), strconv.FormatInt(count, 10) }).To(results)

	return must(b.Build()), tallies
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tallyKey(kind int32) string { return fmt.Sprint("kind", kind) }

// books are what the shop must make of its inputs.
type books struct {
	results []string // each a key and a value, but for the tallies
	tallies [kinds]int64
}

func (b *books) expect(key []byte, value ...any) {
	b.results = append(b.results, string(key)+": "+fmt.Sprint(value...))
}

// reckon adds one partition of each input.
func (b *books) reckon(orders, payments []client.Record) {
	type window struct {
		customer string
		endMs    int64
	}
	var windows []window
	tabs, counts, nowMs := map[string]int{}, map[window]int{}, int64(0)
	for _, r := range orders {
		n, err := strconv.Atoi(string(r.Value))
		if err != nil {
			b.expect(r.Key, string(r.Value)) // as a dead letter
			continue
		}
		customer, ms := string(r.Key), eventMs(n)
		tabs[customer] += n
		if b.expect(r.Key, "tab ", tabs[customer], " after ", n); n%settleEvery == 0 {
			tabs[customer] = 0
		}
		nowMs = max(nowMs, ms)
		if w := (window{customer, (ms/windowMs + 1) * windowMs}); w.endMs+graceMs > nowMs {
			if counts[w]++; counts[w] == 1 {
				windows = append(windows, w)
			}
		}
		for _, p := range payments {
			if m, _ := strconv.Atoi(string(p.Value)); string(p.Key) == customer && max(eventMs(m)-ms, ms-eventMs(m)) <= reachMs {
				b.expect(r.Key, "pair ", n, " and ", m)
			}
		}
		b.tallies[n%kinds]++
	}
	for _, w := range windows {
		if w.endMs+graceMs <= nowMs {
			b.expect([]byte(w.customer), "count ", counts[w], " until ", w.endMs-shopEpochMs)
		}
	}
}
