package transcode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
)

// The bytes are worked out from the specifications of Avro, Protobuf and the wire format.
var samples = []struct {
	Schema
	message, text, data string
}{
	{
		Schema{Text: `{"type":"record","name":"N","fields":[{"name":"next","type":["null","N"]},{"name":"gaps","type":{"type":"array","items":"null"}}]}`},
		"", `{"next":{"N":{"next":null,"gaps":[]}},"gaps":[null]}`, "\x00\x00\x00\x01\x02" + "\x02\x00\x00" + "\x02\x00",
	},
	{
		Schema{Format: "PROTOBUF", Text: `syntax = "proto3"; message A {} message B { message C { int32 n = 1; C next = 2; } }`},
		"B.C", `{"n":150}`, "\x00\x00\x00\x01\x02" + "\x04\x02\x00" + "\x08\x96\x01",
	},
	{Schema{Format: "JSON", Text: `{"required":["n"]}`}, "", `{"n":1}`, "\x00\x00\x00\x01\x02" + `{"n":1}`},
}

func codecs(t testing.TB) (all []*Codec) {
	for _, s := range samples {
		c, err := New(0x102, s.Schema, nil)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, c)
	}
	return all
}

func TestJSONBecomesTheWireFormatAndComesBack(t *testing.T) {
	for i, c := range codecs(t) {
		s := samples[i]
		encode, err := c.Encoder(s.message)
		if err != nil {
			t.Fatal(err)
		}
		if data, err := encode([]byte(s.text)); string(data) != s.data {
			t.Errorf("%s became %q, %v; want %q", s.text, data, err, s.data)
		}
		if text, err := c.Decode([]byte(s.data)); string(text) != s.text {
			t.Errorf("%q became %s, %v; want %s", s.data, text, err, s.text)
		}
		for _, bad := range []string{`{"other":1}`, s.text + "{}", ""} {
			if data, err := encode([]byte(bad)); err == nil {
				t.Errorf("%s took %q, as %q", s.Type(), bad, data)
			}
		}
	}
}

func FuzzAnyDataIsOneLineOfJSONOrAnError(f *testing.F) {
	const frame = "\x00\x00\x00\x01\x02"
	for _, s := range samples {
		f.Add([]byte(s.data))
	}
	f.Add([]byte(frame + "\x00\xfe\xff\xff\xff\xff\xff\xff\xff\x7f\x00")) // 2^62 items without a byte
	f.Add(append([]byte(frame), bytes.Repeat([]byte{2}, 5_000_000)...))   // as many levels
	f.Add([]byte(frame + "[\n1]"))
	all := codecs(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range all {
			if text, err := c.Decode(data); err == nil && (!json.Valid(text) || bytes.ContainsAny(text, "\r\n")) {
				t.Errorf("%.100q became %.100q", data, text)
			}
		}
	})
}

func TestASchemaThatMakesMuchOfNothingIsKnownByItsBound(t *testing.T) {
	doubling := `"null"`
	for i := range 25 {
		again := `"null"`
		if i > 0 {
			again = fmt.Sprintf(`"R%d"`, i-1)
		}
		doubling = fmt.Sprintf(`{"type":"record","name":"R%d","fields":[{"name":"a","type":%s},{"name":"b","type":%s}]}`, i, doubling, again)
	}
	for text, harmless := range map[string]bool{
		doubling: false, `{"type":"array","items":{"type":"array","items":"null"}}`: false,
		`{"type":"record","name":"N","fields":[{"name":"next","type":["null","N"]},{"name":"tags","type":{"type":"array","items":"string"}}]}`: true,
	} {
		codec, err := New(1, Schema{Text: text}, nil)
		if err != nil || codec.MaxDecodedBytes(1000) < 1<<20 != harmless {
			t.Errorf("%.80s: %v", text, err)
		}
	}
}
