package broker

import (
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// listConfigResources lists what has settings (KIP-1142). Version 0 asks only for
// subscriptions to client metrics, of which there are none.
func (c *connection) listConfigResources(req *kmsg.ListConfigResourcesRequest) {
	image, resp := c.image(), kmsg.NewPtrListConfigResourcesResponse()
	known := []int8{
		int8(kmsg.ConfigResourceTypeTopic), int8(kmsg.ConfigResourceTypeBroker), int8(kmsg.ConfigResourceTypeGroupConfig),
		int8(kmsg.ConfigResourceTypeBrokerLogger), int8(kmsg.ConfigResourceTypeClientMetrics),
	}
	if slices.ContainsFunc(req.ResourceTypes, func(kind int8) bool { return !slices.Contains(known, kind) }) {
		resp.ErrorCode = int16(kafka.UnsupportedVersion)
	}
	list := func(kind kmsg.ConfigResourceType, names []string) {
		if resp.ErrorCode == 0 && req.Version > 0 && (len(req.ResourceTypes) == 0 || slices.Contains(req.ResourceTypes, int8(kind))) {
			for _, name := range names {
				resp.ConfigResources = append(resp.ConfigResources, kmsg.ListConfigResourcesResponseConfigResource{Name: name, Type: int8(kind)})
			}
		}
	}
	var brokers, topics []string
	for _, b := range c.reachableBrokers(image) {
		brokers = append(brokers, strconv.Itoa(int(b.NodeID)))
	}
	for t := range image.Topics() {
		topics = append(topics, t.Name)
	}
	list(kmsg.ConfigResourceTypeGroupConfig, image.ConfiguredGroups())
	list(kmsg.ConfigResourceTypeBroker, brokers)
	list(kmsg.ConfigResourceTypeTopic, topics)
	c.reply(resp)
}
