package acls

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/table"
)

// A Pattern names resources. As a filter its type may be ANY or MATCH, and an empty name takes all.
type Pattern struct {
	Kind kmsg.ACLResourceType
	Name string
	Type kmsg.ACLResourcePatternType
}

// Cluster is the only resource of its kind.
var Cluster = Pattern{kmsg.ACLResourceTypeCluster, "kafka-cluster", kmsg.ACLResourcePatternTypeLiteral}

func (p Pattern) String() string {
	return fmt.Sprintf("ResourcePattern(resourceType=%v, name=%s, patternType=%v)", p.Kind, table.Shown(p.Name), p.Type)
}

// An Entry allows or denies an operation.
type Entry struct {
	Principal, Host string
	Operation       kmsg.ACLOperation
	Permission      kmsg.ACLPermissionType
}

func (e Entry) String() string {
	return fmt.Sprintf("(principal=%s, host=%s, operation=%v, permissionType=%v)", table.Shown(e.Principal), table.Shown(e.Host), e.Operation, e.Permission)
}

// A Set is the entries of some patterns, each in order and once.
type Set map[Pattern][]Entry

// Put adds entries to a pattern. With none it adds only the pattern.
func (s Set) Put(p Pattern, entries ...Entry) {
	entries = slices.Concat(s[p], entries)
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Permission, b.Permission))
	})
	s[p] = slices.Compact(entries)
}

func (s Set) patterns() []Pattern {
	return slices.SortedFunc(maps.Keys(s), func(a, b Pattern) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type))
	})
}

// lines gives each entry an indented line.
func lines(entries []Entry) string {
	var b strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&b, "\t%v\n", e)
	}
	return b.String()
}
