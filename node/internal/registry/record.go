package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"odradek/node/internal/http1"
	"odradek/node/internal/schema"
)

// A Record is one of the topic _schemas, in Confluent's format. A nil value is a tombstone.
type Record struct{ Key, Value []byte }

type keyType string

const (
	schemaKeys        keyType = "SCHEMA"
	configKeys        keyType = "CONFIG"
	modeKeys          keyType = "MODE"
	deleteSubjectKeys keyType = "DELETE_SUBJECT"
	clearSubjectKeys  keyType = "CLEAR_SUBJECT"
	noopKeys          keyType = "NOOP"
)

type key struct {
	Type    keyType `json:"keytype"`
	Subject *string `json:"subject"` // null for the whole registry
	Version int32   `json:"version,omitempty"`
	Magic   int     `json:"magic"`
}

func keyOf(kind keyType, subject string, number int32) []byte {
	k := key{Type: kind, Version: number}
	if subject != "" {
		k.Subject = &subject
	}
	if kind == schemaKeys {
		k.Magic = 1
	}
	return http1.Marshal(k)
}

type schemaValue struct {
	place
	ID schema.ID `json:"id"`
	body
	Deleted bool `json:"deleted"`
}

func (v *version) record(deleted bool) Record {
	return Record{v.key, http1.Marshal(schemaValue{v.place, v.id, v.body, deleted})}
}

// markKey keeps the highest id when its records go. To Confluent's registry it is a NOOP, whose value
// it does not read. Its own NOOPs have their members the other way round, and so do not replace it.
const markKey = `{"magic":0,"keytype":"NOOP"}`

type mark struct {
	Format    int       `json:"odradek"`
	HighestID schema.ID `json:"highestId"`
}

// tombstones deletes versions for good.
func (s *State) tombstones(versions []*version) (records []Record) {
	if len(versions) > 0 {
		records = append(records, Record{[]byte(markKey), http1.Marshal(mark{1, s.highestID})})
	}
	for _, v := range versions {
		records = append(records, Record{Key: v.key})
	}
	return records
}

// Apply takes the next record. After an error it has passed over all or part of it, and can go on.
func (s *State) Apply(r Record) error {
	var k key
	if err := json.Unmarshal(r.Key, &k); err != nil {
		return errors.New("its key is not one of a schema registry")
	}
	var subject string
	if k.Subject != nil {
		subject = *k.Subject
	}
	switch {
	case inContext(subject):
		return fmt.Errorf("the subject %.100q is in a context, and those are not supported", subject)
	case k.Type == schemaKeys && (k.Magic < 0 || k.Magic > 1 || subject == "" || k.Version < 1):
		return errors.New("its key names no version of a subject in a known format")
	case k.Type == schemaKeys:
		return s.applySchema(place{subject, k.Version}, r)
	case k.Type == configKeys || k.Type == modeKeys:
		return s.applySetting(settingKey{k.Type, subject}, r)
	case r.Value == nil:
	case k.Type == deleteSubjectKeys:
		return s.applyDeletion(subject, r)
	case k.Type == clearSubjectKeys:
		for _, v := range s.deletedUnder(subject) {
			s.remove(v.place)
		}
	case string(r.Key) == markKey:
		var m mark
		err := json.Unmarshal(r.Value, &m)
		s.highestID = max(s.highestID, m.HighestID)
		return err
	case k.Type != noopKeys:
		return fmt.Errorf("records of the type %.40q are not supported", k.Type)
	}
	return nil
}

func inContext(subject string) bool {
	return strings.HasPrefix(subject, ":.") || strings.HasPrefix(subject, ":*:")
}

func (s *State) applySchema(p place, r Record) error {
	if r.Value == nil {
		s.remove(p)
		return nil
	}
	value := schemaValue{ID: -1}
	if err := json.Unmarshal(r.Value, &value); err != nil || value.ID < 0 {
		return fmt.Errorf("version %d of %.100q is not a schema with an id", p.Number, p.Subject)
	}
	value.tidy()
	s.add(&version{place: p, id: value.ID, deleted: value.Deleted, key: slices.Clone(r.Key)}, value.body)
	return nil
}

// tidy gives what is absent one spelling.
func (b *body) tidy() {
	if b.Format == schema.Avro {
		b.Format = ""
	}
	for _, extra := range []*json.RawMessage{&b.Metadata, &b.RuleSet} {
		if isBlank(*extra) {
			*extra = nil
		}
	}
}

func isBlank(value json.RawMessage) bool {
	return len(value) < 10 && slices.Contains([]string{"", "null", "false", `""`, "{}", "[]"}, strings.Join(strings.Fields(string(value)), ""))
}

func (s *State) applyDeletion(subject string, r Record) error {
	var upTo place
	if err := json.Unmarshal(r.Value, &upTo); err != nil {
		return fmt.Errorf("the deletion of %.100q names no version", subject)
	}
	for _, v := range s.versions(subject, true) {
		v.deleted = v.deleted || v.Number <= upTo.Number
	}
	return nil
}

// under returns all versions of a subject, or with none of all subjects.
func (s *State) under(subject string) (versions []*version) {
	if subject != "" {
		return slices.Clone(s.versions(subject, true))
	}
	s.scan("", func(_ string, all []*version) { versions = append(versions, all...) })
	return versions
}

func (s *State) deletedUnder(subject string) []*version {
	return slices.DeleteFunc(s.under(subject), func(v *version) bool { return !v.deleted })
}
