package groups

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

// A Listing says which groups to list. A list that is not nil adds its column, and filters unless it is empty.
type Listing struct{ States, Types []string }

// list leaves out groups that are not of consumers, such as Kafka Connect's.
func (l Listing) list(ctx context.Context, s client.Session) ([]kmsg.ListGroupsResponseGroup, error) {
	response, err := (&kmsg.ListGroupsRequest{StatesFilter: l.States, TypesFilter: l.Types}).RequestWith(ctx, s.Client)
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(response.Groups, func(g kmsg.ListGroupsResponseGroup) bool { return g.ProtocolType != "" && g.ProtocolType != "consumer" })
	slices.SortFunc(rows, func(a, b kmsg.ListGroupsResponseGroup) int { return cmp.Compare(a.Group, b.Group) })
	return rows, kerr.ErrorForCode(response.ErrorCode)
}

// All returns the ids of all groups.
func All(ctx context.Context, s client.Session) (ids []string, err error) {
	rows, err := Listing{}.list(ctx, s)
	for _, row := range rows {
		ids = append(ids, row.Group)
	}
	return ids, err
}

// Print prints the groups.
func (l Listing) Print(ctx context.Context, s client.Session) error {
	rows, err := l.list(ctx, s)
	if err != nil {
		return err
	}
	t := table.New("GROUP TYPE STATE")
	for _, row := range rows {
		t = append(t, []string{row.Group, row.GroupType, row.GroupState})
	}
	if t = t.Without(l.Types == nil, "TYPE").Without(l.States == nil, "STATE"); len(t[0]) == 1 {
		t = t[1:]
	}
	return t.Print(s.Out)
}

// Delete deletes the groups that have no members, with their offsets.
func Delete(ctx context.Context, s client.Session, ids []string) (problems error) {
	for _, id := range ids {
		_, err := kadm.NewClient(s.Client).DeleteGroup(ctx, id)
		if problems = multierr.Append(problems, about(id, err)); err == nil {
			fmt.Fprintf(s.Out, "Deleted the group %s.\n", table.Shown(id))
		}
	}
	return problems
}

// DeleteOffsets deletes a group's offsets in topics that its members do not read.
func DeleteOffsets(ctx context.Context, s client.Session, id string, selection Selection) error {
	partitions, err := selection.resolve(ctx, s)
	if err != nil {
		return err
	}
	asked := kadm.TopicsSet{}
	for _, p := range partitions {
		asked.Add(p.Topic, p.Index)
	}
	results, err := kadm.NewClient(s.Client).DeleteOffsets(ctx, id, asked)
	if err != nil {
		return about(id, err)
	}
	var denial error
	t := table.New("TOPIC PARTITION STATUS")
	for _, p := range partitions {
		status := "Successful"
		if failure := results[p.Topic][p.Index]; failure != nil {
			status, err = "Error: "+failure.Error(), fmt.Errorf("some offsets of group %q were not deleted", id)
			if client.Denied(failure) {
				denial = fmt.Errorf("%w: %w", err, failure)
			}
		}
		t = append(t, []string{p.Topic, fmt.Sprint(p.Index), status})
	}
	return cmp.Or(t.Print(s.Out), denial, err)
}
