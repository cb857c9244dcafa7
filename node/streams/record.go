package streams

import "odradek/node/client"

// A Record is a key and a value at an event time.
type Record[K, V any] struct {
	Key         K
	Value       V
	TimestampMs int64
	// Headers are shared with other records. To change them, make a copy.
	Headers []client.Header
	// NoKey and NoValue say that Kafka's key or value is null. The field is then the zero value.
	// In a table, a record without a value deletes its key.
	NoKey, NoValue bool
}

// A Pair is a key and a value.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// withValue is a record with another value.
func withValue[K, V, V2 any](r Record[K, V], value V2) Record[K, V2] {
	return Record[K, V2]{Key: r.Key, Value: value, TimestampMs: r.TimestampMs, Headers: r.Headers, NoKey: r.NoKey}
}

// withoutValue is a record's tombstone.
func withoutValue[V2, K, V any](r Record[K, V]) Record[K, V2] {
	return Record[K, V2]{Key: r.Key, TimestampMs: r.TimestampMs, Headers: r.Headers, NoKey: r.NoKey, NoValue: true}
}

// withPair is a record with another key and another value.
func withPair[K, V, K2, V2 any](r Record[K, V], key K2, value V2) Record[K2, V2] {
	return Record[K2, V2]{Key: key, Value: value, TimestampMs: r.TimestampMs, Headers: r.Headers}
}
