package broker

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/group"
	"odradek/node/internal/journal"
	"odradek/node/internal/metadata"
)

// groupCalls is a request of any of the coordinator's APIs, in parts that each go to one partition.
type groupCalls struct {
	request kmsg.Request
	calls   []*group.Call
}

// coordinate takes a copy of the body, because members' metadata points into it.
func (c *connection) coordinate(body []byte) error {
	return decoded((*connection).callGroupCoordinators)(c, slices.Clone(body))
}

func (c *connection) callGroupCoordinators(req kmsg.Request) {
	image, calls := c.image(), group.Split(req)
	if t := image.Topic(metadata.OffsetsTopic); t != nil {
		for _, call := range calls {
			call.Partition = journal.PartitionFor(call.Group, len(t.Partitions))
		}
		if req.Key() == kmsg.ListGroups.Int16() {
			for _, index := range c.broker.led(t) {
				calls = append(calls, &group.Call{Request: req, Partition: index})
			}
		}
	}
	who := c.login.judge.Subject
	for _, call := range calls {
		call.ClientID, call.ClientHost, call.Caller = c.header.ClientID, "/"+who.Host, who // as Java prints an address
		call.Connected = c.opened
		if call.From, call.Image = c.env.Mail.Self(), image; req.Key() == kmsg.ListGroups.Int16() || c.mayGroup(call.Group) {
			c.callOffice(image, metadata.OffsetsTopic, call.Partition, call)
		} else {
			call.Refuse(c.denied(c.rule.groups, acl.Group))
		}
	}
	c.await(groupCalls{req, calls})
}

func (g groupCalls) finish(c *connection) { c.reply(group.Merge(g.request, g.calls)) }
