package acls

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

// List prints the ACLs that any of the filters takes, or all if there is none.
// With principals it prints those of each in turn.
func List(ctx context.Context, s client.Session, filters []Pattern, principals []string) error {
	if len(filters) == 0 {
		filters = []Pattern{{Kind: kmsg.ACLResourceTypeAny, Type: kmsg.ACLResourcePatternTypeAny}}
	}
	found, err := find(ctx, s, filters...)
	if err != nil {
		return err
	}
	if len(principals) == 0 {
		found.print(s.Out, func(Entry) bool { return false })
	}
	for _, principal := range slices.Compact(slices.Sorted(slices.Values(principals))) {
		fmt.Fprintf(s.Out, "ACLs for principal `%s`\n", table.Shown(principal))
		found.print(s.Out, func(e Entry) bool { return e.Principal != principal })
	}
	return nil
}

func (s Set) print(out io.Writer, skip func(Entry) bool) {
	for _, p := range s.patterns() {
		if entries := slices.DeleteFunc(slices.Clone(s[p]), skip); len(entries) > 0 {
			fmt.Fprintf(out, "Current ACLs for resource `%v`:\n%s\n", p, lines(entries))
		}
	}
}

func find(ctx context.Context, s client.Session, filters ...Pattern) (Set, error) {
	found := Set{}
	for _, filter := range filters {
		request := kmsg.DescribeACLsRequest{
			ResourceType: filter.Kind, ResourcePatternType: filter.Type, Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
		}
		if filter.Name != "" {
			request.ResourceName = &filter.Name
		}
		response, err := request.RequestWith(ctx, s.Client)
		if err != nil {
			return nil, err
		}
		if err := client.Refusal(response.ErrorCode, response.ErrorMessage); err != nil {
			return nil, err
		}
		for _, resource := range response.Resources {
			var entries []Entry
			for _, e := range resource.ACLs {
				entries = append(entries, Entry{e.Principal, e.Host, e.Operation, e.PermissionType})
			}
			found.Put(Pattern{resource.ResourceType, resource.ResourceName, resource.ResourcePatternType}, entries...)
		}
	}
	return found, nil
}
