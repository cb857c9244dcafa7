package schemas

import (
	"encoding/json"

	"odradek/node/internal/schema"
	"odradek/node/streams/serde"
)

// JSON is the encoding of package encoding/json, under a JSON Schema. What is
// written must be valid by this schema, and what is read by the one that it names.
func JSON[T any](text string) (serde.Serde[T], error) {
	definition, own, err := define(schema.JSON, text)
	if err != nil {
		return nil, err
	}
	encode := func(dst []byte, value T) ([]byte, error) {
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		return append(dst, encoded...), own.JSON.Check(encoded)
	}
	return &format[T]{definition, encode, func(writer *schema.Parsed, trusted bool) (decoder[T], error) {
		return func(payload []byte) (value T, err error) {
			if !trusted {
				err = writer.JSON.Check(payload)
			}
			if err == nil {
				err = json.Unmarshal(payload, &value)
			}
			return value, err
		}, nil
	}}, nil
}
