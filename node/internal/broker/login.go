package broker

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/acl"
	"odradek/node/internal/auth"
	"odradek/node/internal/metadata"
	"odradek/node/internal/warden"
)

// loginTime is how long a client has to log in, the first time and each time again.
const loginTime = 10 * time.Second

// A login is what a connection knows of who its client is.
type login struct {
	judge acl.Judge
	// due is when the connection ends unless its client has logged in. It is Never while none is owed.
	due env.Time
	// unnamed says that the client's certificate is yet to be read.
	unnamed bool
	// envoy says that the client is a node, and the judge's subject a user for whom that speaks.
	envoy bool

	exchange *auth.Exchange // from a handshake to the last step
	bare     bool           // its messages come without headers
	farewell *farewell      // after a failure

	identity  *auth.Identity
	expires   env.Time
	checkedAt metadata.Position
}

// A farewell is a refusal that waits, so that guessing takes time.
type farewell struct {
	at       env.Time
	response kmsg.Response // nil if the protocol has no place for one
}

func (c *connection) guard() *config.Guard { return c.image().Local.Security.Guards[c.listener.Name] }

// open begins a connection's life.
func (c *connection) open() {
	remote, now, protocol := c.conn.Remote(), c.env.Clock.Now(), c.guard().Protocol
	host := config.CanonicalHost(remote[:max(strings.LastIndexByte(remote, ':'), 0)])
	c.login = login{
		judge: acl.Judge{Subject: acl.Subject{Principal: acl.Anonymous, Host: host}, Settings: &c.broker.settings.Security},
		due:   env.Never, expires: env.Never, unnamed: protocol == config.SSL,
	}
	if c.opened, c.lastActive = now, now; protocol.SASL() {
		c.login.due = now.Add(loginTime)
	}
	if !c.listener.Controller {
		c.meter.asking = warden.Limited(c.image(), c.listener.Name)
		c.env.Mail.Send(c.broker.warden, &warden.Arrival{From: c.env.Mail.Self(), Listener: c.listener.Name, Host: host, Waits: c.meter.asking})
		c.arriving = c.meter.asking
	}
}

// arrived takes the warden's word on the connection. Until it is served, nothing of it is read.
func (c *connection) arrived(a *warden.Arrival) {
	if c.meter.asking, c.meter.until = false, max(a.Until, 1); a.Refused {
		c.close()
	} else if c.login.due != env.Never {
		c.login.due = a.Until.Add(loginTime)
	}
}

func isLogin(key kmsg.Key) bool { return key == kmsg.SASLHandshake || key == kmsg.SASLAuthenticate }

// judgeStranger judges a frame of a client that has not logged in.
func (c *connection) judgeStranger(size int, key int16) error {
	switch limit := c.guard().MaxBytes; {
	case !c.login.bare && !isLogin(kmsg.Key(key)) && kmsg.Key(key) != kmsg.ApiVersions:
		return fmt.Errorf("the client has not logged in, and the listener %s takes SASL with one of %v", c.listener.Name, c.guard().Mechanisms)
	case size < 0 || size > limit:
		return fmt.Errorf("a frame of %d bytes before the login is larger than sasl.server.max.receive.size (%d)", size, limit)
	}
	return nil
}

func (c *connection) realm() *auth.Realm {
	image := c.image()
	return &auth.Realm{
		Guard: c.guard(), Own: c.broker.ownUsers, Stored: image.Users, Loaded: c.broker.loaded(image),
		Secret: image.Cluster.ID, NowMs: c.env.Clock.WallMs(), Random: c.env.Random,
	}
}

// checkLogin returns why the client can no longer be taken for who it was.
func (c *connection) checkLogin() error {
	l := &c.login
	if l.unnamed {
		return c.nameByCertificate()
	}
	if l.identity == nil {
		return nil
	}
	if at := c.image().Position; at != l.checkedAt {
		if !l.identity.Stands(c.realm()) {
			return fmt.Errorf("the credential of %q has been deleted", l.identity.User)
		}
		l.checkedAt = at
	}
	return nil
}

func (c *connection) checkSession() error {
	if l := &c.login; l.expires != env.Never && c.env.Clock.Now() >= l.expires {
		return fmt.Errorf("the session of %q has expired, and it has not logged in again", l.identity.User)
	}
	return c.checkLogin()
}

// nameByCertificate takes an empty subject for no certificate, unless the listener has required one.
func (c *connection) nameByCertificate() error {
	if certified, ok := c.conn.(env.Certified); ok && (certified.Subject() != "" || c.guard().TLS.NeedCertificate) {
		user, mapped := c.guard().UserOf(certified.Subject())
		if !mapped {
			return fmt.Errorf("none of ssl.principal.mapping.rules applies to %q", clip(certified.Subject()))
		}
		c.login.judge.Principal = "User:" + user
	}
	c.login.unnamed = false
	return nil
}

// loggedIn returns how long the session lasts, or 0 for ever (KIP-368).
func (c *connection) loggedIn(id *auth.Identity) (lifetime time.Duration, _ error) {
	l, guard := &c.login, c.guard()
	if l.identity != nil && l.identity.User != id.User {
		return 0, &auth.Failure{Told: "Authentication failed: a connection cannot change its user.", Cause: "it was another user before", User: id.User}
	}
	lifetime = max(guard.Reauth[id.Mechanism], 0)
	if id.ExpiresMs != 0 {
		const year = 365 * 24 * time.Hour
		left := max(time.Duration(min(id.ExpiresMs-c.env.Clock.WallMs(), year.Milliseconds()))*time.Millisecond+guard.Tokens.ClockSkew, time.Millisecond)
		if lifetime == 0 || left < lifetime {
			lifetime = left
		}
	}
	if !l.envoy {
		l.judge.Principal = "User:" + id.User
	}
	l.identity, l.checkedAt, l.exchange, l.bare, l.due, l.expires = id, 0, nil, false, env.Never, env.Never
	if lifetime > 0 {
		l.expires = c.env.Clock.Now().Add(lifetime)
	}
	return lifetime, nil
}

// turnAway ends the connection after the delay.
func (c *connection) turnAway(why error, response kmsg.Response) {
	details := []slog.Attr{slog.String("listener", c.listener.Name), slog.Any("error", why)}
	if failure, ok := errors.AsType[*auth.Failure](why); ok && failure.User != "" {
		details = append(details, slog.String("user", clip(failure.User)))
	}
	c.logRequest("a login has failed", &c.header, details...)
	c.waiting, c.login.farewell = true, &farewell{c.env.Clock.Now().Add(c.broker.settings.Security.FailureDelay), response}
}

// deadline is when the login next has something to do.
func (l *login) deadline() env.Time {
	if l.farewell != nil {
		return l.farewell.at
	}
	return l.due
}

func (c *connection) expireLogin() {
	if f := c.login.farewell; f == nil {
		c.env.Log.Debug("closing a connection that has not logged in", "client", c.conn.Remote())
	} else if f.response != nil {
		c.reply(f.response)
	}
	c.close()
}
