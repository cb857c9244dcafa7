package broker

import (
	"slices"

	"odradek/node/internal/peer"
)

// toVoter serves the private APIs of the controller. One letter is away at a
// time, which pushes back on a peer that sends faster than the voter reads.
func (c *connection) toVoter(body []byte) error {
	letter := &peer.Letter{From: c.env.Mail.Self(), Key: peer.Key(c.header.Key), Body: slices.Clone(body)}
	c.away, c.owesHangup = c.away+1, true
	c.env.Mail.Send(c.broker.voter, letter)
	c.await(awaitedLetter{letter})
	return nil
}

type awaitedLetter struct{ *peer.Letter }

func (l awaitedLetter) finish(c *connection) {
	if l.Err != nil {
		c.fail(&c.header, l.Err)
	} else if l.Reply != nil {
		c.out.ReplyBytes(&c.header, l.Reply)
	}
}
