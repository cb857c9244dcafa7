package avroschema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"odradek/node/internal/schema/document"
)

// A speller writes a schema without blanks, with its attributes in the order of Java's library.
type speller struct {
	sorted  bool            // attributes of one's own, and aliases
	whole   bool            // imported types are defined where they are first used
	bare    bool            // no attribute of one's own, and so no logical type
	omitted map[*field]bool // their defaults
	defined map[*node]bool
	out     []byte
}

// Text is the same for all spellings of a schema, if their own attributes are in the same order or normalize is set.
func (s *Schema) Text(normalize bool) string { return speller{sorted: normalize}.spell(s) }

// WholeText is [Schema.Text] that needs no reference.
func (s *Schema) WholeText(normalize bool) string {
	return speller{sorted: normalize, whole: true}.spell(s)
}

func (w speller) spell(s *Schema) string {
	w.defined = map[*node]bool{}
	w.node(s.root, "")
	return string(w.out)
}

func (w *speller) put(raw string) { w.out = append(w.out, raw...) }
func (w *speller) quote(s string) { w.out = document.AppendString(w.out, s) }
func (w *speller) member(key string) {
	w.out = append(document.AppendString(append(w.out, ','), key), ':')
}

func (w *speller) list(count int, item func(int)) {
	w.put("[")
	for i := range count {
		w.out = document.Separate(w.out, i)
		item(i)
	}
	w.put("]")
}

func relative(full, space string) string {
	if own, name := split(full); own == space && !slices.Contains(primitives, name) {
		return name
	}
	return full
}

func (w *speller) node(n *node, space string) {
	switch {
	case n.kind == "union":
		w.list(len(n.branches), func(i int) { w.node(n.branches[i], space) })
	case n.name != "" && (w.defined[n] || n.imported && !w.whole):
		if own, _ := split(n.name); own == "" && space != "" {
			w.quote("." + n.name) // the namespace may have one of that name
		} else {
			w.quote(relative(n.name, space))
		}
	case n.name != "":
		w.definition(n, space)
	case n.items != nil:
		w.put(`{"type":"` + n.kind + `"`)
		w.member(itemsKey(n.kind))
		w.node(n.items, space)
		w.attributes(n.source, "type", itemsKey(n.kind))
		w.put("}")
	case n.source == nil || len(n.source.Keys) == 1 || w.bare:
		w.quote(n.kind)
	default:
		w.put(`{"type":"` + n.kind + `"`)
		w.attributes(n.source, "type")
		w.put("}")
	}
}

func (w *speller) definition(n *node, outer string) {
	w.defined[n] = true
	space, name := split(n.name)
	w.put(`{"type":"` + n.source.Get("type").Text + `","name":`)
	if w.quote(name); space != outer {
		w.member("namespace")
		w.quote(space)
	}
	w.text(n.source, "doc")
	known := []string{"type", "name", "namespace", "doc", "aliases"}
	switch n.kind {
	case "enum":
		w.member("symbols")
		w.list(len(n.symbols), func(i int) { w.quote(n.symbols[i]) })
		w.text(n.source, "default")
		known = append(known, "symbols", "default")
	case "fixed":
		w.put(`,"size":` + strconv.Itoa(n.size))
		known = append(known, "size")
	default:
		w.member("fields")
		w.list(len(n.fields), func(i int) { w.field(&n.fields[i], space) })
		known = append(known, "fields")
	}
	w.attributes(n.source, known...)
	w.aliases(n.aliases, func(alias string) string {
		if own, _ := split(alias); own == "" && space != "" {
			return "." + alias
		}
		return relative(alias, space)
	})
	w.put("}")
}

func (w *speller) field(f *field, space string) {
	w.put(`{"name":`)
	w.quote(f.name)
	w.member("type")
	w.node(f.of, space)
	w.text(f.source, "doc")
	if fallback := f.source.Get("default"); fallback != nil && !w.omitted[f] {
		w.member("default")
		w.out = fallback.Append(w.out, w.sorted)
	}
	if order := strings.ToLower(cmp.Or(f.source.Get("order"), &document.Value{Text: "ascending"}).Text); order != "ascending" {
		w.member("order")
		w.quote(order)
	}
	w.aliases(f.aliases, func(alias string) string { return alias })
	w.attributes(f.source, "name", "type", "doc", "default", "order", "aliases")
	w.put("}")
}

func (w *speller) text(source *document.Value, key string) {
	if v := source.Get(key); v.Is(document.String) {
		w.member(key)
		w.quote(v.Text)
	}
}

func (w *speller) aliases(aliases []string, spell func(string) string) {
	if w.sorted {
		aliases = slices.Sorted(slices.Values(aliases))
	}
	if len(aliases) > 0 {
		w.member("aliases")
		w.list(len(aliases), func(i int) { w.quote(spell(aliases[i])) })
	}
}

// attributes writes those that Avro does not know.
func (w *speller) attributes(source *document.Value, known ...string) {
	for _, at := range source.Order(w.sorted) {
		if key := source.Keys[at]; !w.bare && !slices.Contains(known, key) {
			w.member(key)
			w.out = source.Items[at].Append(w.out, w.sorted)
		}
	}
}
