package envoy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// groupsPerRequest keeps a request under its limit.
const groupsPerRequest = 200

// A Group is one that the user may describe.
type Group struct {
	ID        string     `json:"id"`
	State     string     `json:"state"`
	Type      string     `json:"type"`
	Members   []Member   `json:"members"`
	Positions []Position `json:"positions"`
}

// A Member is a group's.
type Member struct {
	ID         string `json:"id"`
	Client     string `json:"client"`
	Host       string `json:"host"`
	Partitions int    `json:"partitions"`
}

// A Position is a committed offset. End and Lag are -1 if the leader has not told.
type Position struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	End       int64  `json:"end"`
	Lag       int64  `json:"lag"`
}

func (p *Position) name() kafka.TopicPartition {
	return kafka.TopicPartition{Topic: p.Topic, Partition: p.Partition}
}

// Coordinator is a group's, or NoBroker.
func (m Mission) Coordinator(group string) kafka.BrokerID {
	t := m.Image.Topic(metadata.OffsetsTopic)
	if t == nil {
		return kafka.NoBroker
	}
	return t.Partitions[journal.PartitionFor(group, len(t.Partitions))].Leader
}

// Groups describes, by id, those of some coordinators that pass a test. With an error, it has what could be learned.
func (m Mission) Groups(coordinators []kafka.BrokerID, wanted func(id string) bool, done func([]*Group, error)) {
	groups := []*Group{}
	All(coordinators, func(at kafka.BrokerID, finish func(error)) {
		Ask(m, at, &kmsg.ListGroupsRequest{Version: 5}, func(listed *kmsg.ListGroupsResponse, err error) {
			if err != nil {
				finish(err)
				return
			}
			first := len(groups)
			for _, g := range listed.Groups {
				if wanted(g.Group) {
					groups = append(groups, &Group{g.Group, g.GroupState, g.GroupType, []Member{}, []Position{}})
				}
			}
			All(slices.Collect(slices.Chunk(slices.Clone(groups[first:]), groupsPerRequest)), func(some []*Group, finish func(error)) {
				m.describe(at, some, finish)
			}, func(err error) { finish(cmp.Or(err, Refusal(listed.ErrorCode, nil))) })
		})
	}, func(err error) {
		slices.SortFunc(groups, func(a, b *Group) int { return strings.Compare(a.ID, b.ID) })
		m.addLags(groups, func(lagErr error) { done(groups, cmp.Or(err, lagErr)) })
	})
}

func (m Mission) describe(at kafka.BrokerID, groups []*Group, done func(error)) {
	byID, offsets := map[string]*Group{}, &kmsg.OffsetFetchRequest{Version: 8}
	classic, consumer := &kmsg.DescribeGroupsRequest{Version: 5}, &kmsg.ConsumerGroupDescribeRequest{}
	for _, g := range groups {
		if byID[g.ID], offsets.Groups = g, append(offsets.Groups, kmsg.OffsetFetchRequestGroup{Group: g.ID}); strings.EqualFold(g.Type, "consumer") {
			consumer.Groups = append(consumer.Groups, g.ID)
		} else {
			classic.Groups = append(classic.Groups, g.ID)
		}
	}
	group := func(id string) *Group { return cmp.Or(byID[id], &Group{}) }
	All([]kmsg.Request{offsets, classic, consumer}, func(request kmsg.Request, finish func(error)) {
		Ask(m, at, request, func(response kmsg.Response, err error) {
			switch r := response.(type) {
			case *kmsg.OffsetFetchResponse:
				for i := range r.Groups {
					group(r.Groups[i].Group).takeOffsets(&r.Groups[i])
				}
			case *kmsg.DescribeGroupsResponse:
				for i := range r.Groups {
					group(r.Groups[i].Group).takeClassic(&r.Groups[i])
				}
			case *kmsg.ConsumerGroupDescribeResponse:
				for i := range r.Groups {
					group(r.Groups[i].Group).takeConsumers(&r.Groups[i])
				}
			}
			finish(err)
		})
	}, done)
}

func (g *Group) takeOffsets(row *kmsg.OffsetFetchResponseGroup) {
	for _, t := range row.Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode == 0 && p.Offset >= 0 {
				g.Positions = append(g.Positions, Position{t.Topic, p.Partition, p.Offset, -1, -1})
			}
		}
	}
	slices.SortFunc(g.Positions, func(a, b Position) int {
		return cmp.Or(strings.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
}

func (g *Group) takeClassic(row *kmsg.DescribeGroupsResponseGroup) {
	for _, described := range row.Members {
		member := Member{ID: described.MemberID, Client: described.ClientID, Host: described.ClientHost}
		var assignment kmsg.ConsumerMemberAssignment
		if row.ProtocolType == "consumer" && assignment.ReadFrom(described.MemberAssignment) == nil {
			for _, t := range assignment.Topics {
				member.Partitions += len(t.Partitions)
			}
		}
		g.Members = append(g.Members, member)
	}
}

func (g *Group) takeConsumers(row *kmsg.ConsumerGroupDescribeResponseGroup) {
	for _, described := range row.Members {
		member := Member{ID: described.MemberID, Client: described.ClientID, Host: described.ClientHost}
		for _, t := range described.Assignment.TopicPartitions {
			member.Partitions += len(t.Partitions)
		}
		g.Members = append(g.Members, member)
	}
}

func (m Mission) addLags(groups []*Group, done func(error)) {
	var partitions []kafka.TopicPartition
	for _, g := range groups {
		for i := range g.Positions {
			partitions = append(partitions, g.Positions[i].name())
		}
	}
	m.Offsets(partitions, Latest, func(ends map[kafka.TopicPartition]int64, err error) {
		for _, g := range groups {
			for i := range g.Positions {
				p := &g.Positions[i]
				if end, known := ends[p.name()]; known {
					p.End, p.Lag = end, max(end-p.Offset, 0)
				}
			}
		}
		done(err)
	})
}
