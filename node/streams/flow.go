package streams

import (
	"slices"

	"odradek/node/streams/serde"
)

// A sink takes the records of one task. It reports a failure to that task.
type sink[K, V any] = func(Record[K, V])

// An outlet is where an operator's records leave it. Each task opens its own chain of sinks from the taps.
type outlet[K, V any] struct {
	taps []func(*task) sink[K, V]
}

// open returns the one sink of a task, however many operators lead here.
func (o *outlet[K, V]) open(t *task) sink[K, V] {
	if opened, ok := t.opened[o].(sink[K, V]); ok {
		return opened
	}
	sinks := make([]sink[K, V], len(o.taps))
	for i, tap := range o.taps {
		sinks[i] = tap(t)
	}
	all := func(r Record[K, V]) {
		for _, next := range sinks {
			if t.err == nil {
				next(r)
			}
		}
	}
	t.opened[o] = all
	return all
}

// A flow is an outlet, with what is known of the records that leave it.
type flow[K, V any] struct {
	part   *part
	out    *outlet[K, V]
	keys   keying[K]
	values serde.Serde[V] // or nil
	// rekeyed says that a record may be in another partition than its key's.
	rekeyed bool
}

func (f flow[K, V]) tap(open func(*task) sink[K, V]) {
	f.part.builder.mustBeOpen()
	f.out.taps = append(f.out.taps, open)
}

// feed adds an operator between two flows.
func feed[K, V, K2, V2 any](from flow[K, V], to flow[K2, V2], open func(t *task, next sink[K2, V2]) sink[K, V]) {
	to.part.unite(from.part)
	from.tap(func(t *task) sink[K, V] { return open(t, to.out.open(t)) })
}

// derive adds an operator that keeps the keys.
func derive[K, V, V2 any](from flow[K, V], open func(t *task, next sink[K, V2]) sink[K, V]) flow[K, V2] {
	to := flow[K, V2]{from.part, &outlet[K, V2]{}, from.keys, inherit[V2](from.values), from.rekeyed}
	feed(from, to, open)
	return to
}

// rekey adds an operator that makes new keys.
func rekey[K, V, K2, V2 any](from flow[K, V], open func(t *task, next sink[K2, V2]) sink[K, V]) flow[K2, V2] {
	to := flow[K2, V2]{from.part, &outlet[K2, V2]{}, keying[K2]{serde: inherit[K2](from.keys.serde)}, inherit[V2](from.values), true}
	feed(from, to, open)
	return to
}

// read starts a part at a source.
func read[K, V any](b *Builder, s *source, topic Topic[K, V]) flow[K, V] {
	b.mustBeOpen()
	s.part, b.sources = b.newPart(), append(b.sources, s)
	f := flow[K, V]{part: s.part, out: &outlet[K, V]{}, keys: topic.keying(), values: topic.Value}
	s.open = func(t *task) reader { return newReader(t, s.topic(t.layout.application), topic, f.out.open(t)) }
	return f
}

func readTopic[K, V any](b *Builder, topic Topic[K, V], table bool) flow[K, V] {
	b.checkTopic(topic.Name)
	topic.Key, topic.Value = need(b, inherit[K](topic.Key), topic.Name, "keys"), need(b, inherit[V](topic.Value), topic.Name, "values")
	return read(b, &source{name: topic.Name, table: table}, topic)
}

func (f flow[K, V]) write(topic Topic[K, V]) {
	b := f.part.builder
	b.checkTopic(topic.Name)
	keys := keying[K]{serde: need(b, either(topic.Key, f.keys.serde), topic.Name, "keys"), partitioner: topic.Partitioner}
	values := need(b, either(topic.Value, f.values), topic.Name, "values")
	f.tap(func(t *task) sink[K, V] { return newWriter(t, topic.Name, keys, values) })
	if !slices.Contains(b.sinks, topic.Name) {
		b.sinks = append(b.sinks, topic.Name)
	}
}

// repartition sends the records through a topic, to the tasks of their keys.
func (f flow[K, V]) repartition(name string, partitions int32) flow[K, V] {
	b := f.part.builder
	topic := Topic[K, V]{Key: need(b, f.keys.serde, name, "keys"), Value: need(b, f.values, name, "values"), Partitioner: f.keys.partitioner}
	s := &source{name: name, writer: f.part, partitions: partitions}
	f.tap(func(t *task) sink[K, V] { return newWriter(t, s.topic(t.layout.application), f.keys, f.values) })
	return read(b, s, topic)
}

// byKey repartitions if that is needed.
func (f flow[K, V]) byKey(name string) flow[K, V] {
	if !f.rekeyed {
		return f
	}
	return f.repartition(name, 0)
}

// beside is byKey for a flow that must meet the keys of another.
func (f flow[K, V]) beside(keys keying[K], name string) flow[K, V] {
	if f.rekeyed {
		f.keys = keys
	}
	return f.byKey(name)
}
