package client

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/auth"
	"odradek/node/internal/kafka"
)

// loggedIn begins a login that is due, and reports whether calls may leave. Another login
// waits for the open calls, as it could not overtake a long poll (KIP-368).
func (k *connection) loggedIn() bool {
	e := k.client.env
	switch now := e.Clock.Now(); {
	case k.loggingIn:
	case now < k.renewAt || k.justIn:
		k.justIn = false
		return true
	case len(k.unanswered) == 0:
		k.loggingIn, k.renewAt = true, now
		if token := k.client.options.Token; token != nil {
			k.client.key.Password = token()
		}
		k.converse(k.client.key.Begin(e.Random, e.Clock.WallMs()))
	}
	return false
}

func (k *connection) converse(d *auth.Dialogue, request kmsg.Request) {
	deadline := k.client.env.Clock.Now().Add(k.client.options.RequestTimeout)
	_ = k.write(&call{request: request, deadline: deadline, done: func(response kmsg.Response, err error) {
		if err != nil {
			return
		}
		next, err := d.Next(response)
		switch refusal, refused := errors.AsType[*kafka.Error](err); {
		case refused:
			k.fail(orRefusal(nil, int16(refusal.Code), &refusal.Message))
		case err != nil:
			k.fail(fmt.Errorf("logging in at %s: %w", k.address, err))
		case next != nil:
			k.converse(d, next)
		case d.RenewAfter > 0: // however long the login took, the next call leaves before another
			k.loggingIn, k.renewAt, k.justIn = false, k.renewAt.Add(d.RenewAfter), true
		default:
			k.loggingIn, k.renewAt = false, env.Never
		}
	}}) // it has no long string
}
