package config

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.uber.org/multierr"
)

// MaxPropertiesBytes is the size of the largest file that [ParseProperties] reads.
const MaxPropertiesBytes = 1 << 20

// A Property is a key and its value, as written.
type Property struct {
	Key, Value string
	// Origin says where it was written, such as "server.properties:12" or "--override".
	Origin string
}

const (
	blanks        = " \t\f"
	byteOrderMark = "\uFEFF"
)

// ParseProperties reads the format of java.util.Properties. It returns the
// properties in order, repeated keys too, with origins that start with name.
//
// It is kinder than Java in two ways. Blanks that end a value are dropped unless
// they are escaped. And the text may be UTF-8, or UTF-16 behind a byte order
// mark; only a line that is neither is read as Latin-1. It is stricter in one:
// it refuses a backslash and blanks at the end of a line that an indented one follows.
func ParseProperties(name string, data []byte) ([]Property, error) {
	content, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var properties []Property
	var problems error
	for lines := (lineReader{rest: content}); lines.rest != ""; {
		origin := name + ":" + strconv.Itoa(lines.count+1)
		indented := lines.indented()
		line := lines.logical()
		if line == "" {
			continue
		}
		// Only the indent tells a continuation that has failed from an escaped blank.
		if endsInEscape(strings.TrimRight(line, blanks)) && !indented && lines.indented() {
			problems = multierr.Append(problems, fmt.Errorf(`%s:%d: a blank follows the backslash, so the next line does not continue this one; remove the blank, or write it as \u0020`, name, lines.count))
		}
		rawKey, rawValue := splitProperty(line)
		key, keyErr := unescape(rawKey)
		value, valueErr := unescape(rawValue)
		if err := multierr.Append(keyErr, valueErr); err != nil {
			problems = multierr.Append(problems, fmt.Errorf("%s: %s: %w", origin, clip(rawKey), err))
		}
		properties = append(properties, Property{Key: key, Value: value, Origin: origin})
	}
	if problems != nil {
		return nil, problems
	}
	return properties, nil
}

func decode(data []byte) (string, error) {
	var order binary.ByteOrder
	switch {
	case len(data) > MaxPropertiesBytes:
		return "", fmt.Errorf("a properties file may have at most %d bytes", MaxPropertiesBytes)
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	}
	content := string(data)
	if order != nil {
		if len(data)%2 != 0 {
			return "", errors.New("the file starts as UTF-16 but ends in half a character")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		content = string(utf16.Decode(units))
	}
	if strings.Contains(content, "\x00") {
		return "", errors.New("the file has NUL bytes, so it is not text in a known encoding: save it as UTF-8")
	}
	return content, nil
}

type lineReader struct {
	rest  string
	count int
}

// natural returns the next line, without its leading blanks.
func (r *lineReader) natural() string {
	end := strings.IndexAny(r.rest, "\r\n")
	if end < 0 {
		end = len(r.rest)
	}
	// Files that were joined with cat have a mark on later lines too.
	line := strings.TrimPrefix(r.rest[:end], byteOrderMark)
	r.rest = strings.TrimPrefix(strings.TrimPrefix(r.rest[end:], "\r"), "\n")
	r.count++
	if !utf8.ValidString(line) {
		latin1 := make([]rune, len(line))
		for i := range len(line) {
			latin1[i] = rune(line[i])
		}
		line = string(latin1)
	}
	return strings.TrimLeft(line, blanks)
}

// indented says that the next line begins with a blank, and is neither empty nor a comment.
func (r *lineReader) indented() bool {
	next := strings.TrimPrefix(r.rest, byteOrderMark)
	text := strings.TrimLeft(next, blanks)
	return len(text) < len(next) && text != "" && !strings.ContainsRune("\r\n#!", rune(text[0]))
}

// logical returns the next line joined to those that continue it, or "" for a comment.
func (r *lineReader) logical() string {
	var joined strings.Builder
	for {
		line := r.natural()
		if joined.Len() == 0 && line != "" && (line[0] == '#' || line[0] == '!') {
			return ""
		}
		if !endsInEscape(line) {
			return joined.String() + line
		}
		joined.WriteString(line[:len(line)-1])
	}
}

func endsInEscape(s string) bool {
	return (len(s)-len(strings.TrimRight(s, `\`)))%2 == 1
}

// splitProperty cuts a line at its first unescaped '=', ':' or blank.
func splitProperty(line string) (key, value string) {
	end := 0
	for end < len(line) && !strings.ContainsRune("=:"+blanks, rune(line[end])) {
		if line[end] == '\\' {
			end++
		}
		end++
	}
	key, value = line[:end], strings.TrimLeft(line[end:], blanks)
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = strings.TrimLeft(value[1:], blanks)
	}
	trimmed := strings.TrimRight(value, blanks)
	if endsInEscape(trimmed) {
		return key, value[:len(trimmed)+1]
	}
	return key, trimmed
}

// unescape works in UTF-16, as two \u escapes may be the halves of one character.
func unescape(s string) (string, error) {
	in := utf16.Encode([]rune(s))
	out := make([]uint16, 0, len(in))
	for i := 0; i < len(in); i++ {
		unit := in[i]
		if unit == '\\' {
			i++
			switch unit = in[i]; unit {
			case 't':
				unit = '\t'
			case 'n':
				unit = '\n'
			case 'r':
				unit = '\r'
			case 'f':
				unit = '\f'
			case 'u':
				digits := string(utf16.Decode(in[i+1 : min(i+5, len(in))]))
				code, err := strconv.ParseUint(digits, 16, 16)
				if err != nil || len(digits) != 4 {
					return "", errors.New(`\u needs four hexadecimal digits; write \\ for a backslash`)
				}
				unit, i = uint16(code), i+4
			}
		}
		out = append(out, unit)
	}
	return string(utf16.Decode(out)), nil
}
