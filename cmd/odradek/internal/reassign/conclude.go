package reassign

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/election"
)

// conclude removes the throttles, and has the preferred leaders lead.
func conclude(ctx context.Context, s client.Session, v survey, goal Goal, awaited Plan) error {
	if len(v.moving) > 0 {
		fmt.Fprintln(s.Warnings, "warning: the throttles stay, as other moves have begun that share them")
	} else if throttled, err := v.throttled(ctx, s, awaited); err != nil {
		return err
	} else if len(throttled) > 0 {
		if err := clearThrottles(ctx, s, throttled); err != nil {
			return err
		}
	}
	if astray := v.astray(awaited); len(astray) > 0 {
		p := astray[0]
		return fmt.Errorf("%s is on %s rather than %s: its move was cancelled or replaced", p, client.JoinBrokers(v.bound[p]...), client.JoinBrokers(awaited[p]...))
	}

	concerned := awaited
	if goal.Balance {
		concerned = v.bound
	}
	if misled := v.misled(concerned); len(misled) > 0 {
		quiet := s
		quiet.Out = io.Discard
		if err := election.Elect(ctx, quiet, election.Preferred, misled); err != nil {
			return err
		}
	}

	held, _ := v.bound.loads()
	for _, id := range goal.Drain {
		if held[id] > 0 {
			return fmt.Errorf("broker %d has been given %d new %s meanwhile, and must be drained again", id, held[id], plural("replica", held[id]))
		}
		fmt.Fprintf(s.Out, "Broker %d is drained.\n", id)
	}
	if goal.Balance {
		fmt.Fprintln(s.Out, "The cluster is balanced.")
	}
	return nil
}

// throttled returns the partitions of the topics that list throttled replicas. That
// finds those of an earlier run too, whose moves ended while nobody followed them.
// A list of * is an operator's own.
func (v survey) throttled(ctx context.Context, s client.Session, awaited Plan) (Plan, error) {
	described, err := kadm.NewClient(s.Client).DescribeTopicConfigs(ctx, v.bound.topics()...)
	if err != nil && !client.Denied(err) {
		return nil, err
	}
	listing := map[string]bool{}
	for _, topic := range described {
		listing[topic.Name] = slices.ContainsFunc(topic.Configs, func(c kadm.Config) bool {
			return (c.Key == leaderReplicas || c.Key == followerReplicas) && c.MaybeValue() != "" && c.MaybeValue() != "*"
		})
	}
	throttled := Plan{}
	for p, replicas := range v.bound {
		if listing[p.Topic] || err != nil && awaited[p] != nil {
			throttled[p] = replicas
		}
	}
	return throttled, nil
}

// misled lists the partitions whose preferred leader could lead, and does not.
func (v survey) misled(among Plan) []client.Partition {
	return slices.DeleteFunc(client.Sorted(among), func(p client.Partition) bool {
		d, exists := v.details[p]
		return !exists || d.Leader == d.Replicas[0] || !slices.Contains(d.ISR, d.Replicas[0])
	})
}
