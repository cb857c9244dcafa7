package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"odradek/cmd/odradek/internal/properties"
	"odradek/cmd/odradek/internal/textfile"
	"odradek/node/transcode"
)

// maxFileBytes is more than a registry takes, so that it is the one to name its limit.
const maxFileBytes = 4 << 20

// An Encoder is the schema of a producer's keys, or of its values. A nil one leaves them as they are.
type Encoder struct {
	client                 *Client
	part, subject, message string
	// It has a schema, or else an id, or else takes the subject's latest.
	schema   *transcode.Schema
	register bool
	id       *transcode.ID

	encode func([]byte) ([]byte, error)
}

// Encoder reads the properties of a part, which is key or value. It returns nil if they name no schema.
func (c *Client) Encoder(p *properties.Set, topic, part string) *Encoder {
	key := part + ".schema"
	text, hasText := p.Lookup(key)
	file, hasFile := p.Lookup(key + ".file")
	id, hasID := p.Lookup(key + ".id")
	if !hasText && !hasFile && !hasID {
		return nil
	}
	c.configure()
	e := &Encoder{client: c, part: part, subject: strings.TrimSpace(p.Text(part+".subject", topic+"-"+part)), message: strings.TrimSpace(p.Text(key+".full.name", ""))}
	switch number, err := strconv.ParseUint(strings.TrimSpace(id), 10, 31); {
	case hasText && hasFile || hasID && (hasText || hasFile):
		p.Refuse(key, "give only one of %s, %[1]s.file and %[1]s.id", key)
	case hasFile:
		text, err = readFile(file)
		p.Fail(err)
		fallthrough
	case hasText:
		e.schema, e.register = readSchema(p, part, text, strings.ToLower(filepath.Ext(file))), p.Bool("auto.register.schemas", true)
	case err == nil:
		e.id = new(transcode.ID(number))
	case !strings.EqualFold(strings.TrimSpace(id), "latest"):
		p.Refuse(key+".id", "%q is neither an id nor latest", id)
	}
	return e
}

func readFile(name string) (string, error) {
	text, err := textfile.Read(name, maxFileBytes)
	if !utf8.Valid(text) { // the request is JSON, which would replace such bytes for good
		return "", fmt.Errorf("%s is not UTF-8: save it as that", name)
	}
	return string(text), err
}

func readSchema(p *properties.Set, part, text, extension string) *transcode.Schema {
	likely := cmp.Or(map[string]string{".proto": "PROTOBUF", ".json": "JSON"}[extension], "AVRO")
	if _, chosen := p.Lookup(part + ".schema.type"); chosen {
		likely = p.Choice(part+".schema.type", "AVRO", "PROTOBUF", "JSON")
	} else if extension == ".json" && looksLikeAvro(text) {
		likely = "AVRO"
	}
	s := &transcode.Schema{Format: transcode.Format(likely), Text: text}
	if json.Unmarshal([]byte(p.Text(part+".refs", "[]")), &s.References) != nil {
		p.Refuse(part+".refs", `it is not like [{"name":"…","subject":"…","version":1}]`)
	}
	return s
}

func looksLikeAvro(text string) bool {
	var top struct{ Type string }
	return json.Unmarshal([]byte(text), &top) == nil && top.Type == "record"
}

// Prepare registers or fetches the schema.
func (e *Encoder) Prepare(ctx context.Context) error {
	if e == nil {
		return nil
	}
	var codec *transcode.Codec
	v, err := e.find(ctx)
	if err == nil {
		codec, err = e.client.open(ctx, v)
	}
	if err == nil {
		e.encode, err = codec.Encoder(e.message)
	}
	if err != nil {
		return fmt.Errorf("the schema of the %ss: %w", e.part, err)
	}
	return nil
}

// find takes the schema as the registry has it, where a reference to the latest version has its number.
func (e *Encoder) find(ctx context.Context) (version, error) {
	switch path := subjectPath(e.subject); {
	case e.id != nil:
		return e.client.byID(ctx, *e.id)
	case e.schema == nil:
		return e.client.ask(ctx, path+"/versions/latest", nil)
	case !e.register:
		return e.client.ask(ctx, path, e.schema)
	default:
		v, err := e.client.ask(ctx, path+"/versions", e.schema)
		if err != nil {
			return v, err
		}
		return e.client.byID(ctx, v.ID)
	}
}

// Encode replaces a JSON text. Null stays null, as a tombstone must.
func (e *Encoder) Encode(field *[]byte) (err error) {
	if e == nil || *field == nil {
		return nil
	}
	if *field, err = e.encode(*field); err != nil {
		return fmt.Errorf("the %s does not fit its schema: %w", e.part, err)
	}
	return nil
}
