package avroschema

import (
	"fmt"

	"github.com/twmb/avro"
)

// Compile returns the library's schema, to encode and decode with. It lacks the defaults that no reader could use.
func (s *Schema) Compile() (*avro.Schema, error) { return s.compile(false) }

func (s *Schema) compile(bare bool) (*avro.Schema, error) {
	text := speller{whole: true, bare: bare, omitted: s.inspect().misfits}.spell(s)
	return avro.Parse(text, avro.WithLaxNames(func(string) error { return nil })) // they have been checked
}

// A Transcoder converts between Avro's two encodings. Neither keeps the order of a map's keys.
type Transcoder struct{ compiled *avro.Schema }

// Transcoder ignores logical types, as the JSON encoding does.
func (s *Schema) Transcoder() (Transcoder, error) {
	compiled, err := s.compile(true)
	return Transcoder{compiled}, err
}

// FromJSON takes the value of a union with or without its type around it.
func (t Transcoder) FromJSON(text []byte) ([]byte, error) {
	var value any
	if err := t.compiled.DecodeJSON(text, &value, avro.TaggedUnions(), avro.RejectUnknownKeys()); err != nil {
		return nil, err
	}
	return t.compiled.Encode(value)
}

// ToJSON puts its type around the value of a union.
func (t Transcoder) ToJSON(data []byte) ([]byte, error) {
	var value any
	rest, err := t.compiled.Decode(data, &value, avro.TaggedUnions())
	if err != nil {
		return nil, err
	} else if len(rest) > 0 {
		return nil, fmt.Errorf("%d bytes follow the value", len(rest))
	}
	return t.compiled.EncodeJSON(value, avro.TaggedUnions())
}
