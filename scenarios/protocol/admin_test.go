package protocol

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type edit = kmsg.IncrementalAlterConfigsRequestResourceConfig

const (
	ofTopic  = kmsg.ConfigResourceTypeTopic
	ofBroker = kmsg.ConfigResourceTypeBroker
)

func set(name, value string) edit { return edit{Name: name, Value: &value} }
func unset(name string) edit      { return edit{Name: name, Op: kmsg.IncrementalAlterConfigOpDelete} }

func (c *client) alter(kind kmsg.ConfigResourceType, name string, edits ...edit) int16 {
	c.Helper()
	return call[*kmsg.IncrementalAlterConfigsResponse](c, &kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{
		{ResourceType: kind, ResourceName: name, Configs: edits},
	}}).Resources[0].ErrorCode
}

func (c *client) expectSetting(kind kmsg.ConfigResourceType, name, setting, value string, source kmsg.ConfigSource) {
	c.Helper()
	c.eventually(fmt.Sprintf("%s is %s, from %v", setting, value, source), func() bool {
		rows := c.describe(4, kind, name, setting).Configs
		return len(rows) == 1 && *rows[0].Value == value && rows[0].Source == source
	})
}

var adminBehaviours = map[string]behaviour{
	"a topic's setting takes effect at once": func(c *client) {
		topic := c.topic(1)
		c.expectCode("set", c.alter(ofTopic, topic.Name, set("max.message.bytes", "10")), nil)
		c.eventually("a batch is too large", func() bool {
			return c.produce(topic.Produce(9, 0, batch("a").Bytes())).ErrorCode == kerr.MessageTooLarge.Code
		})
		c.expectCode("delete", c.alter(ofTopic, topic.Name, unset("max.message.bytes"), unset("no.such.setting")), nil)
		c.expectSetting(ofTopic, topic.Name, "max.message.bytes", "1048588", kmsg.ConfigSourceDefaultConfig)
	},

	"a list is edited from its default": func(c *client) {
		name := c.topic(1).Name
		c.expectCode("append", c.alter(ofTopic, name, edit{Name: "cleanup.policy", Op: kmsg.IncrementalAlterConfigOpAppend, Value: new("compact,delete")}), nil)
		c.expectSetting(ofTopic, name, "cleanup.policy", "delete,compact", kmsg.ConfigSourceDynamicTopicConfig)
		c.expectCode("subtract", c.alter(ofTopic, name, edit{Name: "cleanup.policy", Op: kmsg.IncrementalAlterConfigOpSubtract, Value: new("delete")}), nil)
		c.expectSetting(ofTopic, name, "cleanup.policy", "compact", kmsg.ConfigSourceDynamicTopicConfig)
		c.expectCode("no list", c.alter(ofTopic, name, edit{Name: "flush.ms", Op: kmsg.IncrementalAlterConfigOpAppend, Value: new("1")}), kerr.InvalidConfig)
	},

	"a bad alteration changes nothing": func(c *client) {
		name := c.topic(1).Name
		c.expectCode("a bad value", c.alter(ofTopic, name, set("flush.ms", "5"), set("segment.ms", "soon")), kerr.InvalidConfig)
		c.expectCode("an unknown name", c.alter(ofTopic, name, set("no.such.setting", "1")), kerr.InvalidConfig)
		c.expectCode("a name twice", c.alter(ofTopic, name, set("flush.ms", "5"), set("flush.ms", "6")), kerr.InvalidRequest)
		c.expectCode("null", c.alter(ofTopic, name, edit{Name: "flush.ms"}), kerr.InvalidRequest)
		c.expectCode("no topic", c.alter(ofTopic, newName(), set("flush.ms", "5")), kerr.UnknownTopicOrPartition)
		c.expectCode("a fixed setting", c.alter(ofBroker, "1", set("log.dirs", "/x")), kerr.InvalidRequest)
		c.expectSetting(ofTopic, name, "flush.ms", "9223372036854775807", kmsg.ConfigSourceDefaultConfig)
	},

	"AlterConfigs replaces all of a topic's settings": func(c *client) {
		for v := range c.versions(0, 2) {
			name := c.topic(1, "flush.ms", "5").Name
			resp := call[*kmsg.AlterConfigsResponse](c, &kmsg.AlterConfigsRequest{Version: v, Resources: []kmsg.AlterConfigsRequestResource{
				{ResourceType: ofTopic, ResourceName: name, Configs: []kmsg.AlterConfigsRequestResourceConfig{{Name: "segment.ms", Value: new("60000")}}},
			}})
			c.expectCode("replace", resp.Resources[0].ErrorCode, nil)
			c.expectSetting(ofTopic, name, "segment.ms", "60000", kmsg.ConfigSourceDynamicTopicConfig)
			c.expectSetting(ofTopic, name, "flush.ms", "9223372036854775807", kmsg.ConfigSourceDefaultConfig)
		}
	},

	"a topic inherits what is set for its broker, or else for the cluster": func(c *client) {
		const key, inherited = "log.index.interval.bytes", "index.interval.bytes"
		name := c.topic(1).Name
		c.expectCode("the cluster", c.alter(ofBroker, "", set(key, "100")), nil)
		c.expectSetting(ofBroker, "", key, "100", kmsg.ConfigSourceDynamicDefaultBrokerConfig)
		c.expectSetting(ofTopic, name, inherited, "100", kmsg.ConfigSourceDynamicDefaultBrokerConfig)
		c.expectCode("the broker", c.alter(ofBroker, "1", set(key, "200")), nil)
		c.expectSetting(ofBroker, "1", key, "200", kmsg.ConfigSourceDynamicBrokerConfig)
		c.expectSetting(ofTopic, name, inherited, "200", kmsg.ConfigSourceDynamicBrokerConfig)
		c.expectCode("deletions", c.alter(ofBroker, "1", unset(key))+c.alter(ofBroker, "", unset(key)), nil)
		c.expectSetting(ofTopic, name, inherited, "4096", kmsg.ConfigSourceDefaultConfig)
	},

	"min.insync.replicas is capped at the replication factor": func(c *client) {
		c.append(c.topic(1, "min.insync.replicas", "2"), 0, batch("a"))
	},

	"an election says why it changes nothing": func(c *client) {
		name := c.topic(1).Name
		for v := range c.versions(0, 2) {
			rows := call[*kmsg.ElectLeadersResponse](c, &kmsg.ElectLeadersRequest{
				Version: v, ElectionType: int8(v % 2), TimeoutMillis: 10_000, Topics: []kmsg.ElectLeadersRequestTopic{{Topic: name, Partitions: []int32{0, 1}}},
			}).Topics[0].Partitions
			c.expectCode("a partition with its leader", rows[0].ErrorCode, kerr.ElectionNotNeeded)
			c.expectCode("no partition", rows[1].ErrorCode, kerr.UnknownTopicOrPartition)
		}
	},

	"a reassignment is checked": func(c *client) {
		name := c.topic(5).Name
		rows := call[*kmsg.AlterPartitionAssignmentsResponse](c, &kmsg.AlterPartitionAssignmentsRequest{TimeoutMillis: 10_000, Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
			{Topic: name, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{
				{Partition: 0, Replicas: []int32{1}}, {Partition: 1}, {Partition: 2, Replicas: []int32{}},
				{Partition: 3, Replicas: []int32{1, 1}}, {Partition: 4, Replicas: []int32{7}}, {Partition: 5, Replicas: []int32{1}},
			}},
		}}).Topics[0].Partitions
		invalid := kerr.InvalidReplicaAssignment
		for i, want := range []*kerr.Error{nil, kerr.NoReassignmentInProgress, invalid, invalid, invalid, kerr.UnknownTopicOrPartition} {
			c.expectCode(fmt.Sprint("partition ", i), rows[i].ErrorCode, want)
		}
		expect(c, "moves", call[*kmsg.ListPartitionReassignmentsResponse](c, &kmsg.ListPartitionReassignmentsRequest{TimeoutMillis: 10_000}).Topics, nil)
	},

	"DescribeLogDirs gives the sizes that are asked for": func(c *client) {
		topic, b := c.topic(2), batch("a")
		c.append(topic, 1, b)
		for v := range c.versions(1, 5) {
			dirs := call[*kmsg.DescribeLogDirsResponse](c, &kmsg.DescribeLogDirsRequest{
				Version: v, Topics: []kmsg.DescribeLogDirsRequestTopic{{Topic: topic.Name, Partitions: []int32{1, 2}}},
			}).Dirs
			expect(c, "topics", dirs[0].Topics, []kmsg.DescribeLogDirsResponseDirTopic{
				{Topic: topic.Name, Partitions: []kmsg.DescribeLogDirsResponseDirTopicPartition{{Partition: 1, Size: int64(len(b.Bytes()))}}},
			})
		}
	},

	"DescribeTopicPartitions goes on where its last page ended": func(c *client) {
		names := []string{c.topic(3).Name, c.topic(3).Name}
		slices.Sort(names)
		req := &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 2, Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: names[1]}, {Topic: names[0]}}}
		var pages []string
		for more := true; more && len(pages) < 10; {
			resp, page := call[*kmsg.DescribeTopicPartitionsResponse](c, req), ""
			for _, t := range resp.Topics {
				for _, p := range t.Partitions {
					page += fmt.Sprintf("%d-%d%v%v ", slices.Index(names, *t.Topic), p.Partition, p.ISR, p.EligibleLeaderReplicas)
				}
			}
			pages, more = append(pages, page), resp.NextCursor != nil
			req.Cursor = (*kmsg.DescribeTopicPartitionsRequestCursor)(resp.NextCursor)
		}
		expect(c, "pages", pages, []string{"0-0[1][] 0-1[1][] ", "0-2[1][] 1-0[1][] ", "1-1[1][] 1-2[1][] "})
		req.Topics = []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: newName()}}
		c.expectCode("no topic", call[*kmsg.DescribeTopicPartitionsResponse](c, req).Topics[0].ErrorCode, kerr.UnknownTopicOrPartition)
	},

	"DescribeQuorum names the leader and the voters": func(c *client) {
		for v := range c.versions(0, 2) {
			row := call[*kmsg.DescribeQuorumResponse](c, &kmsg.DescribeQuorumRequest{Version: v, Topics: []kmsg.DescribeQuorumRequestTopic{
				{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}},
			}}).Topics[0].Partitions[0]
			expect(c, "leader and voters", []int32{row.LeaderID, row.CurrentVoters[0].ReplicaID, int32(len(row.CurrentVoters))}, []int32{1, 1, 1})
			expect(c, "the leader has what is committed", row.HighWatermark > 0 && row.CurrentVoters[0].LogEndOffset >= row.HighWatermark, true)
		}
	},
}
