package streams

import "odradek/node/streams/serde"

// A Table is the latest value of each key. Its changes flow on as records, and [Table.Get] reads it.
type Table[K, V any] struct {
	flow flow[K, V]
	// lookup opens a task's way to the values. A derived table has no store, and asks its parents.
	lookup func(*task) lookup[K, V]
	// windows is nil unless K is a [Windowed].
	windows func(*task) windowLister[K]
}

// A lookup finds a key's value, and the event time of that.
type lookup[K, V any] = func(K) (value V, timestampMs int64, found bool)

// TableFrom reads a topic as a table, whose store has the topic's name.
func TableFrom[K, V any](b *Builder, topic Topic[K, V]) *Table[K, V] {
	return (&Stream[K, V]{readTopic(b, topic, true)}).ToTable(topic.Name)
}

// ToTable takes each record as its key's new value. One without a key is dropped.
func (s *Stream[K, V]) ToTable(name string) *Table[K, V] {
	s.flow.part.builder.claim(name)
	f := s.flow.byKey(name)
	store := newStore(f.part, name, f.keys, f.values)
	return store.table(derive(f, func(t *task, next sink[K, V]) sink[K, V] {
		values := store.open(t)
		return func(r Record[K, V]) {
			switch {
			case r.NoKey:
				return
			case r.NoValue:
				values.Delete(r.Key)
			default:
				values.put(r.Key, r.Value, r.TimestampMs)
			}
			next(r)
		}
	}))
}

// Stream is the table's changes. A deletion is a record without a value.
func (t *Table[K, V]) Stream() *Stream[K, V] { return &Stream[K, V]{t.flow} }

// Filter is the table without the rows that fail. Each change that fails flows on as a deletion.
func (t *Table[K, V]) Filter(keep func(K, V) bool) *Table[K, V] {
	return transformRows(t, func(key K, value V) (V, bool) { return value, keep(key, value) })
}

// MapTable changes a table's values. The function is called again whenever the result is read.
func MapTable[K, V, V2 any](t *Table[K, V], change func(K, V) V2) *Table[K, V2] {
	return transformRows(t, func(key K, value V) (V2, bool) { return change(key, value), true })
}

func transformRows[K, V, V2 any](from *Table[K, V], change func(K, V) (V2, bool)) *Table[K, V2] {
	f := derive(from.flow, func(_ *task, next sink[K, V2]) sink[K, V] {
		return func(r Record[K, V]) {
			if !r.NoValue {
				if value, kept := change(r.Key, r.Value); kept {
					next(withValue(r, value))
					return
				}
			}
			next(withoutValue[V2](r))
		}
	})
	return &Table[K, V2]{f, func(t *task) lookup[K, V2] {
		parent := from.lookup(t)
		return func(key K) (changed V2, _ int64, _ bool) {
			value, timestampMs, found := parent(key)
			if found {
				changed, found = change(key, value)
			}
			return changed, timestampMs, found
		}
	}, from.windows}
}

// heldOverhead is a guess at the memory of a record that is held back.
const heldOverhead = 160

// Coalesce holds the table's changes back until the next commit, and passes on only the
// last of each key. It is Kafka Streams' record cache: less output, of the same final values.
func (t *Table[K, V]) Coalesce() *Table[K, V] {
	b := t.flow.part.builder
	b.serial++
	order, by := b.serial, t.flow.keys
	return &Table[K, V]{derive(t.flow, func(t *task, next sink[K, V]) sink[K, V] {
		var held []Record[K, V]
		places, keys := map[string]int{}, by.stored(t)
		t.beforeCommit(order, func() {
			for _, r := range held {
				t.timestampMs = r.TimestampMs
				next(r)
			}
			clear(places)
			clear(held)
			held = held[:0]
		})
		return func(r Record[K, V]) {
			key := keys.encode(r.Key)
			if i, ok := places[string(key)]; ok {
				held[i] = r
				return
			}
			places[string(key)], held = len(held), append(held, r)
			t.heldBytes += len(key) + heldOverhead
		}
	}), t.lookup, t.windows}
}

// WithValues is the table with a serde for its values.
func (t *Table[K, V]) WithValues(values serde.Serde[V]) *Table[K, V] {
	with := *t
	with.flow.values = values
	return &with
}
