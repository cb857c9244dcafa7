package protocol

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

// oldest is the first version to try of an API of which Odradek serves more than Kafka 4.
func (c *client) oldest(inKafka int16) int16 {
	if c.kafka {
		return inKafka
	}
	return 0
}

func deleteTopics(version int16, names ...string) *kmsg.DeleteTopicsRequest {
	req := &kmsg.DeleteTopicsRequest{Version: version, TimeoutMillis: 30_000, TopicNames: names}
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
	}
	return req
}

func (c *client) create(version int16, spec kmsg.CreateTopicsRequestTopic) kmsg.CreateTopicsResponseTopic {
	c.Helper()
	return call[*kmsg.CreateTopicsResponse](c, rawclient.CreateTopics(version, spec)).Topics[0]
}

func (c *client) partitions(name string) int {
	return len(call[*kmsg.MetadataResponse](c, metadata(12, name)).Topics[0].Partitions)
}

func assigned(replicas map[int32][]int32) kmsg.CreateTopicsRequestTopic {
	spec := kmsg.CreateTopicsRequestTopic{Topic: newName(), NumPartitions: -1, ReplicationFactor: -1}
	for partition, brokers := range replicas {
		spec.ReplicaAssignment = append(spec.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: partition, Replicas: brokers})
	}
	return spec
}

