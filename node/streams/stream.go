package streams

import "odradek/node/streams/serde"

// A Stream is records that each stand for an event. It may feed any number of operators.
//
// It knows the serdes of its keys and values for as long as their types stay the
// same, and always for Java's five types. It needs them where records are stored.
type Stream[K, V any] struct{ flow flow[K, V] }

// From reads a topic as a stream.
func From[K, V any](b *Builder, topic Topic[K, V]) *Stream[K, V] {
	return &Stream[K, V]{readTopic(b, topic, false)}
}

// To writes the stream to a topic. A record without a key stays in the partition of its task's number.
func (s *Stream[K, V]) To(topic Topic[K, V]) { s.flow.write(topic) }

// WithKeys is the stream with a serde for its keys.
func (s *Stream[K, V]) WithKeys(keys serde.Serde[K]) *Stream[K, V] {
	f := s.flow
	f.keys.serde = keys
	return &Stream[K, V]{f}
}

// WithValues is the stream with a serde for its values.
func (s *Stream[K, V]) WithValues(values serde.Serde[V]) *Stream[K, V] {
	f := s.flow
	f.values = values
	return &Stream[K, V]{f}
}

// Filter keeps the records that pass.
func (s *Stream[K, V]) Filter(keep func(K, V) bool) *Stream[K, V] {
	return &Stream[K, V]{derive(s.flow, func(_ *task, next sink[K, V]) sink[K, V] {
		return func(r Record[K, V]) {
			if keep(r.Key, r.Value) {
				next(r)
			}
		}
	})}
}

// DropNulls leaves out the records without a value, which most operators show to their function as the zero value.
func (s *Stream[K, V]) DropNulls() *Stream[K, V] {
	return &Stream[K, V]{derive(s.flow, func(_ *task, next sink[K, V]) sink[K, V] {
		return func(r Record[K, V]) {
			if !r.NoValue {
				next(r)
			}
		}
	})}
}

// Peek shows each record to a function. After a failure it may be shown again, whatever the guarantee.
func (s *Stream[K, V]) Peek(look func(K, V)) *Stream[K, V] {
	return s.Filter(func(key K, value V) bool {
		look(key, value)
		return true
	})
}

// Branch gives each record to the first test that it passes. There is one more stream than tests, for the rest.
func (s *Stream[K, V]) Branch(tests ...func(K, V) bool) []*Stream[K, V] {
	branches := make([]*Stream[K, V], len(tests)+1)
	for i := range branches {
		f := s.flow
		f.out = &outlet[K, V]{}
		branches[i] = &Stream[K, V]{f}
	}
	s.flow.tap(func(t *task) sink[K, V] {
		sinks := make([]sink[K, V], len(branches))
		for i, branch := range branches {
			sinks[i] = branch.flow.out.open(t)
		}
		return func(r Record[K, V]) {
			i := 0
			for i < len(tests) && !tests[i](r.Key, r.Value) {
				i++
			}
			sinks[i](r)
		}
	})
	return branches
}

// Merge is the records of this stream and of the others.
func (s *Stream[K, V]) Merge(others ...*Stream[K, V]) *Stream[K, V] {
	pass := func(_ *task, next sink[K, V]) sink[K, V] { return next }
	merged := derive(s.flow, pass)
	for _, other := range others {
		feed(other.flow, merged, pass)
		merged.rekeyed = merged.rekeyed || other.flow.rekeyed
		merged.keys.serde, merged.values = either(merged.keys.serde, other.flow.keys.serde), either(merged.values, other.flow.values)
	}
	return &Stream[K, V]{merged}
}

// Repartition sends the stream through a topic of its own, which operators with state do by
// themselves after a change of keys. With 0 partitions the number is chosen, and with a nil partitioner Java's.
func (s *Stream[K, V]) Repartition(name string, partitions int32, partitioner Partitioner[K]) *Stream[K, V] {
	f := s.flow
	if f.part.builder.claim(name); partitions < 0 {
		f.part.builder.refuse("%q cannot have %d partitions", name, partitions)
	}
	f.keys.partitioner = partitioner
	return &Stream[K, V]{f.repartition(name, partitions)}
}

// MapValues changes the values. A record without one passes as it is.
func MapValues[K, V, V2 any](s *Stream[K, V], change func(K, V) V2) *Stream[K, V2] {
	return &Stream[K, V2]{derive(s.flow, func(_ *task, next sink[K, V2]) sink[K, V] {
		return func(r Record[K, V]) {
			if r.NoValue {
				next(withoutValue[V2](r))
			} else {
				next(withValue(r, change(r.Key, r.Value)))
			}
		}
	})}
}

// FlatMapValues makes any number of values of each. A record without one passes as it is.
func FlatMapValues[K, V, V2 any](s *Stream[K, V], split func(K, V) []V2) *Stream[K, V2] {
	return &Stream[K, V2]{derive(s.flow, func(_ *task, next sink[K, V2]) sink[K, V] {
		return func(r Record[K, V]) {
			if r.NoValue {
				next(withoutValue[V2](r))
				return
			}
			for _, value := range split(r.Key, r.Value) {
				next(withValue(r, value))
			}
		}
	})}
}

// SelectKey gives each record a new key.
func SelectKey[K, V, K2 any](s *Stream[K, V], choose func(K, V) K2) *Stream[K2, V] {
	return &Stream[K2, V]{rekey(s.flow, func(_ *task, next sink[K2, V]) sink[K, V] {
		return func(r Record[K, V]) {
			rekeyed := withPair(r, choose(r.Key, r.Value), r.Value)
			rekeyed.NoValue = r.NoValue
			next(rekeyed)
		}
	})}
}

// Map gives each record a new key and a new value.
func Map[K, V, K2, V2 any](s *Stream[K, V], change func(K, V) (K2, V2)) *Stream[K2, V2] {
	return &Stream[K2, V2]{rekey(s.flow, func(_ *task, next sink[K2, V2]) sink[K, V] {
		return func(r Record[K, V]) {
			key, value := change(r.Key, r.Value)
			next(withPair(r, key, value))
		}
	})}
}

// FlatMap makes any number of records of each.
func FlatMap[K, V, K2, V2 any](s *Stream[K, V], split func(K, V) []Pair[K2, V2]) *Stream[K2, V2] {
	return &Stream[K2, V2]{rekey(s.flow, func(_ *task, next sink[K2, V2]) sink[K, V] {
		return func(r Record[K, V]) {
			for _, pair := range split(r.Key, r.Value) {
				next(withPair(r, pair.Key, pair.Value))
			}
		}
	})}
}
