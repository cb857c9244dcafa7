package config

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func utf16With(order binary.AppendByteOrder, s string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(byteOrderMark + s)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestPropertiesAreReadAsJavaReadsThem(t *testing.T) {
	type read = []Property
	for _, test := range []struct {
		name, file string
		want       read
	}{
		{"separators", "a=1\nb:2\nc 3\n d \t= 4\ne\nf==5", read{{"a", "1", "f:1"}, {"b", "2", "f:2"}, {"c", "3", "f:3"}, {"d", "4", "f:4"}, {"e", "", "f:5"}, {"f", "=5", "f:6"}}},
		{"line ends", "a=1\r\nb=2\rc=3\n\r\nd=4", read{{"a", "1", "f:1"}, {"b", "2", "f:2"}, {"c", "3", "f:3"}, {"d", "4", "f:5"}}},
		{"comments", "# a=1\n  ! b=2\nc=3 # no comment", read{{"c", "3 # no comment", "f:3"}}},
		{"a comment is never continued", "# a \\\nb=2", read{{"b", "2", "f:2"}}},
		{"continuation", "a=1,\\\r\n   2,\\\n #3\nb=4", read{{"a", "1,2,#3", "f:1"}, {"b", "4", "f:4"}}},
		{"continuation into nothing", "a=1\\\n\nb=2\\", read{{"a", "1", "f:1"}, {"b", "2", "f:3"}}},
		{"an escaped backslash ends a line", "a=c:\\\\\nb=2", read{{"a", `c:\`, "f:1"}, {"b", "2", "f:2"}}},
		{"escapes", `a\ b\=c=\t\n\r\f\q\u00e9\uD83D\uDE00`, read{{"a b=c", "\t\n\r\fqé😀", "f:1"}}},
		{"trailing blanks", "a=1 \t\nb=2\\  ", read{{"a", "1", "f:1"}, {"b", "2 ", "f:2"}}},
		{"an escaped blank before an indented comment", "a=\\ \n #", read{{"a", " ", "f:1"}}},
		{"an escaped blank among indented lines", " a=\\ \n b=2", read{{"a", " ", "f:1"}, {"b", "2", "f:2"}}},
		{"repeated keys", "a=1\na=2", read{{"a", "1", "f:1"}, {"a", "2", "f:2"}}},
		{"UTF-8 with a mark", byteOrderMark + "a=é", read{{"a", "é", "f:1"}}},
		{"Latin-1 beside UTF-8", "a=\xe9\nb=é", read{{"a", "é", "f:1"}, {"b", "é", "f:2"}}},
		{"UTF-16LE", utf16With(binary.LittleEndian, "#\r\na=é"), read{{"a", "é", "f:2"}}},
		{"UTF-16BE", utf16With(binary.BigEndian, "a=é"), read{{"a", "é", "f:1"}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := ParseProperties("f", []byte(test.file))
			if diff := cmp.Diff(test.want, got); err != nil || diff != "" {
				t.Errorf("error %v, -want +got:\n%s", err, diff)
			}
		})
	}
}

func TestAnUnreadableFileIsRefusedWithTheCause(t *testing.T) {
	for _, test := range []struct{ file, want string }{
		{"a=1\nlog.dirs=c:\\users", `f:2: log.dirs: \u needs four hexadecimal digits`},
		{"topics=a,\\\r\n  b,\\ \r\n  c", "f:2: a blank follows the backslash"},
		{`a=\u12`, `f:1: a: \u needs four`},
		{"a\x00=\x001\x00", "f: the file has NUL bytes"},
		{"\xff\xfea", "f: the file starts as UTF-16"},
		{strings.Repeat("#", MaxPropertiesBytes+1), "f: a properties file may have at most 1048576 bytes"},
	} {
		if _, err := ParseProperties("f", []byte(test.file)); err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestAnyEscapedPropertyIsReadBack(t *testing.T) {
	escape := func(s string) string {
		var b strings.Builder
		for _, unit := range utf16.Encode([]rune(s)) {
			if unicode.IsLetter(rune(unit)) {
				b.WriteRune(rune(unit))
			} else {
				fmt.Fprintf(&b, "\\u%04x\\\r\n\t", unit)
			}
		}
		return b.String()
	}
	rapid.Check(t, func(t *rapid.T) {
		want := Property{rapid.String().Draw(t, "key"), rapid.String().Draw(t, "value"), "f:1"}
		got, err := ParseProperties("f", []byte(escape(want.Key)+" = "+escape(want.Value)))
		if diff := cmp.Diff([]Property{want}, got); err != nil || diff != "" {
			t.Fatalf("error %v, -want +got:\n%s", err, diff)
		}
	})
}

func TestAnyTextGivesPropertiesOrAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := rapid.SliceOf(rapid.SampledFrom([]byte("\\\\u0a=: \t#\r\n\xff\xfe"))).Draw(t, "file")
		if got, err := ParseProperties("f", file); err != nil && got != nil {
			t.Fatalf("got both %v and %v", got, err)
		}
	})
}
