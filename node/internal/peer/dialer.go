package peer

import (
	"errors"
	"fmt"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/auth"
	"odradek/node/internal/wire"
)

// A Pass is what gets a node in at another's listener. Its zero value is for one in plain text.
type Pass struct {
	Keys  env.Keyring // nil without TLS
	Login config.Login
}

// A Dialer is a pass in the hands of one machine.
type Dialer struct {
	env  *env.Env
	keys env.Keyring
	key  *auth.Key // nil without SASL
}

// Dialer returns one for the machine of e.
func (p Pass) Dialer(e *env.Env) *Dialer {
	d := &Dialer{env: e, keys: p.Keys}
	if p.Login.Mechanism != "" {
		d.key = &auth.Key{Login: p.Login}
	}
	return d
}

// Dial returns a link at once. A failure to connect or to log in is the error of [Link.Receive].
func (d *Dialer) Dial(address string) *Link {
	l := &Link{dialer: d, in: wire.Input{Memory: d.env.Memory}, fresh: true, renewAt: env.Never}
	if d.keys != nil {
		l.conn = d.env.Network.(env.SecureNetwork).DialTLS(address, d.keys)
	} else {
		l.conn = d.env.Network.Dial(address)
	}
	if d.key != nil {
		l.renewAt = 0
	}
	return l
}

// loginID is the correlation id of a login's requests, whose replies come among the others.
const loginID = -1

// logIn holds back what is sent from now on, until the other node has accepted the login.
func (l *Link) logIn() {
	e := l.dialer.env
	l.renewAt = e.Clock.Now()
	l.dialogue, l.asked = l.dialer.key.Begin(e.Random, e.Clock.WallMs())
	l.ask()
}

func (l *Link) ask() {
	l.conn.Send(env.Span{Bytes: sized(l.asked.AppendTo(appendHeader(nil, l.asked.Key(), l.asked.GetVersion(), loginID)))})
}

func (l *Link) continueLogin(body []byte) (err error) {
	response := l.asked.ResponseKind()
	if response.ReadFrom(body) != nil {
		return errors.New("its reply to a login is malformed")
	}
	switch l.asked, err = l.dialogue.Next(response); {
	case err != nil:
		l.asked = response.RequestKind() // until the owner closes the link
		return fmt.Errorf("it refuses the login of %q: %w", l.dialer.key.User, err)
	case l.asked != nil:
		l.ask()
		return nil
	case l.dialogue.RenewAfter > 0:
		l.renewAt = l.renewAt.Add(l.dialogue.RenewAfter)
	default:
		l.renewAt = env.Never
	}
	l.conn.Send(env.Span{Bytes: l.withheld})
	l.dialogue, l.withheld = nil, nil
	return nil
}
