package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"pgregory.net/rapid"

	"odradek/node/internal/schema/diff"
)

func sides() diff.Comparison {
	return diff.Comparison{Reader: "new", Writer: "old", Budget: new(diff.Budget(20 << 20))}
}

func fields(list string) string  { return `{"type":"record","name":"R","fields":[` + list + `]}` }
func message(body string) string { return proto3 + `message M { ` + body + ` }` }
func object(rest string) string  { return `{"type":"object",` + rest + `}` }

const closed = `,"additionalProperties":false`

// evolutions has the start of the first difference, if there is one.
var evolutions = []struct {
	format               Format
	reader, writer, want string
}{
	{Avro, `"long"`, `"int"`, ""},
	{Avro, `"int"`, `"long"`, "TYPE_MISMATCH"},
	{Avro, fields(`{"name":"a","type":"int","default":1}`), fields(``), ""},
	{Avro, fields(`{"name":"a","type":["null","int"]}`), fields(``), "READER_FIELD_MISSING_DEFAULT_VALUE The field R.a"},
	{Avro, fields(`{"name":"b","aliases":["a"],"type":"bytes"}`), fields(`{"name":"a","type":"string"}`), ""},
	{Avro, fields(`{"name":"a","type":["null","long"]}`), fields(`{"name":"a","type":"int"}`), ""},
	{Avro, fields(`{"name":"a","type":"int"}`), fields(`{"name":"a","type":["null","int"]}`), "TYPE_MISMATCH The type of the field R.a"},
	{Avro, `["null","int"]`, `["int","string"]`, "MISSING_UNION_BRANCH"},
	{Avro, `["null",` + fields(`{"name":"a","type":"int"},{"name":"r","type":["null","R"]}`) + `]`, fields(`{"name":"r","type":["null","R"]}`), "READER_FIELD_MISSING_DEFAULT_VALUE The field R.a"},
	{Avro, `{"type":"enum","name":"E","symbols":["A"]}`, `{"type":"enum","name":"x.E","symbols":["A","B"]}`, "MISSING_ENUM_SYMBOLS"},
	{Avro, `{"type":"enum","name":"E","symbols":["A"],"default":"A"}`, `{"type":"enum","name":"E","symbols":["A","B"]}`, ""},
	{Avro, `{"type":"fixed","name":"F","size":1}`, `{"type":"fixed","name":"F","size":2}`, "FIXED_SIZE_MISMATCH"},
	{Avro, `{"type":"fixed","name":"G","size":1}`, `{"type":"fixed","name":"F","size":1}`, "NAME_MISMATCH"},
	{Avro, `{"type":"fixed","name":"G","size":1,"aliases":["F"]}`, `{"type":"fixed","name":"F","size":1}`, ""},
	{Avro, `{"type":"map","values":"int"}`, `{"type":"map","values":"string"}`, "TYPE_MISMATCH"},

	{Protobuf, message(`int64 b = 1; string c = 3;`), message(`bool a = 1; M m = 2;`), ""},
	{Protobuf, message(`string a = 1;`), message(`int32 a = 1;`), "FIELD_SCALAR_KIND_CHANGED The field M.a (1)"},
	{Protobuf, message(`M a = 1;`), message(`bytes a = 1;`), "FIELD_KIND_CHANGED"},
	{Protobuf, message(`message A {} message B {} A a = 1;`), message(`message A {} message B {} B a = 1;`), "FIELD_NAMED_TYPE_CHANGED"},
	{Protobuf, message(`map<string, int32> a = 1;`), message(`map<string, string> a = 1;`), "FIELD_SCALAR_KIND_CHANGED The field M.AEntry.value"},
	{Protobuf, message(`map<string, int32> b = 1;`), message(`repeated AEntry a = 1; message AEntry { option map_entry = true; string key = 1; int32 value = 2; }`), ""},
	{Protobuf, message(`repeated int32 a = 1;`), message(`optional int32 a = 1;`), "FIELD_NUMERIC_LABEL_CHANGED"},
	{Protobuf, message(`repeated string a = 1;`), message(`optional string a = 1;`), ""},
	{Protobuf, message(``), message(`message In {}`), "MESSAGE_REMOVED The message M.In"},
	{Protobuf, message(``) + `package a;`, message(``), "PACKAGE_CHANGED"},
	{Protobuf, message(`oneof o { int32 a = 1; int32 c = 3; }`), message(`int32 a = 1;`), ""},
	{Protobuf, message(`oneof o { int32 a = 1; int32 b = 2; }`), message(`int32 a = 1; int32 b = 2;`), "MULTIPLE_FIELDS_MOVED_TO_ONEOF"},
	{Protobuf, message(`oneof o { int32 a = 1; int32 b = 2; }`), message(`oneof o { int32 a = 1; } int32 b = 2;`), "FIELD_MOVED_TO_EXISTING_ONEOF"},
	{Protobuf, message(`oneof o { int32 a = 1; }`), message(`oneof o { int32 a = 1; int32 b = 2; }`), "ONEOF_FIELD_REMOVED"},
	{Protobuf, `message M { required int32 a = 1; }`, `message M { }`, "REQUIRED_FIELD_ADDED"},
	{Protobuf, `message M { }`, `message M { required int32 a = 1 [default = 5]; }`, "REQUIRED_FIELD_REMOVED"},

	{JSON, `{"type":["number","null"]}`, `{"type":"integer"}`, ""},
	{JSON, `{"type":"integer"}`, `{"type":"number"}`, "TYPE_NARROWED"},
	{JSON, `{"type":"string"}`, `{"type":["string","null"]}`, "TYPE_CHANGED"},
	{JSON, `{"oneOf":[{"type":"null"},{"type":"string"}]}`, `{"type":["string","null"]}`, ""},
	{JSON, `{"type":["string","null"]}`, `{"oneOf":[{"type":"null"},{"type":"string"}]}`, ""},
	{JSON, `{"oneOf":[{"type":"null"},{"type":"string"}]}`, `{"oneOf":[{"type":"null"},{"type":"number"}]}`, "COMBINED_TYPE_SUBSCHEMAS_CHANGED"},
	{JSON, `{"oneOf":[{"minimum":1},{"maximum":3}]}`, `{"anyOf":[{"minimum":1},{"maximum":3}]}`, "COMBINED_TYPE_CHANGED"},
	{JSON, `{"allOf":[{"type":"string"}]}`, `{"allOf":[{"maxLength":3},{"type":"string"}]}`, ""},
	{JSON, `{"type":"string","maxLength":2}`, `{"type":"string","maxLength":3}`, "MAX_LENGTH_DECREASED"},
	{JSON, `{"type":"string","pattern":"a"}`, `{"type":"string"}`, "PATTERN_ADDED"},
	{JSON, `{"type":"number","multipleOf":0.5,"minimum":0}`, `{"type":"number","multipleOf":1.5,"minimum":1}`, ""},
	{JSON, `{"enum":["a"]}`, `{"enum":["a","b"]}`, `ENUM_ARRAY_NARROWED At #/, new lacks the value "b"`},
	{JSON, `{"type":"string"}`, `{"const":"a"}`, ""},
	{JSON, object(`"properties":{"a":{"type":"string"}}`), object(`"properties":{}`), `PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL At #/, new has the property "a"`},
	{JSON, object(`"properties":{"a":{"type":"string"}}` + closed), object(`"properties":{}` + closed), ""},
	{JSON, object(`"properties":{}`), object(`"properties":{"a":{"type":"string"}}`), ""},
	{JSON, object(`"properties":{}` + closed), object(`"properties":{"a":{"type":"string"}}` + closed), "PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL"},
	{JSON, object(`"patternProperties":{"^a":{"type":"string"}}` + closed), object(`"properties":{"ab":{"type":"string"}}` + closed), ""},
	{JSON, object(`"properties":{}` + closed), object(`"properties":{}`), "ADDITIONAL_PROPERTIES_REMOVED"},
	{JSON, object(`"properties":{"a":{}},"required":["a"]`), object(`"properties":{"a":{}}`), "REQUIRED_ATTRIBUTE_ADDED"},
	{JSON, object(`"properties":{"a":{"default":1}},"required":["a"]`), object(`"properties":{"a":{}}`), ""},
	{JSON, object(`"dependencies":{"a":["b"]}`), object(`"title":"t"`), "DEPENDENCY_ARRAY_EXTENDED"},
	{JSON, object(`"properties":{"r":{"$ref":"#"},"a":{"type":"null"}}`), object(`"properties":{"r":{"$ref":"#"},"a":{"type":"string"}}`), "TYPE_CHANGED At #/properties/a"},
	{JSON, `{"type":"array","items":{"type":"string"}}`, `{"type":"array"}`, "ADDITIONAL_ITEMS_NARROWED"},
	{JSON, `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"array","prefixItems":[{"type":"null"},{"type":"null"}],"items":false}`,
		`{"type":"array","items":[{"type":"null"}],"additionalItems":false}`, ""},
	{JSON, `{"not":{"type":"number"}}`, `{"not":{"type":"integer"}}`, "NOT_TYPE_EXTENDED"},
	{JSON, `{"if":{"type":"string"},"then":{"minLength":2}}`, `{"if":{"type":"string"},"then":{"minLength":1}}`, "MIN_LENGTH_INCREASED"},
}

