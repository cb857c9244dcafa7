// Package serde turns keys and values into bytes and back. Its strings and numbers are,
// byte for byte, those of Kafka's Java serdes. Package schemas has the serdes that use a schema registry.
package serde

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math"
)

// A Serde encodes and decodes one type. It never sees a null: a record says that it has no key or no value.
// One serde serves all instances of a process at once, so it must not change.
type Serde[T any] interface {
	// Append adds the bytes of a value to dst. Equal keys must have equal bytes.
	Append(dst []byte, value T) ([]byte, error)
	// Decode must not keep data.
	Decode(data []byte) (T, error)
}

// String is UTF-8. It passes on bytes that are not valid, where Java would replace them.
func String() Serde[string] { return text{} }

// Bytes is the bytes themselves.
func Bytes() Serde[[]byte] { return raw{} }

// Int is Java's Integer: four bytes, big-endian.
func Int() Serde[int32] { return integer{} }

// Long is Java's Long: eight bytes, big-endian.
func Long() Serde[int64] { return long{} }

// Double is Java's Double: IEEE 754 in eight bytes, big-endian.
func Double() Serde[float64] { return double{} }

// JSON is the encoding of package encoding/json.
func JSON[T any]() Serde[T] {
	return Of(func(value T) ([]byte, error) { return json.Marshal(value) }, func(data []byte) (value T, err error) {
		err = json.Unmarshal(data, &value)
		return value, err
	})
}

// XML is the encoding of package encoding/xml, which expands no entity that a document declares.
func XML[T any]() Serde[T] {
	return Of(func(value T) ([]byte, error) { return xml.Marshal(value) }, func(data []byte) (value T, err error) {
		err = xml.Unmarshal(data, &value)
		return value, err
	})
}

// Of makes a serde of two functions.
func Of[T any](encode func(T) ([]byte, error), decode func([]byte) (T, error)) Serde[T] {
	return functions[T]{encode, decode}
}

type functions[T any] struct {
	encode func(T) ([]byte, error)
	decode func([]byte) (T, error)
}

func (f functions[T]) Decode(data []byte) (T, error) { return f.decode(data) }

func (f functions[T]) Append(dst []byte, value T) ([]byte, error) {
	encoded, err := f.encode(value)
	return append(dst, encoded...), err
}

type text struct{}

func (text) Append(dst []byte, value string) ([]byte, error) { return append(dst, value...), nil }
func (text) Decode(data []byte) (string, error)              { return string(data), nil }

type raw struct{}

func (raw) Append(dst, value []byte) ([]byte, error) { return append(dst, value...), nil }
func (raw) Decode(data []byte) ([]byte, error)       { return bytes.Clone(data), nil }

type integer struct{}

func (integer) Append(dst []byte, value int32) ([]byte, error) {
	return binary.BigEndian.AppendUint32(dst, uint32(value)), nil
}

func (integer) Decode(data []byte) (int32, error) {
	if len(data) != 4 {
		return 0, fmt.Errorf("an int has 4 bytes, and this has %d", len(data))
	}
	return int32(binary.BigEndian.Uint32(data)), nil
}

type long struct{}

func (long) Append(dst []byte, value int64) ([]byte, error) {
	return binary.BigEndian.AppendUint64(dst, uint64(value)), nil
}

func (long) Decode(data []byte) (int64, error) {
	if len(data) != 8 {
		return 0, fmt.Errorf("a long has 8 bytes, and this has %d", len(data))
	}
	return int64(binary.BigEndian.Uint64(data)), nil
}

type double struct{}

// javaNaN is the one NaN that Java's serializer writes.
const javaNaN = 0x7ff8 << 48

func (double) Append(dst []byte, value float64) ([]byte, error) {
	if math.IsNaN(value) {
		return binary.BigEndian.AppendUint64(dst, javaNaN), nil
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(value)), nil
}

func (double) Decode(data []byte) (float64, error) {
	if len(data) != 8 {
		return 0, fmt.Errorf("a double has 8 bytes, and this has %d", len(data))
	}
	return math.Float64frombits(binary.BigEndian.Uint64(data)), nil
}
