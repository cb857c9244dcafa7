package config

import (
	"maps"
	"slices"
	"strings"
)

// Source says where a value comes from, numbered as in DescribeConfigs.
type Source int8

// The sources of a value.
const (
	SourceTopic        Source = 1
	SourceLiveBroker   Source = 2
	SourceLiveCluster  Source = 3
	SourceStaticBroker Source = 4
	SourceDefault      Source = 5
	SourceGroup        Source = 8
)

// An Entry is one row of a DescribeConfigs reply.
type Entry struct {
	Name                string
	Value               *string // nil if there is none, or if it is sensitive
	Source              Source
	Type                Type
	ReadOnly, Sensitive bool
	Synonyms            []Synonym // every place that gives a value, the winner first
	Doc                 string
}

// A Synonym is a value that one source gives a setting, perhaps under another name.
type Synonym struct {
	Name   string
	Value  *string
	Source Source
}

// DescribeTopic lists every setting of a topic that has these overrides, by name.
func (s *Server) DescribeTopic(overrides []Override) []Entry {
	own := accepted(overrides)
	entries := make([]Entry, 0, len(topicTable))
	for i := range topicTable {
		t := &topicTable[i]
		var synonyms []Synonym
		value, overridden := own[t.name]
		switch {
		case overridden:
			synonyms = []Synonym{{t.name, new(value), SourceTopic}}
		case t.hidden:
			continue
		default:
			value = s.topicDefaults[t.name]
		}
		if t.inherits != nil {
			synonyms = append(synonyms, s.synonyms(t.inherits[0], t.inherits)...)
		}
		entries = append(entries, newEntry(t, value, synonyms))
	}
	return entries
}

// Describe lists the broker's settings, and the unknown keys that it was given,
// by name.
func (s *Server) Describe() []Entry {
	entries := make([]Entry, 0, len(brokerTable))
	for _, b := range brokerTable {
		if _, given := s.given[b.name]; b.hidden && !given && s.value(b.name) == s.fallback(b.name) {
			continue
		}
		family := []string{b.name}
		if t := topicTable.heirOf(b.name); t != nil {
			family = t.inherits
			if b.status == inEffect {
				b.doc = "The default of the topic setting " + t.name + ". " + t.doc
			}
		}
		entries = append(entries, newEntry(&b, s.value(b.name), s.synonyms(b.name, family)))
	}
	for _, key := range s.setKeys() {
		if base := scopedBase(key); base != nil {
			entries = append(entries, newEntry(brokerSetting(key), s.value(key), append(s.valuesOf(key), s.synonyms(base.name, []string{base.name})...)))
		} else if brokerTable.find(key) == nil {
			unknown := setting{name: key, kind: TypeUnknown, doc: "Unused."}
			entries = append(entries, newEntry(&unknown, null, []Synonym{{Name: key, Source: SourceStaticBroker}}))
		}
	}
	for i := range entries {
		entries[i].ReadOnly = !alterable(entries[i].Name)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

func (s *Server) setKeys() []string {
	keys := slices.Sorted(maps.Keys(s.given))
	for _, l := range s.live {
		keys = append(keys, slices.Sorted(maps.Keys(l.values))...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// valuesOf lists those that were set for some keys, the winner first.
func (s *Server) valuesOf(keys ...string) (all []Synonym) {
	for _, key := range keys {
		for _, l := range s.live {
			if value, set := l.values[key]; set {
				all = append(all, Synonym{key, new(value), l.source})
			}
		}
	}
	for _, key := range keys {
		if value, given := s.given[key]; given {
			all = append(all, Synonym{key, new(value), SourceStaticBroker})
		}
	}
	return all
}

// synonyms lists the values of a family of broker settings, such as log.roll.ms
// and log.roll.hours. Like Kafka's, the list starts at the first value of name.
// So a topic whose segment.ms comes from log.roll.hours shows it as a default.
func (s *Server) synonyms(name string, family []string) []Synonym {
	all := s.valuesOf(family...)
	for _, member := range family {
		if value := s.fallback(member); value != null {
			all = append(all, Synonym{member, new(value), SourceDefault})
		}
	}
	if first := slices.IndexFunc(all, func(synonym Synonym) bool { return synonym.Name == name }); first >= 0 {
		return all[first:]
	}
	return nil
}

func newEntry(s *setting, value string, synonyms []Synonym) Entry {
	entry := Entry{
		Name:   s.name,
		Source: SourceDefault,
		Type:   s.kind,
		// What has no known type may be a plug-in's password.
		Sensitive: s.kind == TypePassword || s.kind == TypeUnknown,
		Synonyms:  synonyms,
		Doc:       s.documentation(),
	}
	if len(synonyms) > 0 {
		entry.Source = synonyms[0].Source
	}
	if entry.Sensitive {
		for i := range synonyms {
			synonyms[i].Value = nil
		}
	} else if value != null {
		entry.Value = new(value)
	}
	return entry
}
