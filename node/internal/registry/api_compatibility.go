package registry

import (
	"fmt"
	"slices"
	"strings"

	"odradek/node/internal/http1"
	"odradek/node/internal/schema/diff"
)

// faults returns why a candidate cannot follow some versions at the subject's level: the
// differences from the latest that it does not go with. They have the form of Confluent's.
func (c *call) faults(n *candidate, earlier []*version) (messages []string, _ *http1.Error) {
	l := c.configOf(c.subject).Level
	if !l.backward() && !l.forward() {
		return nil, nil
	} else if !l.transitive() {
		earlier = earlier[max(len(earlier)-1, 0):]
	}
	for _, v := range slices.Backward(earlier) {
		old, refusal := c.parseStored(v)
		if refusal != nil {
			return nil, refusal
		}
		var backward, forward []diff.Difference
		var err error
		const latter = "the new schema"
		former := fmt.Sprintf("version %d", v.Number)
		if l.backward() {
			backward, err = n.parsed.Reads(old, diff.Comparison{Reader: latter, Writer: former, Budget: &c.budget.steps})
		}
		if l.forward() && err == nil {
			forward, err = old.Reads(n.parsed, diff.Comparison{Reader: former, Writer: latter, Budget: &c.budget.steps})
		}
		if err != nil {
			return nil, invalid(err)
		}
		for _, d := range diff.Add(backward, forward...) {
			messages = append(messages, fmt.Sprintf("{errorType:'%s', description:'%s'}", d.Type, d.Description))
		}
		if messages != nil {
			return append(messages, fmt.Sprintf("{oldSchemaVersion: %d}", v.Number), fmt.Sprintf("{compatibility: '%s'}", l)), nil
		}
	}
	return nil, nil
}

func incompatible(subject string, faults []string) *http1.Error {
	return http1.Errorf(incompatibleSchema, `Schema being registered is incompatible with an earlier schema for subject "%s", details: [%s]`, subject, strings.Join(faults, ", "))
}

func (c *call) testCompatibility() *http1.Error {
	type verdict struct {
		Compatible bool     `json:"is_compatible"`
		Messages   []string `json:"messages,omitzero"`
	}
	n, refusal := c.readCandidate()
	if refusal != nil {
		return refusal
	}
	earlier := c.versions(c.subject, false)
	if c.version != "" && (len(earlier) > 0 || !c.wantsLatest()) { // anything can be a subject's first
		v, refusal := c.named(false)
		if refusal != nil && refusal.Code == subjectNotFound {
			return http1.Errorf(versionNotFound, "Version %s not found.", c.version)
		} else if refusal != nil {
			return refusal
		}
		earlier = []*version{v}
	}
	var faults []string
	if refusal = c.spell(n); refusal == nil {
		faults, refusal = c.faults(n, earlier)
	}
	switch verbose := c.flag("verbose"); {
	case refusal != nil && verbose && refusal.Code == invalidSchema:
		return answer(c, verdict{Messages: []string{refusal.Message}})
	case refusal != nil:
		return refusal
	case verbose:
		return answer(c, verdict{faults == nil, append([]string{}, faults...)})
	}
	return answer(c, verdict{Compatible: faults == nil})
}
