package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// The kinds of endpoint that a client may expect (KIP-919).
const (
	brokerEndpoint     = 1
	controllerEndpoint = 2
)

func (c *connection) describeCluster(req *kmsg.DescribeClusterRequest) {
	image, resp := c.image(), kmsg.NewPtrDescribeClusterResponse()
	switch req.EndpointType {
	case brokerEndpoint:
		resp.ClusterID, resp.ControllerID = image.Cluster.ID, int32(c.broker.id)
		for _, b := range c.reachableBrokers(image) {
			resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: b.NodeID, Host: b.Host, Port: b.Port, Rack: b.Rack})
		}
		if req.IncludeClusterAuthorizedOperations {
			resp.ClusterAuthorizedOperations = everyClusterOperation
		}
	case controllerEndpoint:
		resp.ErrorCode, resp.ErrorMessage = kafka.MismatchedEndpointType.Errorf("The request is for a controller, and this is a broker's listener.").Wire()
	default:
		resp.ErrorCode, resp.ErrorMessage = kafka.UnsupportedEndpointType.Errorf("There is no endpoint type %d.", req.EndpointType).Wire()
	}
	c.reply(resp)
}
