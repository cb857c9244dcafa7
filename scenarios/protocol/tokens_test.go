package protocol

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rig"
)

func startWithKeyFile(t *testing.T, keySet []byte, properties ...string) (_ *operator, path string) {
	path = filepath.Join(t.TempDir(), "jwks.json")
	rig.Must(t, os.WriteFile(path, keySet, 0o600))
	return startGuarded(t, false, append(certs.TokenProperties("file://"+path), properties...)...), path
}

// awaitVerdict waits until a token is accepted, or refused, as the keys are read at most once a second.
func (o *operator) awaitVerdict(token string, accepted bool) {
	o.Helper()
	o.must(rig.Await(func() error {
		if err := o.refusal(bearer(token)); accepted {
			return err
		} else if !errors.Is(err, kerr.SaslAuthenticationFailed) {
			return errors.Join(errors.New("it is not refused"), err)
		}
		return nil
	}))
}

func TestATokenIsChecked(t *testing.T) {
	t.Parallel()
	signer := certs.NewSigner(t, "one")
	o, _ := startWithKeyFile(t, signer.KeySet(t))
	topic, good := o.topic(1), certs.Claims("alice")
	o.grant(allow("alice", opWrite, aTopic, topic.Name))
	expect(o.client, "the token's user may write", o.logIn(bearer(signer.Sign(t, good))).writes(topic), true)

	changed := func(change func(*jwt.Claims)) string {
		claims := good
		change(&claims)
		return signer.Sign(t, claims)
	}
	parts, others := strings.Split(signer.Sign(t, good), "."), strings.Split(signer.Sign(t, certs.Claims("bob")), ".")
	for _, c := range []struct{ token, want string }{
		{changed(func(c *jwt.Claims) { c.Audience = jwt.Audience{"another"} }), "is for another audience"},
		{changed(func(c *jwt.Claims) { c.Audience = nil }), "is for another audience"},
		{changed(func(c *jwt.Claims) { c.Issuer = "another" }), "is from another issuer"},
		{changed(func(c *jwt.Claims) { c.Expiry = jwt.NewNumericDate(time.Now().Add(-time.Hour)) }), "has expired"},
		{changed(func(c *jwt.Claims) { c.Expiry = nil }), "no expiry"},
		{changed(func(c *jwt.Claims) { c.NotBefore = c.Expiry }), "is not valid yet"},
		{changed(func(c *jwt.Claims) { c.Subject = "" }), "has no name"},
		{certs.Unsigned(t, good), "is not a JWT that is signed"},
		{parts[0] + "." + others[1] + "." + parts[2], "has a wrong signature"},
		{certs.NewSigner(t, "two").Sign(t, good), "a key that the broker does not have"},
	} {
		if err := o.refusal(bearer(c.token)); !errors.Is(err, kerr.SaslAuthenticationFailed) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a refusal with %q", err, c.want)
		}
		if strings.Contains(o.node.Log(), strings.Split(c.token, ".")[1]) {
			t.Errorf("the log has the token that %s", c.want)
		}
	}
}

func TestASessionEndsWithItsToken(t *testing.T) {
	t.Parallel()
	signer, claims := certs.NewSigner(t, "one"), certs.Claims("alice")
	o, _ := startWithKeyFile(t, signer.KeySet(t), "sasl.oauthbearer.clock.skew.seconds=0")
	var c, renewing *client
	var lifetime time.Duration
	for left := 2 * time.Second; lifetime == 0; left *= 2 { // a busy machine may be too late for the first
		claims.Expiry, c, renewing = jwt.NewNumericDate(time.Now().Add(left)), o.stranger(), o.stranger()
		token := bearer(signer.Sign(t, claims))
		if _, err := renewing.conn.LogIn(token); err == nil {
			lifetime, _ = c.conn.LogIn(token)
		}
		if lifetime > left || left > time.Minute {
			t.Fatalf("a token with %v left has a session of %v", left, lifetime)
		}
	}
	_, err := renewing.conn.LogIn(bearer(signer.Sign(t, certs.Claims("alice"))))
	o.must(err)
	time.Sleep(lifetime)
	c.expectUnserved("after the token's end")
	renewing.expectServed("with a newer token")
}

func TestKeysInAFileAreRotated(t *testing.T) {
	t.Parallel()
	old, next := certs.NewSigner(t, "old"), certs.NewSigner(t, "next")
	o, path := startWithKeyFile(t, old.KeySet(t))
	o.awaitVerdict(old.Sign(t, certs.Claims("alice")), true)
	o.must(os.WriteFile(path, next.KeySet(t), 0o600))
	o.awaitVerdict(next.Sign(t, certs.Claims("alice")), true)
	o.awaitVerdict(old.Sign(t, certs.Claims("alice")), false)
}

func TestKeysAtAURLOutlastItsOutagesAndAreRefreshed(t *testing.T) {
	t.Parallel()
	var published atomic.Pointer[[]byte]
	var failures atomic.Int32
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if document := published.Load(); document != nil {
			_, _ = w.Write(*document)
		} else {
			failures.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(issuer.Close)
	old, next := certs.NewSigner(t, "old"), certs.NewSigner(t, "next")
	token := old.Sign(t, certs.Claims("alice"))

	o := startGuarded(t, false, append(certs.TokenProperties(issuer.URL+"/keys?key=url-secret"), "sasl.oauthbearer.jwks.endpoint.refresh.ms=1000")...)
	o.expectLogged("503 Service Unavailable")
	if err := o.refusal(bearer(token)); err == nil || errors.Is(err, kerr.SaslAuthenticationFailed) {
		t.Errorf("with no keys: got %v, want a closed connection, after which a client tries again", err)
	}
	published.Store(new(old.KeySet(t)))
	o.awaitVerdict(token, true)

	published.Store(nil)
	for before := failures.Load(); failures.Load() == before; time.Sleep(50 * time.Millisecond) {
		o.must(o.refusal(bearer(token)))
	}
	o.must(o.refusal(bearer(token)))

	published.Store(new(next.KeySet(t)))
	o.awaitVerdict(token, false)
	o.awaitVerdict(next.Sign(t, certs.Claims("alice")), true)
	expect(o.client, "the log has the URL's secret", strings.Contains(o.node.Log(), "url-secret"), false)
}
