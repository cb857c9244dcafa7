package streams

import (
	"bytes"
	"encoding/binary"
	"time"

	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/internal/state"
	"odradek/node/streams/serde"
)

// A JoinWindow says which records of two streams meet: the right one is at
// most Before earlier than the left one, and at most After later.
type JoinWindow struct {
	Before, After time.Duration
	// Grace is how much longer records are kept, for partners that are out of order.
	Grace time.Duration
}

// Within is a window of the same reach to both sides.
func Within(reach, grace time.Duration) JoinWindow { return JoinWindow{reach, reach, grace} }

// Join pairs each record with every record of the other stream that has its key and is in the window.
func Join[K, V, O, R any](left *Stream[K, V], right *Stream[K, O], name string, window JoinWindow, join func(V, O) R) *Stream[K, R] {
	return joinStreams(left.flow, right.flow, name, window, inner(join))
}

// LeftJoin is [Join] that also joins a left record with nil, if it has
// found no partner when its window and the grace have passed, or if it has no key.
func LeftJoin[K, V, O, R any](left *Stream[K, V], right *Stream[K, O], name string, window JoinWindow, join func(V, *O) R) *Stream[K, R] {
	return joinStreams(left.flow, right.flow, name, window, joiner[V, O, R]{join, true})
}

const (
	// leftTag and rightTag are followed by the key and a stamp: the time and a serial number. The value is the record's.
	leftTag  = 1
	rightTag = 2
	// keptTag and lonelyTag are followed by a stamp. The value is one of the keys above.
	keptTag   = 3
	lonelyTag = 4

	stampBytes = timeBytes + 8
)

func joinStreams[K, V, O, R any](left flow[K, V], right flow[K, O], name string, w JoinWindow, j joiner[V, O, R]) *Stream[K, R] {
	b := left.part.builder
	if b.claim(name); w.Before+w.After < 0 || w.Grace < 0 {
		b.refuse("%q has a window that is empty, or a negative grace", name)
	}
	keys := left.keys
	if left.rekeyed && !right.rekeyed {
		keys = right.keys
	}
	keys.serde = either(keys.serde, either(left.keys.serde, right.keys.serde))
	left, right = left.beside(keys, name+"-left"), right.beside(keys, name+"-right")
	store := newStore(left.part, name, keys, serde.Bytes())
	need(b, left.values, name, "left values")
	need(b, right.values, name, "right values")

	joined := flow[K, R]{part: left.part, out: &outlet[K, R]{}, keys: keys, values: inherit[R](left.values)}
	open := func(t *task, next sink[K, R]) *meeting[K, V, O, R] {
		m, ok := t.opened[store].(*meeting[K, V, O, R])
		if !ok {
			topic := store.plan.topic(t.layout.application)
			m = &meeting[K, V, O, R]{
				joiner: j, beforeMs: w.Before.Milliseconds(), afterMs: w.After.Milliseconds(), graceMs: w.Grace.Milliseconds(),
				store: store.open(t), clock: openClock(t, store.plan, "a join"), next: next,
				lefts: newCodec(t, left.values, topic+"-left"+ofValues, catalog.Stores), rights: newCodec(t, right.values, topic+"-right"+ofValues, catalog.Stores),
			}
			m.kept, m.lonely = agenda{m.store.bytes, keptTag, 0}, agenda{m.store.bytes, lonelyTag, 0}
			t.opened[store] = m
		}
		return m
	}
	feed(left, joined, func(t *task, next sink[K, R]) sink[K, V] { return open(t, next).takeLeft })
	feed(right, joined, func(t *task, next sink[K, R]) sink[K, O] { return open(t, next).takeRight })
	return &Stream[K, R]{joined}
}

// A meeting is one task's join of two streams.
type meeting[K, V, O, R any] struct {
	joiner[V, O, R]
	beforeMs, afterMs, graceMs int64

	store        *KeyValues[K, []byte]
	lefts        *codec[V]
	rights       *codec[O]
	clock        *clock
	kept, lonely agenda
	next         sink[K, R]
}

