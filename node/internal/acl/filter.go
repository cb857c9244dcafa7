package acl

import (
	"iter"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// A Filter selects ACLs. A field that is nil, or is the protocol's "any", takes all.
type Filter kmsg.DeleteACLsRequestFilter

// Check refuses a filter with a word that this release does not know.
func (f *Filter) Check() *kafka.Error {
	if f.ResourceType < 1 || f.ResourceType > lastKind || f.Operation < 1 || f.Operation > lastOperation ||
		f.ResourcePatternType < 1 || f.ResourcePatternType > kmsg.ACLResourcePatternTypePrefixed ||
		f.PermissionType < 1 || f.PermissionType > kmsg.ACLPermissionTypeAllow {
		return kafka.InvalidRequest.Errorf("The filter has an unknown resource type, pattern type, operation or permission.")
	}
	return nil
}

// Narrow reports whether [Table.Select] finds the filter's lists without reading the others.
func (f *Filter) Narrow() bool {
	return f.ResourceName != nil && f.ResourceType != kmsg.ACLResourceTypeAny && f.ResourcePatternType > kmsg.ACLResourcePatternTypeMatch
}

// Select yields the lists whose patterns a checked filter takes.
func (t *Table) Select(f *Filter) iter.Seq[*List] {
	return func(yield func(*List) bool) {
		if f.Narrow() {
			p := Pattern{f.ResourceType, *f.ResourceName, f.ResourcePatternType == kmsg.ACLResourcePatternTypePrefixed}
			if l := t.shelf(p).Get(p.Name); l != nil {
				yield(l)
			}
			return
		}
		for l := range t.Lists() {
			if f.takesPattern(l.Pattern) && !yield(l) {
				return
			}
		}
	}
}

func (f *Filter) takesPattern(p Pattern) bool {
	switch how := f.ResourcePatternType; {
	case f.ResourceType != kmsg.ACLResourceTypeAny && f.ResourceType != p.Kind, how > kmsg.ACLResourcePatternTypeMatch && how != p.Type():
		return false
	case f.ResourceName == nil || *f.ResourceName == p.Name:
		return true
	case how != kmsg.ACLResourcePatternTypeMatch:
		return false
	case p.Prefixed:
		return strings.HasPrefix(*f.ResourceName, p.Name)
	}
	return p.Name == wildcard
}

// Takes reports whether the filter takes an entry of a list that it has selected.
func (f *Filter) Takes(e Entry) bool {
	return (f.Principal == nil || *f.Principal == e.Principal) && (f.Host == nil || *f.Host == e.Host) &&
		(f.Operation == kmsg.ACLOperationAny || f.Operation == e.Operation) &&
		(f.PermissionType == kmsg.ACLPermissionTypeAny || f.PermissionType == e.Permission())
}
