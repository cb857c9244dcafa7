package streams

import "odradek/node/streams/serde"

// Grouped is records on their way to [Count], [Reduce] or [Aggregate].
// R is the key of the result: K, or after [WindowedBy] a [Windowed] K.
type Grouped[K, V, R any] struct {
	flow    flow[K, V]
	windows Windows
	// swaps is set for a table, whose rows leave groups too. It is given the flow with its final serdes.
	swaps func(name string, rows flow[K, V]) flow[K, swap[V]]
}

// GroupByKey groups the records by their keys. Those without one are dropped.
func (s *Stream[K, V]) GroupByKey() *Grouped[K, V, K] { return &Grouped[K, V, K]{flow: s.flow} }

// GroupBy groups the records by a new key.
func GroupBy[K, V, K2 any](s *Stream[K, V], choose func(K, V) K2) *Grouped[K2, V, K2] {
	return SelectKey(s, choose).GroupByKey()
}

// WithKeys is the group with a serde for its keys.
func (g *Grouped[K, V, R]) WithKeys(keys serde.Serde[K]) *Grouped[K, V, R] {
	with := *g
	with.flow.keys.serde = keys
	return &with
}

// WithValues is the group with a serde for its values.
func (g *Grouped[K, V, R]) WithValues(values serde.Serde[V]) *Grouped[K, V, R] {
	with := *g
	with.flow.values = values
	return &with
}

// An Aggregator folds a group's values into an A. Its functions may change the A that they are given.
type Aggregator[K, V, A any] struct {
	// Init makes the A of an empty group. Without it that is the zero value.
	Init func() A
	Add  func(key K, value V, sum A) A
	// Subtract undoes Add. It is needed for [GroupTableBy].
	Subtract func(key K, value V, sum A) A
	// Merge joins two sums, the earlier first. It is needed for [Sessions].
	Merge func(key K, earlier, later A) A
	// Serde defaults to Java's.
	Serde serde.Serde[A]

	// first, if set, makes an A of a group's first value, in place of Init and Add.
	first func(V) A
}

func (a *Aggregator[K, V, A]) empty() (sum A) {
	if a.Init != nil {
		return a.Init()
	}
	return sum
}

func (a *Aggregator[K, V, A]) add(key K, value V, sum A, found bool) A {
	switch {
	case found:
	case a.first != nil:
		return a.first(value)
	default:
		sum = a.empty()
	}
	return a.Add(key, value, sum)
}

// Count counts each group's records.
func Count[K, V, R any](g *Grouped[K, V, R], name string) *Table[R, int64] {
	return Aggregate(g, name, Aggregator[K, V, int64]{
		Add:      func(_ K, _ V, n int64) int64 { return n + 1 },
		Subtract: func(_ K, _ V, n int64) int64 { return n - 1 },
		Merge:    func(_ K, a, b int64) int64 { return a + b },
		Serde:    serde.Long(),
	})
}

// Reduce combines each group's values, in their order. A grouped table needs [Aggregate], which can subtract.
func Reduce[K, V, R any](g *Grouped[K, V, R], name string, combine func(sum, value V) V) *Table[R, V] {
	return Aggregate(g, name, Aggregator[K, V, V]{
		first: func(value V) V { return value },
		Add:   func(_ K, value, sum V) V { return combine(sum, value) },
		Merge: func(_ K, earlier, later V) V { return combine(earlier, later) },
		Serde: g.flow.values,
	})
}

// Aggregate folds each group's values. Records without a value are dropped, except in
// windows, where, as in Kafka Streams, Count and Aggregate take them as zero values.
func Aggregate[K, V, R, A any](g *Grouped[K, V, R], name string, a Aggregator[K, V, A]) *Table[R, A] {
	b := g.flow.part.builder
	b.claim(name)
	switch a.Serde = either(a.Serde, inherit[A](g.flow.values)); {
	case a.Add == nil:
		b.refuse("%q needs an Aggregator with Add", name)
	case g.swaps != nil && a.Subtract == nil:
		b.refuse("%q groups a table, so it needs an Aggregator with Subtract", name)
	case g.windows.kind == sessions && a.Merge == nil:
		b.refuse("%q has sessions, so it needs an Aggregator with Merge", name)
	}
	var table any // the constructors of a Grouped see to it that R fits
	switch {
	case g.windows.kind == sessions:
		table = aggregateSessions(g.flow.byKey(name), name, g.windows, &a)
	case g.windows.kind == hopping:
		table = aggregateWindows(g.flow.byKey(name), name, g.windows, &a)
	case g.swaps != nil:
		table = aggregateSwaps(g.swaps(name, g.flow), name, &a)
	default:
		table = aggregateAll(g.flow.byKey(name), name, &a)
	}
	return table.(*Table[R, A])
}

func aggregateAll[K, V, A any](f flow[K, V], name string, a *Aggregator[K, V, A]) *Table[K, A] {
	return fold(f, name, a.Serde, func(r Record[K, V], sum A, found bool) A { return a.add(r.Key, r.Value, sum, found) })
}

// fold keeps one A for each key.
func fold[K, V, A any](f flow[K, V], name string, sums serde.Serde[A], step func(r Record[K, V], sum A, found bool) A) *Table[K, A] {
	store := newStore(f.part, name, f.keys, sums)
	return store.table(derive(f, func(t *task, next sink[K, A]) sink[K, V] {
		s := store.open(t)
		return func(r Record[K, V]) {
			if r.NoKey || r.NoValue {
				return
			}
			key := s.keys.encode(r.Key)
			sum, sinceMs, found := s.at(key)
			if sum = step(r, sum, found); found {
				r.TimestampMs = max(r.TimestampMs, sinceMs)
			}
			s.bytes.Put(key, s.values.encode(sum), r.TimestampMs)
			next(withValue(r, sum))
		}
	}))
}
