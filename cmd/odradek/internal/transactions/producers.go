package transactions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

// Leaders stands for a --broker-id that was not given.
const Leaders = -1

// A Scope is some replicas.
type Scope struct {
	Topic     string // empty for all
	Partition int32  // or client.AnyPartition
	Broker    int32  // or Leaders
}

// A producer is what one replica knows of one.
type producer struct {
	in client.Partition
	kmsg.DescribeProducersResponseTopicPartitionActiveProducer
}

func (p producer) open() bool { return p.CurrentTxnStartOffset >= 0 }

// partitions returns an error if the scope names something that does not exist.
func (scope Scope) partitions(ctx context.Context, s client.Session) (found kadm.TopicsSet, _ error) {
	var names []string
	if scope.Topic != "" {
		names = []string{scope.Topic}
	}
	cluster, err := kadm.NewClient(s.Client).Metadata(ctx, names...)
	switch topic := cluster.Topics[scope.Topic]; {
	case err != nil:
		return nil, err
	case errors.Is(topic.Err, kerr.UnknownTopicOrPartition):
		return nil, fmt.Errorf("topic %q does not exist", scope.Topic)
	case topic.Err != nil:
		return nil, fmt.Errorf("topic %q: %w", scope.Topic, topic.Err)
	case int(scope.Partition) >= len(topic.Partitions):
		return nil, fmt.Errorf("topic %q has no partition %d: its last is %d", scope.Topic, scope.Partition, len(topic.Partitions)-1)
	case scope.Broker != Leaders && !slices.Contains(cluster.Brokers.NodeIDs(), scope.Broker):
		return nil, fmt.Errorf("there is no live broker %d", scope.Broker)
	}
	cluster.Topics.EachPartition(func(p kadm.PartitionDetail) {
		if (scope.Partition == client.AnyPartition || scope.Partition == p.Partition) && (scope.Broker == Leaders || slices.Contains(p.Replicas, scope.Broker)) {
			found.Add(p.Topic, p.Partition)
		}
	})
	if len(found) == 0 && scope.Partition != client.AnyPartition {
		return nil, fmt.Errorf("broker %d has no replica of %s-%d", scope.Broker, scope.Topic, scope.Partition)
	}
	return found, nil
}

// producers makes its own request, as kadm's goes only to leaders.
func (scope Scope) producers(ctx context.Context, s client.Session) (all []producer, _ error) {
	partitions, err := scope.partitions(ctx, s)
	if err != nil || len(partitions) == 0 {
		return nil, err
	}
	request, asked := kmsg.NewPtrDescribeProducersRequest(), kmsg.Requestor(s.Client)
	for _, t := range partitions.Sorted() {
		request.Topics = append(request.Topics, kmsg.DescribeProducersRequestTopic{Topic: t.Topic, Partitions: t.Partitions})
	}
	if scope.Broker != Leaders {
		asked = s.Client.Broker(int(scope.Broker))
	}
	response, err := request.RequestWith(ctx, asked)
	if err != nil {
		return nil, err
	}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			in := client.Partition{Topic: t.Topic, Index: p.Partition}
			if err := client.Refusal(p.ErrorCode, p.ErrorMessage); err != nil {
				return nil, fmt.Errorf("%s: %w", in, err)
			}
			for _, active := range p.ActiveProducers {
				all = append(all, producer{in, active})
			}
		}
	}
	slices.SortFunc(all, func(a, b producer) int {
		return cmp.Or(cmp.Compare(a.in.Topic, b.in.Topic), cmp.Compare(a.in.Index, b.in.Index), cmp.Compare(a.ProducerID, b.ProducerID))
	})
	return all, nil
}

// DescribeProducers prints the producers that one replica remembers.
func DescribeProducers(ctx context.Context, s client.Session, scope Scope) error {
	all, err := scope.producers(ctx, s)
	if err != nil {
		return err
	}
	t := table.New("ProducerId ProducerEpoch LatestCoordinatorEpoch LastSequence LastTimestamp CurrentTransactionStartOffset")
	for _, p := range all {
		start := none
		if p.open() {
			start = fmt.Sprint(p.CurrentTxnStartOffset)
		}
		t.Add(p.ProducerID, p.ProducerEpoch, p.CoordinatorEpoch, p.LastSequence, p.LastTimestamp, start)
	}
	return t.Print(s.Out)
}
