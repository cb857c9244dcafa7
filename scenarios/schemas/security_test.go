package schemas

import (
	"crypto/tls"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/sr"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rig"
)

// A vault is a broker with ACLs, whose registry is locked like one of its listeners.
type vault struct {
	*rig.Guarded
	url       string
	authority *certs.Holder
	admin     *kadm.Client // a super user
}

func startVault(t *testing.T, protocol string, properties ...string) *vault {
	t.Helper()
	address, authority := got(rig.FreeAddress())(t), certs.NewAuthority(t)
	node := rig.StartGuarded(t, false, []string{protocol}, slices.Concat(authority.Properties(authority.Issue(t, "node")),
		[]string{rig.Authorizer, "http.listener=" + address, "http.security.listener.name=" + protocol}, properties)...)
	return &vault{node, "https://" + address, authority, kadm.NewClient(rig.Client(t, node.Address))}
}

func (v *vault) connect(t *testing.T, config *tls.Config, options ...sr.ClientOpt) *sr.Client {
	return connect(t, v.url, append(options, sr.HTTPClient(&http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: config}}))...)
}

func topicRights(user, prefix string, operations ...kadm.ACLOperation) *kadm.ACLBuilder {
	return kadm.NewACLs().Allow("User:" + user).AllowHosts("*").Topics(prefix).ResourcePatternType(kadm.ACLPatternPrefixed).Operations(operations...)
}

func (v *vault) allow(t *testing.T, rights *kadm.ACLBuilder) {
	t.Helper()
	rig.Must(t, got(v.admin.CreateACLs(t.Context(), rights))(t)[0].Err)
}

func (v *vault) setPassword(t *testing.T, user, password string) {
	t.Helper()
	rig.Must(t, got(v.admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: user, Mechanism: kadm.ScramSha512, Iterations: 4096, Password: password}}))(t).Error())
}

func TestPasswordsTokensAndACLs(t *testing.T) {
	t.Parallel()
	signer, keys := certs.NewSigner(t, "one"), filepath.Join(t.TempDir(), "keys.json")
	rig.Must(t, os.WriteFile(keys, signer.KeySet(t), 0o600))
	v := startVault(t, "SASL_SSL", append(certs.TokenProperties("file:"+keys), "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512,OAUTHBEARER",
		"listener.name.sasl_ssl.plain.sasl.jaas.config="+rig.JAAS(rig.PlainModule, "user_bob", "with:colon"))...)
	v.setPassword(t, "alice", "first")
	v.allow(t, topicRights("alice", "orders", kadm.OpWrite))
	v.allow(t, topicRights("bob", "orders", kadm.OpRead))
	ctx, as := t.Context(), func(login ...sr.ClientOpt) *sr.Client { return v.connect(t, v.authority.Client(nil), login...) }
	alice, bob, carol := as(sr.BasicAuth("alice", "first")), as(sr.BasicAuth("bob", "with:colon")), as(sr.BearerToken(signer.Sign(t, certs.Claims("carol"))))

	id := register(t, alice, "orders-value", record("Order"))
	same(t, record("Order"), got(bob.SchemaByID(ctx, id))(t))
	same(t, [2]int{1, 0}, [2]int{len(got(bob.Subjects(ctx))(t)), len(got(carol.Subjects(ctx))(t))})
	_, err := carol.SchemaByID(ctx, id)
	refused(t, err, 40301, "right to describe")
	_, err = bob.RegisterSchema(ctx, "orders-key", record("Key"), -1, -1)
	refused(t, err, 40301, "User:bob lacks")
	_, err = alice.RegisterSchema(ctx, "payments-value", record("Payment"), -1, -1)
	refused(t, err, 40301, "payments")
	refused(t, alice.SetCompatibility(ctx, sr.SetCompatibility{Level: sr.CompatNone})[0].Err, 40301, "User:alice lacks")

	expired := certs.Claims("alice")
	expired.Expiry = jwt.NewNumericDate(time.Now().Add(-time.Hour))
	for words, strangers := range map[string][]*sr.Client{
		"takes a login":         {as()},
		"the password is wrong": {as(sr.BasicAuth("alice", "guess")), as(sr.BasicAuth("bob", "")), as(sr.BasicAuth("ANONYMOUS", ""))},
		"invalid_token": {
			as(sr.BearerToken(signer.Sign(t, expired))), as(sr.BearerToken(certs.Unsigned(t, certs.Claims("alice")))),
			as(sr.BearerToken(certs.NewSigner(t, "one").Sign(t, certs.Claims("alice")))),
		},
	} {
		for _, stranger := range strangers {
			_, err := stranger.Subjects(ctx)
			refused(t, err, 401, words)
		}
	}

	// Connections that are open keep neither a right nor a password.
	rig.Must(t, got(v.admin.DeleteACLs(ctx, topicRights("bob", "orders", kadm.OpRead)))(t)[0].Err)
	_, err = bob.SchemaByID(ctx, id)
	refused(t, err, 40301, "")
	got(alice.Subjects(ctx))(t)
	v.setPassword(t, "alice", "second")
	_, err = alice.Subjects(ctx)
	refused(t, err, 401, "the password is wrong")

	log := v.Log()
	same(t, [3]bool{true, true, false}, [3]bool{strings.Contains(log, "a login has failed"), strings.Contains(log, "principal=User:bob"), strings.Contains(log, "guess")})
}

func TestACertificateNamesItsUser(t *testing.T) {
	t.Parallel()
	v := startVault(t, "SSL", "ssl.client.auth=required", "ssl.principal.mapping.rules=RULE:^CN=([a-z]+),.*$/$1/")
	v.allow(t, topicRights("alice", "orders", kadm.OpWrite))
	as := func(own *certs.Holder) error {
		_, err := v.connect(t, v.authority.Client(own)).RegisterSchema(t.Context(), "orders-value", record("Order"), -1, -1)
		return err
	}
	rig.Must(t, as(v.authority.Issue(t, "alice")))
	refused(t, as(v.authority.Issue(t, "bob")), 40301, "User:bob lacks")
	refused(t, as(v.authority.Issue(t, "4711")), 403, "ssl.principal.mapping.rules")
	if as(nil) == nil || as(certs.NewAuthority(t).Issue(t, "alice")) == nil {
		t.Error("a client without a good certificate was served")
	}
	if _, err := connect(t, strings.Replace(v.url, "https", "http", 1)).Subjects(t.Context()); err == nil {
		t.Error("a client without TLS was served")
	}
}
