package streams

import (
	"fmt"

	"odradek/node/client"
	"odradek/node/streams/serde"
)

// A Topic is a Kafka topic with the types of its records. Only Name must be set.
type Topic[K, V any] struct {
	Name string
	// Key and Value default to Java's serdes for string, []byte, int32, int64 and float64.
	// For writing they default to the stream's own.
	Key   serde.Serde[K]
	Value serde.Serde[V]
	// Partitioner says where a key belongs. The default is Java's: murmur2 of its bytes.
	Partitioner Partitioner[K]
	// EventTime, if set, gives a record that is read its time in milliseconds, in place of Kafka's timestamp.
	EventTime func(Record[K, V]) int64
}

// A Partitioner returns a number from 0 to partitions-1, and always the same for a key.
type Partitioner[K any] func(key K, partitions int32) int32

// Encode makes a record for a client, and says which of so many partitions
// it belongs in. That is 0 if it has no key. It cannot use a schema registry.
func (t Topic[K, V]) Encode(r Record[K, V], partitions int32) (raw client.Record, to client.Partition, err error) {
	raw, to = client.Record{TimestampMs: r.TimestampMs, Headers: r.Headers}, client.Partition{Topic: t.Name}
	if t, err = t.withSerdes(); err == nil && partitions < 1 {
		err = fmt.Errorf("a topic cannot have %d partitions", partitions)
	}
	if err == nil && !r.NoValue {
		raw.Value, err = t.Value.Append([]byte{}, r.Value)
	}
	if err == nil && !r.NoKey {
		if raw.Key, err = t.Key.Append([]byte{}, r.Key); err == nil {
			to.Index, err = t.keying().partition(r.Key, raw.Key, partitions)
		}
	}
	return raw, to, err
}

// Decode reverses [Topic.Encode].
func (t Topic[K, V]) Decode(raw client.Record) (r Record[K, V], err error) {
	if t, err = t.withSerdes(); err == nil {
		err = t.decode(&raw, &r)
	}
	return r, err
}

func (t *Topic[K, V]) decode(raw *client.Record, r *Record[K, V]) (err error) {
	*r = Record[K, V]{TimestampMs: raw.TimestampMs, Headers: raw.Headers, NoKey: raw.Key == nil, NoValue: raw.Value == nil}
	if !r.NoKey {
		if r.Key, err = t.Key.Decode(raw.Key); err != nil {
			return fmt.Errorf("its key cannot be decoded: %w", err)
		}
	}
	if !r.NoValue {
		if r.Value, err = t.Value.Decode(raw.Value); err != nil {
			return fmt.Errorf("its value cannot be decoded: %w", err)
		}
	}
	if t.EventTime != nil {
		r.TimestampMs = t.EventTime(*r)
	}
	if !isEventTime(r.TimestampMs) {
		return fmt.Errorf("its event time is %d", r.TimestampMs)
	}
	return nil
}

func (t Topic[K, V]) keying() keying[K] { return keying[K]{serde: t.Key, partitioner: t.Partitioner} }

func (t Topic[K, V]) withSerdes() (Topic[K, V], error) {
	var b Builder
	t.Key, t.Value = need(&b, inherit[K](t.Key), t.Name, "keys"), need(&b, inherit[V](t.Value), t.Name, "values")
	return t, b.problems
}
