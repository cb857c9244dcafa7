package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"odradek/cmd/odradek/internal/textfile"
)

// maxBytes is room for a few hundred thousand partitions.
const maxBytes = 64 << 20

// Read fills a struct from a file. An error names the file, and the line if there is one.
func Read(name string, into any) error {
	data, err := textfile.Read(name, maxBytes)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return fmt.Errorf("%s is empty", name)
	}

	err = json.Unmarshal(data, into)
	line := func(offset int64) int {
		return 1 + bytes.Count(data[:min(max(offset-1, 0), int64(len(data)))], []byte("\n"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: this is not JSON: %w", name, line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		place := "the file"
		if wrong.Field != "" {
			place = fmt.Sprintf("%q", wrong.Field)
		}
		return fmt.Errorf("%s:%d: %s has a JSON %s where %s belongs", name, line(wrong.Offset), place, wrong.Value, describe(wrong.Type))
	}
	return err
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct:
		return "an object"
	case reflect.Slice:
		return "an array"
	case reflect.String:
		return "a string"
	default:
		return "a 32-bit integer"
	}
}
