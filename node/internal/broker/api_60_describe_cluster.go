package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

func (c *connection) describeCluster(req *kmsg.DescribeClusterRequest) {
	image, resp := c.image(), kmsg.NewPtrDescribeClusterResponse()
	switch kind := req.EndpointType; {
	case kind != kafka.BrokerEndpoint && kind != kafka.ControllerEndpoint:
		resp.ErrorCode, resp.ErrorMessage = kafka.UnsupportedEndpointType.Errorf("There is no endpoint type %d.", kind).Wire()
	case c.listener.Controller && kind == kafka.ControllerEndpoint:
		c.propose(req)
		return
	case c.listener.Controller:
		resp.ErrorCode, resp.ErrorMessage = kafka.MismatchedEndpointType.Errorf("The request is for a broker, and this is a controller's listener.").Wire()
	case kind == kafka.ControllerEndpoint:
		resp.ErrorCode, resp.ErrorMessage = kafka.MismatchedEndpointType.Errorf("The request is for a controller, and this is a broker's listener.").Wire()
	default:
		resp.ClusterID, resp.ControllerID = image.Cluster.ID, int32(c.adminBroker(image))
		for i, b := range image.Brokers {
			if row, ok := c.reach(&image.Brokers[i]); ok && (!b.Fenced || req.IncludeFencedBrokers && !b.Unregistered) {
				resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: row.NodeID, Host: row.Host, Port: row.Port, Rack: row.Rack, IsFenced: b.Fenced})
			}
		}
		if req.IncludeClusterAuthorizedOperations {
			resp.ClusterAuthorizedOperations = c.clusterOperations()
		}
	}
	c.reply(resp)
}
