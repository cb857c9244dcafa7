package topics

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

// reassignmentsWait is short, since a description matters most when the controller is in trouble.
const reassignmentsWait = 3 * time.Second

// A partition is all that a description says of one.
type partition struct {
	client.Partition
	leader            int32
	replicas, isr     []int32
	elr, lastKnownELR []int32 // nil if the cluster does not tell
	move              client.Reassignment
}

func (p partition) moving() bool { return len(p.move.Adding)+len(p.move.Removing) > 0 }

// replicationFactor leaves out the replicas that a reassignment is adding.
func (p partition) replicationFactor() int {
	return len(slices.DeleteFunc(slices.Clone(p.replicas), func(id int32) bool { return slices.Contains(p.move.Adding, id) }))
}

// partitionsOf returns those of each topic in order.
func (a Admin) partitionsOf(ctx context.Context, topics []kadm.TopicDetail) (map[string][]partition, error) {
	all := map[client.Partition]partition{}
	for _, topic := range topics {
		for _, p := range topic.Partitions {
			key := client.Partition{Topic: topic.Topic, Index: p.Partition}
			all[key] = partition{Partition: key, leader: p.Leader, replicas: p.Replicas, isr: p.ISR}
		}
	}
	if err := a.addEligible(ctx, topics, all); err != nil {
		return nil, err
	}
	moves := a.moves(ctx)
	byTopic := map[string][]partition{}
	for _, key := range client.Sorted(all) {
		p := all[key]
		p.move = moves[key]
		byTopic[key.Topic] = append(byTopic[key.Topic], p)
	}
	return byTopic, nil
}

// addEligible replaces what Metadata said, which lacks the eligible leader replicas (KIP-966).
func (a Admin) addEligible(ctx context.Context, topics []kadm.TopicDetail, all map[client.Partition]partition) error {
	if version, err := a.MaxVersion(ctx, kmsg.DescribeTopicPartitions); err != nil || version < 0 {
		return err
	}
	request := kmsg.NewPtrDescribeTopicPartitionsRequest()
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.DescribeTopicPartitionsRequestTopic{Topic: topic.Topic})
	}
	for {
		response, err := request.RequestWith(ctx, a.Client)
		if err != nil {
			return err
		}
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				if topic.Topic != nil {
					key := client.Partition{Topic: *topic.Topic, Index: p.Partition}
					all[key] = partition{
						Partition: key, leader: p.LeaderID, replicas: p.Replicas, isr: p.ISR,
						elr: append([]int32{}, p.EligibleLeaderReplicas...), lastKnownELR: append([]int32{}, p.LastKnownELR...),
					}
				}
			}
		}
		next, last := response.NextCursor, request.Cursor
		if next == nil || last != nil && next.Topic == last.Topic && next.Partition == last.Partition {
			return nil
		}
		request.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: next.Topic, Partition: next.Partition}
	}
}

// moves returns the reassignments under way, as far as the controller tells in time.
func (a Admin) moves(ctx context.Context) (moves map[client.Partition]client.Reassignment) {
	ctx, cancel := context.WithTimeout(ctx, reassignmentsWait)
	defer cancel()
	version, err := a.MaxVersion(ctx, kmsg.ListPartitionReassignments)
	if err == nil && version >= 0 {
		moves, err = a.Reassignments(ctx)
	}
	if err != nil {
		fmt.Fprintf(a.Warnings, "warning: reassignments are not shown, as the controller did not list them: %v\n", err)
	}
	return moves
}
