package streams

import (
	"iter"

	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/internal/state"
	"odradek/node/streams/serde"
)

// A Store is state for processors. Each task has its own part of it, backed by a changelog.
type Store[K, V any] struct {
	plan   *storePlan
	keys   keying[K]
	values serde.Serde[V]
}

// NewStore adds a store, for [Process] to be given. A nil serde stands for Java's.
func NewStore[K, V any](b *Builder, name string, keys serde.Serde[K], values serde.Serde[V]) *Store[K, V] {
	b.mustBeOpen()
	b.claim(name)
	return newStore(b.newPart(), name, keying[K]{serde: inherit[K](keys)}, inherit[V](values))
}

func newStore[K, V any](p *part, name string, keys keying[K], values serde.Serde[V]) *Store[K, V] {
	need(p.builder, keys.serde, name, "keys")
	keys.store = p.newStore(name)
	return &Store[K, V]{keys.store, keys, need(p.builder, values, name, "values")}
}

// An AnyStore is a [Store] of any types.
type AnyStore interface {
	planned() *storePlan
	// prepare has the registry asked for the store's schemas before a processor needs them.
	prepare(*task)
}

func (s *Store[K, V]) planned() *storePlan { return s.plan }
func (s *Store[K, V]) prepare(t *task)     { s.open(t) }

// placeBy lets a query find a key's task.
func (s *Store[K, V]) placeBy(partitioner Partitioner[K]) {
	if partitioner != nil {
		s.keys.partitioner = partitioner
	}
}

// Open returns the task's part of a store, which must have been given to [Process].
func (s *Store[K, V]) Open(c *Context) *KeyValues[K, V] { return s.open(c.task) }

func (s *Store[K, V]) open(t *task) *KeyValues[K, V] {
	topic := s.plan.topic(t.layout.application)
	return &KeyValues[K, V]{t, t.store(s.plan), s.keys.stored(t), newCodec(t, s.values, topic+ofValues, catalog.Stores)}
}

// table is the store as the table whose changes are a flow.
func (s *Store[K, V]) table(changes flow[K, V]) *Table[K, V] {
	changes.keys, changes.values = s.keys, s.values
	return &Table[K, V]{flow: changes, lookup: func(t *task) lookup[K, V] { return s.open(t).get }}
}

// KeyValues is one task's part of a [Store]. If a serde or the disk fails, it
// acts as if it were empty, and the instance stops before anything is committed.
type KeyValues[K, V any] struct {
	task   *task
	bytes  *state.Store
	keys   *codec[K]
	values *codec[V]
}

// Get returns a copy of a key's value.
func (s *KeyValues[K, V]) Get(key K) (value V, found bool) {
	value, _, found = s.get(key)
	return value, found
}

func (s *KeyValues[K, V]) get(key K) (V, int64, bool) { return s.at(s.keys.encode(key)) }

// at is get for the operators that make their own keys.
func (s *KeyValues[K, V]) at(key []byte) (value V, timestampMs int64, found bool) {
	data, timestampMs, found := s.bytes.Get(key)
	if found {
		value, found = s.values.decode(data)
	}
	return value, timestampMs, found
}

// Put sets a key's value.
func (s *KeyValues[K, V]) Put(key K, value V) { s.put(key, value, s.task.timestampMs) }

func (s *KeyValues[K, V]) put(key K, value V, timestampMs int64) {
	s.bytes.Put(s.keys.encode(key), s.values.encode(value), timestampMs)
}

// Delete removes a key.
func (s *KeyValues[K, V]) Delete(key K) { s.bytes.Delete(s.keys.encode(key), s.task.timestampMs) }

// All gives the entries in the order of their keys' bytes. The loop may change the store, and may not be shown that.
func (s *KeyValues[K, V]) All() iter.Seq2[K, V] { return s.decoded(s.bytes.Range(nil, nil)) }

// Range is All from one key on, and below another.
func (s *KeyValues[K, V]) Range(from, below K) iter.Seq2[K, V] {
	first := append([]byte{}, s.keys.encode(from)...)
	return s.decoded(s.bytes.Range(first, s.keys.encode(below)))
}

func (s *KeyValues[K, V]) decoded(entries iter.Seq[state.Entry]) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for e := range entries {
			key, keyOK := s.keys.decode(e.Key)
			value, valueOK := s.values.decode(e.Value)
			if !keyOK || !valueOK || !yield(key, value) {
				return
			}
		}
	}
}
