package jsonschema

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"odradek/node/internal/pattern"
	"odradek/node/internal/schema/document"
)

// The limits of a schema together with its references. The library takes time by the square of the first.
const (
	maxObjects       = 10_000
	maxURLBytes      = 512
	patternAllowance = 500_000
)

// ownURL is where a schema without an $id stands.
const ownURL = "schema:///schema"

// A Schema is immutable.
type Schema struct {
	source   *document.Value
	compiled *validator.Schema
}

// Parse reads a schema whose $refs may name others. Without $schema it is of draft 7.
func Parse(text string, imports map[string]string) (*Schema, error) {
	l := &library{documents: map[string]*document.Value{}, patterns: map[string]*expression{}, allowance: patternAllowance}
	source, err := l.read(text)
	if err != nil {
		return nil, err
	}
	l.names = slices.Sorted(maps.Keys(imports))
	for _, name := range l.names {
		if l.documents[name], err = l.read(imports[name]); err != nil {
			return nil, fmt.Errorf("in the reference %.100q: %w", name, err)
		}
	}
	compiler := validator.NewCompiler()
	compiler.DefaultDraft(validator.Draft7)
	compiler.UseLoader(l)
	compiler.UseRegexpEngine(l.compile)
	s := &Schema{source: source}
	if err = compiler.AddResource(ownURL, ofKnownDraft(source)); err == nil {
		s.compiled, err = compiler.Compile(ownURL)
	}
	if l.allowance < 0 {
		return nil, errors.New("its patterns are too large")
	} else if err != nil {
		return nil, l.explain(source, err)
	}
	return s, nil
}

// Text is the schema without blanks, and with normalize in the order of its keys.
func (s *Schema) Text(normalize bool) string { return string(s.source.Append(nil, normalize)) }

// Name is its title, or empty.
func (s *Schema) Name() string { return s.compiled.Title }

// Check says what keeps a JSON text from being valid. A pattern outside RE2's syntax matches everything.
func (s *Schema) Check(text []byte) error {
	data, err := document.Parse(string(text))
	if err != nil {
		return err
	}
	if invalid, ok := errors.AsType[*validator.ValidationError](s.compiled.Validate(data.Plain())); ok {
		return errors.New(firstFault(invalid))
	}
	return nil
}

// A library is the documents that a schema can reach.
type library struct {
	names     []string
	documents map[string]*document.Value
	objects   int
	patterns  map[string]*expression
	allowance pattern.Allowance
}

func (l *library) read(text string) (*document.Value, error) {
	v, err := document.Parse(text)
	if err != nil {
		return nil, err
	}
	return v, l.measure(v)
}

// measure counts all that could be a schema.
func (l *library) measure(v *document.Value) error {
	if v.Is(document.Object) || v.Is(document.Boolean) {
		if l.objects++; l.objects > maxObjects {
			return fmt.Errorf("it has more than %d objects and booleans", maxObjects)
		}
	}
	for _, key := range []string{"$id", "id"} {
		if id := v.Get(key); id != nil && len(id.Text) > maxURLBytes {
			return fmt.Errorf("an %s has at most %d bytes", key, maxURLBytes)
		}
	}
	for _, item := range v.Items {
		if err := l.measure(item); err != nil {
			return err
		}
	}
	return nil
}

// Load is the compiler's only way to another document.
func (l *library) Load(address string) (any, error) {
	if v := l.find(address); v != nil {
		return ofKnownDraft(v), nil
	}
	return nil, errors.ErrUnsupported
}

// find takes a reference's name for a URL, or for the end of one. The longest wins.
func (l *library) find(address string) (found *document.Value) {
	longest := -1
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	for _, name := range l.names {
		end := strings.TrimSuffix(strings.TrimLeft(name, "./"), "#")
		if (address == end || strings.HasSuffix(address, "/"+end)) && len(end) > longest {
			found, longest = l.documents[name], len(end)
		}
	}
	return found
}

func isDraft(address string) bool {
	return strings.HasPrefix(address, "http://json-schema.org/") || strings.HasPrefix(address, "https://json-schema.org/")
}

var drafts = regexp.MustCompile(`^https?://json-schema\.org/(draft-0[467]|draft/2019-09|draft/2020-12)/schema#?$`)

// ofKnownDraft passes over a $schema that would have to be fetched.
func ofKnownDraft(v *document.Value) any {
	plain := v.Plain()
	if draft := v.Get("$schema"); draft != nil && !drafts.MatchString(draft.Text) {
		delete(plain.(map[string]any), "$schema")
	}
	return plain
}

// An expression is a pattern, which need not be one that RE2 has.
type expression struct {
	text     string
	compiled *regexp.Regexp
}

func (e *expression) String() string { return e.text }
func (e *expression) MatchString(s string) bool {
	return e.compiled == nil || e.compiled.MatchString(s)
}

func (l *library) compile(text string) (validator.Regexp, error) {
	if l.patterns[text] == nil {
		l.patterns[text] = &expression{text, l.allowance.Search(text)}
	}
	return l.patterns[text], nil
}
