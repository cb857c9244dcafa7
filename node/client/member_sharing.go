package client

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/assignor"
)

// A sharing is the work of a classic group's leader.
type sharing struct {
	members       []kmsg.JoinGroupResponseMember
	subscriptions []kmsg.ConsumerMemberMetadata
	sizes         map[string]int32 // of every topic with a subscriber
}

func newSharing(members []kmsg.JoinGroupResponseMember, topics []Topic) (*sharing, error) {
	// A static member's place in the order outlasts its member id.
	slices.SortFunc(members, func(a, b kmsg.JoinGroupResponseMember) int {
		return cmp.Compare(*cmp.Or(a.InstanceID, &a.MemberID), *cmp.Or(b.InstanceID, &b.MemberID))
	})
	s := &sharing{members: members, subscriptions: make([]kmsg.ConsumerMemberMetadata, len(members))}
	var names []string
	for i, m := range members {
		if err := s.subscriptions[i].ReadFrom(m.ProtocolMetadata); err != nil {
			return nil, fmt.Errorf("the subscription of member %q is not a consumer's: %w", m.MemberID, err)
		}
		names = append(names, s.subscriptions[i].Topics...)
	}
	s.sizes = sizesOf(names, topics)
	return s, nil
}

// sizesOf gives a topic that does not exist no partitions.
func sizesOf(names []string, topics []Topic) map[string]int32 {
	sizes := map[string]int32{}
	for _, name := range names {
		sizes[name] = 0
	}
	for _, t := range topics {
		if _, wanted := sizes[t.Name]; wanted {
			sizes[t.Name] = t.Partitions
		}
	}
	return sizes
}

// claims returns who says that it owns each partition. The later generation is believed.
func (s *sharing) claims() map[Partition]int {
	claims := map[Partition]int{}
	for member, subscription := range s.subscriptions {
		for _, t := range subscription.OwnedPartitions {
			for _, index := range t.Partitions {
				p := Partition{Topic: t.Topic, Index: index}
				if rival, claimed := claims[p]; !claimed || s.subscriptions[rival].Generation < subscription.Generation {
					claims[p] = member
				}
			}
		}
	}
	return claims
}

func (s *sharing) assign(protocol GroupProtocol) []kmsg.SyncGroupRequestGroupAssignment {
	names, claims := slices.Sorted(maps.Keys(s.sizes)), s.claims()
	topics := make([]assignor.Topic, len(names))
	for i, name := range names {
		t := &topics[i]
		for member, subscription := range s.subscriptions {
			if slices.Contains(subscription.Topics, name) {
				t.Subscribers = append(t.Subscribers, member)
			}
		}
		for index := range s.sizes[name] {
			owner, claimed := claims[Partition{Topic: name, Index: index}]
			if !claimed || !slices.Contains(t.Subscribers, owner) {
				owner = assignor.Nobody
			}
			t.Owners = append(t.Owners, owner)
		}
	}
	if protocol == Cooperative {
		assignor.Uniform(topics, len(s.members))
	} else {
		assignor.Range(topics, len(s.members))
	}
	shares := make([][]Partition, len(s.members))
	for i, t := range topics {
		for index, owner := range t.Owners {
			p := Partition{Topic: names[i], Index: int32(index)}
			// One that moves goes to nobody, until its owner has let go of it.
			if last, claimed := claims[p]; !claimed || last == owner || protocol == Eager {
				shares[owner] = append(shares[owner], p)
			}
		}
	}
	return s.assignments(shares, nil)
}

func (s *sharing) assignments(shares [][]Partition, userData []byte) (assignments []kmsg.SyncGroupRequestGroupAssignment) {
	for i, m := range s.members {
		a := kmsg.ConsumerMemberAssignment{Version: embeddedVersion, UserData: userData}
		a.Topics = byTopic(shares[i], func(topic string, _ TopicID, indexes []int32) kmsg.ConsumerMemberAssignmentTopic {
			return kmsg.ConsumerMemberAssignmentTopic{Topic: topic, Partitions: indexes}
		})
		assignments = append(assignments, kmsg.SyncGroupRequestGroupAssignment{MemberID: m.MemberID, MemberAssignment: a.AppendTo(nil)})
	}
	return assignments
}
