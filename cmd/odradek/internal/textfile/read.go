package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text without its byte order mark. UTF-16, which
// PowerShell's > writes, becomes UTF-8. All else is left as it is.
func Read(name string, maxBytes int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(maxBytes)+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxBytes:
		return nil, fmt.Errorf("%s is larger than %d bytes", name, maxBytes)
	case bytes.Contains(text, []byte{0}):
		return nil, fmt.Errorf("%s has NUL bytes, so it is not text in a known encoding: save it as UTF-8", name)
	}
	return text, nil
}
