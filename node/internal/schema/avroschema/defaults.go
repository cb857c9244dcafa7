package avroschema

import (
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"odradek/node/internal/schema/diff"
	"odradek/node/internal/schema/document"
)

// defaultSteps bounds the look at all defaults of a schema. A default may leave out
// fields that have their own, so a short one can stand for a vast value.
const defaultSteps = 1 << 20

// An inspection finds the fields whose defaults are not of their types.
type inspection struct {
	budget  diff.Budget
	seen    map[*node]bool
	misfits map[*field]bool
	first   error
}

func (s *Schema) inspect() *inspection {
	in := &inspection{budget: defaultSteps, seen: map[*node]bool{}, misfits: map[*field]bool{}}
	in.visit(s.root)
	return in
}

// CheckDefaults returns the first default that no reader could use.
func (s *Schema) CheckDefaults() error { return s.inspect().first }

func (in *inspection) visit(n *node) {
	if n == nil || in.seen[n] {
		return
	}
	in.seen[n] = true
	in.visit(n.items)
	for _, branch := range n.branches {
		in.visit(branch)
	}
	for i := range n.fields {
		f := &n.fields[i]
		in.visit(f.of)
		if v := f.source.Get("default"); v != nil && !in.fits(v, f.of, 0) {
			if in.misfits[f] = true; in.first == nil {
				in.first = fmt.Errorf("the default of the field %s.%s is not a value of its type", n.name, f.name)
			}
		}
	}
}

func (in *inspection) fits(v *document.Value, n *node, depth int) bool {
	if v == nil || depth > document.MaxDepth || !in.budget.Spend(1+len(n.symbols)/16+len(v.Text)/16) {
		return false
	}
	misfit := func(item *document.Value) bool { return !in.fits(item, n.items, depth+1) }
	switch n.kind {
	case "null":
		return v.Is(document.Null)
	case "boolean":
		return v.Is(document.Boolean)
	case "int", "long":
		number, err := strconv.ParseInt(v.Text, 10, 64)
		return v.Is(document.Number) && err == nil && (n.kind == "long" || number == int64(int32(number)))
	case "float", "double":
		return v.Is(document.Number) || v.Is(document.String) && slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, v.Text)
	case "enum":
		return v.Is(document.String) && slices.Contains(n.symbols, v.Text)
	case "fixed":
		return v.Is(document.String) && utf8.RuneCountInString(v.Text) == n.size
	case "array":
		return v.Is(document.Array) && !slices.ContainsFunc(v.Items, misfit)
	case "map":
		return v.Is(document.Object) && !slices.ContainsFunc(v.Items, misfit)
	case "union":
		return slices.ContainsFunc(n.branches, func(branch *node) bool { return in.fits(v, branch, depth) })
	case "record":
		return v.Is(document.Object) && !slices.ContainsFunc(n.fields, func(f field) bool {
			given := v.Get(f.name)
			if in.budget.Spend((len(v.Keys) + len(f.source.Keys)) / 16); given == nil {
				given = f.source.Get("default")
			}
			return !in.fits(given, f.of, depth+1)
		})
	}
	return v.Is(document.String)
}
