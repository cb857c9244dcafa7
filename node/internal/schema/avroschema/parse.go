package avroschema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/avro"

	"odradek/node/internal/schema/document"
)

const maxNameBytes = 512

var primitives = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}

// A Schema is immutable.
type Schema struct{ root *node }

// A node is a type. All uses of a name share its node.
type node struct {
	kind   string
	source *document.Value // nil for a bare primitive and a union

	name     string // in full
	aliases  []string
	imported bool

	fields   []field
	symbols  []string
	size     int
	items    *node // of an array or a map
	branches []*node
}

type field struct {
	name    string
	aliases []string
	of      *node
	source  *document.Value
}

type parser struct {
	named     map[string]*node
	importing bool
}

// Parse reads a schema that may use the names of others. Each of those may use the ones before it.
func Parse(text string, imports []string) (*Schema, error) {
	p := &parser{named: map[string]*node{}, importing: true}
	for i, imported := range imports {
		if slices.Contains(imports[:i], imported) {
			continue
		}
		if _, err := p.document(imported); err != nil {
			return nil, fmt.Errorf("in a schema that it refers to: %w", err)
		}
	}
	p.importing = false
	root, err := p.document(text)
	return &Schema{root}, err
}

// Name is the full name of a record, an enum or a fixed, or else the name of the type.
func (s *Schema) Name() string { return s.root.label() }

func (n *node) label() string { return cmp.Or(n.name, n.kind) }

func (p *parser) document(text string) (*node, error) {
	v, err := document.Parse(text)
	if err != nil {
		return nil, err
	}
	return p.parse(v, "")
}

func (p *parser) parse(v *document.Value, space string) (*node, error) {
	kind := v.Get("type")
	switch {
	case v.Is(document.String):
		return p.lookUp(v.Text, space)
	case v.Is(document.Array):
		return p.union(v, space)
	case !kind.Is(document.String):
		return nil, errors.New(`a type is a name, a list of types, or an object whose "type" is a name`)
	}
	n, err := &node{kind: kind.Text, source: v}, error(nil)
	switch n.kind {
	case "array", "map":
		if n.items, err = p.parse(v.Get(itemsKey(n.kind)), space); err != nil {
			err = fmt.Errorf("%s: %w", itemsKey(n.kind), err)
		}
	case "record", "error", "enum", "fixed":
		if err = p.declare(n, space); err == nil {
			err = p.define(n)
		}
	default:
		if !slices.Contains(primitives, n.kind) {
			return p.lookUp(n.kind, space)
		}
	}
	return n, err
}

func itemsKey(kind string) string {
	if kind == "map" {
		return "values"
	}
	return "items"
}

func (p *parser) lookUp(name, space string) (*node, error) {
	if slices.Contains(primitives, name) {
		return &node{kind: name}, nil
	}
	if n := cmp.Or(p.named[qualify(name, space)], p.named[name]); n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("the type %.100q is not defined, here or in a reference", name)
}

func (p *parser) union(v *document.Value, space string) (*node, error) {
	n, seen := &node{kind: "union"}, map[string]bool{}
	for _, item := range v.Items {
		branch, err := p.parse(item, space)
		switch {
		case err != nil:
			return nil, err
		case branch.kind == "union":
			return nil, errors.New("a union cannot hold a union")
		case seen[branch.label()]:
			return nil, fmt.Errorf("a union has %s twice", branch.label())
		}
		seen[branch.label()], n.branches = true, append(n.branches, branch)
	}
	return n, nil
}

func qualify(name, space string) string {
	if space == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return space + "." + name
}

func split(full string) (space, name string) {
	dot := strings.LastIndexByte(full, '.')
	return full[:max(dot, 0)], full[dot+1:]
}

func checkName(what, name string) error {
	if len(name) > maxNameBytes || name == "" || avro.JavaNaming(name) != nil {
		return fmt.Errorf("%s %.100q is not a letter or _, and then up to %d letters, digits or _", what, name, maxNameBytes-1)
	}
	return nil
}

