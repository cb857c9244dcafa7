package reassign

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

// Limits says what a plan may not do.
type Limits struct {
	// Additional lets it start while other reassignments are under way.
	Additional bool
	// KeepReplicationFactor refuses a partition whose number of replicas would change.
	KeepReplicationFactor bool
	// BytesPerSecond throttles all moves, those under way too, unless it is negative.
	BytesPerSecond int64
}

// Execute starts a plan, after printing the one that would undo it.
func Execute(ctx context.Context, s client.Session, plan Plan, limits Limits) error {
	moving, err := s.Reassignments(ctx)
	if err != nil {
		return err
	}
	if len(moving) > 0 && !limits.Additional {
		return errors.New("a reassignment is under way: wait for it, --cancel it, or give --additional to start this one as well")
	}
	current, err := currentOf(ctx, s, plan)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.Out, "Current partition replica assignment\n\n%s\n\nSave this to use as the --reassignment-json-file option during rollback\n", current)
	if limits.BytesPerSecond >= 0 {
		fmt.Fprintln(s.Out, "Warning: You must run --verify periodically, until the reassignment completes, to ensure the throttle is removed.")
		if err := throttle(ctx, s, movesOf(plan, current, moving), limits.BytesPerSecond); err != nil {
			return err
		}
	}
	started, err := alter(ctx, s, plan, !limits.KeepReplicationFactor)
	if len(started) > 0 {
		fmt.Fprintf(s.Out, "Successfully started partition %s for %s\n", plural("reassignment", len(started)), client.JoinPartitions(started, ","))
	}
	return err
}

// Cancel sends the partitions of a plan that are still moving back to where they were.
func Cancel(ctx context.Context, s client.Session, plan Plan, keepThrottles bool) error {
	moving, err := s.Reassignments(ctx)
	if err != nil {
		return err
	}
	undo := Plan{}
	for p := range plan {
		if _, active := moving[p]; active {
			undo[p] = nil
		}
	}
	var cancelled []client.Partition
	if len(undo) > 0 {
		cancelled, err = alter(ctx, s, undo, true)
	}
	if len(cancelled) > 0 {
		fmt.Fprintf(s.Out, "Successfully cancelled partition %s for: %s\n", plural("reassignment", len(cancelled)), client.JoinPartitions(cancelled, ","))
	} else if err == nil {
		fmt.Fprintln(s.Out, "None of the specified partition reassignments are active.")
	}
	if err != nil || keepThrottles {
		return err
	}
	return clearThrottles(ctx, s, plan)
}

// alter returns the partitions that the controller took, and why it refused the others.
func alter(ctx context.Context, s client.Session, plan Plan, mayResize bool) (taken []client.Partition, err error) {
	request := kmsg.AlterPartitionAssignmentsRequest{TimeoutMillis: s.TimeoutMs(), AllowReplicationFactorChange: mayResize}
	for _, p := range client.Sorted(plan) {
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != p.Topic {
			request.Topics = append(request.Topics, kmsg.AlterPartitionAssignmentsRequestTopic{Topic: p.Topic})
		}
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: p.Index, Replicas: plan[p]})
	}
	if !mayResize {
		// Version 0 has no such field, and would resize without a word.
		if version, err := s.MaxVersion(ctx, kmsg.AlterPartitionAssignments); err != nil {
			return nil, err
		} else if version < 1 {
			return nil, errors.New("this cluster is too old for --disallow-replication-factor-change")
		}
	}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return nil, err
	}
	results := map[client.Partition]error{}
	for _, topic := range response.Topics {
		for _, result := range topic.Partitions {
			if result.ErrorCode != kerr.NoReassignmentInProgress.Code { // it ended before its cancellation
				results[client.Partition{Topic: topic.Topic, Index: result.Partition}] = client.Refusal(result.ErrorCode, result.ErrorMessage)
			}
		}
	}
	refusals := []error{client.Refusal(response.ErrorCode, response.ErrorMessage)}
	for _, p := range client.Sorted(results) {
		if results[p] != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", p, results[p]))
		} else if response.ErrorCode == 0 {
			taken = append(taken, p)
		}
	}
	return taken, errors.Join(refusals...)
}

func plural(noun string, count int) string {
	if count == 1 {
		return noun
	}
	return noun + "s"
}
