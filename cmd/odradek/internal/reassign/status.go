package reassign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/cmd/odradek/internal/client"
)

// locate returns where all partitions of the topics are, and the live brokers.
func locate(ctx context.Context, s client.Session, topics []string) (Plan, kadm.BrokerDetails, error) {
	cluster, err := kadm.NewClient(s.Client).Metadata(ctx, topics...)
	if err != nil {
		return nil, nil, err
	}
	current := Plan{}
	for _, topic := range cluster.Topics.Sorted() {
		if errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			return nil, nil, fmt.Errorf("topic %q does not exist", topic.Topic)
		} else if topic.Err != nil {
			return nil, nil, fmt.Errorf("topic %q: %w", topic.Topic, topic.Err)
		}
		for _, p := range topic.Partitions.Sorted() {
			current[client.Partition{Topic: topic.Topic, Index: p.Partition}] = p.Replicas
		}
	}
	return current, cluster.Brokers, nil
}

// currentOf returns where the partitions of a plan are now.
func currentOf(ctx context.Context, s client.Session, plan Plan) (Plan, error) {
	all, _, err := locate(ctx, s, plan.topics())
	if err != nil {
		return nil, err
	}
	current := Plan{}
	for _, p := range client.Sorted(plan) {
		if current[p] = all[p]; current[p] == nil {
			return nil, fmt.Errorf("topic %q has no partition %d", p.Topic, p.Index)
		}
	}
	return current, nil
}

// List prints the reassignments that are under way.
func List(ctx context.Context, s client.Session) error {
	moving, err := s.Reassignments(ctx)
	if err != nil {
		return err
	}
	if len(moving) == 0 {
		fmt.Fprintln(s.Out, "No partition reassignments found.")
		return nil
	}
	fmt.Fprintln(s.Out, "Current partition reassignments:")
	for _, p := range client.Sorted(moving) {
		r := moving[p]
		line := fmt.Sprintf("%s: replicas: %s.", p, client.JoinBrokers(r.Replicas...))
		if len(r.Adding) > 0 {
			line += fmt.Sprintf(" adding: %s.", client.JoinBrokers(r.Adding...))
		}
		if len(r.Removing) > 0 {
			line += fmt.Sprintf(" removing: %s.", client.JoinBrokers(r.Removing...))
		}
		fmt.Fprintln(s.Out, line)
	}
	return nil
}

// Verify prints how far each partition of a plan is. It clears the throttles once
// nothing moves in the whole cluster, as all moves share the brokers' rates.
func Verify(ctx context.Context, s client.Session, plan Plan, keepThrottles bool) error {
	moving, err := s.Reassignments(ctx)
	if err != nil {
		return err
	}
	current, err := currentOf(ctx, s, plan)
	if err != nil {
		return err
	}
	fmt.Fprintln(s.Out, "Status of partition reassignment:")
	for _, p := range client.Sorted(plan) {
		switch _, active := moving[p]; {
		case active:
			fmt.Fprintf(s.Out, "Reassignment of partition %s is still in progress.\n", p)
		case slices.Equal(current[p], plan[p]):
			fmt.Fprintf(s.Out, "Reassignment of partition %s is completed.\n", p)
		default:
			fmt.Fprintf(s.Out, "There is no active reassignment of partition %s, but replica set is %s rather than %s.\n",
				p, client.JoinBrokers(current[p]...), client.JoinBrokers(plan[p]...))
		}
	}
	if len(moving) > 0 || keepThrottles {
		return nil
	}
	fmt.Fprintln(s.Out)
	return clearThrottles(ctx, s, plan)
}
