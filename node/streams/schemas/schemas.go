// Package schemas has the serdes that use a schema registry: Avro, Protobuf and JSON Schema,
// in Confluent's wire format. They work in a topology, which gives them the registry of
// its configuration and their subject: the topic's name, and -key or -value.
//
// A serde that writes registers its schema, unless that is there already. One that reads
// takes data of any schema that it can make sense of, whatever that one's subject.
//
// The package is pure.
package schemas

import (
	"errors"
	"fmt"

	"odradek/node/internal/schema"
	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/serde"
)

// A format is what a serde does behind the schema's id.
type format[T any] struct {
	definition catalog.Definition
	encode     func(dst []byte, value T) ([]byte, error)
	// decoder is given a schema of the same format, and whether the data is the application's own.
	decoder func(writer *schema.Parsed, trusted bool) (decoder[T], error)
}

type decoder[T any] = func(payload []byte) (T, error)

var errUnbound = errors.New("a serde of package schemas works only in a topology or a driver")

func (*format[T]) Append([]byte, T) ([]byte, error) { return nil, errUnbound }
func (*format[T]) Decode([]byte) (none T, _ error)  { return none, errUnbound }

func (f *format[T]) Bind(site catalog.Site) serde.Serde[T] {
	site.Prepare(&f.definition)
	return &bound[T]{of: f, site: site, decoders: map[schema.ID]decoder[T]{}}
}

// A bound is a format at one site.
type bound[T any] struct {
	of       *format[T]
	site     catalog.Site
	frame    []byte
	decoders map[schema.ID]decoder[T]
}

func (b *bound[T]) Append(dst []byte, value T) ([]byte, error) {
	if b.frame == nil {
		id, err := b.site.ID(&b.of.definition)
		if err != nil {
			return nil, err
		}
		b.frame = schema.AppendID(nil, id)
	}
	return b.of.encode(append(dst, b.frame...), value)
}

func (b *bound[T]) Decode(data []byte) (none T, _ error) {
	id, payload, err := schema.CutID(data)
	if err != nil {
		return none, err
	}
	if b.decoders[id] == nil {
		writer, err := b.site.Writer(id)
		if err != nil {
			return none, err
		}
		if want := b.of.definition.Format; writer.Format != want {
			return none, fmt.Errorf("its schema %d is of the type %s, and not %s", id, writer.Format, want)
		}
		decode, err := b.of.decoder(writer, b.site.Use == catalog.Stores)
		if err != nil {
			return none, fmt.Errorf("its schema %d does not fit: %w", id, err)
		}
		b.decoders[id] = decode
	}
	return b.decoders[id](payload)
}

// define reads a schema that refers to no other.
func define(kind schema.Format, text string) (catalog.Definition, *schema.Parsed, error) {
	parsed, err := schema.Parse(schema.Resolved{Schema: schema.Schema{Format: kind, Text: text}})
	if err != nil {
		err = fmt.Errorf("the %s schema: %w", kind, err)
	}
	return catalog.Definition{Format: kind, Text: text}, parsed, err
}
