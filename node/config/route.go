package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/multierr"

	"odradek/node/env"
)

// A Route is how a node or a command gets in at a listener. It holds secrets, and is never logged.
type Route struct {
	Listener string
	Protocol Protocol
	TLS      env.TLS
	Login    Login
}

// A Login is what a route shows for SASL. For OAUTHBEARER a User stands for a token without a signature.
type Login struct {
	Mechanism      Mechanism
	User, Password string
}

func (s scope) routes() (toBrokers, toControllers Route) {
	server := s.server
	if server.IsController && len(server.Voters) <= 1 { // it dials nobody until another broker joins it
		warn := s.warn
		if s.fail = ignore; len(server.Voters) == 1 {
			s.fail = func(key, format string, args ...any) {
				warn(key, format+"; until then no other broker can join this one", args...)
			}
		}
	}
	if name := server.Cluster.InterBrokerListener; name != "" {
		toBrokers = s.listener(name).route(name, "sasl.mechanism.inter.broker.protocol")
	}
	if names := s.get().list(controllersKey); len(names) > 0 {
		return toBrokers, s.listener(names[0]).route(strings.ToUpper(names[0]), "sasl.mechanism.controller.protocol")
	}
	if server.ZooKeeper.Used() {
		return toBrokers, toBrokers
	}
	return toBrokers, Route{Protocol: Plaintext}
}

func (s scope) route(listener, mechanismKey string) Route {
	r := Route{Listener: listener, Protocol: cmp.Or(s.server.protocols[listener], Plaintext)}
	if r.Protocol.TLS() {
		r.TLS = s.tls()
	}
	if !r.Protocol.SASL() {
		return r
	}
	choices := []Mechanism{Mechanism(strings.ToUpper(s.get()(mechanismKey)))}
	if !s.server.isSet(mechanismKey) {
		choices = s.mechanisms()
	} else if !slices.Contains(mechanisms, choices[0]) {
		s.fail(mechanismKey, "%s is not one of %v", quote(string(choices[0])), mechanisms)
		return r
	}
	for _, m := range choices {
		if r.Login = s.mechanism(m).login(m); r.Login.User != "" {
			return r
		}
	}
	if len(choices) > 0 && choices[0] == OAuthBearer {
		s.fail(mechanismKey, "a node does not fetch tokens; let nodes log in at %s by SCRAM or PLAIN", listener)
	} else if len(choices) > 0 {
		s.fail(s.mechanism(choices[0]).place(jaasKey), "needs the username and password with which this node logs in at %s", listener)
	}
	return r
}

func (s scope) login(m Mechanism) Login {
	options := s.module(m)
	if m == OAuthBearer {
		return Login{Mechanism: m, User: options[unsignedUser]}
	}
	if options["password"] == "" {
		return Login{Mechanism: m}
	}
	return Login{m, options["username"], options["password"]}
}

// LoadRoute reads the security.protocol, ssl.* and sasl.* properties of a client. It looks up
// only those that the protocol uses. For OAUTHBEARER with a Password, the Login has the id and
// the secret that the login module names for fetching a token.
func LoadRoute(lookUp func(key string) (value string, set bool)) (_ Route, problems error) {
	s := scope{server: &Server{given: map[string]string{}}, warn: ignore, fail: func(key, format string, args ...any) {
		problems = multierr.Append(problems, fmt.Errorf("%s: %s", key, fmt.Sprintf(format, args...)))
	}}
	read := func(row setting) string {
		raw, set := lookUp(row.name)
		if !set {
			return row.fallback
		}
		value, err := row.parse(raw)
		if s.server.given[row.name] = value; err != nil {
			s.fail(row.name, "%v", err)
		}
		return value
	}
	protocol := *brokerTable.find(protocolKey)
	protocol.name = "security.protocol"
	r := Route{Protocol: Protocol(read(protocol))}
	if r.Protocol.TLS() {
		for _, row := range tlsSettings {
			read(row)
		}
		r.TLS = s.tls()
	}
	if r.Protocol.SASL() {
		m := Mechanism(strings.ToUpper(read(text("sasl.mechanism", "GSSAPI"))))
		if read(*brokerTable.find(jaasKey)); problems == nil {
			r.Login = s.clientLogin(m)
		}
	}
	return r, problems
}

func (s scope) clientLogin(m Mechanism) Login {
	if !slices.Contains(mechanisms, m) {
		s.fail("sasl.mechanism", "%s is not one of %v", quote(string(m)), mechanisms)
		return Login{}
	}
	sound, fail := true, s.fail
	s.fail = func(key, format string, args ...any) { sound = false; fail(key, format, args...) }
	options := s.module(m)
	if m == OAuthBearer && options["clientSecret"] != "" {
		return Login{m, options["clientId"], options["clientSecret"]}
	}
	if sound && m != OAuthBearer && s.login(m).User == "" {
		s.fail(jaasKey, `needs a login module with username="..." and password="..."`)
	}
	if !sound {
		return Login{}
	}
	return s.login(m)
}
