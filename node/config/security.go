package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"odradek/node/env"
)

// A Protocol is a value of listener.security.protocol.map.
type Protocol string

// The protocols.
const (
	Plaintext     Protocol = "PLAINTEXT"
	SSL           Protocol = "SSL"
	SASLPlaintext Protocol = "SASL_PLAINTEXT"
	SASLSSL       Protocol = "SASL_SSL"
)

// TLS reports whether its streams are encrypted.
func (p Protocol) TLS() bool { return p == SSL || p == SASLSSL }

// SASL reports whether its clients log in.
func (p Protocol) SASL() bool { return p == SASLPlaintext || p == SASLSSL }

// A Mechanism is a way to log in.
type Mechanism string

// The mechanisms.
const (
	ScramSHA512 Mechanism = "SCRAM-SHA-512"
	ScramSHA256 Mechanism = "SCRAM-SHA-256"
	Plain       Mechanism = "PLAIN"
	OAuthBearer Mechanism = "OAUTHBEARER"
)

var mechanisms = []Mechanism{ScramSHA512, ScramSHA256, Plain, OAuthBearer}

// Security is who may connect to a node and what they may do. It holds secrets, and is never logged.
type Security struct {
	Authorizer    bool     // authorizer.class.name is set
	SuperUsers    []string // super.users
	AllowUnlisted bool     // allow.everyone.if.no.acl.found

	FailureDelay time.Duration // connection.failed.authentication.delay.ms

	// Guards has one for each listener, by name, and with an HTTP listener the [HTTPGuard].
	Guards map[string]*Guard
	// The routes by which this node reaches others.
	ToBrokers, ToControllers Route
}

// A Guard is what one listener asks of its clients.
type Guard struct {
	Protocol Protocol
	TLS      env.TLS

	Mechanisms []Mechanism
	Reauth     map[Mechanism]time.Duration // connections.max.reauth.ms
	MaxBytes   int                         // sasl.server.max.receive.size
	// PlainUsers is the passwords of PLAIN's login module. With none, PLAIN goes by the SCRAM credentials.
	PlainUsers map[string]string
	Tokens     Tokens

	// MaxConnections and ConnectionRate are the listener's own limits.
	MaxConnections, ConnectionRate int

	rules []principalRule
}

// Tokens says which JWTs are good for OAUTHBEARER.
type Tokens struct {
	// KeySet is the URL of their keys. It is empty only where unsigned tokens are asked for.
	KeySet    string
	Refresh   time.Duration
	Audiences []string
	Issuer    string
	UserClaim string
	ClockSkew time.Duration
}

func (s scope) security() Security {
	get, server := s.get(), s.server
	security := Security{
		Authorizer: get.text(authorizerKey) != "", SuperUsers: principals(get.text("super.users")),
		AllowUnlisted: get.boolean("allow.everyone.if.no.acl.found"), FailureDelay: get.duration("connection.failed.authentication.delay.ms"),
		Guards: make(map[string]*Guard, len(server.Listeners)),
	}
	for _, principal := range security.SuperUsers {
		kind, name, _ := strings.Cut(principal, ":")
		if meant := "User:" + strings.TrimSpace(name); principal != meant && strings.EqualFold(strings.TrimSpace(kind), "User") {
			s.warn("super.users", "letter case and spaces count, so %s is not %s", quote(principal), quote(meant))
		}
	}
	const builder = "principal.builder.class"
	if security.Authorizer && get(builder) != server.fallback(builder) {
		s.fail(builder, "this broker cannot load Java classes, so its principals would not be those of the ACLs: use ssl.principal.mapping.rules")
	}
	for _, l := range server.Listeners {
		security.Guards[l.Name] = s.listener(l.Name).guard(cmp.Or(server.protocols[l.Name], Plaintext))
	}
	if server.HTTP.Used() {
		security.Guards[HTTPGuard] = s.httpGuard(*security.Guards[server.HTTP.Like])
	}
	security.ToBrokers, security.ToControllers = s.routes()
	return security
}

func (s scope) guard(protocol Protocol) *Guard {
	get, g := s.get(), &Guard{Protocol: protocol, MaxConnections: s.own("max.connections"), ConnectionRate: s.own("max.connection.creation.rate")}
	if protocol.TLS() {
		if g.TLS = s.tls(); g.TLS.Identity.Path+g.TLS.Identity.PEM == "" {
			s.fail(s.place("ssl.keystore.location"), "is not set, and a listener with TLS needs a key and a certificate")
		}
		// Kafka asks the clients of SASL_SSL only if the listener itself says so (KIP-684).
		if key := s.key("ssl.client.auth"); protocol == SSL || key != "ssl.client.auth" {
			g.TLS.AskCertificate, g.TLS.NeedCertificate = s.server.value(key) != "none", s.server.value(key) == "required"
		}
		g.rules, _ = parseRules(get.text("ssl.principal.mapping.rules")) // it has been checked
	}
	if !protocol.SASL() {
		return g
	}
	g.Mechanisms, g.Reauth, g.MaxBytes = s.mechanisms(), map[Mechanism]time.Duration{}, get.integer("sasl.server.max.receive.size")
	for _, m := range g.Mechanisms {
		switch own := s.mechanism(m); m {
		case Plain:
			g.PlainUsers = own.plainUsers()
		case OAuthBearer:
			g.Tokens = own.tokens()
		}
		g.Reauth[m] = s.mechanism(m).get().duration(reauthKey)
	}
	return g
}

