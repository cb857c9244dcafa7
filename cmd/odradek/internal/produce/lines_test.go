package produce

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func TestLinesDoNotDependOnHowTheInputArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("a\r\n"))).Draw(t, "text")
		want := regexp.MustCompile("\r\n|\r|\n").Split(text, -1)
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}
		in := io.Reader(strings.NewReader(text))
		if rapid.Bool().Draw(t, "byte by byte") {
			in = iotest.OneByteReader(in)
		}
		var got []string
		lines := newLineReader(in)
		line, err := lines.next()
		for ; err == nil; line, err = lines.next() {
			got = append(got, string(line))
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || !errors.Is(err, io.EOF) {
			t.Fatalf("ended with %v, -want +got:\n%s", err, diff)
		}
	})
}
