package jsonschema

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"odradek/node/internal/schema/diff"
)

// asPart reads one of the library's fields that holds nil, a bool or a schema.
func asPart(field any) *part {
	if p, ok := field.(*part); ok && p != nil {
		return p
	}
	if field == false {
		return nothing
	}
	return anything
}

// tuple returns the schemas of an array's first items, and that of the others.
func tuple(p *part) (first []*part, rest *part) {
	if listed, ok := p.Items.([]*part); ok {
		return listed, asPart(p.AdditionalItems)
	}
	return p.PrefixItems, cmp.Or(p.Items2020, asPart(p.Items))
}

func (c *comparison) arrays(p pair) []diff.Difference {
	r, w := p.reader, p.writer
	all := c.counts(p, "Items", func(s *part) (_, _ *int) { return s.MinItems, s.MaxItems })
	if r.UniqueItems && !w.UniqueItems {
		all = diff.Add(all, c.fault(p, "UNIQUE_ITEMS_ADDED", "items must be unique in READER, and not in WRITER")...)
	}
	read, otherRead := tuple(r)
	written, otherWritten := tuple(w)
	for i := 0; i < max(len(read), len(written)) && c.Spend(1); i++ {
		switch {
		case i < len(read) && i < len(written):
			all = diff.Add(all, c.compare(read[i], written[i])...)
		case i < len(read) && c.compare(read[i], otherWritten) != nil:
			all = diff.Add(all, c.fault(p, "ITEM_ADDED_TO_OPEN_CONTENT_MODEL", "READER restricts item %d, which WRITER leaves open", i)...)
		case i < len(written) && c.compare(otherRead, written[i]) != nil:
			all = diff.Add(all, c.fault(p, "ITEM_REMOVED_FROM_CLOSED_CONTENT_MODEL", "READER does not allow item %d of WRITER", i)...)
		}
	}
	all = diff.Add(all, c.others(p, "items", otherRead, otherWritten)...)
	if r.Contains != nil && (w.Contains == nil || c.compare(r.Contains, w.Contains) != nil) {
		all = diff.Add(all, c.fault(p, "CONTAINS_NARROWED", "READER asks for an item with contains that WRITER does not")...)
	}
	all = diff.Add(all, c.counts(p, "Contains", func(s *part) (_, _ *int) { return s.MinContains, s.MaxContains })...)
	if r.UnevaluatedItems != nil {
		all = diff.Add(all, c.others(p, "items", r.UnevaluatedItems, cmp.Or(w.UnevaluatedItems, otherWritten))...)
	}
	return all
}

// others compares what holds for the items or the properties that are not named.
func (c *comparison) others(p pair, what string, reader, writer *part) []diff.Difference {
	faults := c.compare(reader, writer)
	switch kind := "ADDITIONAL_" + strings.ToUpper(what); {
	case faults != nil && isNothing(reader):
		return c.fault(p, kind+"_REMOVED", "READER allows no further %s, and WRITER does", what)
	case faults != nil && isAnything(writer):
		return c.fault(p, kind+"_NARROWED", "READER restricts further %s, and WRITER does not", what)
	}
	return faults
}

// A shape is an object's schema, in an order.
type shape struct {
	*part
	names    []string
	patterns []validator.Regexp
	required map[string]bool
}

func (c *comparison) shapeOf(p *part) shape {
	c.Spend(5 * (len(p.Properties) + len(p.PatternProperties) + len(p.Required)))
	byText := func(a, b validator.Regexp) int { return strings.Compare(a.String(), b.String()) }
	s := shape{p, slices.Sorted(maps.Keys(p.Properties)), slices.SortedFunc(maps.Keys(p.PatternProperties), byText), map[string]bool{}}
	for _, name := range p.Required {
		s.required[name] = true
	}
	return s
}

// unnamed returns what holds for a property that the shape does not name.
func (c *comparison) unnamed(s shape, name string) *part {
	for _, pattern := range s.patterns {
		if c.Spend(1+len(name)*len(pattern.String())/4) && pattern.MatchString(name) {
			return s.PatternProperties[pattern]
		}
	}
	return cmp.Or(s.UnevaluatedProperties, asPart(s.AdditionalProperties))
}