func TestTheRulesOfEvolution(t *testing.T) {
	for _, c := range evolutions {
		faults, err := mustParse(t, resolved(c.format, c.reader)).Reads(mustParse(t, resolved(c.format, c.writer)), sides())
		got := ""
		if len(faults) > 0 {
			got = faults[0].Type + " " + faults[0].Description
		}
		if err != nil || !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s reading %s: got %q, %v; want %q", c.reader, c.writer, got, err, c.want)
		}
	}
}

func drawAvro(t *rapid.T, name string, depth int) string {
	switch kind := rapid.IntRange(0, min(depth*2, 5)).Draw(t, "kind"); kind {
	case 1:
		return `{"type":"array","items":` + drawAvro(t, name, depth-1) + `}`
	case 2:
		return `{"type":"enum","name":"` + name + `","symbols":` + rapid.SampledFrom([]string{`["A"]`, `["A","B"]`, `["B"],"default":"B"`}).Draw(t, "symbols") + `}`
	case 3, 4, 5:
		var list []string
		for _, field := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b"}), 0, 2, rapid.ID).Draw(t, "fields") {
			of := drawAvro(t, name+field, depth-1)
			if rapid.Bool().Draw(t, "optional") {
				of = `["null",` + of + `],"default":null`
			}
			list = append(list, `{"name":"`+field+`","type":`+of+`}`)
		}
		return `{"type":"record","name":"` + name + `","fields":[` + strings.Join(list, ",") + `]}`
	}
	return rapid.SampledFrom([]string{`"int"`, `"long"`, `"double"`, `"string"`, `"bytes"`}).Draw(t, "primitive")
}

