package web

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/acl"
	"odradek/node/internal/auth"
	"odradek/node/internal/http1"
	"odradek/node/internal/metadata"
	"odradek/node/internal/warden"
)

// A login is the last that has succeeded on a connection. A password takes milliseconds to check.
type login struct {
	header   string
	image    *metadata.Image
	identity *auth.Identity
}

func (l *login) covers(header string, image *metadata.Image, nowMs int64) bool {
	return l.image == image && l.header == header && (l.identity.ExpiresMs == 0 || nowMs < l.identity.ExpiresMs)
}

// identify goes on to admit or to refuse, at once or when the keys of a token have come.
func (c *connection) identify(keys *auth.KeySet) {
	image, header := c.image(), c.request.Header.Get("Authorization")
	guard := image.Local.Security.Guards[config.HTTPGuard]
	scheme, secret, _ := strings.Cut(header, " ")
	realm := &auth.Realm{
		Guard: guard, Own: c.site.OwnUsers, Stored: image.Users, Loaded: true,
		Secret: image.Cluster.ID, Keys: keys, NowMs: c.env.Clock.WallMs(), Random: c.env.Random,
	}
	switch secret = strings.TrimSpace(secret); {
	case c.route.Public || guard.Protocol == config.Plaintext:
		c.admit(acl.Anonymous)
	case guard.Protocol == config.SSL:
		c.identifyByCertificate(guard)
	case c.login.covers(header, image, realm.NowMs):
		c.admit("User:" + c.login.identity.User)
	case strings.EqualFold(scheme, "Basic") && takesPasswords(guard):
		pair, _ := base64.StdEncoding.DecodeString(secret) // what precedes a fault must be right all the same
		user, password, _ := strings.Cut(string(pair), ":")
		identity, err := realm.CheckPassword(user, password)
		c.conclude(login{header, image, identity}, err)
	case !strings.EqualFold(scheme, "Bearer") || !takesTokens(guard):
		c.refuse(http1.Errorf(401, "This listener takes a login. The header WWW-Authenticate says which."))
	case keys == nil && guard.Tokens.KeySet != "":
		c.await(c.site.Warden, &warden.KeysWanted{From: c.env.Mail.Self(), Tokens: &guard.Tokens, KeyID: auth.KeyIDOfToken(secret)})
	default:
		identity, err := realm.CheckToken(secret)
		c.conclude(login{header, image, identity}, err)
	}
}

func takesTokens(g *config.Guard) bool { return slices.Contains(g.Mechanisms, config.OAuthBearer) }

func takesPasswords(g *config.Guard) bool {
	return slices.ContainsFunc(g.Mechanisms, func(m config.Mechanism) bool { return m != config.OAuthBearer })
}

// challenges is the header that goes with a 401.
func challenges(g *config.Guard) (header http1.Header) {
	if takesPasswords(g) {
		header = append(header, http1.Field{Name: "WWW-Authenticate", Value: `Basic realm="odradek", charset="UTF-8"`})
	}
	if takesTokens(g) {
		header = append(header, http1.Field{Name: "WWW-Authenticate", Value: `Bearer realm="odradek"`})
	}
	return header
}

func (c *connection) keysBack(wanted *warden.KeysWanted) {
	if wanted.Keys == nil { // clients give up on a 401, and this may pass
		c.refuse(http1.Errorf(503, "The node has no keys to check a token with."))
	} else {
		c.identify(wanted.Keys)
	}
}

// identifyByCertificate takes an empty subject for no certificate, unless the listener has required one.
func (c *connection) identifyByCertificate(guard *config.Guard) {
	subject := c.conn.(env.Certified).Subject()
	switch user, mapped := guard.UserOf(subject); {
	case subject == "" && !guard.TLS.NeedCertificate:
		c.admit(acl.Anonymous)
	case mapped:
		c.admit("User:" + user)
	default:
		c.refuse(http1.Errorf(403, "None of ssl.principal.mapping.rules applies to %.200q.", subject))
	}
}

// conclude holds a refusal back, so that guessing takes time.
func (c *connection) conclude(attempt login, err error) {
	failure, failed := errors.AsType[*auth.Failure](err)
	if !failed {
		c.login = attempt
		c.admit("User:" + attempt.identity.User)
		return
	}
	c.complain("a login has failed", "user", clip(failure.User), "error", failure.Cause)
	c.refusal = http1.Errorf(401, "%s", failure.Told)
	c.enter(stalling, attempt.image.Local.Security.FailureDelay)
}
