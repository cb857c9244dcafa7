package jsonschema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"odradek/node/internal/schema/diff"
)

type part = validator.Schema

// anything and nothing are the schemas true and false. They stand in for a part that is absent.
var anything, nothing = &part{Bool: new(true)}, &part{Bool: new(false)}

func isAnything(p *part) bool { return p.Bool != nil && *p.Bool }
func isNothing(p *part) bool  { return p.Bool != nil && !*p.Bool }

// A pair is a reader and a writer, of whose values only those of one type may be meant.
type pair struct {
	reader, writer *part
	only           string
}

type comparison struct{ diff.Walk[pair] }

// Reads says why the schema does not accept all that another does.
func (s *Schema) Reads(writer *Schema, sides diff.Comparison) []diff.Difference {
	c := &comparison{diff.Walk[pair]{Comparison: sides}}
	return c.compare(s.compiled, writer.compiled)
}

func (c *comparison) compare(reader, writer *part) []diff.Difference {
	return c.covers(pair{reader: reader, writer: writer})
}

// fault describes a difference at the place that the reader has, or else the writer.
func (c *comparison) fault(p pair, kind, format string, args ...any) []diff.Difference {
	c.Spend(60)
	_, place, _ := strings.Cut(cmp.Or(p.reader.Location, p.writer.Location), "#")
	words := strings.ReplaceAll(strings.ReplaceAll(format, "READER", c.Reader), "WRITER", c.Writer)
	return diff.One(kind, "At #%s, %s", cmp.Or(place, "/"), fmt.Sprintf(words, args...))
}

// covers takes apart what combines other schemas. All that a reader combines must hold,
// and for a writer it is enough that one of its constraints implies the reader's.
func (c *comparison) covers(p pair) []diff.Difference {
	if !c.Spend(1) || isAnything(p.reader) || isNothing(p.writer) {
		return nil
	}
	return c.Visit(p, func() (all []diff.Difference) {
		c.Spend(len(p.reader.AllOf) + len(p.writer.AllOf) + 5*valueCount(p.writer))
		if target := bareRef(p.writer); target != nil {
			return c.covers(pair{p.reader, target, p.only})
		}
		if types := typesOf(p.writer); p.only == "" && len(types) > 1 {
			for _, only := range types {
				all = diff.Add(all, c.covers(pair{p.reader, p.writer, only})...)
			}
			return all
		}
		for _, each := range conjuncts(p.reader) {
			all = diff.Add(all, c.covers(pair{each, p.writer, p.only})...)
		}
		all = diff.Add(all, c.ownConstraints(p)...)
		all = diff.Add(all, c.choice(p, p.reader.AnyOf)...)
		if all = diff.Add(all, c.choice(p, p.reader.OneOf)...); len(p.reader.OneOf) > 1 && len(p.writer.AnyOf) > 1 && len(p.writer.OneOf) == 0 {
			all = diff.Add(all, c.fault(p, "COMBINED_TYPE_CHANGED", "READER has oneOf where WRITER has anyOf")...)
		}
		if all == nil {
			return nil
		}
		return c.byWritersParts(p, all)
	})
}

// byWritersParts is the second try. Its faults replace those of the first, as they are nearer to the cause.
func (c *comparison) byWritersParts(p pair, faults []diff.Difference) []diff.Difference {
	for _, each := range conjuncts(p.writer) {
		if c.covers(pair{p.reader, each, p.only}) == nil {
			return nil
		}
	}
	for _, branches := range [][]*part{p.writer.OneOf, p.writer.AnyOf} {
		var all []diff.Difference
		only := cmp.Or(p.only, soleType(p.writer))
		for i := 0; i < len(branches) && all == nil; i++ {
			all = c.covers(pair{p.reader, branches[i], only})
		}
		changed := slices.ContainsFunc(faults, func(d diff.Difference) bool { return d.Type == "COMBINED_TYPE_CHANGED" })
		if len(branches) > 0 && !changed {
			if faults = all; all == nil {
				return nil
			}
		}
	}
	return faults
}

