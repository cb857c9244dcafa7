package rawclient

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
)

// LogIn returns how long the session lasts, or 0 for ever. A refusal wraps its [kerr.Error], and has the broker's words.
func (c *Conn) LogIn(mechanism sasl.Mechanism) (lifetime time.Duration, _ error) {
	err := c.converse(1, mechanism, func(message []byte) ([]byte, error) {
		resp, err := Call[*kmsg.SASLAuthenticateResponse](c, &kmsg.SASLAuthenticateRequest{Version: 2, SASLAuthBytes: message})
		if err != nil {
			return nil, err
		}
		if err = kerr.ErrorForCode(resp.ErrorCode); err != nil && resp.ErrorMessage != nil {
			err = fmt.Errorf("%w %s", err, *resp.ErrorMessage)
		}
		lifetime = time.Duration(resp.SessionLifetimeMillis) * time.Millisecond
		return slices.Clone(resp.SASLAuthBytes), err
	})
	return lifetime, err
}

// LogInBare is the login of handshake version 0, whose messages have a size and no header.
func (c *Conn) LogInBare(mechanism sasl.Mechanism) error {
	return c.converse(0, mechanism, func(message []byte) ([]byte, error) {
		if _, err := c.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...)); err != nil {
			return nil, err
		}
		reply, err := c.NextFrame()
		return slices.Clone(reply), err
	})
}

func (c *Conn) converse(version int16, mechanism sasl.Mechanism, say func([]byte) ([]byte, error)) error {
	greeting, err := Call[*kmsg.SASLHandshakeResponse](c, &kmsg.SASLHandshakeRequest{Version: version, Mechanism: mechanism.Name()})
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(greeting.ErrorCode); err != nil {
		return err
	}
	session, message, err := mechanism.Authenticate(context.Background(), c.RemoteAddr().String())
	for done := false; err == nil && !done; {
		if message, err = say(message); err == nil {
			done, message, err = session.Challenge(message)
		}
	}
	return err
}
