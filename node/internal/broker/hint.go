package broker

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/wire"
)

// hint returns who leads a partition, if an error says that the client is wrong
// about that, and adds the leader's address to those of the reply.
func (c *connection) hint(code kafka.Code, topic wire.Topic, byID bool, index int32, brokers *wire.Hints) wire.Hint {
	if code != kafka.NotLeaderOrFollower && code != kafka.FencedLeaderEpoch {
		return wire.Hint{}
	}
	image := c.image()
	to, missing := c.broker.route(image, topic, byID, index)
	if missing != kafka.None {
		return wire.Hint{}
	}
	state := to.topic.Partitions[index]
	leader := image.Broker(state.Leader)
	if leader == nil {
		return wire.Hint{}
	}
	row, reachable := c.reach(leader)
	if reachable && !slices.ContainsFunc(*brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == row.NodeID }) {
		*brokers = append(*brokers, row)
	}
	return wire.Hint{Known: reachable, Leader: state.Leader, Epoch: state.LeaderEpoch}
}
