package transcode

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"odradek/node/internal/schema"
	"odradek/node/internal/schema/avroschema"
	"odradek/node/internal/schema/protoschema"
)

type (
	// A Schema has the JSON names of the registry's API.
	Schema = schema.Schema
	// A Format is AVRO, PROTOBUF or JSON. Empty is AVRO too.
	Format = schema.Format
	// A Reference names a version of a subject that a schema uses.
	Reference = schema.Reference
	// An ID names a schema in a registry.
	ID = schema.ID
)

// IDOf returns the id with which data begins.
func IDOf(data []byte) (ID, error) {
	id, _, err := schema.CutID(data)
	return id, err
}

// A Codec is a schema, ready for use.
type Codec struct {
	id     ID
	parsed *schema.Parsed
	avro   avroschema.Transcoder
}

// New parses the schema of an id, and calls find for each that it refers to. An error of that is returned as it is.
func New(id ID, s Schema, find func(Reference) (Schema, error)) (*Codec, error) {
	resolved, err := schema.Resolve(s, find)
	if err != nil {
		return nil, err
	}
	c := &Codec{id: id}
	if c.parsed, err = schema.Parse(resolved); err == nil && c.parsed.Avro != nil {
		c.avro, err = c.parsed.Avro.Transcoder()
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Encoder returns what checks and encodes a JSON text. Only for Protobuf can it be given the name of a message; without one it takes the first.
func (c *Codec) Encoder(message string) (func(text []byte) ([]byte, error), error) {
	frame, encode := schema.AppendID(nil, c.id), c.avro.FromJSON
	switch p := c.parsed; {
	case p.Protobuf != nil:
		of, err := p.Protobuf.Message(message)
		if err != nil {
			return nil, err
		}
		frame = schema.AppendIndexes(frame, protoschema.Indexes(of))
		encode = func(text []byte) ([]byte, error) { return p.Protobuf.FromJSON(of, text) }
	case message != "":
		return nil, errors.New("only a Protobuf schema has messages")
	case p.JSON != nil:
		encode = func(text []byte) ([]byte, error) { return text, p.JSON.Check(text) }
	}
	return func(text []byte) ([]byte, error) {
		payload, err := encode(text)
		if err != nil {
			return nil, err
		}
		return slices.Concat(frame, payload), nil
	}, nil
}

// MaxDecodedBytes is about the most that so many bytes could decode to. With an Avro schema that is not trusted, ask before [Codec.Decode].
func (c *Codec) MaxDecodedBytes(size int) int64 {
	const longestName = 512
	if c.parsed.Avro != nil {
		return c.parsed.Avro.MaxJSONBytes(size)
	}
	return int64(size) * longestName
}

// Decode returns one line of JSON for data that begins with the codec's id.
func (c *Codec) Decode(data []byte) ([]byte, error) {
	_, payload, err := schema.CutID(data)
	switch p := c.parsed; {
	case err != nil:
		return nil, err
	case p.Avro != nil:
		return c.avro.ToJSON(payload)
	case p.Protobuf != nil:
		return decodeMessage(p.Protobuf, payload)
	}
	var line bytes.Buffer
	if err := json.Compact(&line, payload); err != nil {
		return nil, err
	}
	return line.Bytes(), nil
}

func decodeMessage(s *protoschema.Schema, payload []byte) ([]byte, error) {
	indexes, payload, err := schema.CutIndexes(payload)
	if err != nil {
		return nil, err
	}
	of, err := s.MessageAt(indexes)
	if err != nil {
		return nil, err
	}
	return s.ToJSON(of, payload)
}
