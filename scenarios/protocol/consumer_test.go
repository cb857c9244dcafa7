package protocol

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

// A consumer speaks the protocol of KIP-848. It sends all its fields each time.
type consumer struct {
	*client
	kmsg.ConsumerGroupHeartbeatRequest
}

func (c *client) consumer(group string, topic rawclient.Topic) *consumer {
	return &consumer{c, kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: group, MemberID: newName(), RebalanceTimeoutMillis: 30000,
		SubscribedTopicNames: []string{topic.Name}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}}
}

// beat takes up what it is given at once, and says so with its next.
func (m *consumer) beat() *kmsg.ConsumerGroupHeartbeatResponse {
	m.Helper()
	resp := call[*kmsg.ConsumerGroupHeartbeatResponse](m.client, &m.ConsumerGroupHeartbeatRequest)
	if resp.ErrorCode == 0 {
		m.MemberEpoch = resp.MemberEpoch
	}
	if resp.Assignment != nil {
		m.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		for _, t := range resp.Assignment.Topics {
			m.Topics = append(m.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic(t))
		}
	}
	return resp
}

// holds beats once, and counts its partitions.
func (m *consumer) holds() (count int) {
	m.Helper()
	m.expectCode("heartbeat", m.beat().ErrorCode, nil)
	for _, t := range m.Topics {
		count += len(t.Partitions)
	}
	return count
}

func (m *consumer) await(partitions int) *consumer {
	m.Helper()
	m.eventually("it has its share", func() bool { return m.holds() == partitions })
	return m
}

func (c *client) describeConsumers(id string) kmsg.ConsumerGroupDescribeResponseGroup {
	c.Helper()
	return call[*kmsg.ConsumerGroupDescribeResponse](c, &kmsg.ConsumerGroupDescribeRequest{Version: 1, Groups: []string{id}}).Groups[0]
}

func (c *client) setGroup(id, name, value string) int16 {
	c.Helper()
	return call[*kmsg.IncrementalAlterConfigsResponse](c, &kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: id, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &value}},
	}}}).Resources[0].ErrorCode
}

