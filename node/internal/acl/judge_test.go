package acl

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"odradek/node/config"
)

// A binding is one ACL of the naive model, which is a list of them.
type binding struct {
	Pattern
	Entry
}

var (
	names      = rapid.StringMatching(`[ab]{1,3}|\*`)
	operations = rapid.SampledFrom([]Operation{All, Read, Write, Describe, AlterConfigs, DescribeConfigs, Create})
	bindings   = rapid.Custom(func(t *rapid.T) binding {
		return binding{
			Pattern{rapid.SampledFrom([]Kind{Topic, Topic, Group}).Draw(t, "kind"), names.Draw(t, "name"), rapid.Bool().Draw(t, "prefixed")},
			Entry{
				rapid.SampledFrom([]string{"User:me", "User:me", "User:*", "User:other"}).Draw(t, "principal"),
				rapid.SampledFrom([]string{"*", "*", "10.0.0.1", "10.0.0.0/8", "10.0.0.2", "11.0.0.0/8"}).Draw(t, "host"),
				operations.Draw(t, "operation"), rapid.IntRange(0, 3).Draw(t, "deny") == 0,
			},
		}
	})
)

func tableOf(all ...binding) *Table {
	table := &Table{}
	for _, b := range all {
		entries := append(slices.Clone(table.Entries(b.Pattern)), b.Entry)
		slices.SortFunc(entries, Entry.Compare)
		table = table.With(&List{b.Pattern, slices.Compact(entries)})
	}
	return table
}

func (b binding) matches(name string) bool {
	return b.Kind == Topic && (b.Prefixed && strings.HasPrefix(name, b.Name) || !b.Prefixed && (b.Name == name || b.Name == "*"))
}

func modelMay(all []binding, op Operation, name string, open bool) bool {
	implied := map[Operation][]Operation{Describe: {Read, Write}, DescribeConfigs: {AlterConfigs}}[op]
	listed, allowed, denied := false, false, false
	for _, b := range all {
		listed = listed || b.matches(name)
		if b.matches(name) && b.Principal != "User:other" && b.Host != "10.0.0.2" && b.Host != "11.0.0.0/8" {
			covers := b.Operation == op || b.Operation == All
			denied, allowed = denied || b.Deny && covers, allowed || !b.Deny && (covers || slices.Contains(implied, b.Operation))
		}
	}
	return allowed && !denied || !listed && open
}

func TestAJudgeAgreesWithReadingEveryACL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, open := rapid.SliceOfN(bindings, 0, 30).Draw(t, "acls"), rapid.Bool().Draw(t, "open")
		j := Judge{Subject{"User:me", "10.0.0.1"}, &config.Security{Authorizer: true, AllowUnlisted: open}, tableOf(all...)}
		for _, name := range rapid.SliceOfN(names, 10, 10).Draw(t, "names") {
			for _, op := range []Operation{Read, Write, Describe, DescribeConfigs} {
				want := modelMay(all, op, name, open)
				if got := j.May(op, Topic, name); got != want {
					t.Fatalf("%v on %s: got %t", op, name, got)
				}
				if want && op == Write && !open && name != "*" && !j.MaySome(Write, Topic) {
					t.Fatalf("it may write to %s, but to no topic", name)
				}
			}
		}
	})
}

func TestAFilterThatMatchesFindsWhatAJudgeReads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, name := rapid.SliceOfN(bindings, 0, 30).Draw(t, "acls"), names.Draw(t, "name")
		found := map[Pattern]bool{}
		for l := range tableOf(all...).Select(&Filter{ResourceType: Topic, ResourceName: &name, ResourcePatternType: kmsg.ACLResourcePatternTypeMatch}) {
			found[l.Pattern] = true
		}
		for _, b := range all {
			if found[b.Pattern] != b.matches(name) {
				t.Fatalf("%+v: found is %t", b.Pattern, found[b.Pattern])
			}
		}
	})
}

func TestOnlySuperUsersPassBeforeTheTableIsLoaded(t *testing.T) {
	settings := &config.Security{Authorizer: true, AllowUnlisted: true, SuperUsers: []string{"User:root"}}
	for principal, want := range map[string]bool{"User:root": true, "User:me": false} {
		if j := (Judge{Subject: Subject{Principal: principal}, Settings: settings}); j.May(Read, Topic, "a") != want || j.MaySome(Write, Topic) != want {
			t.Errorf("%s: want %t", principal, want)
		}
	}
}

func TestJudgingAllocatesNothing(t *testing.T) {
	j := Judge{Subject{"User:me", "::1"}, &config.Security{Authorizer: true}, tableOf(
		binding{Pattern{Topic, "or", true}, Entry{"User:me", "*", Write, false}}, binding{Pattern{Topic, "*", false}, Entry{"User:*", "*", Read, true}})}
	allowed := false
	if allocations := testing.AllocsPerRun(10, func() { allowed = j.May(Write, Topic, "orders") }); allocations > 0 || !allowed {
		t.Errorf("%v allocations, allowed: %t", allocations, allowed)
	}
}