func TestAvroVerdictsAreThoseOfTheCodec(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		reader, writer := drawAvro(r, "R", 3), drawAvro(r, "R", 3)
		faults, err := mustParse(t, resolved(Avro, reader)).Reads(mustParse(t, resolved(Avro, writer)), sides())
		if theirs := avro.CheckCompatibility(avro.MustParse(writer), avro.MustParse(reader)); err != nil || (faults == nil) != (theirs == nil) {
			r.Fatalf("%s reading %s: %v, %v; the codec says %v", reader, writer, faults, err, theirs)
		}
	})
}

func drawJSONSchema(t *rapid.T, depth int) string {
	leaves := []string{
		`true`, `false`, `{"type":"string"}`, `{"type":"string","maxLength":1}`, `{"type":"integer"}`, `{"type":"number","minimum":1}`,
		`{"type":["null","number"]}`, `{"enum":[1,"a"]}`, `{"const":"ab"}`, `{"maximum":1}`,
	}
	shapes := []string{
		`{"anyOf":[%s,%s]}`, `{"allOf":[%s,%s]}`, `{"not":%s,"type":["string","number"],"x":%s}`, `{"type":"array","items":[%s],"additionalItems":%s}`,
		`{"type":"object","properties":{"a":%s},"additionalProperties":%s}`, `{"type":"object","properties":{"a":%s,"b":%s},"required":["b"]}`,
	}
	if depth == 0 || rapid.Bool().Draw(t, "leaf") {
		return rapid.SampledFrom(leaves).Draw(t, "schema")
	}
	return fmt.Sprintf(rapid.SampledFrom(shapes).Draw(t, "shape"), drawJSONSchema(t, depth-1), drawJSONSchema(t, depth-1))
}