func (m *meeting[K, V, O, R]) takeLeft(r Record[K, V]) {
	if r.NoValue || r.NoKey {
		if m.left && !r.NoValue {
			m.next(withValue(r, m.join(r.Value, nil)))
		}
		return
	}
	m.advance(r.TimestampMs)
	key, matched := m.store.keys.encode(r.Key), false
	kept := m.keep(leftTag, key, m.lefts.encode(r.Value), r.TimestampMs)
	m.partners(rightTag, key, r.TimestampMs-m.beforeMs, r.TimestampMs+m.afterMs, func(e state.Entry) {
		if other, ok := m.rights.decode(e.Value); ok {
			result := withValue(r, m.join(r.Value, &other))
			result.TimestampMs, matched = max(r.TimestampMs, e.TimestampMs), true
			m.next(result)
		}
	})
	switch {
	case matched || !m.left:
	case kept == nil || r.TimestampMs <= m.hopelessMs():
		m.next(withValue(r, m.join(r.Value, nil)))
	default:
		m.store.bytes.Put(byStamp(lonelyTag, kept), kept, r.TimestampMs)
		m.lonely.expect(r.TimestampMs)
	}
}

func (m *meeting[K, V, O, R]) takeRight(r Record[K, O]) {
	if r.NoValue || r.NoKey {
		return
	}
	m.advance(r.TimestampMs)
	key := m.store.keys.encode(r.Key)
	m.keep(rightTag, key, m.rights.encode(r.Value), r.TimestampMs)
	m.partners(leftTag, key, r.TimestampMs-m.afterMs, r.TimestampMs+m.beforeMs, func(e state.Entry) {
		lonely := byStamp(lonelyTag, e.Key)
		if _, _, waiting := m.store.bytes.Get(lonely); waiting {
			m.store.bytes.Delete(lonely, m.clock.nowMs)
		}
		if value, ok := m.lefts.decode(e.Value); ok {
			result := withValue(r, m.join(value, new(r.Value)))
			result.TimestampMs = max(r.TimestampMs, e.TimestampMs)
			m.next(result)
		}
	})
}

// hopelessMs is the latest time of a left record whose window and grace have passed.
func (m *meeting[K, V, O, R]) hopelessMs() int64 { return m.clock.nowMs - m.afterMs - m.graceMs - 1 }

// expiredMs is the latest time of a record that is no longer kept. As in Kafka Streams, that is after the whole window.
func (m *meeting[K, V, O, R]) expiredMs() int64 {
	return m.clock.nowMs - max(m.beforeMs, 0) - max(m.afterMs, 0) - m.graceMs - 1
}

func (m *meeting[K, V, O, R]) advance(toMs int64) {
	m.clock.nowMs = max(m.clock.nowMs, toMs)
	m.lonely.visit(m.hopelessMs(), func(ms int64, _ []byte, e state.Entry) {
		m.store.bytes.Delete(e.Key, m.clock.nowMs)
		data, _, found := m.store.bytes.Get(e.Value)
		if !found || !m.left || len(e.Value) < keyHeaderBytes+stampBytes {
			return
		}
		value, valueOK := m.lefts.decode(data)
		if key, ok := m.store.keys.decode(e.Value[keyHeaderBytes : len(e.Value)-stampBytes]); ok && valueOK {
			m.next(Record[K, R]{Key: key, Value: m.join(value, nil), TimestampMs: ms})
		}
	})
	m.kept.visit(m.expiredMs(), func(_ int64, _ []byte, e state.Entry) {
		m.store.bytes.Delete(e.Key, m.clock.nowMs)
		m.store.bytes.Delete(e.Value, m.clock.nowMs)
	})
}

// keep stores a record and returns its key in the store, or nil if it is too late for that.
func (m *meeting[K, V, O, R]) keep(side byte, key, value []byte, timestampMs int64) []byte {
	if timestampMs <= m.expiredMs() {
		m.store.task.host.counts.Late++
		return nil
	}
	m.clock.serial++
	kept := binary.BigEndian.AppendUint64(appendTime(appendKey(nil, side, key), timestampMs), m.clock.serial)
	m.store.bytes.Put(kept, value, timestampMs)
	m.store.bytes.Put(byStamp(keptTag, kept), kept, timestampMs)
	m.kept.expect(timestampMs)
	return kept
}

func (m *meeting[K, V, O, R]) partners(side byte, key []byte, fromMs, toMs int64, visit func(state.Entry)) {
	prefix := appendKey(nil, side, key)
	for e := range m.store.bytes.Range(appendTime(bytes.Clone(prefix), max(fromMs, 0)), appendTime(prefix, max(toMs+1, 0))) {
		if len(e.Key) == len(prefix)+stampBytes {
			visit(e)
		}
	}
}

func byStamp(tag byte, kept []byte) []byte {
	return append([]byte{tag}, kept[len(kept)-stampBytes:]...)
}
