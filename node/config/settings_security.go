package config

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	authorizerKey = "authorizer.class.name"
	jaasKey       = "sasl.jaas.config"
	mechanismsKey = "sasl.enabled.mechanisms"
	reauthKey     = "connections.max.reauth.ms"
	keySetKey     = "sasl.oauthbearer.jwks.endpoint.url"
	protocolKey   = "security.inter.broker.protocol"
	overridesKey  = "max.connections.per.ip.overrides"
)

// accessSettings hold for the whole node.
var accessSettings = marked(inEffect,
	text(authorizerKey, "").checked(knownAuthorizer).
		means("Kafka's StandardAuthorizer or AclAuthorizer, with its package, turns ACLs on."),
	text("super.users", "").unlisted().checked(principalList).
		means("The principals that may do everything, with semicolons between them. The nodes' own must be among them."),
	boolean("allow.everyone.if.no.acl.found", "false").unlisted().
		means("Whether a resource that no ACL names is open to all."),
	text(protocolKey, "PLAINTEXT").oneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL").
		means("Names the listener between brokers by its protocol, in place of inter.broker.listener.name."),
	text("sasl.mechanism.inter.broker.protocol", "GSSAPI").
		means("How a node logs in to other brokers. If it is not set, by the listener's first mechanism that has a username."),
	text("sasl.mechanism.controller.protocol", "GSSAPI").
		means("The same for the controllers."),
	integer("connection.failed.authentication.delay.ms", "100").atLeast(0).
		means("How long a failed login waits for its answer."),
)

// saslSettings may each be given to one listener, or to one mechanism of it.
var saslSettings = marked(inEffect,
	list(mechanismsKey, "GSSAPI").
		means("Some of SCRAM-SHA-512, SCRAM-SHA-256, PLAIN and OAUTHBEARER. There is no GSSAPI."),
	password(jaasKey).checked(wellFormedJAAS).
		means("A login module, with the node's own username and password, and for PLAIN the users."),
	long(reauthKey, "0").
		means("A client must log in again within this time. Zero is never."),
	integer("sasl.server.max.receive.size", "524288").
		means("The largest request before a client has logged in."),
	text(keySetKey, null).
		means("Where the keys that sign tokens are: a file:, https: or http: URL."),
	long("sasl.oauthbearer.jwks.endpoint.refresh.ms", "3600000").
		means("How often they are read again. A token with an unknown key makes it sooner."),
	list("sasl.oauthbearer.expected.audience", "").
		means("A token must be for one of these."),
	text("sasl.oauthbearer.expected.issuer", null).
		means("A token must be from this issuer."),
	boolean("sasl.oauthbearer.allow.unverified.audience", "false").
		means("Whether the audience may be left unset."),
	boolean("sasl.oauthbearer.allow.unverified.issuer", "false").
		means("Whether the issuer may be left unset."),
	text("sasl.oauthbearer.sub.claim.name", "sub").
		means("The claim that has the user's name."),
	integer("sasl.oauthbearer.clock.skew.seconds", "30").
		means("How far the issuer's clock may be from the node's."),
)

// tlsSettings may each be given to one listener.
var tlsSettings = marked(inEffect,
	text("ssl.keystore.location", null).
		means("The file with the node's private key and its chain of certificates."),
	password("ssl.keystore.password").
		means("Its password."),
	password("ssl.key.password").
		means("The password of the key, if that is another."),
	text("ssl.keystore.type", "JKS").
		means("JKS, PKCS12 or PEM. A file is read as whichever it is."),
	password("ssl.keystore.key").
		means("In place of a file, the key as PEM."),
	password("ssl.keystore.certificate.chain").
		means("With it, the chain as PEM."),
	text("ssl.truststore.location", null).
		means("The file with the authorities that peers' certificates must come from. By default they are the system's."),
	password("ssl.truststore.password").
		means("Its password."),
	text("ssl.truststore.type", "JKS").
		means("As for the key store."),
	password("ssl.truststore.certificates").
		means("In place of a file, the authorities as PEM."),
	text("ssl.client.auth", "none").oneOf("required", "requested", "none").
		means("Whether clients show a certificate. For SASL_SSL it counts only with the listener's prefix."),
	text("ssl.principal.mapping.rules", "DEFAULT").checked(wellFormedRules).
		means("How a certificate's subject becomes a user's name."),
	text("ssl.endpoint.identification.algorithm", "https").
		means("If it is empty, a node does not compare another's certificate with its host name."),
	list("ssl.enabled.protocols", "TLSv1.2,TLSv1.3").
		means("The versions of TLS. Older ones than these two are never used."),
	list("ssl.cipher.suites", "").
		means("The suites that TLS 1.2 may use. TLS 1.3 always has its three."),
)

// connectionSettings may each be given to one listener, which then has that limit beside the node's.
var connectionSettings = marked(inEffect,
	integer("max.connections", maxInt).atLeast(0).
		means("A connection beyond this many is closed."),
	integer("max.connection.creation.rate", maxInt).atLeast(0).
		means("Connections beyond this many in a second are made to wait."),
)

