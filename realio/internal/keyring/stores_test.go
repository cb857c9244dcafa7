package keyring

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"

	"odradek/node/env"
)

// This file makes what the tests read.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type holder struct {
	key crypto.Signer
	*x509.Certificate
}

// issue returns a holder that may sign others. Without a signer it signs itself.
func issue(name string, signer *holder, changes ...func(*holder)) *holder {
	h := &holder{must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}}
	for _, change := range changes {
		change(h)
	}
	if signer == nil {
		signer = h
	}
	h.Certificate = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, h.Certificate, signer.Certificate, h.key.Public(), signer.key))))
	return h
}

func expired(h *holder) { h.NotAfter = time.Now().Add(-time.Minute) }

func block(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func (h *holder) keyDER() []byte  { return must(x509.MarshalPKCS8PrivateKey(h.key)) }
func (h *holder) keyPEM() string  { return block("PRIVATE KEY", h.keyDER()) }
func (h *holder) certPEM() string { return block("CERTIFICATE", h.Raw) }
func (h *holder) pem() string     { return h.keyPEM() + h.certPEM() }

// jks has the key of own with its chain, unless that is empty, and trusts the others.
func jks(password, keyPassword string, own []*holder, trusted ...*holder) string {
	store, entry := keystore.New(), keystore.PrivateKeyEntry{}
	for _, h := range own {
		entry.CertificateChain = append(entry.CertificateChain, keystore.Certificate{Type: "X509", Content: h.Raw})
	}
	if len(own) > 0 {
		entry.PrivateKey = own[0].keyDER()
		must(0, store.SetPrivateKeyEntry("own", entry, []byte(keyPassword)))
	}
	for _, h := range trusted {
		must(0, store.SetTrustedCertificateEntry(h.Subject.CommonName, keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X509", Content: h.Raw}}))
	}
	var data bytes.Buffer
	must(0, store.Store(&data, []byte(password)))
	return data.String()
}

func file[Content string | []byte](t *testing.T, content Content, password string) env.KeyStore {
	path := filepath.Join(t.TempDir(), "store")
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return env.KeyStore{Path: path, Password: password}
}
