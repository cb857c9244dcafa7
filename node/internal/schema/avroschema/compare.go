package avroschema

import (
	"slices"

	"odradek/node/internal/schema/diff"
	"odradek/node/internal/schema/document"
)

// readableAs has the promotions of the specification, by the writer's type.
var readableAs = map[string][]string{
	"int": {"long", "float", "double"}, "long": {"float", "double"}, "float": {"double"},
	"string": {"bytes"}, "bytes": {"string"},
}

type comparison struct{ diff.Walk[[2]*node] }

// Reads says why the schema cannot read all that another may have written.
func (s *Schema) Reads(writer *Schema, sides diff.Comparison) []diff.Difference {
	c := &comparison{diff.Walk[[2]*node]{Comparison: sides}}
	return c.compare(s.root, writer.root, "the whole value")
}

func (c *comparison) compare(reader, writer *node, place string) []diff.Difference {
	switch {
	case !c.Spend(1):
		return nil
	case writer.kind == "union":
		var all []diff.Difference
		for _, branch := range writer.branches {
			all = diff.Add(all, c.compare(reader, branch, place)...)
		}
		return all
	case reader.kind == "union":
		return c.choose(reader, writer, place)
	case !matches(reader, writer):
		return diff.One("TYPE_MISMATCH", "The type of %s is %s in %s, which cannot read the %s of %s", place, reader.label(), c.Reader, writer.label(), c.Writer)
	case !c.answersTo(reader, writer):
		return diff.One("NAME_MISMATCH", "The type of %s is named %s in %s, and %s in %s", place, reader.name, c.Reader, writer.name, c.Writer)
	case reader.size != writer.size:
		return diff.One("FIXED_SIZE_MISMATCH", "The size of %s is %d in %s, and %d in %s", place, reader.size, c.Reader, writer.size, c.Writer)
	case reader.items != nil:
		return c.compare(reader.items, writer.items, place)
	case reader.kind == "enum":
		return c.Visit([2]*node{reader, writer}, func() []diff.Difference { return c.symbols(reader, writer, place) })
	case reader.kind == "record":
		return c.Visit([2]*node{reader, writer}, func() []diff.Difference { return c.fields(reader, writer) })
	}
	return nil
}

func matches(reader, writer *node) bool {
	return reader.kind == writer.kind || slices.Contains(readableAs[writer.kind], reader.kind)
}

// answersTo ignores namespaces, as the specification does.
func (c *comparison) answersTo(reader, writer *node) bool {
	_, own := split(reader.name)
	_, other := split(writer.name)
	return c.Spend(1+len(reader.aliases)) && (own == other || slices.Contains(reader.aliases, writer.name))
}

// choose looks for a branch that reads the writer. If one comes close, it is that one's faults which are of use.
func (c *comparison) choose(union, writer *node, place string) (closest []diff.Difference) {
	for _, branch := range union.branches {
		if c.Spend(1) && matches(branch, writer) && c.answersTo(branch, writer) {
			if closest = c.compare(branch, writer, place); closest == nil {
				return nil
			}
		}
	}
	if closest != nil {
		return closest
	}
	return diff.One("MISSING_UNION_BRANCH", "The union of %s in %s has no branch for the %s of %s", place, c.Reader, writer.label(), c.Writer)
}

func (c *comparison) symbols(reader, writer *node, place string) (all []diff.Difference) {
	if reader.source.Get("default").Is(document.String) || !c.Spend(len(reader.symbols)+len(writer.symbols)) {
		return nil
	}
	known := make(map[string]bool, len(reader.symbols))
	for _, symbol := range reader.symbols {
		known[symbol] = true
	}
	for _, symbol := range writer.symbols {
		if !known[symbol] && c.Spend(10) {
			all = diff.Add(all, diff.One("MISSING_ENUM_SYMBOLS", "The enum %s of %s has no default in %s, and lacks the symbol %s of %s", reader.name, place, c.Reader, symbol, c.Writer)...)
		}
	}
	return all
}

func (c *comparison) fields(reader, writer *node) (all []diff.Difference) {
	if !c.Spend(2*len(writer.fields) + 10*len(reader.fields)) {
		return nil
	}
	written := make(map[string]*node, len(writer.fields))
	for _, f := range writer.fields {
		written[f.name] = f.of
	}
	_, record := split(reader.name)
	for _, f := range reader.fields {
		source, place := written[f.name], "the field "+record+"."+f.name
		for i := 0; source == nil && i < len(f.aliases) && c.Spend(1); i++ {
			source = written[f.aliases[i]]
		}
		if source != nil {
			all = diff.Add(all, c.compare(f.of, source, place)...)
		} else if f.source.Get("default") == nil {
			all = diff.Add(all, diff.One("READER_FIELD_MISSING_DEFAULT_VALUE", "The field %s.%s has no default in %s, and is missing in %s", record, f.name, c.Reader, c.Writer)...)
		}
	}
	return all
}
