package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/rogpeppe/go-internal/testscript"
	"software.sslmate.com/src/go-pkcs12"
)

const storePassword = "store-s3cret"

type identity struct {
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

// certify writes NAME.jks, NAME.p12 and NAME.pem: the trust stores ca and other-ca,
// and the key stores node, alice, elsewhere (for another host) and expired, all from
// ca, and stranger from other-ca. It sets $EXPIRED to an address that shows the
// expired one, with which a node would not start.
func certify(ts *testscript.TestScript, _ bool, _ []string) {
	loopback, tomorrow := []net.IP{net.IPv4(127, 0, 0, 1)}, time.Now().Add(24*time.Hour)
	authority := x509.Certificate{NotAfter: tomorrow, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	ca, other := issue(ts, "ca", authority, nil), issue(ts, "other-ca", authority, nil)
	stateOf(ts).serving = issue(ts, "node", x509.Certificate{NotAfter: tomorrow, IPAddresses: loopback}, ca)
	issue(ts, "alice", x509.Certificate{NotAfter: tomorrow}, ca)
	issue(ts, "elsewhere", x509.Certificate{NotAfter: tomorrow, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 2)}}, ca)
	issue(ts, "stranger", x509.Certificate{NotAfter: tomorrow}, other)
	expired := issue(ts, "expired", x509.Certificate{NotAfter: time.Now().Add(-time.Hour), IPAddresses: loopback}, ca)
	ts.Setenv("EXPIRED", expired.serve(ts, http.NotFoundHandler()).Listener.Addr().String())
}

// issue makes an authority if there is no signer.
func issue(ts *testscript.TestScript, name string, template x509.Certificate, signer *identity) *identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ts.Check(err)
	template.Subject, template.NotBefore = pkix.Name{CommonName: name}, time.Now().Add(-24*time.Hour)
	if signer == nil {
		signer = &identity{key, &template}
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, signer.certificate, key.Public(), signer.key)
	ts.Check(err)
	issued := &identity{key: key}
	issued.certificate, err = x509.ParseCertificate(der)
	ts.Check(err)
	issued.store(ts, name)
	return issued
}

func (id *identity) store(ts *testscript.TestScript, name string) {
	jks, stored := keystore.New(), keystore.Certificate{Type: "X509", Content: id.certificate.Raw}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.certificate.Raw})
	key, err := x509.MarshalPKCS8PrivateKey(id.key)
	ts.Check(err)
	var p12 []byte
	if id.certificate.IsCA {
		ts.Check(jks.SetTrustedCertificateEntry(name, keystore.TrustedCertificateEntry{Certificate: stored}))
		p12, err = pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{id.certificate}, storePassword)
	} else {
		ts.Check(jks.SetPrivateKeyEntry(name, keystore.PrivateKeyEntry{PrivateKey: key, CertificateChain: []keystore.Certificate{stored}}, []byte(storePassword)))
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
		p12, err = pkcs12.Modern.Encode(id.key, id.certificate, nil, storePassword)
	}
	ts.Check(err)
	var encoded bytes.Buffer
	ts.Check(jks.Store(&encoded, []byte(storePassword)))
	for suffix, data := range map[string][]byte{".jks": encoded.Bytes(), ".p12": p12, ".pem": text} {
		ts.Check(os.WriteFile(ts.MkAbs(name+suffix), data, 0o600))
	}
}

// serve answers by HTTPS on loopback for the rest of the script.
func (id *identity) serve(ts *testscript.TestScript, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // scripts make handshakes fail
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{id.certificate.Raw}, PrivateKey: id.key}}}
	server.StartTLS()
	ts.Defer(server.Close)
	return server
}