// choice looks for a reader's branch for the writer, or for each of the writer's own branches.
func (c *comparison) choice(p pair, branches []*part) []diff.Difference {
	if len(branches) == 0 {
		return nil
	}
	for _, own := range [][]*part{p.writer.OneOf, p.writer.AnyOf} {
		covered := len(own) > 0
		for i := 0; i < len(own) && covered; i++ {
			_, covered = c.anyCovers(branches, i, own[i], p.only)
		}
		if covered {
			return nil
		}
	}
	closest, ok := c.anyCovers(branches, 0, p.writer, p.only)
	if ok {
		return nil
	}
	return diff.Add(c.fault(p, "COMBINED_TYPE_SUBSCHEMAS_CHANGED", "no branch of READER takes all that WRITER allows"), closest...)
}

// anyCovers begins with the branch that is likeliest to.
func (c *comparison) anyCovers(branches []*part, first int, writer *part, only string) (closest []diff.Difference, ok bool) {
	for i := range branches {
		faults := c.covers(pair{branches[(first+i)%len(branches)], writer, only})
		if faults == nil {
			return nil, true
		}
		if closest == nil && faults[0].Type != "TYPE_CHANGED" {
			closest = faults
		}
	}
	return closest, false
}

func refOf(p *part) *part {
	if p.DynamicRef != nil {
		return p.DynamicRef.Ref
	}
	return cmp.Or(p.Ref, p.RecursiveRef)
}

// bareRef is the target of a $ref, unless something beside that gives the part a shape.
func bareRef(p *part) *part {
	if len(typesOf(p)) > 0 || len(p.AllOf)+len(p.AnyOf)+len(p.OneOf) > 0 || cmp.Or(p.Not, p.If, p.UnevaluatedProperties, p.UnevaluatedItems) != nil {
		return nil
	}
	return refOf(p)
}

func conjuncts(p *part) []*part {
	if target := refOf(p); target != nil {
		return append(slices.Clip(p.AllOf), target)
	}
	return p.AllOf
}

// ownConstraints compares all that does not combine other schemas.
func (c *comparison) ownConstraints(p pair) (all []diff.Difference) {
	r, w, written := p.reader, p.writer, typesOf(p.writer)
	if p.only != "" {
		if len(written) > 0 && !slices.ContainsFunc(written, func(t string) bool { return within(t, p.only) || within(p.only, t) }) {
			return nil
		}
		written = []string{p.only}
	}
	if isNothing(r) {
		return c.fault(p, "TYPE_CHANGED", "READER allows nothing, and WRITER does")
	}
	if r.Types != nil {
		if read := r.Types.ToStrings(); len(written) == 0 || !slices.ContainsFunc(read, func(t string) bool { return within(written[0], t) }) {
			kind := "TYPE_CHANGED"
			if slices.Equal(written, []string{"number"}) && slices.Contains(read, "integer") {
				kind = "TYPE_NARROWED"
			}
			return c.fault(p, kind, "the type is %s in READER, and %s in WRITER", strings.Join(read, " or "), cmp.Or(strings.Join(written, ""), "any"))
		}
	}
	may := func(t string) bool { return len(written) == 0 || within(written[0], t) }
	if all = c.values(p); may("string") {
		all = diff.Add(all, c.strings(p)...)
	}
	if may("number") {
		all = diff.Add(all, c.numbers(p)...)
	}
	if may("array") {
		all = diff.Add(all, c.arrays(p)...)
	}
	if may("object") {
		all = diff.Add(all, c.objects(p)...)
	}
	if r.Not != nil && (w.Not == nil || c.compare(w.Not, r.Not) != nil) {
		all = diff.Add(all, c.fault(p, "NOT_TYPE_EXTENDED", "READER rules out more with not than WRITER does")...)
	}
	if r.If != nil {
		if w.If == nil || c.compare(r.If, w.If) != nil || c.compare(w.If, r.If) != nil {
			return diff.Add(all, c.fault(p, "CONDITION_CHANGED", "READER has an if that WRITER has not")...)
		}
		all = diff.Add(all, c.compare(cmp.Or(r.Then, anything), cmp.Or(w.Then, anything))...)
		all = diff.Add(all, c.compare(cmp.Or(r.Else, anything), cmp.Or(w.Else, anything))...)
	}
	return all
}

func within(narrow, wide string) bool {
	return narrow == wide || narrow == "integer" && wide == "number"
}
