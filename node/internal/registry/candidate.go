package registry

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"odradek/node/internal/acl"
	"odradek/node/internal/http1"
	"odradek/node/internal/schema"
	"odradek/node/internal/schema/diff"
)

// A budget is the work that a request may still cause.
type budget struct {
	parseBytes int
	steps      diff.Budget
}

func newBudget() budget { return budget{parseBytes: 16 << 20, steps: 20 << 20} }

// parseCost is a schema's size, and more for JSON Schema, which takes time by the square of its parts.
func parseCost(r *schema.Resolved) int {
	const least, mostParts = 512, 10_000
	parts := strings.Count(r.Text, ":") + strings.Count(r.Text, ",") + (r.Size()-len(r.Text))/4
	if parts = min(parts, mostParts); r.Type() != schema.JSON {
		parts = 0
	}
	return least + r.Size() + parts*parts/50
}

var errSpent = errors.New("the budget is spent")

func (c *call) parse(s schema.Schema, find func(schema.Reference) (schema.Schema, error)) (*schema.Parsed, error) {
	if c.budget.parseBytes < 0 {
		return nil, errSpent
	}
	resolved, err := schema.Resolve(s, find)
	if c.budget.parseBytes -= parseCost(&resolved); err != nil {
		return nil, err
	}
	return schema.Parse(resolved)
}

func (c *call) target(r schema.Reference) (schema.Schema, error) {
	if v := c.at(place{r.Subject, r.Version}); v != nil {
		return v.Schema, nil
	}
	return schema.Schema{}, missingTarget(r)
}

func missingTarget(r schema.Reference) error {
	return fmt.Errorf("the reference %.100q is to version %d of %.100q, which does not exist", r.Name, r.Version, r.Subject)
}

func (c *call) parseStored(v *version) (*schema.Parsed, *http1.Error) {
	parsed, err := c.parse(v.Schema, c.target)
	switch {
	case errors.Is(err, errSpent):
		return nil, http1.Errorf(TooLarge, "The versions of '%s' are too many and too large to compare in one request. Delete some, or choose a level that is not transitive.", v.Subject)
	case err != nil:
		return nil, invalid(fmt.Errorf("the stored version %d of %q cannot be read: %w", v.Number, v.Subject, err))
	}
	return parsed, nil
}

// A candidate is the schema in a request.
type candidate struct {
	body
	ID      *schema.ID      `json:"id"`
	Version int32           `json:"version"`
	Tags    json.RawMessage `json:"schemaTagsToAdd"`

	normalize bool
	parsed    *schema.Parsed // once it is set, Text is as it would be stored
	spelt     digest         // of that
}

func (c *call) readCandidate() (*candidate, *http1.Error) {
	n := &candidate{}
	if refusal := read(c, n); refusal != nil {
		return nil, refusal
	}
	if n.tidy(); n.ID != nil && *n.ID < 0 {
		n.ID = nil
	}
	configured := c.configOf(c.subject).Normalize
	n.normalize = c.flag("normalize") || configured != nil && *configured
	switch {
	case n.RuleSet != nil:
		return nil, http1.Errorf(invalidRuleSet, "Rule sets are not supported by this registry.")
	case n.Metadata != nil || !isBlank(n.Tags):
		return nil, invalid(errors.New("metadata and tags are not supported by this registry"))
	case len(n.Text) > schema.MaxBytes:
		return nil, schemaTooLarge()
	case len(n.References) > schema.MaxReferences:
		return nil, invalid(fmt.Errorf("it has more than %d references", schema.MaxReferences))
	}
	return n, c.pinReferences(n)
}

func schemaTooLarge() *http1.Error {
	return http1.Errorf(TooLarge, "A schema has at most %d bytes.", schema.MaxBytes)
}

// pinReferences puts the number in place of -1, the latest.
func (c *call) pinReferences(n *candidate) *http1.Error {
	for i := range n.References {
		r := &n.References[i]
		r.Subject = strings.TrimPrefix(r.Subject, ":.:")
		if r.Name == "" || len(r.Name) > maxSubjectBytes || checkSubject(r.Subject) != nil {
			return invalid(fmt.Errorf("reference %d needs a name and a subject of 1 to %d bytes, outside any context", i+1, maxSubjectBytes))
		}
		if refusal := c.need(acl.Describe, r.Subject); refusal != nil {
			return refusal
		}
		for _, v := range slices.Backward(c.versions(r.Subject, true)) {
			if r.Version != -1 {
				break
			} else if !v.deleted {
				r.Version = v.Number
			}
		}
	}
	return nil
}

// spell parses the candidate.
func (c *call) spell(n *candidate) *http1.Error {
	parsed, err := c.parse(n.Schema, func(r schema.Reference) (schema.Schema, error) {
		if refusal := c.need(acl.Describe, r.Subject); refusal != nil {
			return schema.Schema{}, refusal
		}
		return c.target(r)
	})
	if err == nil {
		n.Text, err = parsed.Text(n.normalize)
	}
	if refusal, denied := errors.AsType[*http1.Error](err); denied {
		return refusal
	} else if err != nil {
		return invalid(err)
	}
	n.parsed, n.spelt = parsed, sha256.Sum256([]byte(n.Text))
	// Avro's order says which may use which.
	if n.normalize && n.Type() != schema.Avro {
		n.References = byName(n.References)
	}
	return nil
}

func byName(references []schema.Reference) []schema.Reference {
	return slices.SortedStableFunc(slices.Values(references), func(a, b schema.Reference) int { return cmp.Compare(a.Name, b.Name) })
}

// A spelling is a way to write a stored schema anew.
type spelling struct{ normalized, whole bool }

// is reports whether a version has the candidate's schema. Another registry may have spelt
// it otherwise, and a Java client sends an Avro schema with its references written in.
func (c *call) is(v *version, n *candidate) (bool, *http1.Error) {
	as := spelling{normalized: n.normalize, whole: n.Type() == schema.Avro && len(n.References) == 0}
	sameReferences := slices.Equal(v.References, n.References) || n.normalize && slices.Equal(byName(v.References), byName(n.References))
	switch {
	case v.Format != n.Format || !sameReferences && !as.whole:
		return false, nil
	case sameReferences && v.Text == n.Text:
		return true, nil
	case n.parsed == nil:
		return false, nil
	}
	if _, known := v.spellings[as]; !known {
		var text string // stays empty for a schema that cannot be read
		switch parsed, err := c.parse(v.Schema, c.target); {
		case errors.Is(err, errSpent):
			return false, http1.Errorf(TimedOut, "The versions of '%s' are being read. Try again.", v.Subject)
		case err == nil && as.whole:
			text = parsed.Avro.WholeText(as.normalized)
		case err == nil:
			text, _ = parsed.Text(as.normalized)
		}
		if v.spellings == nil {
			v.spellings = map[spelling]digest{}
		}
		v.spellings[as] = sha256.Sum256([]byte(text))
	}
	return v.spellings[as] == n.spelt, nil
}

// find returns the latest of some versions that has the candidate's schema, or nil. The text is tried
// as it came first, so a schema that another registry has accepted is found even if it would be refused here.
func (c *call) find(n *candidate, among []*version) (*version, *http1.Error) {
	for _, v := range slices.Backward(among) {
		if same, refusal := c.is(v, n); refusal != nil {
			return nil, refusal
		} else if same {
			return v, nil
		}
	}
	if n.parsed != nil {
		return nil, nil
	}
	if refusal := c.spell(n); refusal != nil {
		return nil, refusal
	}
	return c.find(n, among)
}
