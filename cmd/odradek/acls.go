package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/acls"
	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/properties"
)

var (
	entryFlags  = []string{"allow-principal", "allow-host", "deny-principal", "deny-host", "operation", "producer", "consumer", "idempotent"}
	aclsActions = actions{
		{"list", "show the ACLs of the resources that are named, or all", nil, []string{"principal"}},
		{"add", "add ACLs", nil, entryFlags},
		{"remove", "remove ACLs; without a principal, all of the resources'", nil, entryFlags},
	}
)

// resourceFlags each name resources of one kind.
var resourceFlags = []struct {
	name, usage string
	kind        kmsg.ACLResourceType
}{
	{"topic", "a topic's `name`, or * for all", kmsg.ACLResourceTypeTopic},
	{"group", "a group's `id`, or *", kmsg.ACLResourceTypeGroup},
	{"transactional-id", "a transactional `id`, or *", kmsg.ACLResourceTypeTransactionalId},
	{"user-principal", "a `user`, as the resource of CreateTokens and DescribeTokens", kmsg.ACLResourceTypeUser},
	{"delegation-token", "a delegation token's `id`, or *", kmsg.ACLResourceTypeDelegationToken},
}

type aclsFlags struct {
	*pflag.FlagSet
	names                          map[kmsg.ACLResourceType]*[]string
	cluster, force                 bool
	patternType                    string
	allowed, denied                acls.Party
	operations, principals         []string
	producer, consumer, idempotent bool
	client                         *propertyFlags
}

func newACLsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "acls (--list | --add | --remove)",
		Short: "Show and change who may do what",
		Long:  "Show and change who may do what. A flag that names a resource, a principal, a host or an operation may be repeated.",
		Example: `  odradek acls --add --allow-principal User:alice --producer --topic orders
  odradek acls --list --topic orders --resource-pattern-type match`,
	}
	f := &aclsFlags{FlagSet: command.Flags(), names: map[kmsg.ACLResourceType]*[]string{}}
	f.allowed.Permission, f.denied.Permission = kmsg.ACLPermissionTypeAllow, kmsg.ACLPermissionTypeDeny
	aclsActions.addTo(f.FlagSet)
	for _, r := range resourceFlags {
		f.names[r.kind] = f.StringArray(r.name, nil, r.usage)
	}
	f.BoolVar(&f.cluster, "cluster", false, "the cluster itself")
	f.StringVar(&f.patternType, "resource-pattern-type", "literal", "`how` names count: literal or prefixed; to list or remove also any (either) or match (all that cover the name)")
	f.StringArrayVar(&f.allowed.Principals, "allow-principal", nil, "a `principal` to allow, as User:name or User:*")
	f.StringArrayVar(&f.allowed.Hosts, "allow-host", []string{"*"}, "an `address` from which they are allowed")
	f.StringArrayVar(&f.denied.Principals, "deny-principal", nil, "a `principal` to deny, whatever else allows it")
	f.StringArrayVar(&f.denied.Hosts, "deny-host", []string{"*"}, "an `address` from which they are denied")
	f.StringArrayVar(&f.operations, "operation", []string{"All"}, "an `operation`, such as Read, Write, Create, Delete, Alter, Describe, DescribeConfigs or AlterConfigs")
	f.BoolVar(&f.producer, "producer", false, "Write, Describe and Create on the topics, and Write and Describe on the transactional ids")
	f.BoolVar(&f.idempotent, "idempotent", false, "with --producer, IdempotentWrite on the cluster too")
	f.BoolVar(&f.consumer, "consumer", false, "Read and Describe on the topics, and Read on the groups")
	f.StringArrayVar(&f.principals, "principal", nil, "list only the ACLs of this `principal`")
	f.BoolVar(&f.force, "force", false, "remove without asking")
	f.client = newClientFlags(f.FlagSet)
	command.RunE = f.run
	return command
}

func (f *aclsFlags) run(command *cobra.Command, args []string) error {
	chosen, err := aclsActions.chosen(f.FlagSet)
	if err != nil {
		return err
	}
	// Many scripts give the cluster's name after its flag, and Kafka's tool lets them.
	if args = slices.DeleteFunc(args, func(arg string) bool { return f.cluster && arg == acls.Cluster.Name }); len(args) > 0 {
		return usagef("unexpected argument %s", properties.Cite(args[0]))
	}
	patterns, err := f.patterns(chosen, command.ErrOrStderr())
	if err != nil {
		return err
	}
	if chosen == "list" {
		principals, err := acls.ParsePrincipals(f.principals)
		if err != nil {
			return usagef("--principal: %w", err)
		}
		return f.client.administer(command, func(ctx context.Context, s client.Session) error { return acls.List(ctx, s, patterns, principals) })
	}
	if err := f.checkEntries(chosen); err != nil {
		return err
	}
	set, err := f.set(patterns, command.ErrOrStderr())
	if err != nil {
		return err
	}
	return f.client.administer(command, func(ctx context.Context, s client.Session) error {
		switch {
		case chosen == "add":
			return acls.Add(ctx, s, set)
		case f.force:
			return acls.Remove(ctx, s, set, nil)
		}
		return acls.Remove(ctx, s, set, command.InOrStdin())
	})
}

