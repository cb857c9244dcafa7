package schemas

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/twmb/avro"

	"odradek/node/internal/schema"
	"odradek/node/streams/serde"
)

// Avro maps a T to a schema as package github.com/twmb/avro does: a record's fields by their `avro` tags.
// Data of another schema is resolved to this one by Avro's rules. A key should have no map, whose order is not fixed.
func Avro[T any](text string) (serde.Serde[T], error) {
	definition, parsed, err := define(schema.Avro, text)
	if err != nil {
		return nil, err
	}
	own, err := parsed.Avro.Compile()
	if err != nil {
		return nil, err
	}
	encode := func(dst []byte, value T) ([]byte, error) {
		encoded, err := own.AppendEncode(dst, &value)
		if err == nil && isBare(parsed) {
			_, size := binary.Varint(encoded[len(dst):])
			encoded = slices.Delete(encoded, len(dst), len(dst)+size)
		}
		return encoded, err
	}
	return &format[T]{definition, encode, func(writer *schema.Parsed, _ bool) (decoder[T], error) { return avroDecoder[T](writer, own) }}, nil
}

// isBare reports whether Confluent's serializers leave out the length of a schema's one value.
func isBare(s *schema.Parsed) bool { return s.Name() == "bytes" }

func avroDecoder[T any](writer *schema.Parsed, reader *avro.Schema) (decoder[T], error) {
	theirs, err := writer.Avro.Compile()
	if err != nil {
		return nil, err
	}
	resolved, err := avro.Resolve(theirs, reader)
	bare := isBare(writer)
	return func(payload []byte) (value T, _ error) {
		if bare {
			payload = append(binary.AppendVarint(nil, int64(len(payload))), payload...)
		}
		rest, err := resolved.Decode(payload, &value)
		if err == nil && len(rest) > 0 {
			err = fmt.Errorf("%d bytes follow the value", len(rest))
		}
		return value, err
	}, err
}
