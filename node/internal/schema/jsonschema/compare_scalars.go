package jsonschema

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"

	"odradek/node/internal/schema/diff"
)

// typesOf returns none for any. A part that names none is taken to have those that its keywords are about.
func typesOf(p *part) (types []string) {
	if p.Types != nil {
		return p.Types.ToStrings()
	}
	if listed, ok := valuesOf(p); ok {
		for _, v := range listed {
			if t := typeOf(v); !slices.Contains(types, t) {
				types = append(types, t)
			}
		}
		return types
	}
	switch {
	case len(p.Properties)+len(p.PatternProperties)+len(p.Required) > 0 || p.AdditionalProperties != nil:
		return []string{"object"}
	case p.Items != nil || p.Items2020 != nil || len(p.PrefixItems) > 0:
		return []string{"array"}
	}
	return nil
}

func soleType(p *part) string {
	if types := typesOf(p); len(types) == 1 {
		return types[0]
	}
	return ""
}

func typeOf(v any) string {
	switch v := v.(type) {
	case bool:
		return "boolean"
	case string:
		return "string"
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			return "number"
		}
		return "integer"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

func valuesOf(p *part) (values []any, listed bool) {
	switch {
	case p.Const != nil:
		return []any{*p.Const}, true
	case p.Enum != nil:
		return p.Enum.Values, true
	}
	return nil, false
}

func valueCount(p *part) int {
	values, _ := valuesOf(p)
	return len(values)
}

func (c *comparison) spell(v any) string {
	text, _ := json.Marshal(v) // it was JSON
	c.Spend(5 + len(text)/16)
	return string(text)
}

func (c *comparison) values(p pair) (all []diff.Difference) {
	read, restricts := valuesOf(p.reader)
	written, listed := valuesOf(p.writer)
	if !restricts || !c.Spend(len(read)) {
		return nil
	} else if !listed {
		return c.fault(p, "ENUM_ARRAY_NARROWED", "READER lists the values, and WRITER does not")
	}
	known := make(map[string]bool, len(read))
	for _, v := range read {
		known[c.spell(v)] = true
	}
	for _, v := range written {
		if text := c.spell(v); !known[text] && (p.only == "" || within(typeOf(v), p.only)) && c.Spend(1) {
			all = diff.Add(all, c.fault(p, "ENUM_ARRAY_NARROWED", "READER lacks the value %.100s of WRITER", text)...)
		}
	}
	return all
}

// A limit is a keyword that bounds values from above or below.
type limit struct {
	keyword, kind string
	upper         bool
}

func (c *comparison) limit(p pair, l limit, reader, writer *big.Rat) []diff.Difference {
	switch {
	case reader == nil:
	case writer == nil:
		return c.fault(p, l.kind+"_ADDED", "READER has a %s, and WRITER has none", l.keyword)
	case l.upper && reader.Cmp(writer) < 0:
		return c.fault(p, l.kind+"_DECREASED", "%s is lower in READER than in WRITER", l.keyword)
	case !l.upper && reader.Cmp(writer) > 0:
		return c.fault(p, l.kind+"_INCREASED", "%s is higher in READER than in WRITER", l.keyword)
	}
	return nil
}

// counts compares the two limits on the size of a string, an array or an object.
func (c *comparison) counts(p pair, what string, of func(*part) (least, most *int)) []diff.Difference {
	exact := func(n *int) *big.Rat {
		if n == nil {
			return nil
		}
		return big.NewRat(int64(*n), 1)
	}
	readLeast, readMost := of(p.reader)
	writtenLeast, writtenMost := of(p.writer)
	if readLeast != nil && *readLeast == 0 {
		readLeast = nil
	}
	return diff.Add(
		c.limit(p, limit{"min" + what, "MIN_" + strings.ToUpper(what), false}, exact(readLeast), exact(writtenLeast)),
		c.limit(p, limit{"max" + what, "MAX_" + strings.ToUpper(what), true}, exact(readMost), exact(writtenMost))...)
}

func (c *comparison) strings(p pair) []diff.Difference {
	all := c.counts(p, "Length", func(s *part) (_, _ *int) { return s.MinLength, s.MaxLength })
	switch r, w := p.reader.Pattern, p.writer.Pattern; {
	case r == nil:
	case w == nil:
		all = diff.Add(all, c.fault(p, "PATTERN_ADDED", "READER has a pattern, and WRITER has none")...)
	case r.String() != w.String():
		all = diff.Add(all, c.fault(p, "PATTERN_CHANGED", "READER has another pattern than WRITER")...)
	}
	return all
}

func (c *comparison) numbers(p pair) []diff.Difference {
	r, w := p.reader, p.writer
	all := slices.Concat(
		c.limit(p, limit{"minimum", "MINIMUM", false}, r.Minimum, w.Minimum),
		c.limit(p, limit{"maximum", "MAXIMUM", true}, r.Maximum, w.Maximum),
		c.limit(p, limit{"exclusiveMinimum", "EXCLUSIVE_MINIMUM", false}, r.ExclusiveMinimum, w.ExclusiveMinimum),
		c.limit(p, limit{"exclusiveMaximum", "EXCLUSIVE_MAXIMUM", true}, r.ExclusiveMaximum, w.ExclusiveMaximum))
	switch {
	case r.MultipleOf == nil || !c.Spend(100):
	case w.MultipleOf == nil:
		all = diff.Add(all, c.fault(p, "MULTIPLE_OF_ADDED", "READER has a multipleOf, and WRITER has none")...)
	case r.MultipleOf.Sign() == 0 || !new(big.Rat).Quo(w.MultipleOf, r.MultipleOf).IsInt():
		all = diff.Add(all, c.fault(p, "MULTIPLE_OF_CHANGED", "the multipleOf of READER does not divide that of WRITER")...)
	}
	return all
}