var topicBehaviours = map[string]behaviour{
	"topics are created at every version": func(c *client) {
		for v := range c.versions(c.oldest(2), 7) {
			spec := rawclient.NewTopic(newName(), 2, "segment.ms", "5000")
			row := c.create(v, spec)
			c.expectCode("the first time", row.ErrorCode, nil)
			c.expectCode("again", c.create(v, spec).ErrorCode, kerr.TopicAlreadyExists)
			c.eventually("it has its partitions", func() bool { return c.partitions(spec.Topic) == 2 })
			if v < 5 {
				continue
			}
			sources := map[string]int8{}
			for _, setting := range row.Configs {
				sources[setting.Name] = setting.Source
			}
			expect(c, "shape and sources", []int32{row.NumPartitions, int32(row.ReplicationFactor), int32(sources["segment.ms"]), int32(sources["flush.ms"])}, []int32{2, 1, 1, 5})
			expect(c, "has an id", row.TopicID != [16]byte{}, v >= 7)
		}
	},

	"bad topics are refused": func(c *client) {
		taken := newName() + ".x"
		c.create(7, rawclient.NewTopic(taken, 1))
		both := assigned(map[int32][]int32{0: {1}})
		both.NumPartitions = 1
		for name, bad := range map[string]struct {
			spec kmsg.CreateTopicsRequestTopic
			want *kerr.Error
		}{
			"empty name":      {rawclient.NewTopic("", 1), kerr.InvalidTopicException},
			"dots":            {rawclient.NewTopic("..", 1), kerr.InvalidTopicException},
			"slash":           {rawclient.NewTopic("a/b", 1), kerr.InvalidTopicException},
			"long name":       {rawclient.NewTopic(strings.Repeat("a", 250), 1), kerr.InvalidTopicException},
			"collision":       {rawclient.NewTopic(strings.ReplaceAll(taken, ".", "_"), 1), kerr.InvalidTopicException},
			"reserved":        {rawclient.NewTopic("__cluster_metadata", 1), kerr.InvalidRequest},
			"no partitions":   {rawclient.NewTopic(newName(), 0), kerr.InvalidPartitions},
			"too many":        {rawclient.NewTopic(newName(), 10_001), kerr.PolicyViolation},
			"no replicas":     {kmsg.CreateTopicsRequestTopic{Topic: newName(), NumPartitions: 1}, kerr.InvalidReplicationFactor},
			"two replicas":    {kmsg.CreateTopicsRequestTopic{Topic: newName(), NumPartitions: 1, ReplicationFactor: 2}, kerr.InvalidReplicationFactor},
			"unknown setting": {rawclient.NewTopic(newName(), 1, "colour", "red"), kerr.InvalidConfig},
			"bad value":       {rawclient.NewTopic(newName(), 1, "retention.ms", "7d"), kerr.InvalidConfig},
			"unknown broker":  {assigned(map[int32][]int32{0: {2}}), kerr.InvalidReplicaAssignment},
			"broker twice":    {assigned(map[int32][]int32{0: {1, 1}}), kerr.InvalidReplicaAssignment},
			"gap":             {assigned(map[int32][]int32{0: {1}, 2: {1}}), kerr.InvalidReplicaAssignment},
			"count and list":  {both, kerr.InvalidRequest},
		} {
			row := c.create(7, bad.spec)
			c.expectCode(name, row.ErrorCode, bad.want)
			expect(c, name+" has a message", row.ErrorMessage != nil, true)
		}
		twice := rawclient.NewTopic(newName(), 1)
		c.expectCode("twice", call[*kmsg.CreateTopicsResponse](c, rawclient.CreateTopics(7, twice, twice)).Topics[0].ErrorCode, kerr.InvalidRequest)
	},

	"defaults, assignments and dry runs": func(c *client) {
		expect(c, "default partitions", c.create(7, assigned(nil)).NumPartitions, 1)
		expect(c, "assigned partitions", c.create(7, assigned(map[int32][]int32{0: {1}, 1: {1}})).NumPartitions, 2)
		dry := rawclient.CreateTopics(7, rawclient.NewTopic(newName(), 3))
		dry.ValidateOnly = true
		expect(c, "a dry run", call[*kmsg.CreateTopicsResponse](c, dry).Topics[0].NumPartitions, 3)
		c.expectCode("after the dry run", c.create(7, dry.Topics[0]).ErrorCode, nil)
	},

	"a deleted topic's name starts empty, at every version": func(c *client) {
		spec := rawclient.NewTopic((newName() + strings.Repeat("x", 249))[:249], 1)
		for v := range c.versions(c.oldest(1), 6) {
			topic, err := c.conn.Create(spec)
			c.must(err)
			expect(c, "first offset", c.produce(topic.Produce(13, 0, batch("a").Bytes())).BaseOffset, 0)
			c.expectCode("deleting", call[*kmsg.DeleteTopicsResponse](c, deleteTopics(v, topic.Name)).Topics[0].ErrorCode, nil)
			c.expectCode("again", call[*kmsg.DeleteTopicsResponse](c, deleteTopics(v, topic.Name)).Topics[0].ErrorCode, kerr.UnknownTopicOrPartition)
			c.eventually("the id is unknown", func() bool { return c.fetch(topic.Fetch(13, 0))[0].ErrorCode == kerr.UnknownTopicID.Code })
		}
	},

	"a topic is deleted by its name or its id, not both": func(c *client) {
		topic := c.topic(1)
		try := func(targets ...kmsg.DeleteTopicsRequestTopic) kmsg.DeleteTopicsResponseTopic {
			return call[*kmsg.DeleteTopicsResponse](c, &kmsg.DeleteTopicsRequest{Version: 6, TimeoutMillis: 30_000, Topics: targets}).Topics[0]
		}
		byID := kmsg.DeleteTopicsRequestTopic{TopicID: topic.ID}
		c.expectCode("both", try(kmsg.DeleteTopicsRequestTopic{Topic: &topic.Name, TopicID: topic.ID}).ErrorCode, kerr.InvalidRequest)
		c.expectCode("neither", try(kmsg.DeleteTopicsRequestTopic{}).ErrorCode, kerr.InvalidRequest)
		c.expectCode("twice", try(byID, byID).ErrorCode, kerr.InvalidRequest)
		expect(c, "by id", try(byID), kmsg.DeleteTopicsResponseTopic{Topic: &topic.Name, TopicID: topic.ID})
		c.expectCode("again", try(byID).ErrorCode, kerr.UnknownTopicID)
	},

	"topics only grow, at every version": func(c *client) {
		topic := c.topic(1)
		for v := range c.versions(0, 3) {
			grow := func(name string, count int32, dry bool, brokers ...int32) int16 {
				spec := kmsg.CreatePartitionsRequestTopic{Topic: name, Count: count}
				for _, id := range brokers {
					spec.Assignment = append(spec.Assignment, kmsg.CreatePartitionsRequestTopicAssignment{Replicas: []int32{id}})
				}
				req := &kmsg.CreatePartitionsRequest{Version: v, TimeoutMillis: 30_000, ValidateOnly: dry, Topics: []kmsg.CreatePartitionsRequestTopic{spec}}
				return call[*kmsg.CreatePartitionsResponse](c, req).Topics[0].ErrorCode
			}
			count := int32(v) + 2
			c.expectCode("unknown", grow(newName(), count, false), kerr.UnknownTopicOrPartition)
			c.expectCode("no more", grow(topic.Name, count-1, false), kerr.InvalidPartitions)
			c.expectCode("too long a list", grow(topic.Name, count, false, 1, 1), kerr.InvalidReplicaAssignment)
			c.expectCode("unknown broker", grow(topic.Name, count, false, 2), kerr.InvalidReplicaAssignment)
			c.expectCode("a dry run", grow(topic.Name, count, true, 1), nil)
			c.expectCode("growing", grow(topic.Name, count, false), nil)
			c.must(c.conn.AwaitServed(topic, int(count)))
		}
	},
}
