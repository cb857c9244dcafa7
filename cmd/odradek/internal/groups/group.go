package groups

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
)

// A group is one of either protocol. The epochs are empty for a classic one.
type group struct {
	id, state, assignor string
	epoch, targetEpoch  string
	members             []member
}

type member struct {
	id, instance, host, client string
	epoch                      string
	assigned, target           []client.Partition
}

// find asks as for the consumer protocol first, as Kafka's tool does.
func find(ctx context.Context, s client.Session, id string) (*group, error) {
	if version, err := s.MaxVersion(ctx, kmsg.ConsumerGroupDescribe); err != nil {
		return nil, err
	} else if version >= 0 {
		response, err := (&kmsg.ConsumerGroupDescribeRequest{Groups: []string{id}}).RequestWith(ctx, s.Client)
		if err != nil {
			return nil, err
		}
		if len(response.Groups) == 1 && response.Groups[0].ErrorCode == 0 {
			return ofConsumerProtocol(&response.Groups[0]).sorted(), nil
		}
	}
	response, err := (&kmsg.DescribeGroupsRequest{Groups: []string{id}}).RequestWith(ctx, s.Client)
	if err != nil {
		return nil, err
	}
	if len(response.Groups) != 1 || response.Groups[0].State == "Dead" && response.Groups[0].ErrorCode != kerr.GroupAuthorizationFailed.Code {
		return nil, kerr.GroupIDNotFound
	}
	row := &response.Groups[0]
	return ofClassicProtocol(row).sorted(), kerr.ErrorForCode(row.ErrorCode)
}

func (g *group) sorted() *group {
	slices.SortFunc(g.members, func(a, b member) int { return cmp.Compare(a.id, b.id) })
	return g
}

func ofConsumerProtocol(row *kmsg.ConsumerGroupDescribeResponseGroup) *group {
	partitions := func(a kmsg.Assignment) (all []client.Partition) {
		for _, t := range a.TopicPartitions {
			all = appendPartitions(all, t.Topic, t.Partitions)
		}
		return all
	}
	g := &group{id: row.Group, state: row.State, assignor: row.AssignorName, epoch: fmt.Sprint(row.Epoch), targetEpoch: fmt.Sprint(row.AssignmentEpoch)}
	for _, m := range row.Members {
		g.members = append(g.members, member{
			m.MemberID, *cmp.Or(m.InstanceID, new("")), m.ClientHost, m.ClientID, fmt.Sprint(m.MemberEpoch), partitions(m.Assignment), partitions(m.TargetAssignment),
		})
	}
	return g
}

func ofClassicProtocol(row *kmsg.DescribeGroupsResponseGroup) *group {
	g := &group{id: row.Group, state: row.State, assignor: row.Protocol}
	for _, m := range row.Members {
		described := member{id: m.MemberID, instance: *cmp.Or(m.InstanceID, new("")), host: m.ClientHost, client: m.ClientID}
		if assignment := new(kmsg.ConsumerMemberAssignment); row.ProtocolType == "consumer" && assignment.ReadFrom(m.MemberAssignment) == nil {
			for _, t := range assignment.Topics {
				described.assigned = appendPartitions(described.assigned, t.Topic, t.Partitions)
			}
		}
		g.members = append(g.members, described)
	}
	return g
}

func appendPartitions(all []client.Partition, topic string, indexes []int32) []client.Partition {
	for _, index := range slices.Sorted(slices.Values(indexes)) {
		all = append(all, client.Partition{Topic: topic, Index: index})
	}
	return all
}

// committed returns all of a group's offsets.
func committed(ctx context.Context, s client.Session, id string) (map[client.Partition]kadm.Offset, error) {
	fetched, err := kadm.NewClient(s.Client).FetchOffsets(ctx, id)
	offsets := map[client.Partition]kadm.Offset{}
	fetched.Each(func(o kadm.OffsetResponse) {
		if err = cmp.Or(err, o.Err); o.At >= 0 {
			offsets[client.Partition{Topic: o.Topic, Index: o.Partition}] = o.Offset
		}
	})
	return offsets, err
}

func topicsOf(partitions []client.Partition) (topics []string) {
	for _, p := range partitions {
		topics = append(topics, p.Topic)
	}
	return slices.Compact(topics)
}

// about names the group in an error, in plain words where the code is a common one.
func about(id string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.GroupIDNotFound):
		return fmt.Errorf("group %q does not exist", id)
	case errors.Is(err, kerr.NonEmptyGroup):
		return fmt.Errorf("group %q has members; stop them first", id)
	}
	return fmt.Errorf("group %q: %w", id, err)
}
