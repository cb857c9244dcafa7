package client

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/env"
)

func (c *Client) dial(address string) env.Conn {
	if c.options.TLS == nil {
		return c.env.Network.Dial(address)
	}
	if c.keyring == nil {
		keyring, err := env.OpenKeyring(c.env.Network, *c.options.TLS)
		if err != nil {
			c.noteRefusal(address, fmt.Errorf("%w: %w", env.ErrHandshake, err))
			return &deadConn{address}
		}
		c.keyring = keyring
	}
	return c.env.Network.(env.SecureNetwork).DialTLS(address, c.keyring)
}

// A deadConn stands in where nothing can be dialed. The calls on it time out.
type deadConn struct{ address string }

func (*deadConn) Read([]byte) (int, error) { return 0, nil }
func (*deadConn) Send(...env.Span)         {}
func (*deadConn) Unsent() int64            { return 0 }
func (*deadConn) Close()                   {}
func (d *deadConn) Remote() string         { return d.address }

// noteRefusal passes on the errors that only an operator can cure.
func (c *Client) noteRefusal(subject string, err error) {
	if c.options.Refused != nil && isOneOf(err, env.ErrHandshake,
		kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState,
		kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed) {
		c.soon(func() { c.options.Refused(fmt.Errorf("%s: %w", subject, err)) })
	}
}
