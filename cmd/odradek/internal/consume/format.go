package consume

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/cmd/odradek/internal/properties"
	"odradek/cmd/odradek/internal/registry"
)

// A Format says how a record is printed.
type Format struct {
	columns        []column
	betweenColumns []byte
	lineEnd        string
}

// A column prints one part of a record.
type column func(*kgo.Record) ([]byte, error)

// NewFormat reads the properties of Kafka's default formatter. The context bounds what it asks of the registry.
func NewFormat(ctx context.Context, p *properties.Set, schemas *registry.Client) Format {
	f := Format{betweenColumns: []byte(p.Text("key.separator", "\t")), lineEnd: p.Text("line.separator", "\n")}
	null := []byte(p.Text("null.literal", "null"))
	decoderOf := func(property string) decoder {
		if !bySchema(p.Text(property, "")) {
			return newDecoder(p, property, null)
		}
		d := schemas.Decoder()
		return func(field []byte) ([]byte, error) {
			if field == nil {
				return null, nil
			}
			return d.Decode(ctx, field)
		}
	}
	key, value := decoderOf("key.deserializer"), decoderOf("value.deserializer")
	for _, part := range []struct {
		name   string
		column column
	}{
		{"timestamp", timestamp},
		{"partition", func(r *kgo.Record) ([]byte, error) { return fmt.Appendf(nil, "Partition:%d", r.Partition), nil }},
		{"offset", func(r *kgo.Record) ([]byte, error) { return fmt.Appendf(nil, "Offset:%d", r.Offset), nil }},
		{"epoch", func(r *kgo.Record) ([]byte, error) { return fmt.Appendf(nil, "Epoch:%d", r.LeaderEpoch), nil }},
		{"headers", headers(p.Text("headers.separator", ","), newDecoder(p, "headers.deserializer", null))},
		{"key", func(r *kgo.Record) ([]byte, error) { return key(r.Key) }},
		{"value", func(r *kgo.Record) ([]byte, error) { return value(r.Value) }},
	} {
		if p.Bool("print."+part.name, part.name == "value") {
			f.columns = append(f.columns, part.column)
		}
	}
	return f
}

// appendRecord appends nothing if the record cannot be decoded.
func (f Format) appendRecord(out []byte, record *kgo.Record) ([]byte, error) {
	start := len(out)
	for i, column := range f.columns {
		text, err := column(record)
		if err != nil {
			return out[:start], fmt.Errorf("%s-%d at offset %d: %w", record.Topic, record.Partition, record.Offset, err)
		}
		if i > 0 {
			out = append(out, f.betweenColumns...)
		}
		out = append(out, text...)
	}
	return append(out, f.lineEnd...), nil
}

func timestamp(r *kgo.Record) ([]byte, error) {
	kind := "CreateTime"
	if r.Attrs.TimestampType() == 1 {
		kind = "LogAppendTime"
	}
	return fmt.Appendf(nil, "%s:%d", kind, r.Timestamp.UnixMilli()), nil
}

func headers(separator string, decode decoder) column {
	return func(r *kgo.Record) ([]byte, error) {
		if len(r.Headers) == 0 {
			return []byte("NO_HEADERS"), nil
		}
		pairs := make([][]byte, len(r.Headers))
		for i, header := range r.Headers {
			value, err := decode(header.Value)
			if err != nil {
				return nil, err
			}
			pairs[i] = append([]byte(header.Key+":"), value...)
		}
		return bytes.Join(pairs, []byte(separator)), nil
	}
}

// A decoder turns a field into text.
type decoder func([]byte) ([]byte, error)

// bySchema takes any of Confluent's deserializers for all three, as the data says which it is.
func bySchema(class string) bool {
	class = strings.ToLower(strings.TrimSpace(class))
	return slices.Contains([]string{"schema", "kafkaavrodeserializer", "kafkaprotobufdeserializer", "kafkajsonschemadeserializer"}, class[strings.LastIndexByte(class, '.')+1:])
}

// newDecoder knows the Java deserializers of text and of whole numbers, by class name.
func newDecoder(p *properties.Set, property string, null []byte) decoder {
	class := strings.TrimSpace(p.Text(property, "StringDeserializer"))
	width, known := map[string]int{
		"stringdeserializer": 0, "bytearraydeserializer": 0,
		"shortdeserializer": 2, "integerdeserializer": 4, "longdeserializer": 8,
	}[strings.TrimPrefix(strings.ToLower(class), "org.apache.kafka.common.serialization.")]
	if !known {
		p.Refuse(property, "%q is not Kafka's deserializer of a String, ByteArray, Short, Integer or Long, nor schema", class)
	}
	return func(field []byte) ([]byte, error) {
		switch {
		case field == nil:
			return null, nil
		case width == 0:
			return field, nil
		case len(field) != width:
			return nil, fmt.Errorf("%s needs %d bytes, and the field has %d", property, width, len(field))
		}
		n := int64(int8(field[0]))
		for _, b := range field[1:] {
			n = n<<8 | int64(b)
		}
		return strconv.AppendInt(nil, n, 10), nil
	}
}
