package schema

import (
	"errors"
	"fmt"
	"strings"

	"odradek/node/internal/schema/avroschema"
	"odradek/node/internal/schema/diff"
	"odradek/node/internal/schema/jsonschema"
	"odradek/node/internal/schema/protoschema"
)

// Parsed has the one that goes with its format. It is immutable.
type Parsed struct {
	Format   Format
	Avro     *avroschema.Schema
	Protobuf *protoschema.Schema
	JSON     *jsonschema.Schema
}

// Parse says what is wrong with a schema, and where.
func Parse(r Resolved) (_ *Parsed, err error) {
	defer contain(&err)
	var inOrder []string
	byName := map[string]string{}
	for _, i := range r.Imports {
		inOrder, byName[i.Name] = append(inOrder, i.Text), i.Text
	}
	p := &Parsed{Format: r.Type()}
	switch {
	case len(r.Text) > MaxBytes:
		err = fmt.Errorf("it has more than %d bytes", MaxBytes)
	case strings.TrimSpace(r.Text) == "":
		err = errors.New("it is empty")
	case p.Format == Avro:
		p.Avro, err = avroschema.Parse(r.Text, inOrder)
	case p.Format == Protobuf:
		p.Protobuf, err = protoschema.Parse(r.Text, byName)
	case p.Format == JSON:
		p.JSON, err = jsonschema.Parse(r.Text, byName)
	default:
		err = fmt.Errorf("the schemaType %.20q is not %s, %s or %s", p.Format, Avro, Protobuf, JSON)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// contain turns a panic into an error. The libraries are written for descriptors that a compiler has made, not a stranger.
func contain(err *error) {
	if recover() != nil {
		*err = errors.New("it is malformed")
	}
}

// Text is the schema as a registry stores it: the same for all layouts, and with normalize for more spellings.
func (p *Parsed) Text(normalize bool) (_ string, err error) {
	defer contain(&err)
	switch p.Format {
	case Protobuf:
		return p.Protobuf.Text(normalize)
	case JSON:
		return p.JSON.Text(normalize), nil
	default:
		return p.Avro.Text(normalize), nil
	}
}

// Name is what a subject is named after if not after a topic: Avro's full name, that of
// Protobuf's first message, or the title of a JSON Schema. It may be empty.
func (p *Parsed) Name() string {
	switch p.Format {
	case Protobuf:
		if first, err := p.Protobuf.Message(""); err == nil {
			return string(first.FullName())
		}
		return ""
	case JSON:
		return p.JSON.Name()
	default:
		return p.Avro.Name()
	}
}

// Reads says why the schema cannot read all that another may have written.
func (p *Parsed) Reads(writer *Parsed, sides diff.Comparison) (_ []diff.Difference, err error) {
	defer contain(&err)
	var differences []diff.Difference
	switch {
	case p.Format != writer.Format:
		differences = diff.One("SCHEMA_TYPE_CHANGED", "The type of %s is %s, and that of %s is %s", sides.Reader, p.Format, sides.Writer, writer.Format)
	case p.Format == Protobuf:
		differences = p.Protobuf.Reads(writer.Protobuf, sides)
	case p.Format == JSON:
		differences = p.JSON.Reads(writer.JSON, sides)
	default:
		differences = p.Avro.Reads(writer.Avro, sides)
	}
	if !sides.Spend(0) {
		return nil, fmt.Errorf("%s and %s are too intricate to compare", sides.Reader, sides.Writer)
	}
	return differences, nil
}
