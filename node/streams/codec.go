package streams

import (
	"fmt"
	"reflect"

	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/serde"
)

// inherit returns a serde if it fits T, or else Java's for T, or else nil.
func inherit[T, Old any](old serde.Serde[Old]) serde.Serde[T] {
	for _, candidate := range []any{old, serde.String(), serde.Bytes(), serde.Int(), serde.Long(), serde.Double()} {
		if fitting, ok := candidate.(serde.Serde[T]); ok {
			return fitting
		}
	}
	return nil
}

func either[T any](first, second serde.Serde[T]) serde.Serde[T] {
	if first != nil {
		return first
	}
	return second
}

// need refuses a topology that lacks a serde.
func need[T any](b *Builder, s serde.Serde[T], user, role string) serde.Serde[T] {
	if s == nil {
		b.refuse("%q needs a serde for its %s, which are of type %v: give one in the Topic or the Aggregator, or by WithKeys or WithValues", user, role, reflect.TypeFor[T]())
	}
	return s
}

// A codec is a serde at one place in a task.
type codec[T any] struct {
	task    *task
	serde   serde.Serde[T]
	subject string
	buffer  []byte
}

// A subject in the registry is a topic's name with one of these.
const (
	ofKeys   = "-key"
	ofValues = "-value"
)

func newCodec[T any](t *task, s serde.Serde[T], subject string, use catalog.Use) *codec[T] {
	return &codec[T]{t, catalog.Bind(s, t.host.catalog.At(subject, use)), subject, []byte{}}
}

// encode returns bytes that are never nil, and are valid until its next call.
func (c *codec[T]) encode(value T) []byte {
	encoded, err := c.serde.Append(c.buffer[:0], value)
	if err != nil {
		c.task.fail(fmt.Errorf("encoding for %s: %w", c.subject, err))
	}
	if encoded == nil {
		return c.buffer[:0]
	}
	c.buffer = encoded
	return encoded
}

// decode is for what the task has stored, so a failure is the task's.
func (c *codec[T]) decode(data []byte) (T, bool) {
	value, err := c.serde.Decode(data)
	if err != nil {
		c.task.fail(fmt.Errorf("decoding stored state of %s: %w", c.subject, err))
	}
	return value, err == nil
}
