package protocol

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// metadata asks for topics without creating them, where the version allows that.
func metadata(version int16, names ...string) *kmsg.MetadataRequest {
	req := &kmsg.MetadataRequest{Version: version, Topics: []kmsg.MetadataRequestTopic{}}
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return req
}

func (c *client) describe(version int16, kind kmsg.ConfigResourceType, name string, settings ...string) kmsg.DescribeConfigsResponseResource {
	c.Helper()
	req := &kmsg.DescribeConfigsRequest{Version: version, IncludeSynonyms: true, Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kind, ResourceName: name, ConfigNames: settings},
	}}
	return call[*kmsg.DescribeConfigsResponse](c, req).Resources[0]
}

var describeBehaviours = map[string]behaviour{
	"metadata describes the broker and a topic at every version": func(c *client) {
		topic := c.topic(1)
		for v := range c.versions(0, 13) {
			req := metadata(v, topic.Name, topic.Name)
			req.IncludeTopicAuthorizedOperations = true
			resp := call[*kmsg.MetadataResponse](c, req)
			want := kmsg.NewMetadataResponseTopic()
			want.Topic, want.Partitions = &topic.Name, []kmsg.MetadataResponseTopicPartition{{Leader: 1, LeaderEpoch: -1, Replicas: []int32{1}, ISR: []int32{1}}}
			if v >= 7 {
				want.Partitions[0].LeaderEpoch = 0
			}
			if v >= 8 {
				want.AuthorizedOperations = 0xdf8
			}
			if v >= 10 {
				want.TopicID = topic.ID
			}
			expect(c, "topics", resp.Topics, []kmsg.MetadataResponseTopic{want})
			expect(c, "broker", fmt.Sprintf("%d@%s:%d", resp.Brokers[0].NodeID, resp.Brokers[0].Host, resp.Brokers[0].Port), "1@"+c.address)
			expect(c, "names a controller", resp.ControllerID == 1, v >= 1)
			expect(c, "names the cluster", resp.ClusterID != nil, v >= 2)
		}
	},

	"null asks for every topic, and empty for none": func(c *client) {
		topic := c.topic(1)
		listed := func(req *kmsg.MetadataRequest) bool {
			return slices.ContainsFunc(call[*kmsg.MetadataResponse](c, req).Topics, func(t kmsg.MetadataResponseTopic) bool { return *t.Topic == topic.Name })
		}
		for v := range c.versions(0, 13) {
			expect(c, "null", listed(&kmsg.MetadataRequest{Version: v}), true)
			expect(c, "empty", listed(metadata(v)), v == 0)
		}
	},

	"topics are found by id, and missing ones get an error each": func(c *client) {
		topic, missing := c.topic(1), newName()
		byID := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{TopicID: topic.ID}, {TopicID: [16]byte{9}}}}
		got := map[string]int16{}
		for _, t := range slices.Concat(call[*kmsg.MetadataResponse](c, byID).Topics, call[*kmsg.MetadataResponse](c, metadata(12, missing, "a b")).Topics) {
			if t.Topic == nil {
				t.Topic = new("null")
			}
			got[*t.Topic] = t.ErrorCode
		}
		expect(c, "codes", got, map[string]int16{
			topic.Name: 0, "null": kerr.UnknownTopicID.Code, missing: kerr.UnknownTopicOrPartition.Code, "a b": kerr.InvalidTopicException.Code,
		})
	},

	"metadata creates a topic unless the client declines": func(c *client) {
		for v := range c.versions(3, 4) {
			name := newName()
			req := metadata(v, name)
			req.AllowAutoTopicCreation = true
			c.eventually("it is created", func() bool { return len(call[*kmsg.MetadataResponse](c, req).Topics[0].Partitions) == 1 })
		}
	},

	"the cluster is described at every version": func(c *client) {
		known := call[*kmsg.MetadataResponse](c, metadata(12))
		for v := range c.versions(0, 2) {
			req := &kmsg.DescribeClusterRequest{Version: v, EndpointType: 1, IncludeClusterAuthorizedOperations: true}
			expect(c, "reply", call[*kmsg.DescribeClusterResponse](c, req), &kmsg.DescribeClusterResponse{
				Version: v, EndpointType: 1, ClusterID: *known.ClusterID, ControllerID: 1, ClusterAuthorizedOperations: 0x1fa0,
				Brokers: []kmsg.DescribeClusterResponseBroker{{NodeID: 1, Host: known.Brokers[0].Host, Port: known.Brokers[0].Port}},
			})
		}
		for kind, want := range map[int8]*kerr.Error{2: kerr.MismatchedEndpointType, 3: kerr.UnsupportedEndpointType} {
			c.expectCode("endpoint", call[*kmsg.DescribeClusterResponse](c, &kmsg.DescribeClusterRequest{Version: 1, EndpointType: kind}).ErrorCode, want)
		}
	},

	"settings come with their sources at every version": func(c *client) {
		topic := c.topic(1, "segment.bytes", "2000000")
		for v := range c.versions(c.oldest(1), 4) {
			want := kmsg.NewDescribeConfigsResponseResourceConfig()
			if want.Name, want.Value = "segment.bytes", new("2000000"); v >= 1 {
				want.Source, want.ConfigSynonyms = kmsg.ConfigSourceDynamicTopicConfig, []kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{
					{Name: "segment.bytes", Value: new("2000000"), Source: kmsg.ConfigSourceDynamicTopicConfig},
					{Name: "log.segment.bytes", Value: new("1073741824"), Source: kmsg.ConfigSourceDefaultConfig},
				}
			}
			if v >= 3 {
				want.ConfigType = kmsg.ConfigTypeInt
			}
			expect(c, "settings", c.describe(v, kmsg.ConfigResourceTypeTopic, topic.Name, "segment.bytes", "colour").Configs, []kmsg.DescribeConfigsResponseResourceConfig{want})
		}
		expect(c, "all of a topic's", len(c.describe(4, kmsg.ConfigResourceTypeTopic, topic.Name).Configs), 37)
		id := c.describe(4, kmsg.ConfigResourceTypeBroker, "1", "node.id").Configs[0]
		expect(c, "node.id", fmt.Sprintf("%s %s %v", *id.Value, id.Source, id.ReadOnly), "1 STATIC_BROKER_CONFIG true")

		c.expectCode("unknown topic", c.describe(4, kmsg.ConfigResourceTypeTopic, newName()).ErrorCode, kerr.UnknownTopicOrPartition)
		c.expectCode("bad name", c.describe(4, kmsg.ConfigResourceTypeTopic, "a b").ErrorCode, kerr.InvalidTopicException)
		c.expectCode("another broker", c.describe(4, kmsg.ConfigResourceTypeBroker, "2").ErrorCode, kerr.InvalidRequest)
		c.expectCode("the cluster's defaults", c.describe(4, kmsg.ConfigResourceTypeBroker, "").ErrorCode, nil)
	},
}
