package registry

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"odradek/node/internal/acl"
	"odradek/node/internal/http1"
	"odradek/node/internal/schema"
)

// maxStateBytes bounds what every serving node keeps in memory.
const maxStateBytes = 512 << 20

func (c *call) lookUp() *http1.Error {
	n, refusal := c.readCandidate()
	if refusal != nil {
		return refusal
	}
	among := c.versions(c.subject, c.flag("deleted"))
	if len(among) == 0 {
		return noSubject(c.subject)
	}
	v, refusal := c.find(n, among)
	if v == nil {
		return cmp.Or(refusal, http1.Errorf(schemaNotFound, "Schema not found"))
	}
	return show(c, v, func(b body) listed { return listed{v.place, v.id, b} })
}

func (c *call) register() *http1.Error {
	type registered struct {
		ID schema.ID `json:"id"`
	}
	n, refusal := c.readCandidate()
	if refusal != nil {
		return refusal
	}
	live := c.versions(c.subject, false)
	known, refusal := c.find(n, slices.DeleteFunc(slices.Clone(live), func(v *version) bool {
		return n.ID != nil && v.id != *n.ID || n.Version > 0 && v.Number != n.Version
	}))
	if refusal != nil {
		return refusal
	} else if known != nil {
		return answer(c, registered{known.id})
	}
	var v *version
	if refusal = cmp.Or(c.checkWritable(), c.checkStorable(n)); refusal != nil {
		return refusal
	} else if n.ID != nil {
		v, refusal = c.imported(n)
	} else {
		v, refusal = c.evolved(n, live)
	}
	if refusal != nil {
		return refusal
	}
	if old := c.at(v.place); old != nil {
		v.key = old.key
	} else {
		v.key = keyOf(schemaKeys, v.Subject, v.Number)
	}
	c.Records = []Record{v.record(false)}
	return answer(c, registered{v.id})
}

func (c *call) checkWritable() *http1.Error {
	if m := c.modeOf(c.subject); m == readOnly || m == readOnlyOverride {
		return http1.Errorf(notPermitted, "%s is in read-only mode.", c.scope())
	}
	return nil
}

func (c *call) scope() string {
	if c.subject == "" {
		return "The registry"
	}
	return "Subject '" + c.subject + "'"
}

// checkStorable makes sure that what is stored can be read again.
func (c *call) checkStorable(n *candidate) *http1.Error {
	if len(n.Text) > schema.MaxBytes {
		return schemaTooLarge()
	}
	if c.sizeBytes+len(n.Text) > maxStateBytes {
		return http1.Errorf(TooLarge, "The registry holds its limit of %d bytes. Delete some schemas permanently.", maxStateBytes)
	}
	var err error
	if n.Type() == schema.Protobuf {
		_, err = c.parse(n.Schema, c.target)
	} else if n.normalize && n.Type() == schema.Avro {
		err = n.parsed.Avro.CheckDefaults()
	}
	if err != nil && !errors.Is(err, errSpent) {
		return invalid(err)
	}
	return nil
}

func (c *call) nextPlace() (place, *http1.Error) {
	all := c.versions(c.subject, true)
	if len(all) == 0 {
		return place{c.subject, 1}, nil
	} else if last := all[len(all)-1].Number; last < math.MaxInt32 {
		return place{c.subject, last + 1}, nil
	}
	return place{}, http1.Errorf(notPermitted, "%s has the highest version that there is.", c.scope())
}

// evolved returns the next version of a subject.
func (c *call) evolved(n *candidate, live []*version) (*version, *http1.Error) {
	next, refusal := c.nextPlace()
	switch {
	case c.modeOf(c.subject) != readWrite:
		return nil, http1.Errorf(notPermitted, "%s is in import mode, where a schema needs an id.", c.scope())
	case refusal != nil:
		return nil, refusal
	case n.Version > 0 && n.Version != next.Number:
		return nil, invalid(fmt.Errorf("its version is %d, and the next is %d", n.Version, next.Number))
	case len(live) > 0 && live[len(live)-1].RuleSet != nil: // it might be what encrypts a field
		return nil, http1.Errorf(invalidRuleSet, "The latest version of '%s' has a rule set, which this registry cannot pass on to a new one.", c.subject)
	}
	for _, r := range n.References {
		if target := c.at(place{r.Subject, r.Version}); target == nil || target.deleted {
			return nil, invalid(missingTarget(r))
		}
	}
	if faults, refusal := c.faults(n, live); refusal != nil {
		return nil, refusal
	} else if faults != nil {
		return nil, incompatible(c.subject, faults)
	}
	twin, refusal := c.find(n, c.deletedUnder(c.subject))
	if same := c.contents[n.digest()]; twin == nil && same != nil {
		twin = slices.MinFunc(same.uses, func(a, b *version) int { return cmp.Compare(a.id, b.id) })
	}
	switch {
	case refusal != nil:
		return nil, refusal
	case twin != nil:
		return &version{place: next, id: twin.id, content: twin.content}, nil
	case c.highestID == math.MaxInt32:
		return nil, http1.Errorf(notPermitted, "The registry has given out the highest id that there is.")
	}
	return &version{place: next, id: c.highestID + 1, content: &content{body: n.body}}, nil
}

// imported returns a version under the id that the request names. Ids are the whole registry's.
func (c *call) imported(n *candidate) (*version, *http1.Error) {
	if c.modeOf(c.subject) != importing {
		return nil, http1.Errorf(notPermitted, "%s is not in import mode.", c.scope())
	}
	if refusal := c.need(acl.AlterConfigs, ""); refusal != nil {
		return nil, refusal
	}
	v := &version{place: place{c.subject, n.Version}, id: *n.ID, content: &content{body: n.body}}
	if n.Version < 1 {
		var refusal *http1.Error
		if v.place, refusal = c.nextPlace(); refusal != nil {
			return nil, refusal
		}
	}
	if uses := c.byID[v.id]; len(uses) > 0 {
		if same, refusal := c.is(uses[0], n); !same {
			return nil, cmp.Or(refusal, http1.Errorf(notPermitted, "The id %d belongs to another schema.", v.id))
		}
		v.content = uses[0].content
	}
	if old := c.at(v.place); old != nil && old.id != v.id {
		return nil, http1.Errorf(notPermitted, "Version %d of '%s' has the id %d.", v.Number, c.subject, old.id)
	}
	return v, nil
}