func (f *aclsFlags) patterns(chosen string, warnings io.Writer) (patterns []acls.Pattern, _ error) {
	how, err := kmsg.ParseACLResourcePatternType(f.patternType)
	switch {
	case err != nil:
		return nil, usagef("--resource-pattern-type is %q, and must be literal, prefixed, any or match", f.patternType)
	case chosen == "add" && how != kmsg.ACLResourcePatternTypeLiteral && how != kmsg.ACLResourcePatternTypePrefixed:
		return nil, usagef("--add takes a --resource-pattern-type of literal or prefixed")
	}
	for _, r := range resourceFlags {
		for _, name := range *f.names[r.kind] {
			if r.kind != kmsg.ACLResourceTypeTransactionalId { // Kafka's tool keeps the blanks of those
				name = strings.TrimSpace(name)
			}
			if name == "" {
				return nil, usagef("--%s is empty", r.name)
			}
			patterns = append(patterns, acls.Pattern{Kind: r.kind, Name: name, Type: how})
		}
	}
	if f.cluster && (chosen == "list" || how == acls.Cluster.Type) {
		patterns = append(patterns, acls.Cluster)
	} else if f.cluster {
		fmt.Fprintln(warnings, "warning: --cluster has no effect unless --resource-pattern-type is literal")
	}
	if len(patterns) == 0 && chosen != "list" {
		return nil, usagef("--%s needs a resource: --topic, --group, --cluster, --transactional-id or --user-principal", chosen)
	}
	return patterns, nil
}

// checkEntries is stricter than Kafka's tool, which takes a --remove with an
// operation or a host but no principal for one of everything.
func (f *aclsFlags) checkEntries(chosen string) error {
	role, anybody := f.producer || f.consumer, f.Changed("allow-principal") || f.Changed("deny-principal")
	switch {
	case role && (f.Changed("operation") || f.Changed("deny-principal")):
		return usagef("--producer and --consumer go with neither --operation nor --deny-principal")
	case !anybody && (chosen == "add" || role || f.Changed("operation")):
		return usagef("give --allow-principal or --deny-principal")
	case f.Changed("allow-host") && !f.Changed("allow-principal"):
		return usagef("--allow-host needs --allow-principal")
	case f.Changed("deny-host") && !f.Changed("deny-principal"):
		return usagef("--deny-host needs --deny-principal")
	case f.idempotent && !f.producer:
		return usagef("--idempotent needs --producer")
	case f.producer && !f.Changed("topic"):
		return usagef("--producer needs --topic")
	case f.consumer && (!f.Changed("topic") || !f.Changed("group")):
		return usagef("--consumer needs --topic and --group")
	case f.consumer && !f.producer && (f.cluster || f.Changed("transactional-id")):
		return usagef("--consumer goes with neither --cluster nor --transactional-id")
	}
	return nil
}

// set returns the entries that the flags give each pattern.
func (f *aclsFlags) set(patterns []acls.Pattern, warnings io.Writer) (_ acls.Set, err error) {
	for _, party := range []*acls.Party{&f.allowed, &f.denied} {
		if party.Principals, err = acls.ParsePrincipals(party.Principals); err != nil {
			return nil, usageError{err}
		}
		for i, host := range party.Hosts {
			if party.Hosts[i] = strings.TrimSpace(host); party.Hosts[i] == "" {
				return nil, usagef("a host is empty; * stands for all")
			}
		}
	}
	if f.idempotent {
		patterns = append(patterns, acls.Cluster)
	}
	set := acls.Set{}
	for _, p := range patterns {
		operations, err := acls.ParseOperations(p.Kind, f.operationsOn(p.Kind)...)
		switch {
		case err != nil:
			return nil, usagef("--operation: %w", err)
		case len(operations) == 0:
			fmt.Fprintf(warnings, "warning: the role needs nothing of `%v`, which is left as it is\n", p)
		default:
			set.Put(p, slices.Concat(f.allowed.Entries(operations), f.denied.Entries(operations))...)
		}
	}
	return set, nil
}

// operationsOn returns what --producer and --consumer stand for, or else --operation.
func (f *aclsFlags) operationsOn(kind kmsg.ACLResourceType) (operations []string) {
	if !f.producer && !f.consumer {
		return f.operations
	}
	for _, role := range []struct {
		wanted     bool
		kind       kmsg.ACLResourceType
		operations []string
	}{
		{f.producer, kmsg.ACLResourceTypeTopic, []string{"Write", "Describe", "Create"}},
		{f.producer, kmsg.ACLResourceTypeTransactionalId, []string{"Write", "Describe"}},
		{f.idempotent, kmsg.ACLResourceTypeCluster, []string{"IdempotentWrite"}},
		{f.consumer, kmsg.ACLResourceTypeTopic, []string{"Read", "Describe"}},
		{f.consumer, kmsg.ACLResourceTypeGroup, []string{"Read"}},
	} {
		if role.wanted && role.kind == kind {
			operations = append(operations, role.operations...)
		}
	}
	return operations
}
