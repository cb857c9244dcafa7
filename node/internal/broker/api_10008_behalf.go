package broker

import (
	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/internal/acl"
	"odradek/node/internal/wire"
)

// behalf takes a node's word for whom it speaks, as Kafka's Envelope does.
func (c *connection) behalf(body []byte) error {
	r := kbin.Reader{Src: body}
	user := acl.Subject{Principal: r.CompactString(), Host: r.CompactString()}
	if !r.Ok() {
		return wire.ErrMalformed
	}
	c.login.judge.Subject, c.login.envoy = user, true
	return nil
}
