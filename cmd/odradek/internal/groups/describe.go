package groups

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

// A View is one way to describe a group.
type View func(ctx context.Context, s client.Session, g *group, verbose bool) (table.Table, error)

// The views.
var (
	Offsets View = offsetsOf
	Members View = membersOf
	State   View = stateOf
)

// Describe prints a table for each group.
func Describe(ctx context.Context, s client.Session, ids []string, view View, verbose bool) (problems error) {
	for _, id := range ids {
		var t table.Table
		g, err := find(ctx, s, id)
		if err == nil {
			t, err = view(ctx, s, g, verbose)
		}
		if err == nil {
			g.remark(s)
			fmt.Fprintln(s.Out)
			err = t.Print(s.Out)
		}
		problems = multierr.Append(problems, about(id, err))
	}
	return problems
}

func (g *group) remark(s client.Session) {
	switch g.state {
	case "Empty":
		fmt.Fprintf(s.Warnings, "Consumer group '%s' has no active members.\n", table.Shown(g.id))
	case "Stable":
	default:
		fmt.Fprintf(s.Warnings, "Warning: Consumer group '%s' is rebalancing.\n", table.Shown(g.id))
	}
}

// offsetsOf shows each partition that has an owner or an offset, with its lag.
func offsetsOf(ctx context.Context, s client.Session, g *group, verbose bool) (table.Table, error) {
	offsets, err := committed(ctx, s, g.id)
	if err != nil {
		return nil, err
	}
	owners := map[client.Partition]member{}
	for p := range offsets {
		owners[p] = member{}
	}
	for _, m := range g.members {
		for _, p := range m.assigned {
			owners[p] = m
		}
	}
	partitions := client.Sorted(owners)
	var ends kadm.ListedOffsets
	if len(partitions) > 0 {
		if ends, err = kadm.NewClient(s.Client).ListEndOffsets(ctx, topicsOf(partitions)...); err != nil {
			fmt.Fprintf(s.Warnings, "warning: the ends of some partitions are unknown: %v\n", err)
		}
	}
	t := table.New("GROUP TOPIC PARTITION LEADER-EPOCH CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID")
	for _, p := range partitions {
		o, hasOffset := offsets[p]
		end, hasEnd := ends.Lookup(p.Topic, p.Index)
		hasEnd, m := hasEnd && end.Err == nil, owners[p]
		t = append(t, []string{
			g.id, p.Topic, fmt.Sprint(p.Index), number(int64(o.LeaderEpoch), hasOffset && o.LeaderEpoch >= 0),
			number(o.At, hasOffset), number(end.Offset, hasEnd), number(end.Offset-o.At, hasOffset && hasEnd), m.id, m.host, m.client,
		})
	}
	return t.Without(!verbose, "LEADER-EPOCH"), nil
}

func number(n int64, known bool) string {
	if !known {
		return ""
	}
	return fmt.Sprint(n)
}

// membersOf shows each member.
func membersOf(_ context.Context, _ client.Session, g *group, verbose bool) (table.Table, error) {
	t := table.New("GROUP CONSUMER-ID GROUP-INSTANCE-ID HOST CLIENT-ID #PARTITIONS CURRENT-EPOCH CURRENT-ASSIGNMENT TARGET-EPOCH TARGET-ASSIGNMENT")
	for _, m := range g.members {
		t = append(t, []string{g.id, m.id, m.instance, m.host, m.client, fmt.Sprint(len(m.assigned)), m.epoch, assignment(m.assigned), g.targetEpoch, assignment(m.target)})
	}
	static := slices.ContainsFunc(g.members, func(m member) bool { return m.instance != "" })
	return t.Without(!static, "GROUP-INSTANCE-ID").Without(!verbose, "CURRENT-EPOCH CURRENT-ASSIGNMENT TARGET-EPOCH TARGET-ASSIGNMENT"), nil
}

// assignment writes orders:0,1;payments:2.
func assignment(partitions []client.Partition) string {
	var text strings.Builder
	for i, p := range partitions {
		if i > 0 && partitions[i-1].Topic == p.Topic {
			fmt.Fprintf(&text, ",%d", p.Index)
		} else {
			fmt.Fprintf(&text, ";%s:%d", p.Topic, p.Index)
		}
	}
	return strings.TrimPrefix(text.String(), ";")
}

// stateOf shows the group in one row.
func stateOf(ctx context.Context, s client.Session, g *group, verbose bool) (table.Table, error) {
	c := kadm.NewClient(s.Client).FindGroupCoordinators(ctx, g.id)[g.id]
	t := table.Table{
		{"GROUP", "COORDINATOR (ID)", "ASSIGNMENT-STRATEGY", "STATE", "GROUP-EPOCH", "TARGET-ASSIGNMENT-EPOCH", "#MEMBERS"},
		{g.id, fmt.Sprintf("%s:%d (%d)", c.Host, c.Port, c.NodeID), g.assignor, g.state, g.epoch, g.targetEpoch, fmt.Sprint(len(g.members))},
	}
	return t.Without(!verbose, "GROUP-EPOCH TARGET-ASSIGNMENT-EPOCH"), c.Err
}
