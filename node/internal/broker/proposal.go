package broker

import (
	"log/slog"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// propose serves the APIs that are the controller's to answer.
func (c *connection) propose(req kmsg.Request) { c.await(c.submit(req)) }

// proposeOnce is for a change of who may do what.
func (c *connection) proposeOnce(req kmsg.Request) {
	p := c.submit(req)
	p.Once = true // the mail leaves after this run
	c.await(p)
}

func (c *connection) submit(req kmsg.Request) *Proposal {
	p := &Proposal{From: c.env.Mail.Self(), Request: req}
	c.away++
	c.env.Mail.Send(c.broker.control, p)
	return p
}

func (p *Proposal) finish(c *connection) {
	if p.Err != nil {
		c.complain(&c.header, slog.Any("error", p.Err))
		p.Response = refusal(p.Request, p.Err)
	}
	c.reply(p.Response)
}
