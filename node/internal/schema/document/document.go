// Package document is JSON that keeps the order of its keys and the spelling of
// its numbers, read within limits. It imports nothing of Odradek.
package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The limits. Whoever names a place in a document spells its path, and whoever
// compares two numbers spells their digits.
const (
	MaxDepth        = 200
	maxPathBytes    = 4096
	maxNumberBytes  = 400
	maxExponentSize = 3 // in digits
)

// ByteOrderMark begins a file that an editor on Windows has saved.
const ByteOrderMark = "\uFEFF"

// A Kind is one of JSON's types.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Boolean
	Number
	String
	Array
	Object
)

// A Value is a document, or a part of one. A nil *Value is one that is absent.
type Value struct {
	Kind  Kind
	Text  string   // of a string, or the literal of anything else that has no items
	Items []*Value // of an array or an object
	Keys  []string // of an object's items
}

// Parse reads one value. Of a repeated key the last wins.
func Parse(text string) (*Value, error) {
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(text, ByteOrderMark)))
	decoder.UseNumber()
	v, err := read(decoder, 0, 0)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the JSON ends too soon")
	} else if err != nil {
		return nil, fmt.Errorf("at byte %d of the JSON: %w", decoder.InputOffset(), err)
	}
	end := decoder.InputOffset()
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("something follows the JSON, which ends at byte %d", end)
	}
	return v, nil
}

func read(decoder *json.Decoder, depth, pathBytes int) (*Value, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		if depth == MaxDepth {
			return nil, fmt.Errorf("it is nested more than %d deep", MaxDepth)
		}
		return readItems(decoder, token == '{', depth+1, pathBytes)
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(token)), "e")
		if len(token) > maxNumberBytes || len(strings.TrimLeft(exponent, "+-0")) > maxExponentSize {
			return nil, fmt.Errorf("a number has at most %d characters, and an exponent %d digits", maxNumberBytes, maxExponentSize)
		}
		return &Value{Kind: Number, Text: string(token)}, nil
	case string:
		return &Value{Kind: String, Text: token}, nil
	case bool:
		return &Value{Kind: Boolean, Text: fmt.Sprint(token)}, nil
	}
	return &Value{Text: "null"}, err
}

func readItems(decoder *json.Decoder, keyed bool, depth, pathBytes int) (*Value, error) {
	v, places := &Value{Kind: Array}, map[string]int{}
	for decoder.More() {
		var key string
		if keyed {
			token, err := decoder.Token()
			if key, _ = token.(string); err != nil {
				return nil, err
			} else if pathBytes+len(key) > maxPathBytes {
				return nil, fmt.Errorf("the keys that lead to a value have at most %d bytes", maxPathBytes)
			}
		}
		item, err := read(decoder, depth, pathBytes+len(key))
		switch at, repeated := places[key]; {
		case err != nil:
			return nil, err
		case repeated:
			v.Items[at] = item
		case keyed:
			places[key], v.Keys = len(v.Items), append(v.Keys, key)
			fallthrough
		default:
			v.Items = append(v.Items, item)
		}
	}
	if keyed {
		v.Kind = Object
	}
	_, err := decoder.Token()
	return v, err
}

// Is reports whether the value is there, and of this kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Get returns nil unless the value is an object with this key.
func (v *Value) Get(key string) *Value {
	if v != nil {
		if i := slices.Index(v.Keys, key); i >= 0 {
			return v.Items[i]
		}
	}
	return nil
}

// Append writes it without blanks, and if asked with the keys of each object sorted.
func (v *Value) Append(dst []byte, sorted bool) []byte {
	switch v.Kind {
	case String:
		return AppendString(dst, v.Text)
	case Array:
		dst = append(dst, '[')
		for i, item := range v.Items {
			dst = item.Append(Separate(dst, i), sorted)
		}
		return append(dst, ']')
	case Object:
		dst = append(dst, '{')
		for i, at := range v.Order(sorted) {
			dst = v.Items[at].Append(append(AppendString(Separate(dst, i), v.Keys[at]), ':'), sorted)
		}
		return append(dst, '}')
	default:
		return append(dst, v.Text...)
	}
}

// Order returns the indexes of an object's keys, as they stand or sorted.
func (v *Value) Order(sorted bool) []int {
	order := make([]int, len(v.Keys))
	for i := range order {
		order[i] = i
	}
	if sorted {
		slices.SortFunc(order, func(a, b int) int { return strings.Compare(v.Keys[a], v.Keys[b]) })
	}
	return order
}

// Separate appends the comma before any item but the first.
func Separate(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

// AppendString escapes no more than it must, as Java's writers do.
func AppendString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, c := range []byte(text) {
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else if c < ' ' {
			dst = fmt.Appendf(dst, `\u%04X`, c)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// Plain returns what encoding/json would decode, with numbers as json.Number.
func (v *Value) Plain() any {
	switch v.Kind {
	case Boolean:
		return v.Text == "true"
	case Number:
		return json.Number(v.Text)
	case String:
		return v.Text
	case Array:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.Plain()
		}
		return items
	case Object:
		members := make(map[string]any, len(v.Items))
		for i, item := range v.Items {
			members[v.Keys[i]] = item.Plain()
		}
		return members
	default:
		return nil
	}
}
