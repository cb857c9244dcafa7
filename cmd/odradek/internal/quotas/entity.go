package quotas

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"odradek/cmd/odradek/internal/table"
)

// A Kind is what a quota can be for, in the protocol's word.
type Kind string

// The kinds.
const (
	User   Kind = "user"
	Client Kind = "client-id"
	IP     Kind = "ip"
)

// A Part is one of a kind, or with no name their default.
type Part struct {
	Kind  Kind
	Name  string
	Every bool // it selects all of the kind, the default too
}

// An Entity is one part, or a user and a client.
type Entity []Part

func (p Part) String() string {
	noun := string(p.Kind)
	if p.Kind == User {
		noun = "user-principal"
	}
	if p.Name == "" {
		return "the default " + noun
	}
	return fmt.Sprintf("%s '%s'", noun, table.Shown(p.Name))
}

func (e Entity) String() string {
	var names []string
	userFirst := func(a, b Part) int { return cmp.Compare(b.Kind, a.Kind) }
	for _, p := range slices.SortedFunc(slices.Values(e), userFirst) {
		names = append(names, p.String())
	}
	return strings.Join(names, ", ")
}

// wireName is nil for the default.
func (p Part) wireName() *string {
	if p.Name == "" {
		return nil
	}
	return &p.Name
}

// hasCredentials reports whether it is a real user, or all of them.
func (e Entity) hasCredentials() bool {
	return len(e) == 1 && e[0].Kind == User && (e[0].Name != "" || e[0].Every)
}
