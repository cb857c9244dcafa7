package registry

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"odradek/node/internal/acl"
	"odradek/node/internal/http1"
	"odradek/node/internal/schema"
)

// A listed is a version as the API shows it.
type listed struct {
	place
	ID schema.ID `json:"id"`
	body
}

func (v *version) listed() listed { return listed{v.place, v.id, v.body} }

func (c *call) listTypes() *http1.Error {
	return answer(c, []schema.Format{schema.JSON, schema.Protobuf, schema.Avro})
}

func (c *call) listSubjects() *http1.Error {
	var subjects []string
	deleted, deletedOnly := c.flag("deleted"), c.flag("deletedOnly")
	c.scan(c.parameter("subjectPrefix"), func(subject string, all []*version) {
		live := slices.ContainsFunc(all, func(v *version) bool { return !v.deleted })
		if (deletedOnly && !live || !deletedOnly && (live || deleted)) && c.sees(subject) {
			subjects = append(subjects, subject)
		}
	})
	return answerPage(c, subjects)
}

func (c *call) listSchemas() *http1.Error {
	var found []listed
	deleted, latestOnly := c.flag("deleted"), c.flag("latestOnly")
	c.scan(c.parameter("subjectPrefix"), func(subject string, all []*version) {
		if all = visible(all, deleted); len(all) == 0 || !c.sees(subject) {
			return
		} else if latestOnly {
			all = all[len(all)-1:]
		}
		for _, v := range all {
			found = append(found, v.listed())
		}
	})
	return answerPage(c, found)
}

func (c *call) listVersions() *http1.Error {
	all := c.versions(c.subject, c.flag("deleted"))
	if c.flag("deletedOnly") {
		all = c.deletedUnder(c.subject)
	}
	if len(all) == 0 {
		return noSubject(c.subject)
	}
	return answerPage(c, numbers(all))
}

func numbers(versions []*version) (all []int32) {
	for _, v := range versions {
		all = append(all, v.Number)
	}
	return all
}

func (c *call) wantsLatest() bool { return strings.EqualFold(c.version, "latest") || c.version == "-1" }

// named returns the version in the path.
func (c *call) named(deleted bool) (*version, *http1.Error) {
	all := c.versions(c.subject, deleted)
	number, err := strconv.ParseInt(c.version, 10, 32)
	i, found := search(all, int32(number))
	switch {
	case !c.wantsLatest() && (err != nil || number < 1):
		return nil, http1.Errorf(invalidVersion, `The version %.40q is neither a number from 1 to 2^31-1, nor "latest".`, c.version)
	case len(all) == 0:
		return nil, noSubject(c.subject)
	case c.wantsLatest():
		return all[len(all)-1], nil
	case !found:
		return nil, http1.Errorf(versionNotFound, "Version %d not found.", number)
	}
	return all[i], nil
}

func (c *call) getVersion() *http1.Error {
	v, refusal := c.named(c.flag("deleted"))
	if refusal != nil {
		return refusal
	}
	return show(c, v, func(b body) listed { return listed{v.place, v.id, b} })
}

// show answers with a schema in the format that is asked for. One that does not apply to its type is ignored.
func show[T any](c *call, v *version, wrap func(body) T) *http1.Error {
	shown, format := v.body, c.parameter("format")
	if format == "serialized" && v.Type() == schema.Protobuf || format == "resolved" && v.Type() == schema.Avro {
		parsed, refusal := c.parseStored(v)
		if refusal != nil {
			return refusal
		}
		var err error
		if parsed.Avro != nil {
			shown.Text = parsed.Avro.WholeText(false)
		} else if shown.Text, err = parsed.Protobuf.Serialized(); err != nil {
			return invalid(err)
		}
	}
	if c.textOnly {
		c.Response = http1.Response{Status: 200, Body: []byte(shown.Text)}
		return nil
	}
	return answer(c, wrap(shown))
}

func (c *call) referencedBy() *http1.Error {
	v, refusal := c.named(true)
	if refusal != nil {
		return refusal
	}
	return answerPage(c, ids(visible(c.referrers[v.place], false)))
}

func ids(versions []*version) (all []schema.ID) {
	for _, v := range versions {
		all = append(all, v.id)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// usesOfID returns those that the sender may see, the oldest record first. There is at least one.
func (c *call) usesOfID() ([]*version, *http1.Error) {
	id, err := strconv.ParseInt(c.id, 10, 32)
	all := c.byID[schema.ID(id)]
	if err != nil || len(all) == 0 {
		return nil, http1.Errorf(schemaNotFound, "Schema %.40s not found", c.id)
	}
	seen := slices.DeleteFunc(slices.Clone(all), func(v *version) bool { return !c.sees(v.Subject) })
	if len(seen) == 0 {
		_ = c.need(acl.Describe, all[0].Subject) // for the log, since the answer must not name it
		return nil, http1.Errorf(forbidden, "The schema %d takes the right to describe one of its subjects.", id)
	}
	return seen, nil
}

func (c *call) schemaByID() *http1.Error {
	type found struct {
		body
		MaxID schema.ID `json:"maxId,omitempty"`
	}
	uses, refusal := c.usesOfID()
	if refusal != nil {
		return refusal
	}
	return show(c, uses[0], func(b body) found {
		if c.flag("fetchMaxId") {
			return found{b, c.highestID}
		}
		return found{body: b}
	})
}

func (c *call) placesOfID() (places []place, _ *http1.Error) {
	uses, refusal := c.usesOfID()
	for _, v := range visible(uses, c.flag("deleted")) {
		places = append(places, v.place)
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(strings.Compare(a.Subject, b.Subject), cmp.Compare(a.Number, b.Number))
	})
	return places, refusal
}

func (c *call) versionsByID() *http1.Error {
	places, refusal := c.placesOfID()
	return cmp.Or(refusal, answerPage(c, places))
}

func (c *call) subjectsByID() *http1.Error {
	var subjects []string
	places, refusal := c.placesOfID()
	for _, p := range places {
		subjects = append(subjects, p.Subject)
	}
	return cmp.Or(refusal, answerPage(c, slices.Compact(subjects)))
}
