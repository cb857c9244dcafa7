package registry

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"slices"

	"github.com/tidwall/btree"

	"odradek/node/internal/http1"
	"odradek/node/internal/schema"
)

// A State is all subjects and settings. Its zero value is not ready: see [New].
type State struct {
	subjects  btree.Map[string, []*version] // each in the order of their numbers
	byID      map[schema.ID][]*version
	contents  map[digest]*content
	referrers map[place][]*version
	// settings is by the kind of record and the subject, which is empty for the whole registry.
	settings map[settingKey]*setting

	highestID schema.ID
	sizeBytes int
}

// New returns an empty one.
func New() *State {
	return &State{
		byID: map[schema.ID][]*version{}, contents: map[digest]*content{},
		referrers: map[place][]*version{}, settings: map[settingKey]*setting{},
	}
}

type place struct {
	Subject string `json:"subject"`
	Number  int32  `json:"version"`
}

type version struct {
	place
	id      schema.ID
	deleted bool // softly
	*content
	key []byte // as its record spells it, which a tombstone must too
}

// A body is a schema with what only a record from Confluent's registry can have.
type body struct {
	schema.Schema
	Metadata json.RawMessage `json:"metadata,omitempty"`
	RuleSet  json.RawMessage `json:"ruleSet,omitempty"`
}

type digest [sha256.Size]byte

func (b *body) digest() digest { return sha256.Sum256(http1.Marshal(b)) }

// A content is a body that several versions may share.
type content struct {
	body
	uses []*version
	// spellings has the digests of its text as this release would store it.
	spellings map[spelling]digest
}

// overheadBytes is about what a version takes beside its texts.
const overheadBytes = 512

func (s *State) versions(subject string, deleted bool) []*version {
	all, _ := s.subjects.Get(subject)
	return visible(all, deleted)
}

func visible(all []*version, deleted bool) []*version {
	if deleted {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(v *version) bool { return v.deleted })
}

func search(versions []*version, number int32) (at int, found bool) {
	return slices.BinarySearchFunc(versions, number, func(v *version, n int32) int { return cmp.Compare(v.Number, n) })
}

// at returns a version that may be softly deleted, or nil.
func (s *State) at(p place) *version {
	all := s.versions(p.Subject, true)
	if i, found := search(all, p.Number); found {
		return all[i]
	}
	return nil
}

func (s *State) add(v *version, b body) {
	s.remove(v.place)
	d := b.digest()
	if v.content = s.contents[d]; v.content == nil {
		v.content = &content{body: b}
		s.contents[d], s.sizeBytes = v.content, s.sizeBytes+len(b.Text)
	}
	all := s.versions(v.Subject, true)
	i, _ := search(all, v.Number)
	s.subjects.Set(v.Subject, slices.Insert(all, i, v))
	v.uses, s.byID[v.id] = append(v.uses, v), append(s.byID[v.id], v)
	for _, r := range v.References {
		target := place{r.Subject, r.Version}
		s.referrers[target] = append(s.referrers[target], v)
	}
	s.highestID, s.sizeBytes = max(s.highestID, v.id), s.sizeBytes+v.weight()
}

func (v *version) weight() int { return overheadBytes*(1+len(v.References)) + 2*len(v.key) }

func (s *State) remove(p place) {
	v := s.at(p)
	if v == nil {
		return
	}
	if rest := without(s.versions(p.Subject, true), v); len(rest) > 0 {
		s.subjects.Set(p.Subject, rest)
	} else {
		s.subjects.Delete(p.Subject)
	}
	unlist(s.byID, v.id, v)
	for _, r := range v.References {
		unlist(s.referrers, place{r.Subject, r.Version}, v)
	}
	if v.uses, s.sizeBytes = without(v.uses, v), s.sizeBytes-v.weight(); len(v.uses) == 0 {
		delete(s.contents, v.digest())
		s.sizeBytes -= len(v.Text)
	}
}

func without(list []*version, v *version) []*version {
	return slices.DeleteFunc(list, func(other *version) bool { return other == v })
}

func unlist[Key comparable](lists map[Key][]*version, key Key, v *version) {
	if lists[key] = without(lists[key], v); len(lists[key]) == 0 {
		delete(lists, key)
	}
}

// scan visits the subjects that have a prefix, in their order.
func (s *State) scan(prefix string, visit func(subject string, all []*version)) {
	s.subjects.Ascend(prefix, func(subject string, all []*version) bool {
		within := len(subject) >= len(prefix) && subject[:len(prefix)] == prefix
		if within {
			visit(subject, all)
		}
		return within
	})
}