var consumerBehaviours = map[string]behaviour{
	"a partition moves only once its owner has let go": func(c *client) {
		topic := c.topic(4)
		a := c.consumer(c.newGroup(), topic).await(4)
		b, before := c.consumer(a.Group, topic), a.MemberEpoch
		expect(c, "at first", b.holds(), 0)
		a.await(2)
		expect(c, "its epoch while it revokes, and the other's share", []int{int(a.MemberEpoch), b.holds()}, []int{int(before), 0})
		expect(c, "state", c.describeConsumers(a.Group).State, "Reconciling")
		expect(c, "shares", []int{a.holds(), b.holds()}, []int{2, 2})
		described := c.describeConsumers(a.Group)
		expect(c, "described", []any{described.State, described.AssignorName, described.Epoch, described.Members[0].MemberType}, []any{"Stable", "uniform", a.MemberEpoch, int8(1)})
		c.expectCode("by the other protocol's API", c.describeGroup(6, a.Group).ErrorCode, kerr.GroupIDNotFound)
		expect(c, "listed", c.listed(a.Group, nil, nil), []kmsg.ListGroupsResponseGroup{{Group: a.Group, ProtocolType: "consumer", GroupState: "Stable", GroupType: "consumer"}})
		b.MemberEpoch = -1
		expect(c, "leaving", b.beat().MemberEpoch, -1)
		a.await(4)
	},

	"a classic stranger that claims partitions is told that it has lost them": func(c *client) {
		topic := c.topic(1)
		m := c.consumer(c.newGroup(), topic)
		m.await(1)
		claim := kmsg.ConsumerMemberMetadata{Version: 1, Topics: []string{topic.Name}, OwnedPartitions: []kmsg.ConsumerMemberMetadataOwnedPartition{{Topic: topic.Name, Partitions: []int32{0}}}}
		joined := call[*kmsg.JoinGroupResponse](c, &kmsg.JoinGroupRequest{
			Version: 5, Group: m.Group, MemberID: "removed", SessionTimeoutMillis: 30_000, RebalanceTimeoutMillis: 30_000,
			ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: claim.AppendTo(nil)}},
		})
		c.expectCode("its join", joined.ErrorCode, map[bool]*kerr.Error{false: kerr.UnknownMemberID}[c.kafka])
	},
	"a member's epoch fences its heartbeats and commits": func(c *client) {
		topic := c.topic(1)
		m := c.consumer(c.newGroup(), topic).await(1)
		first := m.MemberEpoch
		c.expectCode("its epoch", c.commitAs(m.MemberID, first, m.Group, topic), nil)
		c.expectCode("a later one", c.commitAs(m.MemberID, first+1, m.Group, topic), kerr.StaleMemberEpoch)
		c.expectCode("one from before its hold", c.commitAs(m.MemberID, first-1, m.Group, topic), kerr.StaleMemberEpoch)
		c.expectCode("an operator", c.commitAs("", -1, m.Group, topic), kerr.UnknownMemberID)
		c.expectCode("a deletion", c.deleteOffset(m.Group, topic), kerr.GroupSubscribedToTopic)
		expect(c, "a member too many", c.consumer(m.Group, topic).holds(), 0)
		c.eventually("it has a new epoch", func() bool { return m.holds() == 1 && m.MemberEpoch > first })
		c.expectCode("an older one in which it held the partition", c.commitAs(m.MemberID, first, m.Group, topic), nil)
		m.MemberEpoch = first
		c.expectCode("a heartbeat that has missed a reply", m.beat().ErrorCode, nil)
		m.MemberEpoch += 5
		c.expectCode("one from the future", m.beat().ErrorCode, kerr.FencedMemberEpoch)
	},

	"a heartbeat says what is wrong with it": func(c *client) {
		topic := c.topic(1)
		group := c.consumer(c.newGroup(), topic).await(1).Group
		for _, test := range []struct {
			edit func(*consumer)
			want *kerr.Error
		}{
			{func(m *consumer) { m.MemberID = "" }, kerr.InvalidRequest},
			{func(m *consumer) { m.Topics = nil }, kerr.InvalidRequest},
			{func(m *consumer) { m.SubscribedTopicNames = nil }, kerr.InvalidRequest},
			{func(m *consumer) { m.MemberEpoch = -2 }, kerr.InvalidRequest},
			{func(m *consumer) { m.ServerAssignor = new("sticky") }, kerr.UnsupportedAssignor},
			{func(m *consumer) { m.SubscribedTopicRegex = new("(") }, kerr.InvalidRegularExpression},
			{func(m *consumer) { m.MemberEpoch = 1 }, kerr.UnknownMemberID},
			{func(m *consumer) { m.Group, m.MemberEpoch = c.newGroup(), 1 }, kerr.GroupIDNotFound},
			{func(m *consumer) { m.Group = c.member(c.newGroup(), 9, "p").settle().request.Group }, kerr.GroupIDNotFound},
		} {
			m := c.consumer(group, topic)
			test.edit(m)
			c.expectCode(test.want.Message, m.beat().ErrorCode, test.want)
		}
	},

	"a pattern matches whole names": func(c *client) {
		topic := c.topic(3)
		_, err := c.conn.Create(rawclient.NewTopic(topic.Name+"-more", 1))
		c.must(err)
		m := c.consumer(c.newGroup(), topic)
		m.SubscribedTopicNames, m.SubscribedTopicRegex, m.ServerAssignor = nil, new("."+topic.Name[1:]), new("range")
		m.await(3)
		m.SubscribedTopicRegex = new(topic.Name + "(-.*)?")
		m.await(4)
	},

	"a static consumer's next process gets its partitions": func(c *client) {
		topic := c.topic(2)
		old := c.consumer(c.newGroup(), topic)
		next := c.consumer(old.Group, topic)
		old.InstanceID, next.InstanceID = new("i"), new("i")
		epoch := old.await(2).MemberEpoch
		c.expectCode("too early", next.beat().ErrorCode, kerr.UnreleasedInstanceID)
		old.MemberEpoch = -2
		expect(c, "going away", old.beat().MemberEpoch, -2)
		expect(c, "its share and epoch", []int{next.holds(), int(next.MemberEpoch)}, []int{2, int(epoch)})
		old.MemberEpoch = epoch
		c.expectCode("the old process", old.beat().ErrorCode, kerr.FencedInstanceID)
	},

	"a live group changes its protocol, and back": func(c *client) {
		topic := c.topic(2)
		old := c.member(c.newGroup(), 9, "range")
		old.request.ProtocolType, old.request.Protocols[0].Metadata = "consumer", (&kmsg.ConsumerMemberMetadata{Topics: []string{topic.Name}}).AppendTo(nil)
		old.join()
		all := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic.Name, Partitions: []int32{0, 1}}}}
		call[*kmsg.SyncGroupResponse](c, &kmsg.SyncGroupRequest{Group: old.request.Group, Generation: 1, MemberID: old.request.MemberID,
			GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: old.request.MemberID, MemberAssignment: all.AppendTo(nil)}}})

		m := c.consumer(old.request.Group, topic)
		expect(c, "while the classic member holds all", m.holds(), 0)
		old.awaitRebalance()
		expect(c, "it does not lead", old.join().LeaderID, "")
		c.must(all.ReadFrom(old.sync(5).MemberAssignment))
		expect(c, "its share", len(all.Topics[0].Partitions), 1)
		m.await(1).MemberEpoch = -1
		m.beat()
		expect(c, "type", c.listed(m.Group, nil, nil)[0].GroupType, "classic")
		old.awaitRebalance()
		expect(c, "it leads again", old.join().LeaderID, old.request.MemberID)
	},

	"a group has settings of its own": func(c *client) {
		const interval = "consumer.heartbeat.interval.ms"
		m := c.consumer(c.newGroup(), c.topic(1)).await(1)
		c.expectCode("an unknown one", c.setGroup(m.Group, "no.such", "1"), kerr.InvalidConfig)
		c.expectCode("one out of bounds", c.setGroup(m.Group, interval, "1"), kerr.InvalidConfig)
		c.expectCode("a good one", c.setGroup(m.Group, interval, "6000"), nil)
		c.eventually("it is in force", func() bool { return m.beat().HeartbeatIntervalMillis == 6000 })
		row := call[*kmsg.DescribeConfigsResponse](c, &kmsg.DescribeConfigsRequest{Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{
			{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: m.Group, ConfigNames: []string{interval}},
		}}).Resources[0].Configs[0]
		expect(c, "value and source", []any{*row.Value, int(row.Source)}, []any{"6000", 8})
		listed := call[*kmsg.ListConfigResourcesResponse](c, &kmsg.ListConfigResourcesRequest{Version: 1, ResourceTypes: []int8{32}}).ConfigResources
		expect(c, "listed", slices.ContainsFunc(listed, func(r kmsg.ListConfigResourcesResponseConfigResource) bool { return r.Name == m.Group }), true)
	},
}
