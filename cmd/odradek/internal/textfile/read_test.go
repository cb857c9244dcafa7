package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileIsReadOrItsFaultIsNamed(t *testing.T) {
	for _, c := range []struct{ saved, text, fault string }{
		{saved: ""},
		{saved: "é\r\n", text: "é\r\n"},
		{saved: "\ufeffé\r\n", text: "é\r\n"},
		{saved: "\xff\xfe\xe9\x00\r\x00\n\x00", text: "é\r\n"},
		{saved: "\xfe\xff\x00\xe9\x00\r\x00\n", text: "é\r\n"},
		{saved: "a\x00b\x00", fault: "save it as UTF-8"},
		{saved: "abcde", fault: "is larger than 4 bytes"},
	} {
		name := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(name, []byte(c.saved), 0o600); err != nil {
			t.Fatal(err)
		}
		text, err := Read(name, 4)
		if string(text) != c.text || (err != nil) != (c.fault != "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%q: got %q and %v, want %q and %q", c.saved, text, err, c.text, c.fault)
		}
	}
}