func TestAJSONSchemaThatReadsAnotherAcceptsAllItsData(t *testing.T) {
	scalars := strings.Fields(`null 0 1 2.5 "a" "ab" true {} []`)
	data := scalars
	for _, a := range scalars {
		data = append(data, `[`+a+`]`, `{"a":`+a+`}`, `{"b":`+a+`}`)
		for _, b := range scalars {
			data = append(data, `[`+a+`,`+b+`]`, `{"a":`+a+`,"b":`+b+`}`)
		}
	}
	rapid.Check(t, func(r *rapid.T) {
		texts := []string{drawJSONSchema(r, 2), drawJSONSchema(r, 2)}
		reader, writer := mustParse(t, resolved(JSON, texts[0])), mustParse(t, resolved(JSON, texts[1]))
		if faults, _ := writer.Reads(mustParse(t, resolved(JSON, texts[1])), sides()); faults != nil {
			r.Fatalf("%s cannot read itself: %v", texts[1], faults)
		}
		if faults, _ := reader.Reads(writer, sides()); faults != nil {
			return
		}
		for _, datum := range data {
			if err := reader.JSON.Check(json.RawMessage(datum)); err != nil && writer.JSON.Check(json.RawMessage(datum)) == nil {
				r.Fatalf("%s is said to read %s, and refuses %s: %v", texts[0], texts[1], datum, err)
			}
		}
	})
}

// Each of these would take for ever if a part were visited once for each way to it.
func TestSchemasThatUnfoldWithoutEndAreComparedOrRefused(t *testing.T) {
	for name, r := range map[string]Resolved{
		"avro doubling": resolved(Avro, `[{"type":"record","name":"R0","fields":[{"name":"a","type":"int","default":1}]},`+
			repeat(200, `{"type":"record","name":"R%d","fields":[{"name":"a","type":"R%p","default":{}},{"name":"b","type":"R%p","default":{}}]}`, ",")+`]`),
		"avro union": resolved(Avro, `[`+repeat(5000, `{"type":"fixed","name":"F%d","size":1}`, ",")+`]`),
		"json doubling": resolved(JSON, `{"$ref":"#/definitions/d200","definitions":{"d0":{"type":"null"},`+
			repeat(200, `"d%d":{"anyOf":[{"$ref":"#/definitions/d%p"},{"$ref":"#/definitions/d%p"}]}`, ",")+`}}`),
		"json loop":      resolved(JSON, `{"$ref":"#"}`),
		"json branches":  resolved(JSON, `{"oneOf":[`+repeat(3000, `{"const":%d}`, ",")+`]}`),
		"protobuf chain": resolved(Protobuf, proto3+`message M0 {}`+repeat(3000, `message M%d { M%p a = 1; M%p b = 2; }`, "")),
	} {
		t.Run(name, func(t *testing.T) {
			p := mustParse(t, r)
			if _, err := p.Text(true); err != nil {
				t.Error(err)
			}
			if faults, err := p.Reads(p, sides()); faults != nil || err != nil && !strings.Contains(err.Error(), "too intricate") {
				t.Errorf("it cannot read itself: %v, %v", faults, err)
			}
			if p.Avro != nil {
				if _, err := p.Avro.Compile(); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
