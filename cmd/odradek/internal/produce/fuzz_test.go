package produce

import (
	"bytes"
	"testing"

	"odradek/cmd/odradek/internal/properties"
)

func FuzzALineIsItsHeadersKeyAndValue(f *testing.F) {
	f.Add([]byte("a:b,c:\tkey\tvalue\twith a tab"))
	format := NewFormat(properties.Gather("", []string{"parse.key=true", "parse.headers=true"}))
	f.Fuzz(func(t *testing.T, line []byte) {
		r, err := format.parse(line)
		if err != nil {
			return
		}
		var headers [][]byte
		for _, h := range r.Headers {
			headers = append(headers, append([]byte(h.Key+":"), h.Value...))
		}
		if joined := bytes.Join([][]byte{bytes.Join(headers, []byte(",")), r.Key, r.Value}, []byte("\t")); !bytes.Equal(joined, line) {
			t.Errorf("%q is read as %q", line, joined)
		}
	})
}
