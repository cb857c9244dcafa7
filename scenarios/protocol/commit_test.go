package protocol

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

// commitOf is a commit to partition 0 by one who is no member.
func commitOf(version int16, group string, topic rawclient.Topic, offset int64) *kmsg.OffsetCommitRequest {
	return &kmsg.OffsetCommitRequest{Version: version, Group: group, Generation: -1, RetentionTimeMillis: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
		Topic: topic.Name, TopicID: topic.ID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: 4, Timestamp: -1, Metadata: new("note")}},
	}}}
}

func (c *client) commit(req *kmsg.OffsetCommitRequest) int16 {
	c.Helper()
	return call[*kmsg.OffsetCommitResponse](c, req).Topics[0].Partitions[0].ErrorCode
}

func (c *client) commitAs(id string, generation int32, group string, topic rawclient.Topic) int16 {
	c.Helper()
	req := commitOf(9, group, topic, 1)
	req.MemberID, req.Generation = id, generation
	return c.commit(req)
}

// committed asks for all of a group's offsets, unless it names partitions.
func (c *client) committed(version int16, group string, topic rawclient.Topic, partitions ...int32) (rows []kmsg.OffsetFetchResponseTopicPartition) {
	c.Helper()
	req := &kmsg.OffsetFetchRequest{Version: version, Group: group, Groups: []kmsg.OffsetFetchRequestGroup{{Group: group, MemberEpoch: -1}}}
	if partitions != nil {
		req.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: topic.Name, Partitions: partitions}}
		req.Groups[0].Topics = []kmsg.OffsetFetchRequestGroupTopic{{Topic: topic.Name, TopicID: topic.ID, Partitions: partitions}}
	}
	resp := call[*kmsg.OffsetFetchResponse](c, req)
	for _, t := range resp.Topics {
		rows = append(rows, t.Partitions...)
	}
	for _, g := range resp.Groups {
		for _, t := range g.Topics {
			for _, p := range t.Partitions {
				rows = append(rows, kmsg.OffsetFetchResponseTopicPartition(p))
			}
		}
	}
	return rows
}

func (c *client) deleteOffset(group string, topic rawclient.Topic) int16 {
	c.Helper()
	resp := call[*kmsg.OffsetDeleteResponse](c, &kmsg.OffsetDeleteRequest{Group: group, Topics: []kmsg.OffsetDeleteRequestTopic{
		{Topic: topic.Name, Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{}}},
	}})
	if resp.ErrorCode != 0 {
		return resp.ErrorCode
	}
	return resp.Topics[0].Partitions[0].ErrorCode
}

var commitBehaviours = map[string]behaviour{
	"an offset is committed and fetched at each version": func(c *client) {
		topic := c.topic(2)
		for v := range c.versions(max(c.oldest(2), 1), 10) {
			group := c.newGroup()
			c.expectCode("commit", c.commit(commitOf(v, group, topic, 7)), nil)
			want := []kmsg.OffsetFetchResponseTopicPartition{{Offset: 7, LeaderEpoch: -1, Metadata: new("note")}, {Partition: 1, Offset: -1, LeaderEpoch: -1, Metadata: new("")}}
			if v >= 6 {
				want[0].LeaderEpoch = 4
			}
			expect(c, "named", c.committed(v, group, topic, 0, 1), want)
			expect(c, "all", c.committed(max(v, 2), group, topic), want[:1])
			expect(c, "listed", c.listed(group, nil, nil), []kmsg.ListGroupsResponseGroup{{Group: group, GroupState: "Empty", GroupType: "classic"}})
		}
	},

	"a commit says what is wrong with it": func(c *client) {
		group, topic, missing := c.newGroup(), c.topic(1), rawclient.Topic{Name: "missing", ID: [16]byte{9}}
		c.expectCode("an unknown name", c.commit(commitOf(9, group, missing, 1)), kerr.UnknownTopicOrPartition)
		c.expectCode("an unknown id", c.commit(commitOf(10, group, missing, 1)), kerr.UnknownTopicID)
		c.expectCode("a member of no group", c.commitAs("m", 1, group, topic), kerr.GroupIDNotFound)
		long := commitOf(9, group, topic, 1)
		long.Topics[0].Partitions[0].Metadata = new(strings.Repeat("x", 4097))
		c.expectCode("long metadata", c.commit(long), kerr.OffsetMetadataTooLarge)
		c.expectCode("a fetch by an unknown id", c.committed(10, group, missing, 0)[0].ErrorCode, kerr.UnknownTopicID)
	},

	"only the current generation commits": func(c *client) {
		m, topic := c.member(c.newGroup(), 9, "p"), c.topic(1)
		m.join()
		id, group := m.request.MemberID, m.request.Group
		c.expectCode("before its sync", c.commitAs(id, 1, group, topic), kerr.RebalanceInProgress)
		m.sync(5, m)
		c.expectCode("a member", c.commitAs(id, 1, group, topic), nil)
		c.expectCode("another generation", c.commitAs(id, 2, group, topic), kerr.IllegalGeneration)
		c.expectCode("a stranger", c.commitAs("x", 1, group, topic), kerr.UnknownMemberID)
		c.expectCode("an operator", c.commitAs("", -1, group, topic), kerr.UnknownMemberID)
		c.expectCode("a deletion", c.deleteOffset(group, topic), kerr.NonEmptyGroup)
	},

	"offsets go when they, their group or their topic are deleted": func(c *client) {
		group, topic := c.newGroup(), c.topic(1)
		c.expectCode("of no group", c.deleteOffset(group, topic), kerr.GroupIDNotFound)
		for _, remove := range []func() int16{
			func() int16 { return c.deleteOffset(group, topic) },
			func() int16 { return c.deleteGroups(group)[group] },
			func() int16 {
				return call[*kmsg.DeleteTopicsResponse](c, &kmsg.DeleteTopicsRequest{Version: 5, TopicNames: []string{topic.Name}, TimeoutMillis: 10000}).Topics[0].ErrorCode
			},
		} {
			c.expectCode("commit", c.commit(commitOf(9, group, topic, 1)), nil)
			c.expectCode("deletion", remove(), nil)
			c.eventually("the offset is gone", func() bool { return c.committed(9, group, topic, 0)[0].Offset == -1 })
		}
	},
}
