package acls

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

// Add creates those that do not exist, and stops at the first pattern that fails.
func Add(ctx context.Context, s client.Session, wanted Set) error {
	for _, p := range wanted.patterns() {
		existing, err := find(ctx, s, p)
		if err != nil {
			return err
		}
		var missing []Entry
		for _, e := range wanted[p] {
			if slices.Contains(existing[p], e) {
				fmt.Fprintf(s.Out, "Acl (pattern=%v, entry=%v) already exists.\n", p, e)
			} else {
				missing = append(missing, e)
			}
		}
		if len(missing) == 0 {
			continue
		}
		fmt.Fprintf(s.Out, "Adding ACLs for resource `%v`: \n %s\n", p, lines(missing))
		if err := create(ctx, s, p, missing); err != nil {
			return err
		}
	}
	return nil
}

func create(ctx context.Context, s client.Session, p Pattern, entries []Entry) error {
	var request kmsg.CreateACLsRequest
	for _, e := range entries {
		request.Creations = append(request.Creations, kmsg.CreateACLsRequestCreation{
			ResourceType: p.Kind, ResourceName: p.Name, ResourcePatternType: p.Type,
			Principal: e.Principal, Host: e.Host, Operation: e.Operation, PermissionType: e.Permission,
		})
	}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return err
	}
	if len(response.Results) != len(entries) {
		return errors.New("the broker's reply does not say what became of each ACL")
	}
	var refusals []error
	for i, result := range response.Results {
		if err := client.Refusal(result.ErrorCode, result.ErrorMessage); client.Denied(err) {
			return err
		} else if err != nil {
			refusals = append(refusals, fmt.Errorf("%v: %w", entries[i], err))
		}
	}
	return errors.Join(refusals...)
}

// Remove deletes each filter's entries, or all that it takes if it has none.
// Unless answers is nil it asks first, and reads a line of that.
func Remove(ctx context.Context, s client.Session, unwanted Set, answers io.Reader) error {
	replies := bufio.NewScanner(answers)
	for _, filter := range unwanted.patterns() {
		if answers != nil {
			if fmt.Fprintln(s.Out, question(filter, unwanted[filter])); !replies.Scan() {
				return errors.New("the question got no answer; --force removes without asking")
			}
			if !strings.EqualFold(strings.TrimSpace(replies.Text()), "y") {
				continue
			}
		}
		removed, err := remove(ctx, s, filter, unwanted[filter])
		if err != nil {
			return err
		}
		if removed == 0 { // whoever mistypes a name would think that a right is gone
			fmt.Fprintf(s.Warnings, "warning: no ACL of `%v` matches, so none was removed\n", filter)
		}
	}
	return nil
}

func question(filter Pattern, entries []Entry) string {
	if len(entries) == 0 {
		return fmt.Sprintf("Are you sure you want to delete all ACLs for resource filter `%v`? (y/n)", filter)
	}
	return fmt.Sprintf("Are you sure you want to remove ACLs: \n %s from resource filter `%v`? (y/n)", lines(entries), filter)
}

func remove(ctx context.Context, s client.Session, filter Pattern, entries []Entry) (removed int, _ error) {
	all := kmsg.DeleteACLsRequestFilter{
		ResourceType: filter.Kind, ResourceName: &filter.Name, ResourcePatternType: filter.Type,
		Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	}
	var request kmsg.DeleteACLsRequest
	for _, e := range entries {
		one := all
		one.Principal, one.Host, one.Operation, one.PermissionType = &e.Principal, &e.Host, e.Operation, e.Permission
		request.Filters = append(request.Filters, one)
	}
	if len(entries) == 0 {
		request.Filters = append(request.Filters, all)
	}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return 0, err
	}
	for _, result := range response.Results {
		err = cmp.Or(err, client.Refusal(result.ErrorCode, result.ErrorMessage))
		for _, match := range result.MatchingACLs {
			err = cmp.Or(err, client.Refusal(match.ErrorCode, match.ErrorMessage))
		}
		removed += len(result.MatchingACLs)
	}
	return removed, err
}
