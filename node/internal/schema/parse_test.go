package schema

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"pgregory.net/rapid"

	"odradek/node/internal/schema/protoschema"
)

func resolved(format Format, text string, imports ...Import) Resolved {
	return Resolved{Schema{Format: format, Text: text}, imports}
}

func mustParse(t testing.TB, r Resolved) *Parsed {
	t.Helper()
	p, err := Parse(r)
	if err != nil {
		t.Fatalf("%.300s: %v", r.Text, err)
	}
	return p
}

func spell(t testing.TB, r Resolved, normalize bool) string {
	t.Helper()
	text, err := mustParse(t, r).Text(normalize)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

const proto3 = `syntax = "proto3"; `

var spellings = []struct {
	given             Resolved
	plain, normalized string
}{
	{resolved(Avro, ` { "type" : "string" } `), `"string"`, ""},
	{
		resolved(Avro, `{"z":1,"fields":[{"type":{"symbols":["A"],"name":"shop.E","type":"enum"},"name":"e","order":"ascending"},
			{"default":null,"name":"next","type":["null","shop.Order"],"doc":"<\u00e9>\n"}],"name":"shop.Order","type":"record","a":1.50,"aliases":["Old"]}`),
		`{"type":"record","name":"Order","namespace":"shop","fields":[{"name":"e","type":{"type":"enum","name":"E","symbols":["A"]}},` +
			`{"name":"next","type":["null","Order"],"doc":"<é>\n","default":null}],"z":1,"a":1.50,"aliases":["Old"]}`,
		`{"type":"record","name":"Order","namespace":"shop","fields":[{"name":"e","type":{"type":"enum","name":"E","symbols":["A"]}},` +
			`{"name":"next","type":["null","Order"],"doc":"<é>\n","default":null}],"a":1.50,"z":1,"aliases":["Old"]}`,
	},
	{
		resolved(Avro, `{"type":"array","items":{"type":"a.F"}}`, Import{"a.F", `{"type":"fixed","name":"a.F","size":2}`}),
		`{"type":"array","items":"a.F"}`, "",
	},
	{resolved(JSON, `{"type": "object", "$schema": "https://example.com/mine"}`), `{"type":"object","$schema":"https://example.com/mine"}`, `{"$schema":"https://example.com/mine","type":"object"}`},
	{resolved(JSON, `{"pattern": "^(?!a)"}`), `{"pattern":"^(?!a)"}`, ""},
	{
		resolved(JSON, `{"$id": "https://example.com/a/order.json", "$ref": "../item.json#/definitions/x"}`, Import{"item.json", `{"definitions":{"x":true}}`}),
		`{"$id":"https://example.com/a/order.json","$ref":"../item.json#/definitions/x"}`, "",
	},
	{
		resolved(Protobuf, proto3+`package shop; import "item.proto"; import "google/type/money.proto"; // a comment
			message Z { google.type.Money price = 2; Item item = 1 [deprecated = true]; map<string, int32> counts = 3; message In {} } message A { optional int32 n = 1; }`,
			Import{"item.proto", proto3 + `package shop; message Item {}`}),
		"syntax = \"proto3\";\npackage shop;\nimport \"item.proto\";\nimport \"google/type/money.proto\";\nmessage Z {\n  google.type.Money price = 2;\n  Item item = 1 [deprecated = true];\n" +
			"  map<string, int32> counts = 3;\n  message In {\n  }\n}\nmessage A {\n  optional int32 n = 1;\n}\n",
		"syntax = \"proto3\";\npackage shop;\nimport \"google/type/money.proto\";\nimport \"item.proto\";\nmessage Z {\n  .shop.Item item = 1 [deprecated = true];\n  .google.type.Money price = 2;\n" +
			"  map<string, int32> counts = 3;\n  message In {\n  }\n}\nmessage A {\n  optional int32 n = 1;\n}\n",
	},
}

func TestEachSchemaHasOneSpelling(t *testing.T) {
	for _, c := range spellings {
		if c.normalized == "" {
			c.normalized = c.plain
		}
		if diff := cmp.Diff([]string{c.plain, c.normalized}, []string{spell(t, c.given, false), spell(t, c.given, true)}); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
	}
}

func TestAFaultIsNamed(t *testing.T) {
	record := func(fields string) Resolved {
		return resolved(Avro, `{"type":"record","name":"R","fields":[`+fields+`]}`)
	}
	for want, given := range map[string]Resolved{
		"it is empty":                                resolved(Avro, " "),
		`the schemaType "XML"`:                       resolved("XML", "<a/>"),
		"the JSON ends too soon":                     resolved(Avro, `{"type":`),
		"something follows":                          resolved(Avro, `"int" "int"`),
		`the field R.a: the type "Int" is not`:       record(`{"name":"a","type":"Int"}`),
		"the field R.a: the record has it twice":     record(`{"name":"a","type":"int"},{"name":"a","type":"int"}`),
		`the field R.a-b: the name "a-b"`:            record(`{"name":"a-b","type":"int"}`),
		"the field R.a: a union has int twice":       record(`{"name":"a","type":["int","int"]}`),
		"the type R is defined already":              record(`{"name":"a","type":{"type":"fixed","name":"R","size":1}}`),
		`its default "B" is none of its symbols`:     resolved(Avro, `{"type":"enum","name":"E","symbols":["A"],"default":"B"}`),
		"at #/properties/a/minLength":                resolved(JSON, `{"properties":{"b":{"minLength":-1},"a":{"minLength":-1}}}`),
		`the $ref "https://example.com/a.json"`:      resolved(JSON, `{"properties":{"x":{"$ref":"https://example.com/a.json"},"y":{"$ref":"b.json"}}}`),
		`the $ref "file:///etc/hostname" leads to`:   resolved(JSON, `{"$ref":"file:///etc/hostname"}`),
		`the $ref "#/definitions/gone"`:              resolved(JSON, `{"items":{"$ref":"#/definitions/gone"}}`),
		"field M.b: unknown type Gone":               resolved(Protobuf, proto3+`message M { Gone b = 1; }`),
		`the import "parse.go": no reference`:        resolved(Protobuf, proto3+`import "parse.go";`),
		`"a.proto" imports itself`:                   resolved(Protobuf, `import "a.proto";`, Import{"a.proto", `import "a.proto";`}),
		"neither the text of a .proto file":          resolved(Protobuf, "nonsense"),
		"must have just the fields 1 and 2":          resolved(Protobuf, proto3+`message M { repeated AEntry a = 1; message AEntry { option map_entry = true; } }`),
		"at byte 201 of the JSON: it is nested":      resolved(Avro, strings.Repeat("[", 100_000)),
		"nested more than 64 deep":                   resolved(Protobuf, "option (a) = "+strings.Repeat(`{a:"}" b`, 10_000)),
		"a full name has at most 512 bytes":          resolved(Protobuf, "message "+strings.Repeat("a", 600)+" {}"),
		"an exponent 3 digits":                       resolved(JSON, `{"maximum":1e999999}`),
		"its patterns are too large":                 resolved(JSON, `{"allOf":[`+repeat(1000, `{"pattern":"x{1000}%d"}`, ",")+`]}`),
		"more than 10000 objects":                    resolved(JSON, `{"allOf":[`+repeat(10_001, `{"const":%d}`, ",")+`]}`),
		"more than 10000 messages, fields":           resolved(Protobuf, repeat(10_001, "message M%d {}", "")),
		"it has more than 1048576 bytes":             resolved(Avro, `"int"`+strings.Repeat(" ", MaxBytes)),
		"the keys that lead to a value have at most": resolved(JSON, `{"`+strings.Repeat("k", 5000)+`":1}`),
	} {
		if _, err := Parse(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %v, want %s", given.Text, err, want)
		}
	}
}

func repeat(count int, format, separator string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(format, "%d", fmt.Sprint(i+1)), "%p", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func TestADescriptorKeepsTheIndexesOfItsMessages(t *testing.T) {
	text := resolved(Protobuf, proto3+`message M { map<string, string> tags = 1; message In { int32 n = 1; } }`)
	file := protodesc.ToFileDescriptorProto(mustParse(t, text).Protobuf.File())
	indexes := func(r Resolved) []int {
		r.Text = spell(t, r, false)
		message, err := mustParse(t, r).Protobuf.Message("M.In")
		if err != nil {
			t.Fatal(err)
		}
		return protoschema.Indexes(message)
	}
	if encoded := serialize(file); spell(t, encoded, false) != spell(t, text, false) || !slices.Equal(indexes(encoded), []int{0, 0}) {
		t.Errorf("the descriptor of a text is spelt %s", spell(t, encoded, false))
	}
	slices.Reverse(file.MessageType[0].NestedType) // as protoc has them
	if got := indexes(serialize(file)); !slices.Equal(got, []int{0, 1}) {
		t.Errorf("the message behind a map's entry has the indexes %v", got)
	}
}

func serialize(file *descriptorpb.FileDescriptorProto) Resolved {
	data, _ := proto.Marshal(file)
	return resolved(Protobuf, base64.StdEncoding.EncodeToString(data))
}

func TestEveryWellKnownFileCanBeImported(t *testing.T) {
	var imports string
	for name := range strings.FieldsSeq("calendar_period color date datetime dayofweek decimal expr fraction interval latlng money month phone_number postal_address quaternion timeofday") {
		imports += `import "google/type/` + name + `.proto";`
	}
	text := spell(t, resolved(Protobuf, proto3+imports+`import "confluent/meta.proto"; import "confluent/types/decimal.proto"; import "confluent/type/variant.proto";
		import "google/protobuf/api.proto"; import "google/protobuf/timestamp.proto"; option (unknown) = 1;
		message M { confluent.type.Decimal d = 1 [(confluent.field_meta) = { params: [{key: "scale", value: "2"}, {key: "precision", value: "5"}] }]; }`), false)
	if !strings.Contains(text, "scale") || !strings.Contains(text, "(unknown) = 1") || spell(t, resolved(Protobuf, text), false) != text {
		t.Errorf("the options are lost or unsteady in %s", text)
	}
}

// checkSteady holds for any text: it is refused in the same words each time, or else its spelling is final and can read it.
func checkSteady(t interface{ Fatalf(string, ...any) }, r Resolved) {
	p, err := Parse(r)
	if _, again := Parse(r); fmt.Sprint(err) != fmt.Sprint(again) {
		t.Fatalf("%s is refused with %v, and then with %v", r.Text, err, again)
	}
	if err != nil {
		return
	}
	for _, normalize := range []bool{false, true} {
		text, err := p.Text(normalize)
		again, refusal := Parse(resolved(r.Format, text, r.Imports...))
		if err != nil || refusal != nil {
			if r.Format == Protobuf { // its printer is a library's, so the registry checks the spelling
				return
			}
			t.Fatalf("%s is spelt %s: %v, %v", r.Text, text, err, refusal)
		}
		if final, _ := again.Text(normalize); final != text {
			t.Fatalf("%s is spelt %s, and then %s", r.Text, text, final)
		}
		if faults, err := again.Reads(p, sides()); faults != nil || err != nil {
			t.Fatalf("%s cannot read itself: %v, %v", text, faults, err)
		}
	}
}

func samples(t testing.TB) (all []Resolved) {
	for _, c := range spellings {
		all = append(all, c.given)
	}
	for _, c := range evolutions {
		all = append(all, resolved(c.format, c.reader), resolved(c.format, c.writer))
	}
	for _, r := range slices.Clone(all) {
		if r.Format == Protobuf && r.Imports == nil {
			all = append(all, serialize(protodesc.ToFileDescriptorProto(mustParse(t, r).Protobuf.File())))
		}
	}
	return all
}

func TestSplicedSchemasAreRefusedOrSteady(t *testing.T) {
	all := samples(t)
	for _, r := range all {
		checkSteady(t, r)
	}
	rapid.Check(t, func(t *rapid.T) {
		r, other := rapid.SampledFrom(all).Draw(t, "schema"), rapid.SampledFrom(all).Draw(t, "other").Text
		cut := func(text, label string) (from, to int) {
			from = rapid.IntRange(0, len(text)).Draw(t, label)
			return from, min(from+rapid.IntRange(0, 30).Draw(t, "length"), len(text))
		}
		a, b := cut(r.Text, "at")
		c, d := cut(other, "from")
		r.Text = r.Text[:a] + other[c:d] + r.Text[b:]
		checkSteady(t, r)
	})
}

func FuzzParse(f *testing.F) {
	formats := []Format{Avro, Protobuf, JSON}
	for _, r := range samples(f) {
		f.Add(uint8(slices.Index(formats, r.Format)), r.Text)
	}
	f.Fuzz(func(t *testing.T, format uint8, text string) { checkSteady(t, resolved(formats[format%3], text)) })
}

func TestAFrameComesBackAsItWasMade(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id, indexes := ID(rapid.Int32().Draw(t, "id")), rapid.SliceOfN(rapid.IntRange(0, 300), 1, 5).Draw(t, "indexes")
		gotID, rest, err := CutID(append(AppendIndexes(AppendID(nil, id), indexes), "data"...))
		gotIndexes, rest, refusal := CutIndexes(rest)
		if err != nil || refusal != nil || gotID != id || !slices.Equal(gotIndexes, indexes) || string(rest) != "data" {
			t.Fatalf("got %d %v %q: %v, %v", gotID, gotIndexes, rest, err, refusal)
		}
		if indexes, _, err := CutIndexes(rapid.SliceOf(rapid.Byte()).Draw(t, "noise")); err == nil && (len(indexes) == 0 || slices.Min(indexes) < 0) {
			t.Fatalf("noise gave the indexes %v", indexes)
		}
	})
	if got := AppendIndexes(AppendIndexes(AppendID(nil, 258), []int{0}), []int{1, 0}); string(got) != "\x00\x00\x00\x01\x02"+"\x00"+"\x04\x02\x00" {
		t.Errorf("the frame is % x", got)
	}
}

func TestTheDescriptorOfGeneratedCodeNeedsNoJSONNames(t *testing.T) {
	field := func(name string, number int32) *descriptorpb.FieldDescriptorProto {
		return &descriptorpb.FieldDescriptorProto{
			Name: &name, Number: &number, Type: descriptorpb.FieldDescriptorProto_TYPE_BOOL.Enum(), Label: descriptorpb.FieldDescriptorProto_LABEL_OPTIONAL.Enum(),
		}
	}
	descriptor := serialize(&descriptorpb.FileDescriptorProto{Syntax: new("proto3"), MessageType: []*descriptorpb.DescriptorProto{
		{Name: new("A"), Field: []*descriptorpb.FieldDescriptorProto{field("is__paid_2x", 1), field("_sent_", 2)}},
	}})
	text := resolved(Protobuf, `syntax = "proto3"; message A { bool is__paid_2x = 1; bool _sent_ = 2; }`)
	if got, want := spell(t, descriptor, false), spell(t, text, false); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
