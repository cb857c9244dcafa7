package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"
)

// propose serves the APIs that are the controller's to decide: CreateTopics,
// DeleteTopics and CreatePartitions.
func (c *connection) propose(req kmsg.Request) { c.await(c.submit(req)) }

func (c *connection) submit(req kmsg.Request) *Proposal {
	p := &Proposal{From: c.env.Mail.Self(), Request: req}
	c.away++
	c.env.Mail.Send(c.broker.control, p)
	return p
}

func (p *Proposal) finish(c *connection) { c.reply(p.Response) }
