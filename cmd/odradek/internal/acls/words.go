package acls

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// operationsOf is what can be done to each kind of resource, besides All.
var operationsOf = map[kmsg.ACLResourceType][]string{
	kmsg.ACLResourceTypeTopic:           {"Read", "Write", "Create", "Delete", "Alter", "Describe", "DescribeConfigs", "AlterConfigs"},
	kmsg.ACLResourceTypeGroup:           {"Read", "Delete", "Describe", "DescribeConfigs", "AlterConfigs"},
	kmsg.ACLResourceTypeCluster:         {"Create", "Alter", "Describe", "ClusterAction", "DescribeConfigs", "AlterConfigs", "IdempotentWrite"},
	kmsg.ACLResourceTypeTransactionalId: {"Write", "Describe"},
	kmsg.ACLResourceTypeDelegationToken: {"Describe"},
	kmsg.ACLResourceTypeUser:            {"CreateTokens", "DescribeTokens"},
}

// ParseOperations reads operations on a kind of resource, in any case and with or without underscores.
func ParseOperations(kind kmsg.ACLResourceType, words ...string) (operations []kmsg.ACLOperation, _ error) {
	known := slices.Concat(operationsOf[kind], []string{"All"})
	for _, word := range words {
		at := slices.IndexFunc(known, func(name string) bool {
			return strings.EqualFold(name, strings.ReplaceAll(strings.TrimSpace(word), "_", ""))
		})
		if at < 0 {
			return nil, fmt.Errorf("%q is no operation on a %v, which has %s", word, kind, strings.Join(known, ", "))
		}
		operation, err := kmsg.ParseACLOperation(known[at])
		if err != nil {
			return nil, err
		}
		operations = append(operations, operation)
	}
	return operations, nil
}

// ParsePrincipals checks that each has a type and a name.
func ParsePrincipals(words []string) (principals []string, _ error) {
	for _, word := range words {
		word = strings.TrimSpace(word)
		if kind, name, _ := strings.Cut(word, ":"); kind == "" || name == "" {
			return nil, fmt.Errorf("%q is no principal: write it as User:name", word)
		}
		principals = append(principals, word)
	}
	return principals, nil
}

// A Party is those who are allowed something, or those who are denied it.
type Party struct {
	Permission        kmsg.ACLPermissionType
	Principals, Hosts []string
}

// Entries returns one for each principal, host and operation.
func (p Party) Entries(operations []kmsg.ACLOperation) (entries []Entry) {
	for _, principal := range p.Principals {
		for _, host := range p.Hosts {
			for _, operation := range operations {
				entries = append(entries, Entry{principal, host, operation, p.Permission})
			}
		}
	}
	return entries
}
