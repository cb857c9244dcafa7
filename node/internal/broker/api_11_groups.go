package broker

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/group"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/wire"
)

// groupCalls is a request of any of the coordinator's APIs, in parts that each go to one partition.
type groupCalls struct {
	request kmsg.Request
	calls   []*group.Call
}

// coordinate takes a copy of the body, because members' metadata points into it.
func (c *connection) coordinate(body []byte) error {
	return decoded((*connection).callCoordinators)(c, slices.Clone(body))
}

func (c *connection) callCoordinators(req kmsg.Request) {
	image, calls := c.image(), group.Split(req)
	t := image.Topic(metadata.OffsetsTopic)
	if t != nil {
		for _, call := range calls {
			call.Partition = group.PartitionFor(call.Group, len(t.Partitions))
		}
		for index := 0; req.Key() == kmsg.ListGroups.Int16() && index < len(t.Partitions); index++ {
			if t.Partitions[index].Leader == c.broker.id {
				calls = append(calls, &group.Call{Request: req, Partition: int32(index)})
			}
		}
	}
	remote := c.conn.Remote()
	host := "/" + strings.Trim(remote[:max(strings.LastIndexByte(remote, ':'), 0)], "[]") // as Java prints an address
	for _, call := range calls {
		to, code := c.broker.route(image, wire.Topic{Name: metadata.OffsetsTopic}, false, call.Partition)
		if code != kafka.None {
			call.Refuse(notCoordinator())
			continue
		}
		call.ClientID, call.ClientHost, call.From, call.Image = c.header.ClientID, host, c.env.Mail.Self(), image
		c.dispatch(to.shard, call)
	}
	c.await(groupCalls{req, calls})
}

func (g groupCalls) finish(c *connection) { c.reply(group.Merge(g.request, g.calls)) }

func notCoordinator() *kafka.Error {
	return kafka.NotCoordinator.Errorf("This broker is not the group's coordinator.")
}