// quotaSettings hold for the whole node.
var quotaSettings = marked(inEffect,
	integer("max.connections.per.ip", maxInt).atLeast(0).
		means("A connection beyond this many from one address is closed."),
	text(overridesKey, "").checked(func(value string) error { _, err := parseAddressCounts(value); return err }).
		means("Other limits for some addresses, each as address:count. Host names are not looked up."),
	integer("quota.window.size.seconds", "1").atLeast(1).
		means("A client that has been idle may use this many seconds of its quota at once."),
	integer("replication.quota.window.size.seconds", "1").atLeast(1).
		means("The same for the two throttles."),
	long("leader.replication.throttled.rate", maxLong).atLeast(0).unlisted().
		means("The bytes a second that this broker sends from throttled replicas."),
	long("follower.replication.throttled.rate", maxLong).atLeast(0).unlisted().
		means("The bytes a second that it fetches for throttled replicas."),
)

// otherSecuritySettings govern Kerberos, delegation tokens, and a broker that fetches tokens for itself.
var otherSecuritySettings = marked(inert,
	long("delegation.token.expiry.check.interval.ms", "3600000").atLeast(1),
	long("delegation.token.expiry.time.ms", "86400000").atLeast(1),
	long("delegation.token.max.lifetime.ms", "604800000").atLeast(1),
	password("delegation.token.secret.key"),
	text("sasl.kerberos.kinit.cmd", "/usr/bin/kinit"),
	long("sasl.kerberos.min.time.before.relogin", "60000"),
	list("sasl.kerberos.principal.to.local.rules", "DEFAULT"),
	text("sasl.kerberos.service.name", null),
	double("sasl.kerberos.ticket.renew.jitter", "0.05"),
	double("sasl.kerberos.ticket.renew.window.factor", "0.8"),
	integer("sasl.login.connect.timeout.ms", null),
	integer("sasl.login.read.timeout.ms", null),
	short("sasl.login.refresh.buffer.seconds", "300"),
	short("sasl.login.refresh.min.period.seconds", "60"),
	double("sasl.login.refresh.window.factor", "0.8"),
	double("sasl.login.refresh.window.jitter", "0.05"),
	long("sasl.login.retry.backoff.max.ms", "10000"),
	long("sasl.login.retry.backoff.ms", "100"),
	text("sasl.oauthbearer.assertion.algorithm", "RS256").oneOf("ES256", "RS256"),
	text("sasl.oauthbearer.assertion.claim.aud", null),
	integer("sasl.oauthbearer.assertion.claim.exp.seconds", "300").between(0, 86400),
	text("sasl.oauthbearer.assertion.claim.iss", null),
	boolean("sasl.oauthbearer.assertion.claim.jti.include", "false"),
	integer("sasl.oauthbearer.assertion.claim.nbf.seconds", "60").between(0, 3600),
	text("sasl.oauthbearer.assertion.claim.sub", null),
	text("sasl.oauthbearer.assertion.file", null),
	text("sasl.oauthbearer.assertion.private.key.file", null),
	password("sasl.oauthbearer.assertion.private.key.passphrase"),
	text("sasl.oauthbearer.assertion.template.file", null),
	text("sasl.oauthbearer.client.credentials.client.id", null),
	password("sasl.oauthbearer.client.credentials.client.secret"),
	long("sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms", "10000"),
	long("sasl.oauthbearer.jwks.endpoint.retry.backoff.ms", "100"),
	text("sasl.oauthbearer.scope", null),
	text("sasl.oauthbearer.scope.claim.name", "scope"),
	text("sasl.oauthbearer.token.endpoint.url", null),
	boolean("ssl.allow.dn.changes", "false"),
	boolean("ssl.allow.san.changes", "false"),
	text("ssl.protocol", "TLSv1.3"),
)

func knownAuthorizer(class string) error {
	const standard = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
	if class != "" && class != standard && class != "kafka.security.authorizer.AclAuthorizer" {
		return fmt.Errorf("this broker cannot load Java classes: use %s", standard)
	}
	return nil
}

func principalList(value string) error {
	for _, principal := range principals(value) {
		if !strings.Contains(principal, ":") {
			return fmt.Errorf("%s is no principal: write %s", quote(principal), quote("User:"+principal))
		}
		if strings.Contains(strings.ReplaceAll(principal, " ", ""), ",User:") {
			return fmt.Errorf("%s has a comma where a semicolon must be", quote(principal))
		}
	}
	return nil
}

func principals(value string) (all []string) {
	for principal := range strings.SplitSeq(value, ";") {
		if principal = strings.TrimSpace(principal); principal != "" {
			all = append(all, principal)
		}
	}
	return all
}

func parseAddressCounts(value string) (map[string]int, error) {
	counts := map[string]int{}
	for _, item := range items(value) {
		colon := strings.LastIndexByte(item, ':')
		count, err := strconv.ParseUint(strings.TrimSpace(item[colon+1:]), 10, 31)
		if colon < 0 || err != nil {
			return nil, fmt.Errorf("%s is not address:count", quote(item))
		}
		counts[CanonicalHost(strings.TrimSpace(item[:colon]))] = int(count)
	}
	return counts, nil
}
