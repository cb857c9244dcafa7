package election

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

// A Type is a kind of election, by its number in the protocol.
type Type int8

const (
	// Preferred gives a partition to its first replica, if that is in sync.
	Preferred Type = iota
	// Unclean gives a partition without a leader to any live replica, which may lose records.
	Unclean
)

func (t Type) String() string { return [...]string{"PREFERRED", "UNCLEAN"}[t] }

// ParseType reads a type's name in any case.
func ParseType(name string) (Type, error) {
	for _, t := range []Type{Preferred, Unclean} {
		if strings.EqualFold(name, t.String()) {
			return t, nil
		}
	}
	return 0, fmt.Errorf("%q is neither preferred nor unclean", name)
}

// Elect holds an election for each of the sorted partitions, or for all if there are none.
func Elect(ctx context.Context, s client.Session, t Type, partitions []client.Partition) error {
	request := kmsg.ElectLeadersRequest{ElectionType: int8(t), TimeoutMillis: s.TimeoutMs()}
	for i, p := range partitions {
		if i == 0 || p.Topic != partitions[i-1].Topic {
			request.Topics = append(request.Topics, kmsg.ElectLeadersRequestTopic{Topic: p.Topic})
		}
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, p.Index)
	}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return err
	}
	if err := client.Refusal(response.ErrorCode, nil); err != nil {
		return err
	}
	results := map[client.Partition]kmsg.ElectLeadersResponseTopicPartition{}
	for _, topic := range response.Topics {
		for _, result := range topic.Partitions {
			results[client.Partition{Topic: topic.Topic, Index: result.Partition}] = result
		}
	}
	return report(s, t, results)
}

func report(s client.Session, t Type, results map[client.Partition]kmsg.ElectLeadersResponseTopicPartition) error {
	var elected, needless, failed []client.Partition
	for _, p := range client.Sorted(results) {
		switch results[p].ErrorCode {
		case 0:
			elected = append(elected, p)
		case kerr.ElectionNotNeeded.Code:
			needless = append(needless, p)
		default:
			failed = append(failed, p)
		}
	}
	if len(elected) > 0 {
		fmt.Fprintf(s.Out, "Successfully completed leader election (%s) for partitions %s\n", t, client.JoinPartitions(elected, ", "))
	}
	if len(needless) > 0 {
		fmt.Fprintf(s.Out, "Valid replica already elected for partitions %s\n", client.JoinPartitions(needless, ", "))
	}
	for _, p := range failed {
		fmt.Fprintf(s.Warnings, "Error completing leader election (%s) for partition: %s: %v\n", t, p, client.Refusal(results[p].ErrorCode, results[p].ErrorMessage))
	}
	if len(failed) > 0 {
		return fmt.Errorf("%d replica(s) could not be elected", len(failed))
	}
	return nil
}
