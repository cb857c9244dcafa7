package acl

import (
	"iter"
	"net/netip"
	"slices"
	"strings"

	"odradek/node/config"
)

// Anonymous is the principal of a client that has not said who it is.
const Anonymous = "User:ANONYMOUS"

// A Subject is who asks.
type Subject struct {
	Principal string
	Host      string // as [config.CanonicalHost] spells it
}

// A Judge decides what one subject may do.
type Judge struct {
	Subject
	Settings *config.Security
	// Table is nil until the node is sure to have the cluster's ACLs. Only super users pass meanwhile.
	Table *Table
}

// Unbound reports whether the subject may do everything.
func (j *Judge) Unbound() bool {
	return !j.Settings.Authorizer || slices.Contains(j.Settings.SuperUsers, j.Principal)
}

// May lets a denial win over anything else, and a resource without ACLs go by the settings.
func (j *Judge) May(op Operation, kind Kind, name string) bool {
	if unbound := j.Unbound(); unbound || j.Table == nil {
		return unbound
	}
	allowed, listed := false, false
	for l := range j.Table.covering(kind, name) {
		listed = true
		for e := range j.own(l) {
			if e.Deny && e.covers(op) {
				return false
			}
			allowed = allowed || !e.Deny && (e.covers(op) || e.implies(op))
		}
	}
	return allowed || !listed && j.Settings.AllowUnlisted
}

func (e Entry) covers(op Operation) bool { return e.Operation == op || e.Operation == All }

// implies holds only for entries that allow.
func (e Entry) implies(op Operation) bool {
	return op == Describe && slices.Contains([]Operation{Read, Write, Delete, Alter}, e.Operation) || op == DescribeConfigs && e.Operation == AlterConfigs
}

// own yields the entries that concern the subject.
func (j *Judge) own(l *List) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, principal := range [...]string{j.Principal, everyUser} {
			at, _ := slices.BinarySearchFunc(l.Entries, principal, func(e Entry, p string) int { return strings.Compare(e.Principal, p) })
			for ; at < len(l.Entries) && l.Entries[at].Principal == principal; at++ {
				if e := l.Entries[at]; j.isAt(e.Host) && !yield(e) {
					return
				}
			}
		}
	}
}

// isAt takes an address in any spelling, or a range of them.
func (j *Judge) isAt(host string) bool {
	if host == wildcard || host == j.Host {
		return true
	}
	if !strings.Contains(host, "/") {
		return strings.Contains(host, ":") && config.CanonicalHost(host) == j.Host
	}
	addresses, _ := netip.ParsePrefix(host) // one that is not valid contains nothing
	own, _ := netip.ParseAddr(j.Host)
	return addresses.Contains(own)
}

// MaySome reports whether there is any name for which the subject may do this.
func (j *Judge) MaySome(op Operation, kind Kind) bool {
	const unlisted = "\xff" // no pattern has it, so only a wildcard decides
	if may := j.May(op, kind, unlisted); may || j.Table == nil {
		return may
	}
	for l := range j.Table.literal[kind].Values() {
		if j.grants(l, op) && j.May(op, kind, l.Name) {
			return true
		}
	}
	for l := range j.Table.prefixed[kind].Values() {
		if j.grants(l, op) && j.May(op, kind, l.Name+unlisted) {
			return true
		}
	}
	return false
}

func (j *Judge) grants(l *List, op Operation) bool {
	for e := range j.own(l) {
		if !e.Deny && e.covers(op) {
			return true
		}
	}
	return false
}

var operationsOf = map[Kind][]Operation{
	Topic:   {Read, Write, Create, Delete, Alter, Describe, DescribeConfigs, AlterConfigs},
	Group:   {Read, Delete, Describe, DescribeConfigs, AlterConfigs},
	Cluster: {Create, Alter, Describe, ClusterAction, DescribeConfigs, AlterConfigs, IdempotentWrite},
}

// Operations has a bit for each thing that the subject may do to a resource (KIP-430).
func (j *Judge) Operations(kind Kind, name string) (bits int32) {
	for _, op := range operationsOf[kind] {
		if j.May(op, kind, name) {
			bits |= 1 << op
		}
	}
	return bits
}