func (p *parser) declare(n *node, space string) (err error) {
	name := n.source.Get("name")
	if !name.Is(document.String) {
		return fmt.Errorf(`a %s needs a "name"`, n.kind)
	}
	if own := n.source.Get("namespace"); own.Is(document.String) {
		space = own.Text
	}
	n.name, n.imported = qualify(name.Text, space), p.importing
	space, short := split(n.name)
	// Older releases of Java's library check no namespace, so registries hold ones with hyphens.
	switch err := checkName("the name", short); {
	case err != nil:
		return err
	case len(n.name) > maxNameBytes:
		return fmt.Errorf("the full name of %s has more than %d bytes", short, maxNameBytes)
	case slices.Contains(primitives, n.name) || p.named[n.name] != nil:
		return fmt.Errorf("the type %s is defined already", n.name)
	}
	p.named[n.name] = n
	if n.aliases, err = texts(n.source, "aliases"); err != nil {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	for i, alias := range n.aliases {
		n.aliases[i] = qualify(alias, space)
	}
	return nil
}

// texts reads a list of strings, which may be absent.
func texts(owner *document.Value, key string) (all []string, _ error) {
	const most = 50_000
	list := owner.Get(key)
	if list == nil {
		return nil, nil
	}
	if !list.Is(document.Array) || len(list.Items) > most || slices.ContainsFunc(list.Items, func(v *document.Value) bool { return !v.Is(document.String) }) {
		return nil, fmt.Errorf("%q is not a list of up to %d strings", key, most)
	}
	for _, item := range list.Items {
		all = append(all, item.Text)
	}
	return all, nil
}

func (p *parser) define(n *node) (err error) {
	switch n.kind {
	case "enum":
		err = n.readSymbols()
	case "fixed":
		size := cmp.Or(n.source.Get("size"), &document.Value{})
		bytes, bad := strconv.ParseUint(size.Text, 10, 31)
		if n.size = int(bytes); bad != nil || !size.Is(document.Number) {
			err = errors.New(`"size" is not a number of bytes`)
		}
	default:
		n.kind = "record"
		return p.readFields(n)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	return nil
}

func (n *node) readSymbols() (err error) {
	if n.symbols, err = texts(n.source, "symbols"); err != nil || n.source.Get("symbols") == nil {
		return cmp.Or(err, errors.New(`an enum needs "symbols"`))
	}
	seen := map[string]bool{}
	for _, symbol := range n.symbols {
		if err := checkName("the symbol", symbol); err != nil {
			return err
		} else if seen[symbol] {
			return fmt.Errorf("it has the symbol %s twice", symbol)
		}
		seen[symbol] = true
	}
	if fallback := n.source.Get("default"); fallback.Is(document.String) && !seen[fallback.Text] {
		return fmt.Errorf("its default %.100q is none of its symbols", fallback.Text)
	}
	return nil
}

func (p *parser) readFields(n *node) error {
	list, seen := n.source.Get("fields"), map[string]bool{}
	if !list.Is(document.Array) {
		return fmt.Errorf(`%s: a record needs a list of "fields"`, n.name)
	}
	space, short := split(n.name)
	for i, v := range list.Items {
		name := v.Get("name")
		if !name.Is(document.String) {
			return fmt.Errorf(`%s: field %d has no "name"`, n.name, i+1)
		}
		f := field{name: name.Text, source: v}
		err := checkName("the name", f.name)
		if order := v.Get("order"); order != nil && !slices.Contains([]string{"ascending", "descending", "ignore"}, strings.ToLower(order.Text)) {
			err = errors.New(`"order" is ascending, descending or ignore`)
		}
		if seen[f.name] {
			err = errors.New("the record has it twice")
		}
		if err == nil {
			f.aliases, err = texts(v, "aliases")
		}
		if err == nil {
			f.of, err = p.parse(v.Get("type"), space)
		}
		if err != nil {
			return fmt.Errorf("the field %s.%.100s: %w", short, f.name, err)
		}
		seen[f.name], n.fields = true, append(n.fields, f)
	}
	return nil
}
