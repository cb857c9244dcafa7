package acl

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/frozen"
	"odradek/node/internal/kafka"
)

// The protocol's words.
type (
	// Kind is the type of a resource.
	Kind = kmsg.ACLResourceType
	// Operation is what is done to one.
	Operation = kmsg.ACLOperation
)

// The kinds of resource that a node guards. ACLs for tokens and users are only stored.
const (
	Topic           = kmsg.ACLResourceTypeTopic
	Group           = kmsg.ACLResourceTypeGroup
	Cluster         = kmsg.ACLResourceTypeCluster
	TransactionalID = kmsg.ACLResourceTypeTransactionalId
	lastKind        = kmsg.ACLResourceTypeUser
)

// The operations.
const (
	All             = kmsg.ACLOperationAll
	Read            = kmsg.ACLOperationRead
	Write           = kmsg.ACLOperationWrite
	Create          = kmsg.ACLOperationCreate
	Delete          = kmsg.ACLOperationDelete
	Alter           = kmsg.ACLOperationAlter
	Describe        = kmsg.ACLOperationDescribe
	ClusterAction   = kmsg.ACLOperationClusterAction
	DescribeConfigs = kmsg.ACLOperationDescribeConfigs
	AlterConfigs    = kmsg.ACLOperationAlterConfigs
	IdempotentWrite = kmsg.ACLOperationIdempotentWrite
	lastOperation   = kmsg.ACLOperationDescribeTokens
)

const (
	// ClusterName is the name of the only resource of its kind.
	ClusterName = "kafka-cluster"
	wildcard    = "*"
	everyUser   = "User:*"
)

// Limits keep a table within what either store holds.
const (
	MaxPatterns  = 30_000
	MaxEntries   = 5_000 // of one pattern
	maxTextBytes = 1024
)

// A Pattern names a resource, all of a kind with "*", or those that have a prefix.
// The JSON names here and below are a stored format.
type Pattern struct {
	Kind     Kind   `json:"kind"`
	Name     string `json:"name"`
	Prefixed bool   `json:"prefixed,omitempty"`
}

// An Entry allows or denies an operation.
type Entry struct {
	Principal string    `json:"principal"`
	Host      string    `json:"host"`
	Operation Operation `json:"operation"`
	Deny      bool      `json:"deny,omitempty"`
}

// A List is all the entries of a pattern, in the order of [Entry.Compare].
type List struct {
	Pattern
	Entries []Entry `json:"entries,omitempty"`
}

// Type is how the protocol says whether it is a prefix.
func (p Pattern) Type() kmsg.ACLResourcePatternType {
	if p.Prefixed {
		return kmsg.ACLResourcePatternTypePrefixed
	}
	return kmsg.ACLResourcePatternTypeLiteral
}

// Permission is how the protocol says whether it denies.
func (e Entry) Permission() kmsg.ACLPermissionType {
	if e.Deny {
		return kmsg.ACLPermissionTypeDeny
	}
	return kmsg.ACLPermissionTypeAllow
}

// Compare orders by principal first, so that a judge finds one's entries by bisection.
func (e Entry) Compare(other Entry) int {
	return cmp.Or(strings.Compare(e.Principal, other.Principal), strings.Compare(e.Host, other.Host),
		cmp.Compare(e.Operation, other.Operation), cmp.Compare(e.Permission(), other.Permission()))
}

// Parse checks what a client wants to create.
func Parse(c *kmsg.CreateACLsRequestCreation) (Pattern, Entry, *kafka.Error) {
	p := Pattern{c.ResourceType, c.ResourceName, c.ResourcePatternType == kmsg.ACLResourcePatternTypePrefixed}
	e := Entry{c.Principal, c.Host, c.Operation, c.PermissionType == kmsg.ACLPermissionTypeDeny}
	if p.Type() != c.ResourcePatternType || e.Permission() != c.PermissionType {
		return p, e, kafka.InvalidRequest.Errorf("An ACL is literal or prefixed, and allows or denies.")
	}
	return p, e, (&List{p, []Entry{e}}).Check()
}

// Check returns the first thing that no list may have.
func (l *List) Check() *kafka.Error {
	invalid := kafka.InvalidRequest.Errorf
	fits := func(text string) bool { return text != "" && len(text) <= maxTextBytes && utf8.ValidString(text) }
	switch {
	case l.Kind < Topic || l.Kind > lastKind:
		return invalid("An ACL cannot be for the resource type %v.", l.Kind)
	case !fits(l.Name):
		return invalid("The name of an ACL's resource is 1 to %d bytes of UTF-8.", maxTextBytes)
	case l.Kind == Cluster && l.Name != ClusterName:
		return invalid("The name of the cluster in an ACL is %s.", ClusterName)
	case !slices.IsSortedFunc(l.Entries, Entry.Compare):
		return invalid("The entries of an ACL are out of order.")
	}
	for _, e := range l.Entries {
		switch _, notRange := netip.ParsePrefix(e.Host); {
		case e.Operation < All || e.Operation > lastOperation:
			return invalid("An ACL cannot be for the operation %v.", e.Operation)
		case !fits(e.Principal) || !fits(e.Host):
			return invalid("The principal and the host of an ACL are 1 to %d bytes of UTF-8.", maxTextBytes)
		case !strings.Contains(e.Principal, ":"):
			return invalid("%q is no principal: write it as User:name.", e.Principal)
		case strings.Contains(e.Host, "/") && notRange != nil:
			return invalid("%q is no range of addresses, such as 10.0.0.0/8.", e.Host)
		}
	}
	return nil
}

// A Table is all the ACLs of a cluster. Its zero value has none.
type Table struct {
	literal, prefixed [lastKind + 1]frozen.Map[*List]
}

func (t *Table) shelf(p Pattern) *frozen.Map[*List] {
	if p.Prefixed {
		return &t.prefixed[p.Kind]
	}
	return &t.literal[p.Kind]
}

// With returns the table in which a checked list replaces that of its pattern.
func (t Table) With(l *List) *Table {
	shelf := t.shelf(l.Pattern)
	*shelf = shelf.With(l.Name, l, len(l.Entries) > 0)
	return &t
}

// Entries returns those of a pattern.
func (t *Table) Entries(p Pattern) []Entry {
	if l := t.shelf(p).Get(p.Name); l != nil {
		return l.Entries
	}
	return nil
}

// Len counts the patterns.
func (t *Table) Len() (count int) {
	for kind := range t.literal {
		count += t.literal[kind].Len() + t.prefixed[kind].Len()
	}
	return count
}

// Lists yields them all.
func (t *Table) Lists() iter.Seq[*List] {
	return func(yield func(*List) bool) {
		for _, shelf := range slices.Concat(t.literal[:], t.prefixed[:]) {
			for l := range shelf.Values() {
				if !yield(l) {
					return
				}
			}
		}
	}
}

// covering yields the lists whose patterns match a resource.
func (t *Table) covering(kind Kind, name string) iter.Seq[*List] {
	return func(yield func(*List) bool) {
		for _, literal := range [...]string{name, wildcard} {
			if l := t.literal[kind].Get(literal); l != nil && !yield(l) {
				return
			}
		}
		// Any further prefix is also one of what the floor has in common with the name.
		for rest := name; rest != ""; {
			floor, l, found := t.prefixed[kind].Floor(rest)
			common := 0
			for common < min(len(floor), len(rest)) && floor[common] == rest[common] {
				common++
			}
			if !found || common == len(floor) && !yield(l) {
				return
			}
			rest = rest[:min(common, len(floor)-1)]
		}
	}
}
