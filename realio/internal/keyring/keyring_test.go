package keyring

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"odradek/node/env"
)

const (
	password    = "store-secret"
	keyPassword = "key-secret"
)

var quiet = slog.New(slog.DiscardHandler)

// meet has one keyring dial another, and returns what the dialer has learned.
func meet(t *testing.T, dialer, listener env.TLS, host string) (tls.ConnectionState, error) {
	t.Helper()
	d, errD := Open(dialer, quiet)
	l, errL := Open(listener, quiet)
	if err := errors.Join(errD, errL); err != nil {
		t.Fatal(err)
	}
	socket := must(net.Listen("tcp", "127.0.0.1:0"))
	near, far := must(net.Dial("tcp", socket.Addr().String())), must(socket.Accept())
	client, accepted := tls.Client(near, d.Dialing(host)), make(chan error)
	go func() { accepted <- tls.Server(far, l.Accepting()).Handshake() }()
	err := errors.Join(client.Handshake(), <-accepted, near.Close(), far.Close(), socket.Close())
	return client.ConnectionState(), err
}

func TestEveryKindOfKeyStoreServesItsWholeChain(t *testing.T) {
	root := issue("root", nil)
	middle := issue("middle", root)
	leaf, withRSA := issue("host", middle), issue("host", middle, func(h *holder) { h.key = must(rsa.GenerateKey(rand.Reader, 2048)) })
	edwards := issue("host", middle, func(h *holder) { _, h.key, _ = ed25519.GenerateKey(nil) })
	chain, others := leaf.certPEM()+middle.certPEM(), []*x509.Certificate{root.Certificate, middle.Certificate}
	encrypted := block("ENCRYPTED PRIVATE KEY", must(pkcs8.MarshalPrivateKey(leaf.key, []byte(keyPassword), nil)))
	for name, settings := range map[string]env.TLS{
		"JKS":                      {Identity: file(t, jks(password, password, []*holder{leaf, middle}, root), password)},
		"JKS with a key password":  {Identity: file(t, jks(password, keyPassword, []*holder{withRSA, middle}), password), KeyPassword: keyPassword},
		"PKCS12":                   {Identity: file(t, must(pkcs12.Modern.Encode(leaf.key, leaf.Certificate, others, password)), password)},
		"PKCS12 of an older Java":  {Identity: file(t, must(pkcs12.LegacyDES.Encode(withRSA.key, withRSA.Certificate, others, password)), password)},
		"PEM":                      {Identity: file(t, leaf.keyPEM()+chain, "")},
		"PEM in any order":         {Identity: file(t, "Bag Attributes\n"+middle.certPEM()+leaf.certPEM()+leaf.keyPEM(), "")},
		"PEM with CRLF":            {Identity: file(t, strings.ReplaceAll(leaf.keyPEM()+chain, "\n", "\r\n"), "")},
		"PEM, encrypted":           {Identity: file(t, encrypted+chain, ""), KeyPassword: keyPassword},
		"PEM of PKCS1":             {Identity: file(t, block("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(withRSA.key.(*rsa.PrivateKey)))+withRSA.certPEM()+middle.certPEM(), "")},
		"PEM of SEC1":              {Identity: file(t, block("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(leaf.key.(*ecdsa.PrivateKey))))+chain, "")},
		"PEM of Ed25519":           {Identity: file(t, edwards.pem()+middle.certPEM(), "")},
		"PEM on a properties line": {Identity: env.KeyStore{PEM: strings.ReplaceAll(leaf.keyPEM()+chain, "\n", " ")}},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := meet(t, env.TLS{Trust: env.KeyStore{PEM: root.certPEM()}}, settings, "host"); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestEveryKindOfTrustStoreTrustsItsAuthoritiesAlone(t *testing.T) {
	root, other := issue("root", nil), issue("other", nil)
	known, unknown := env.KeyStore{PEM: issue("host", root).pem()}, env.KeyStore{PEM: issue("host", issue("root", nil)).pem()}
	for name, trust := range map[string]env.KeyStore{
		"JKS":                          file(t, jks(password, "", nil, other, root), password),
		"JKS without its password":     file(t, jks(password, "", nil, other, root), ""),
		"JKS with the authority's key": file(t, jks(password, keyPassword, []*holder{root}), password),
		"PKCS12":                       file(t, must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{other.Certificate, root.Certificate}, password)), password),
		"PEM":                          file(t, other.certPEM()+root.certPEM(), ""),
		"DER":                          file(t, root.Raw, ""),
	} {
		t.Run(name, func(t *testing.T) {
			for _, c := range []struct {
				dialer, listener env.KeyStore
				meet             bool
			}{{known, known, true}, {known, unknown, false}, {unknown, known, false}, {env.KeyStore{}, known, false}} {
				if _, err := meet(t, env.TLS{Identity: c.dialer, Trust: trust}, env.TLS{Identity: c.listener, Trust: trust, NeedCertificate: true}, "host"); (err == nil) != c.meet {
					t.Errorf("got %v, want them to meet: %t", err, c.meet)
				}
			}
		})
	}
}

func TestABadStoreIsNamedWithItsFaultAndWithoutASecret(t *testing.T) {
	const wrong = "wrong-secret"
	h := issue("host", nil)
	asJKS, asPKCS12 := jks(password, keyPassword, []*holder{h}), must(pkcs12.Modern.Encode(h.key, h.Certificate, nil, password))
	encrypted := block("ENCRYPTED PRIVATE KEY", must(pkcs8.MarshalPrivateKey(h.key, []byte(keyPassword), nil))) + h.certPEM()
	for _, c := range []struct {
		settings env.TLS
		want     string
	}{
		{env.TLS{Identity: file(t, asJKS, wrong)}, "its password is wrong"},
		{env.TLS{Identity: file(t, asJKS, password)}, "ssl.key.password"},
		{env.TLS{Identity: file(t, asJKS, password), KeyPassword: wrong}, "ssl.key.password"},
		{env.TLS{Identity: file(t, asJKS[:100], password)}, "it is damaged"},
		{env.TLS{Identity: file(t, asPKCS12, wrong)}, "its password is wrong"},
		{env.TLS{Identity: file(t, asPKCS12, "")}, "its password is wrong"},
		{env.TLS{Identity: file(t, encrypted, ""), KeyPassword: wrong}, "ssl.key.password"},
		{env.TLS{Identity: file(t, encrypted, "")}, "ssl.key.password"},
		{env.TLS{Identity: file(t, h.certPEM(), "")}, "it has no private key"},
		{env.TLS{Identity: file(t, h.keyPEM()+issue("host", nil).certPEM(), "")}, "no certificate for its key"},
		{env.TLS{Identity: file(t, issue("host", nil, expired).pem(), "")}, "its certificate for CN=host expired at"},
		{env.TLS{Identity: file(t, block("CERTIFICATE", []byte("x")), "")}, "malformed"},
		{env.TLS{Identity: file(t, wrong, "")}, "it is not JKS, PKCS12 or PEM"},
		{env.TLS{Identity: file(t, "", "")}, "is empty"},
		{env.TLS{Identity: env.KeyStore{Path: t.TempDir()}}, "is not a regular file"},
		{env.TLS{Identity: env.KeyStore{Path: t.TempDir() + "/missing"}}, "no such file"},
		{env.TLS{Identity: env.KeyStore{PEM: wrong}}, "the key store in the settings"},
		{env.TLS{Trust: file(t, jks(password, "", nil, h), wrong)}, "its password is wrong"},
		{env.TLS{Trust: file(t, must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{h.Certificate}, password)), wrong)}, "its password is wrong"},
		{env.TLS{Trust: file(t, h.keyPEM(), "")}, "it has no certificate"},
		{env.TLS{Protocols: "TLSv1.1"}, "ssl.enabled.protocols"},
		{env.TLS{CipherSuites: "TLS_RSA_WITH_RC4_128_SHA"}, "ssl.cipher.suites"},
	} {
		_, err := Open(c.settings, quiet)
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.settings.Identity.Path+c.settings.Trust.Path) || strings.Contains(err.Error(), "-secret") {
			t.Errorf("got %v, want the path and %q", err, c.want)
		}
	}
}

func TestADialerChecksTheHostUnlessItIsToldNotTo(t *testing.T) {
	root := issue("root", nil)
	listed := issue("common", root, func(h *holder) { h.DNSNames, h.IPAddresses = []string{"*.brokers"}, []net.IP{net.IPv4(127, 0, 0, 1)} })
	for _, c := range []struct {
		own           *holder
		host          string
		anyHost, meet bool
	}{
		{listed, "one.brokers", false, true}, {listed, "127.0.0.1", false, true}, {listed, "127.0.0.2", false, false},
		{listed, "common", false, false}, {listed, "common", true, true},
		{issue("common", root), "common", false, true}, {issue("common", root), "other", false, false}, {issue("127.0.0.1", root), "127.0.0.1", false, false},
		{issue("common", nil), "common", true, false},
	} {
		if _, err := meet(t, env.TLS{Trust: env.KeyStore{PEM: root.certPEM()}, AnyHost: c.anyHost}, env.TLS{Identity: env.KeyStore{PEM: c.own.pem()}}, c.host); (err == nil) != c.meet {
			t.Errorf("%v at %s, with any host %t: got %v", c.own.Subject, c.host, c.anyHost, err)
		}
	}
}

func TestTheSettingsChooseTheVersionAndTheSuite(t *testing.T) {
	const suite = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"
	own := env.KeyStore{PEM: issue("host", nil).pem()}
	for settings, want := range map[env.TLS]string{
		{}:                                     "TLS 1.3",
		{Protocols: "TLSv1.1,TLSv1.2"}:         "TLS 1.2",
		{CipherSuites: "TLS_UNKNOWN," + suite}: "TLS 1.2 " + suite,
		{CipherSuites: suite + ",TLS_AES_128_GCM_SHA256"}: "TLS 1.3",
	} {
		settings.Identity = own
		state, err := meet(t, env.TLS{Trust: own}, settings, "host")
		if got := tls.VersionName(state.Version) + " " + tls.CipherSuiteName(state.CipherSuite); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
}

func TestAChangedFileIsTakenUpAndABadOneIsPassedOver(t *testing.T) {
	var log strings.Builder
	store := file(t, issue("first", nil).pem(), "")
	k := must(Open(env.TLS{Identity: store}, slog.New(slog.NewTextHandler(&log, nil))))
	expect := func(want string, warnings int) {
		t.Helper()
		for range 2 { // the second look has no news
			k.reviewed = time.Time{}
			if got := k.Accepting().Certificates[0].Leaf.Subject.CommonName; got != want || strings.Count(log.String(), "level=WARN") != warnings {
				t.Fatalf("it serves %s, want %s after %d warnings:\n%s", got, want, warnings, &log)
			}
		}
	}
	write := func(content string) { must(0, os.WriteFile(store.Path, []byte(content), 0o600)) }

	write(issue("second", nil).pem())
	expect("second", 0)
	write(issue("half", nil).keyPEM())
	expect("second", 1)
	write(issue("expired", nil, expired).pem())
	expect("second", 2)
	must(0, os.Remove(store.Path))
	expect("second", 3)
	write(issue("third", nil).pem())
	expect("third", 3)

	if k.Replace(env.TLS{Identity: file(t, "nonsense", "")}) == nil {
		t.Error("nonsense has replaced the store")
	}
	expect("third", 3)
	must(0, k.Replace(env.TLS{Identity: file(t, issue("fourth", nil).pem(), "")}))
	write(issue("forsaken", nil).pem())
	expect("fourth", 3)
}
