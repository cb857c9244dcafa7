package client

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Reassignment is a partition on its way. Replicas has the old and the new ones.
type Reassignment struct{ Replicas, Adding, Removing []int32 }

// Reassignments returns all that are under way.
func (s Session) Reassignments(ctx context.Context) (map[Partition]Reassignment, error) {
	request := kmsg.ListPartitionReassignmentsRequest{TimeoutMillis: s.TimeoutMs()}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return nil, err
	}
	moving := map[Partition]Reassignment{}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			moving[Partition{topic.Topic, p.Partition}] = Reassignment{p.Replicas, p.AddingReplicas, p.RemovingReplicas}
		}
	}
	return moving, Refusal(response.ErrorCode, response.ErrorMessage)
}
