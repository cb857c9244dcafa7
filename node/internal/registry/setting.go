package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"odradek/node/internal/http1"
)

// A level is a value of compatibility.
type level string

const defaultLevel level = "BACKWARD"

var levels = []level{"NONE", "BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FORWARD_TRANSITIVE", "FULL", "FULL_TRANSITIVE"}

func (l level) backward() bool   { return l != "NONE" && !strings.HasPrefix(string(l), "FORWARD") }
func (l level) forward() bool    { return l != "NONE" && !strings.HasPrefix(string(l), "BACKWARD") }
func (l level) transitive() bool { return strings.HasSuffix(string(l), "_TRANSITIVE") }

type mode string

const (
	readWrite        mode = "READWRITE"
	readOnly         mode = "READONLY"
	readOnlyOverride mode = "READONLY_OVERRIDE" // for the whole registry, it wins over a subject's own
	importing        mode = "IMPORT"
)

var modes = []mode{readWrite, readOnly, readOnlyOverride, importing}

type settingKey struct {
	kind    keyType
	subject string
}

// choices is what this release reads of a CONFIG or a MODE record.
type choices struct {
	Level     level `json:"compatibilityLevel,omitempty"`
	Normalize *bool `json:"normalize,omitempty"`
	Mode      mode  `json:"mode,omitempty"`
}

type setting struct {
	choices
	key     []byte
	members map[string]json.RawMessage // all of them, which a change keeps
}

func (s *State) applySetting(at settingKey, r Record) error {
	if r.Value == nil {
		delete(s.settings, at)
		return nil
	}
	next := &setting{key: slices.Clone(r.Key)}
	if json.Unmarshal(r.Value, &next.choices) != nil || json.Unmarshal(r.Value, &next.members) != nil ||
		next.Level != "" && !slices.Contains(levels, next.Level) || at.kind == modeKeys && !slices.Contains(modes, next.Mode) {
		return fmt.Errorf("the %s of %.100q is not one that is known", at.kind, at.subject)
	}
	s.settings[at] = next
	if name := unsupported(next.members, "subject", "compatibilityLevel", "normalize", "mode", "offset", "ts"); name != "" {
		return fmt.Errorf("the %s of %.100q has %.40q, which has no effect here", at.kind, at.subject, name)
	}
	return nil
}

// unsupported returns the first member that says something and is not among the known.
func unsupported(members map[string]json.RawMessage, known ...string) string {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(known, name) && !isBlank(members[name]) {
			return name
		}
	}
	return ""
}

func (s *State) own(kind keyType, subject string) choices {
	if own := s.settings[settingKey{kind, subject}]; own != nil {
		return own.choices
	}
	return choices{}
}

// configOf is what is in force for a subject.
func (s *State) configOf(subject string) choices {
	own, all := s.own(configKeys, subject), s.own(configKeys, "")
	return choices{Level: cmp.Or(own.Level, all.Level, defaultLevel), Normalize: cmp.Or(own.Normalize, all.Normalize)}
}

func (s *State) modeOf(subject string) mode {
	all := s.own(modeKeys, "").Mode
	if all == readOnlyOverride {
		return all
	}
	return cmp.Or(s.own(modeKeys, subject).Mode, all, readWrite)
}

// set returns the record that lays choices over those that are stored.
func (s *State) set(at settingKey, changes choices) Record {
	r, members := Record{Key: keyOf(at.kind, at.subject, 0)}, map[string]json.RawMessage{}
	if old := s.settings[at]; old != nil {
		r.Key = old.key
		maps.Copy(members, old.members)
	}
	if at.subject != "" {
		members["subject"] = http1.Marshal(at.subject)
	}
	_ = json.Unmarshal(http1.Marshal(changes), &members) // it has just been written
	r.Value = http1.Marshal(members)
	return r
}

// unset returns tombstones for those of a subject's settings that it has.
func (s *State) unset(subject string, kinds ...keyType) (records []Record) {
	for _, kind := range kinds {
		if old := s.settings[settingKey{kind, subject}]; old != nil {
			records = append(records, Record{Key: old.key})
		}
	}
	return records
}
