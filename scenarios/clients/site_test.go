package clients

import (
	"crypto/tls"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rig"
)

// password is alice's, for each mechanism that has one.
const password = "alice-secret"

// A site is a broker at which only alice has rights, with a listener for each security protocol.
// Tokens are signed at SASL_SSL, and not at SASL_PLAINTEXT.
type site struct {
	*testing.T
	broker           *rig.Guarded
	authority, alice *certs.Holder
	signer           *certs.Signer
}

// A way is one in which alice gets in. It has a topic of its own.
type way struct{ protocol, mechanism, address, topic string }

func (w way) encrypted() bool { return strings.HasSuffix(w.protocol, "SSL") }

func newSite(t *testing.T) *site {
	t.Parallel()
	authority := certs.NewAuthority(t)
	return &site{T: t, authority: authority, alice: authority.Issue(t, "alice"), signer: certs.NewSigner(t, "one")}
}

// start takes the properties of the broker's stores, or nil for some of PEM.
func (s *site) start(stores []string, properties ...string) *site {
	if stores == nil {
		stores = s.authority.Properties(s.authority.Issue(s, "broker"))
	}
	keySet := filepath.Join(s.TempDir(), "jwks.json")
	write(s.T, keySet, string(s.signer.KeySet(s)))
	for _, property := range certs.TokenProperties("file://" + keySet) {
		properties = append(properties, "listener.name.sasl_ssl."+property)
	}
	s.broker = rig.StartGuarded(s, false, []string{"SSL", "SASL_PLAINTEXT", "SASL_SSL"}, slices.Concat(stores, []string{
		rig.Authorizer, "ssl.client.auth=required", `ssl.principal.mapping.rules=RULE:^CN=([a-z]+),O=Tests$/$1/`,
		"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		"listener.name.sasl_plaintext.plain.sasl.jaas.config=" + rig.JAAS(rig.PlainModule, "user_alice", password),
		"listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config=" + rig.JAAS(rig.OAuthModule, "unsecuredLoginStringClaim_sub", "broker"),
	}, properties)...)
	admin := kadm.NewClient(rig.Client(s, s.broker.Address))
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := admin.AlterUserSCRAMs(bounded(s.T), nil, []kadm.UpsertSCRAM{{User: "alice", Mechanism: mechanism, Iterations: 4096, Password: password}})
		rig.Must(s, errors.Join(err, altered.Error()))
	}
	_, err := admin.CreateACLs(bounded(s.T), kadm.NewACLs().Topics("alice-").ResourcePatternType(kadm.ACLPatternPrefixed).Allow("User:alice").Operations(kadm.OpRead, kadm.OpWrite))
	rig.Must(s, err)
	return s
}

func (s *site) token() string { return s.signer.Sign(s, certs.Claims("alice")) }

// tokenFor returns one that the way's listener takes.
func (s *site) tokenFor(w way) string {
	if w.encrypted() {
		return s.token()
	}
	return certs.Unsigned(s, certs.Claims("alice"))
}

// tlsFor returns nil for a way in plain text.
func (s *site) tlsFor(w way) *tls.Config {
	if !w.encrypted() {
		return nil
	}
	return s.authority.Client(s.alice)
}

// tryWays has a client write the name of each way's topic into it, and return what it has read back: a line for each.
func (s *site) tryWays(client string, knows func(way) bool, visit func([]way) string) {
	s.Helper()
	ways := []way{{protocol: "SSL"}}
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"} {
		ways = append(ways, way{protocol: "SASL_PLAINTEXT", mechanism: mechanism}, way{protocol: "SASL_SSL", mechanism: mechanism})
	}
	ways = slices.DeleteFunc(ways, func(w way) bool { return !knows(w) })
	var want, stored strings.Builder
	for i, w := range ways {
		ways[i].address, ways[i].topic = s.broker.Addresses[w.protocol], strings.Join([]string{"alice", client, w.protocol, w.mechanism}, "-")
		createTopic(s.T, s.broker.Address, ways[i].topic, 1)
		want.WriteString(ways[i].topic + "\n")
	}
	same(s.T, "what "+client+" read", want.String(), visit(ways))
	for _, w := range ways {
		for _, r := range readAll(s.T, s.broker.Address, w.topic) {
			stored.WriteString(string(r.Value) + "\n")
		}
	}
	same(s.T, "what "+client+" stored", want.String(), stored.String())
}

func allWays(way) bool { return true }

// oneByOne makes a visitor of one that takes a single way.
func oneByOne(visit func(way) string) func([]way) string {
	return func(ways []way) string {
		var read strings.Builder
		for _, w := range ways {
			read.WriteString(visit(w) + "\n")
		}
		return read.String()
	}
}
