package broker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/auth"
	"odradek/node/internal/kafka"
	"odradek/node/internal/warden"
)

func (c *connection) saslHandshake(req *kmsg.SASLHandshakeRequest) {
	l, guard, mechanism, resp := &c.login, c.guard(), config.Mechanism(req.Mechanism), kmsg.NewPtrSASLHandshakeResponse()
	for _, m := range guard.Mechanisms {
		resp.SupportedMechanisms = append(resp.SupportedMechanisms, string(m))
	}
	switch {
	case !guard.Protocol.SASL():
		resp.ErrorCode = int16(kafka.IllegalSASLState)
		c.logRequest("a client wants to log in at a listener without SASL", &c.header)
		c.reply(resp)
	case l.exchange != nil || l.identity != nil && (req.Version == 0 || mechanism != l.identity.Mechanism):
		resp.ErrorCode = int16(kafka.IllegalSASLState)
		c.turnAway(errors.New("a second handshake is out of turn, or names another mechanism"), resp)
	case !slices.Contains(guard.Mechanisms, mechanism):
		resp.ErrorCode = int16(kafka.UnsupportedSASLMechanism)
		c.turnAway(fmt.Errorf("the mechanism %q is not one of %v", clip(req.Mechanism), guard.Mechanisms), resp)
	default:
		l.exchange, l.bare, l.due = &auth.Exchange{Mechanism: mechanism}, req.Version == 0, min(l.due, c.env.Clock.Now().Add(loginTime))
		c.reply(resp)
	}
}

func (c *connection) saslAuthenticate(req *kmsg.SASLAuthenticateRequest) {
	if c.login.exchange != nil {
		c.authenticate(req.SASLAuthBytes)
		return
	}
	err, resp := kafka.IllegalSASLState.Errorf("SaslAuthenticate must follow a SaslHandshake, at a listener with SASL."), kmsg.NewPtrSASLAuthenticateResponse()
	if resp.ErrorCode, resp.ErrorMessage = err.Wire(); c.guard().Protocol.SASL() {
		c.turnAway(err, resp)
	} else {
		c.reply(resp)
	}
}

// bareToken is the row for the frames that follow a handshake of version 0.
var bareToken = api{key: kmsg.SASLAuthenticate, rule: public}

// A loginStep is a client's message, which may be waiting for the keys of its token.
type loginStep struct {
	message []byte
	keys    warden.KeysWanted
}

func (c *connection) authenticate(message []byte) {
	step := &loginStep{message: slices.Clone(message)}
	if tokens := &c.guard().Tokens; c.login.exchange.Mechanism == config.OAuthBearer && tokens.KeySet != "" {
		step.keys = warden.KeysWanted{From: c.env.Mail.Self(), Tokens: tokens, KeyID: auth.KeyID(message)}
		c.away++
		c.env.Mail.Send(c.broker.warden, &step.keys)
	}
	c.await(step)
}

func (s *loginStep) finish(c *connection) {
	if s.keys.Tokens != nil && s.keys.Keys == nil { // clients give up on a refusal, and this may pass
		c.fail(&c.header, errors.New("the node has no keys to check a token with"))
		return
	}
	realm, bare, resp := c.realm(), c.login.bare, kmsg.NewPtrSASLAuthenticateResponse()
	realm.Keys = s.keys.Keys
	reply, identity, err := c.login.exchange.Step(realm, s.message)
	if resp.SASLAuthBytes = reply; identity != nil {
		lifetime, refusal := c.loggedIn(identity)
		resp.SessionLifetimeMillis, err = lifetime.Milliseconds(), refusal
	}
	switch failure, failed := errors.AsType[*auth.Failure](err); {
	case failed && bare:
		c.turnAway(err, nil)
	case failed:
		c.turnAway(err, &kmsg.SASLAuthenticateResponse{ErrorCode: int16(kafka.SASLAuthenticationFailed), ErrorMessage: &failure.Told})
	case err != nil:
		c.fail(&c.header, err)
	case bare:
		c.out.Token(reply)
	default:
		c.reply(resp)
	}
}
