package produce

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/cmd/odradek/internal/properties"
)

// A Format says how a line holds a record: headers, key and value, in that order.
type Format struct {
	parseHeaders, parseKey bool
	// lenient takes a part whose separator is missing to be absent.
	lenient bool

	headersEnd, betweenHeaders, withinHeader, keyEnd []byte
	nullMarker                                       []byte // or nil
}

// NewFormat reads the properties of Kafka's line reader.
func NewFormat(p *properties.Set) Format {
	f := Format{
		parseHeaders: p.Bool("parse.headers", false),
		parseKey:     p.Bool("parse.key", false),
		lenient:      p.Bool("ignore.error", false),
	}
	marker, hasMarker := p.Lookup("null.marker")
	if hasMarker {
		f.nullMarker = []byte(marker)
	}
	separator := func(key, fallback string) []byte {
		value := p.Text(key, fallback)
		if value == "" || hasMarker && value == marker {
			p.Refuse(key, "a separator can be neither empty nor the null.marker")
		}
		return []byte(value)
	}
	// Separators are read only when they apply, so one that does not is warned of.
	if f.parseKey {
		f.keyEnd = separator("key.separator", "\t")
	}
	if f.parseHeaders {
		f.headersEnd = separator("headers.delimiter", "\t")
		f.betweenHeaders = separator("headers.separator", ",")
		f.withinHeader = separator("headers.key.separator", ":")
		if bytes.Equal(f.headersEnd, f.betweenHeaders) || bytes.Equal(f.headersEnd, f.withinHeader) || bytes.Equal(f.betweenHeaders, f.withinHeader) {
			p.Refuse("parse.headers", "headers.delimiter, headers.separator and headers.key.separator must all differ")
		}
	}
	return f
}

// parse returns a record that points into line.
func (f Format) parse(line []byte) (*kgo.Record, error) {
	headers, line, err := f.cut(f.parseHeaders, line, f.headersEnd, "headers.delimiter")
	if err != nil {
		return nil, err
	}
	key, value, err := f.cut(f.parseKey, line, f.keyEnd, "key.separator")
	if err != nil {
		return nil, err
	}
	record := &kgo.Record{Key: key, Value: f.nullable(value)}
	if headers == nil {
		return record, nil
	}
	for pair := range bytes.SplitSeq(headers, f.betweenHeaders) {
		name, value, found := bytes.Cut(pair, f.withinHeader)
		if !found && !f.lenient {
			return nil, fmt.Errorf("header %.40q has no headers.key.separator %q", pair, f.withinHeader)
		}
		if f.nullable(name) == nil {
			return nil, errors.New("a header's key cannot be null")
		}
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: string(name), Value: f.nullable(value)})
	}
	return record, nil
}

// cut takes a part off the front of a line, if the format has that part.
func (f Format) cut(wanted bool, line, separator []byte, property string) (part, rest []byte, err error) {
	if !wanted {
		return nil, line, nil
	}
	if part, rest, found := bytes.Cut(line, separator); found {
		return f.nullable(part), rest, nil
	}
	if f.lenient {
		return nil, line, nil
	}
	return nil, nil, fmt.Errorf("%.40q has no %s %q", line, property, separator)
}

func (f Format) nullable(field []byte) []byte {
	if f.nullMarker != nil && bytes.Equal(field, f.nullMarker) {
		return nil
	}
	return field
}