func (c *comparison) objects(p pair) []diff.Difference {
	r, w := c.shapeOf(p.reader), c.shapeOf(p.writer)
	all := c.counts(p, "Properties", func(s *part) (_, _ *int) { return s.MinProperties, s.MaxProperties })
	for _, name := range r.names {
		all = diff.Add(all, c.property(p, r.Properties[name], w, name)...)
	}
	for _, name := range w.names {
		if r.Properties[name] == nil && c.compare(c.unnamed(r, name), w.Properties[name]) != nil {
			all = diff.Add(all, c.fault(p, "PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL", "READER does not allow the property %.100q of WRITER", name)...)
		}
	}
	for _, name := range r.Required {
		if own := r.Properties[name]; !w.required[name] && (own == nil || own.Default == nil) {
			all = diff.Add(all, c.fault(p, "REQUIRED_ATTRIBUTE_ADDED", "the property %.100q is required and has no default in READER, and is not required in WRITER", name)...)
		}
	}
	all = diff.Add(all, c.patterns(p, r, w)...)
	all = diff.Add(all, c.others(p, "properties", c.unnamed(shape{part: r.part}, ""), c.unnamed(shape{part: w.part}, ""))...)
	if r.PropertyNames != nil {
		all = diff.Add(all, c.covers(pair{r.PropertyNames, cmp.Or(w.PropertyNames, anything), "string"})...)
	}
	return diff.Add(all, c.dependencies(p)...)
}

func (c *comparison) property(p pair, reader *part, w shape, name string) []diff.Difference {
	if written := w.Properties[name]; written != nil {
		return c.compare(reader, written)
	}
	written := c.unnamed(w, name)
	switch {
	case c.compare(reader, written) == nil:
		return nil
	case isAnything(written):
		return c.fault(p, "PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL",
			"READER has the property %.100q, under whose name WRITER allows anything, as it lacks \"additionalProperties\": false", name)
	}
	return c.fault(p, "PROPERTY_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL", "READER has the property %.100q, under whose name WRITER allows more", name)
}

// patterns knows two to be the same only by their text.
func (c *comparison) patterns(p pair, r, w shape) (all []diff.Difference) {
	if !c.Spend(len(r.patterns) * len(w.patterns)) {
		return nil
	}
	counterpart := func(in shape, pattern validator.Regexp) *part {
		if i := slices.IndexFunc(in.patterns, func(own validator.Regexp) bool { return own.String() == pattern.String() }); i >= 0 {
			return in.PatternProperties[in.patterns[i]]
		}
		return c.unnamed(shape{part: in.part}, "")
	}
	for _, pattern := range slices.Concat(r.patterns, w.patterns) {
		if c.compare(counterpart(r, pattern), counterpart(w, pattern)) != nil {
			all = diff.Add(all, c.fault(p, "PATTERN_PROPERTIES_NARROWED", "READER allows less than WRITER in the properties that match %.100q", pattern)...)
		}
	}
	return all
}

// dependents returns what must hold if an object has a property.
func dependents(p *part, name string) (required []string, schema *part) {
	required, _ = p.Dependencies[name].([]string)
	return slices.Concat(required, p.DependentRequired[name]), cmp.Or(p.DependentSchemas[name], asPart(p.Dependencies[name]))
}

func (c *comparison) dependencies(p pair) (all []diff.Difference) {
	r := p.reader
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(r.Dependencies)), slices.Sorted(maps.Keys(r.DependentRequired)), slices.Sorted(maps.Keys(r.DependentSchemas))) {
		required, schema := dependents(r, name)
		promised, written := dependents(p.writer, name)
		if !c.Spend(10 + (1+len(required))*(1+len(promised))) {
			break
		}
		if slices.ContainsFunc(required, func(other string) bool { return !slices.Contains(promised, other) }) {
			all = diff.Add(all, c.fault(p, "DEPENDENCY_ARRAY_EXTENDED", "the property %.100q needs more others in READER than in WRITER", name)...)
		}
		all = diff.Add(all, c.covers(pair{schema, written, "object"})...)
	}
	return all
}
