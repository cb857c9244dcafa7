// Package certs makes the keys, certificates and signed tokens of a test, so that none is
// checked in and none expires there.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"time"
)

// A Holder has a key and a certificate, in memory and in files of PEM.
type Holder struct {
	// Both is a file with the two, as ssl.keystore.location takes it.
	KeyFile, CertificateFile, Both string
	Certificate                    *x509.Certificate

	key *ecdsa.PrivateKey
}

// An Owner is a test, or what stands in for one: it keeps the files, and ends at a failure.
type Owner interface {
	Helper()
	Fatal(args ...any)
	TempDir() string
}

func must(t Owner, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// NewAuthority returns a holder that has signed its own certificate.
func NewAuthority(t Owner) *Holder {
	return issue(t, nil, &x509.Certificate{
		Subject: pkix.Name{CommonName: "authority " + rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
}

// Issue returns a holder named CN=name,O=Tests, good for a client and for a server on loopback unless it is changed.
func (h *Holder) Issue(t Owner, name string, changes ...func(*x509.Certificate)) *Holder {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name, Organization: []string{"Tests"}}, KeyUsage: x509.KeyUsageDigitalSignature,
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	return issue(t, h, template, changes...)
}

// Countersign answers the request for a certificate in a file of PEM, and returns the file of the answer.
func (h *Holder) Countersign(t Owner, requestFile string) string {
	text, err := os.ReadFile(requestFile)
	must(t, err)
	block, _ := pem.Decode(text)
	request, err := x509.ParseCertificateRequest(block.Bytes)
	must(t, err)
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		RawSubject: request.RawSubject, DNSNames: request.DNSNames, IPAddresses: request.IPAddresses, NotBefore: h.Certificate.NotBefore, NotAfter: h.Certificate.NotAfter,
	}, h.Certificate, request.PublicKey, h.key)
	must(t, err)
	must(t, os.WriteFile(requestFile+".der", der, 0o600))
	return requestFile + ".der"
}

// Expired is a change for [Holder.Issue].
func Expired(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Minute) }

func issue(t Owner, signer *Holder, template *x509.Certificate, changes ...func(*x509.Certificate)) *Holder {
	t.Helper()
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	for _, change := range changes {
		change(template)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	if signer == nil {
		signer = &Holder{Certificate: template, key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Certificate, key.Public(), signer.key)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)

	dir := t.TempDir()
	write := func(name string, text []byte) string {
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
		return filepath.Join(dir, name)
	}
	keyText, text := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return &Holder{write("key.pem", keyText), write("certificate.pem", text), write("both.pem", append(keyText, text...)), certificate, key}
}

// Properties gives a broker the certificate of own, and has it trust the authority h.
func (h *Holder) Properties(own *Holder) []string {
	return []string{"ssl.keystore.type=PEM", "ssl.keystore.location=" + own.Both, "ssl.truststore.type=PEM", "ssl.truststore.location=" + h.CertificateFile}
}

// Client trusts the authority h. It shows the certificate of own, unless that is nil, whoever has signed it.
func (h *Holder) Client(own *Holder) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	config.RootCAs.AddCert(h.Certificate)
	if own != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &tls.Certificate{Certificate: [][]byte{own.Certificate.Raw}, PrivateKey: own.key}, nil
		}
	}
	return config
}
