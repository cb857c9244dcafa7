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
	Issuer   Issuer // only a command has one
}

// A Login is what a route shows for SASL. For OAUTHBEARER a User stands for a token without a signature.
type Login struct {
	Mechanism      Mechanism
	User, Password string
}

// An Issuer is where a client gets its tokens for OAUTHBEARER.
type Issuer struct {
	// URL names a file that holds a token, or an endpoint for OAuth's client credentials grant.
	URL                     string
	ClientID, Secret, Scope string
	// Escape says to URL-encode the id and the secret, as RFC 6749 asks and not every endpoint expects.
	Escape bool
	TLS    env.TLS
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

// A lookUp finds a property of a client.
type lookUp = func(key string) (value string, set bool)

// LoadRoute reads the security.protocol, ssl.* and sasl.* properties of a client. It looks up
// only those that the protocol uses. For OAUTHBEARER the route has either an Issuer or a User.
func LoadRoute(find lookUp) (_ Route, problems error) {
	c := newClientScope(find, func(key, format string, args ...any) {
		problems = multierr.Append(problems, fmt.Errorf("%s: %s", key, fmt.Sprintf(format, args...)))
	})
	protocol := *brokerTable.find(protocolKey)
	protocol.name = "security.protocol"
	r := Route{Protocol: Protocol(c.read(protocol))}
	if r.Protocol.TLS() {
		r.TLS = c.readTLS()
	}
	if !r.Protocol.SASL() {
		return r, problems
	}
	m := Mechanism(strings.ToUpper(c.read(text("sasl.mechanism", ""))))
	if !slices.Contains(mechanisms, m) {
		c.fail("sasl.mechanism", "is %s, and %s needs one of %v", cmp.Or(clip(string(m)), "not set"), r.Protocol, mechanisms)
	}
	c.read(*brokerTable.find(jaasKey))
	if problems != nil {
		return r, problems
	}
	options := c.module(m)
	switch r.Login = c.login(m); {
	case problems != nil:
	case m == OAuthBearer:
		if r.Issuer = c.readIssuer(options); r.Issuer.URL == "" && r.Login.User == "" {
			c.fail(issuerKey, "is not set, and %s has no %s for a token without a signature", jaasKey, unsignedUser)
		}
	case r.Login.User == "":
		c.fail(jaasKey, `needs Kafka's %s with username="..." and password="..."`, moduleOf(m))
	}
	return r, problems
}

// A clientScope holds those properties of a client that it has read.
type clientScope struct {
	scope
	find lookUp
}

func newClientScope(find lookUp, fail complaint) clientScope {
	return clientScope{scope{server: &Server{given: map[string]string{}}, warn: ignore, fail: fail}, find}
}

func (c clientScope) read(row setting) string {
	raw, set := c.find(row.name)
	if !set {
		return row.fallback
	}
	value, err := row.parse(raw)
	if err != nil {
		c.fail(row.name, "%v", err)
		return row.fallback
	}
	c.server.given[row.name] = value
	return value
}

func (c clientScope) readTLS() env.TLS {
	for _, row := range tlsSettings {
		c.read(row)
	}
	return c.tls()
}

const issuerKey = "sasl.oauthbearer.token.endpoint.url"

// readIssuer lets a property win over its option in the login module, as Kafka does (KIP-1139).
// The endpoint's TLS has its own ssl.* settings, among those options.
func (c clientScope) readIssuer(options map[string]string) Issuer {
	const prefix = "sasl.oauthbearer."
	i := Issuer{URL: c.read(text(issuerKey, ""))}
	switch scheme, _, _ := strings.Cut(i.URL, ":"); {
	case i.URL == "" || scheme == "file":
		return i
	case scheme != "https" && scheme != "http":
		c.fail(issuerKey, "is no file:, https: or http: URL")
		return i
	}
	either := func(key, option string) string {
		value, _ := c.find(prefix + key)
		return cmp.Or(strings.TrimSpace(value), options[option])
	}
	i.ClientID, i.Secret = either("client.credentials.client.id", "clientId"), either("client.credentials.client.secret", "clientSecret")
	i.Scope, i.Escape = either("scope", "scope"), c.read(boolean(prefix+"header.urlencode", "false")) == "true"
	if i.ClientID == "" || i.Secret == "" {
		c.fail(issuerKey, "needs %sclient.credentials.client.id and .secret, or clientId and clientSecret in %s", prefix, jaasKey)
	}
	option := func(key string) (string, bool) { value, set := options[key]; return value, set }
	i.TLS = newClientScope(option, func(key, format string, args ...any) { c.fail(jaasKey+": "+key, format, args...) }).readTLS()
	return i
}