// own reads a limit that a listener does not inherit.
func (s scope) own(name string) int {
	if s.key(name) == name {
		return Unlimited
	}
	return s.get().integer(name)
}

func (s scope) tls() env.TLS {
	get := s.get()
	for _, name := range []string{"ssl.keystore.type", "ssl.truststore.type"} {
		if _, err := choose(get(name), []string{"JKS", "PKCS12", "PEM"}); err != nil {
			s.fail(s.key(name), "%v", err)
		}
	}
	key, chain := s.secret("ssl.keystore.key"), s.secret("ssl.keystore.certificate.chain")
	if (key == "") != (chain == "") {
		s.fail(s.place("ssl.keystore.key"), "goes together with ssl.keystore.certificate.chain")
	}
	return env.TLS{
		Identity:    env.KeyStore{Path: get.text("ssl.keystore.location"), Password: s.secret("ssl.keystore.password"), PEM: strings.TrimSpace(key + "\n" + chain)},
		Trust:       env.KeyStore{Path: get.text("ssl.truststore.location"), Password: s.secret("ssl.truststore.password"), PEM: s.secret("ssl.truststore.certificates")},
		KeyPassword: s.secret("ssl.key.password"), AnyHost: get.text("ssl.endpoint.identification.algorithm") == "",
		Protocols: get.text("ssl.enabled.protocols"), CipherSuites: get.text("ssl.cipher.suites"),
	}
}

func (s scope) mechanisms() (enabled []Mechanism) {
	var absent []string
	for _, name := range s.get().list(mechanismsKey) {
		if m := Mechanism(strings.ToUpper(name)); !slices.Contains(mechanisms, m) {
			absent = append(absent, quote(name))
		} else if !slices.Contains(enabled, m) {
			enabled = append(enabled, m)
		}
	}
	if len(enabled) == 0 {
		s.fail(s.key(mechanismsKey), "a listener with SASL needs some of %v; this release has no Kerberos", mechanisms)
	} else if len(absent) > 0 {
		s.warn(s.key(mechanismsKey), "this release lacks %s, which clients are not offered", strings.Join(absent, ", "))
	}
	return enabled
}

// module returns the options of a mechanism's login module. One for another mechanism is
// passed over where several share the key.
func (s scope) module(m Mechanism) map[string]string {
	module, _ := parseJAAS(s.secret(jaasKey)) // it has been checked
	if module.class == moduleOf(m) {
		return module.options
	}
	if key := s.key(jaasKey); module.class != "" && (len(s.prefixes) == 0 || key == s.prefixes[0]+jaasKey) {
		s.fail(key, "%s needs Kafka's %s", m, moduleOf(m))
	}
	return nil
}

func (s scope) plainUsers() map[string]string {
	options, users := s.module(Plain), map[string]string{}
	for _, option := range slices.Sorted(maps.Keys(options)) {
		if user, ok := strings.CutPrefix(option, "user_"); ok {
			users[user] = options[option]
		}
	}
	return users
}

// unsignedUser is the option by which Kafka's own default is known to be wanted.
const unsignedUser = "unsecuredLoginStringClaim_sub"

func (s scope) tokens() Tokens {
	const prefix = "sasl.oauthbearer."
	get := s.get()
	t := Tokens{
		KeySet: get.text(keySetKey), Refresh: max(get.duration(prefix+"jwks.endpoint.refresh.ms"), time.Second),
		Audiences: get.list(prefix + "expected.audience"), Issuer: get.text(prefix + "expected.issuer"),
		UserClaim: cmp.Or(get.text(prefix+"sub.claim.name"), "sub"), ClockSkew: time.Duration(get.long(prefix+"clock.skew.seconds")) * time.Second,
	}
	switch scheme, _, _ := strings.Cut(t.KeySet, ":"); {
	case t.KeySet == "" && s.module(OAuthBearer)[unsignedUser] != "" && !s.server.isSet(s.key("sasl.server.callback.handler.class")):
		s.warn(s.key(jaasKey), "has %s and there is no %s, so tokens are not signed and anyone can be any user", unsignedUser, keySetKey)
	case t.KeySet == "":
		s.fail(s.place(keySetKey), "is not set, and OAUTHBEARER needs the keys that sign its tokens")
	case scheme != "file" && scheme != "https" && scheme != "http":
		s.fail(s.key(keySetKey), "is no file:, https: or http: URL")
	case len(t.Audiences) == 0 && !get.boolean(prefix+"allow.unverified.audience"):
		s.fail(s.place(prefix+"expected.audience"), "is not set, so a token for any other service would do; to accept that, set %sallow.unverified.audience=true", prefix)
	case t.Issuer == "" && !get.boolean(prefix+"allow.unverified.issuer"):
		s.fail(s.place(prefix+"expected.issuer"), "is not set; to accept that, set %sallow.unverified.issuer=true", prefix)
	}
	return t
}
