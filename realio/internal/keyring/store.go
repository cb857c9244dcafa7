package keyring

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"odradek/node/env"
)

const maxStoreBytes = 4 << 20

// contents is what a store has. The key is looked for only in one that should have it.
type contents struct {
	key          crypto.PrivateKey
	certificates []*x509.Certificate
}

// ReadFile reads a regular file of a bounded size.
func ReadFile(path string, maxBytes int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if int64(len(data)) > maxBytes {
		return nil, fmt.Errorf("%s is larger than %d bytes", path, maxBytes)
	}
	return data, err
}

// bytesOf returns nil for a store that is not set.
func bytesOf(store env.KeyStore) ([]byte, error) {
	if store.PEM != "" || store.Path == "" {
		return []byte(store.PEM), nil
	}
	data, err := ReadFile(store.Path, maxStoreBytes)
	if err == nil && len(data) == 0 {
		err = fmt.Errorf("%s is empty", store.Path)
	}
	return data, err
}

// A reading is how one store is opened.
type reading struct {
	password, keyPassword string
	wantsKey              bool
}

// decode goes by the bytes and not by the type that is set, as keytool writes PKCS12 into files named .jks.
func (r reading) decode(data []byte) (c contents, err error) {
	defer func() { // the files are the operator's, and the parsers are others'
		if recover() != nil {
			c, err = contents{}, errors.New("it is damaged")
		}
	}()
	const derSequence = 0x30
	switch {
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return r.jks(data)
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return r.pem(data)
	case data[0] == derSequence:
		return r.pkcs12(data)
	}
	return contents{}, errors.New("it is not JKS, PKCS12 or PEM")
}

var (
	errPassword    = errors.New("its password is wrong")
	errKeyPassword = errors.New("the password of its key is wrong; see ssl.key.password")
)

func (r reading) jks(data []byte) (c contents, err error) {
	store := keystore.New(keystore.WithOrderedAliases())
	// As in Java, one without a password is read without a check.
	if err := store.Load(bytes.NewReader(data), []byte(r.password)); err != nil && !strings.Contains(err.Error(), "invalid digest") {
		return c, errors.New("it is damaged")
	} else if err != nil && r.password != "" {
		return c, errPassword
	}
	for _, alias := range store.Aliases() {
		var stored []keystore.Certificate
		switch trusted, notTrusted := store.GetTrustedCertificateEntry(alias); {
		case notTrusted == nil:
			stored = append(stored, trusted.Certificate)
		case r.wantsKey && c.key == nil:
			entry, err := store.GetPrivateKeyEntry(alias, []byte(cmp.Or(r.keyPassword, r.password)))
			if err != nil {
				return c, errKeyPassword
			}
			if c.key, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey); err != nil {
				return c, fmt.Errorf("its key is not RSA, EC or Ed25519: %w", err)
			}
			stored = entry.CertificateChain
		case !r.wantsKey: // Java trusts the certificate of a key too
			chain, _ := store.GetPrivateKeyEntryCertificateChain(alias) // there are only these two kinds
			stored = chain[:min(len(chain), 1)]
		}
		for _, s := range stored {
			if err := c.add(s.Content); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

func (c *contents) add(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	c.certificates = append(c.certificates, certificate)
	return err
}

func (r reading) pkcs12(data []byte) (c contents, err error) {
	if lone, err := x509.ParseCertificate(data); err == nil { // as keytool exports one
		return contents{certificates: []*x509.Certificate{lone}}, nil
	}
	if c.certificates, err = pkcs12.DecodeTrustStore(data, r.password); err == nil {
		return c, nil
	}
	key, first, others, err := pkcs12.DecodeChain(data, r.password)
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return contents{}, errPassword
	case err != nil && !r.wantsKey:
		return contents{}, fmt.Errorf("%w; make it with keytool, or give the certificates as PEM", err)
	}
	return contents{key, append([]*x509.Certificate{first}, others...)}, err
}

// pem takes blocks whose lines have been joined with spaces, as a properties file does.
func (r reading) pem(data []byte) (c contents, err error) {
	parts := strings.Split(strings.ReplaceAll(string(data), `\n`, "\n"), "-----")
	for i := 0; i+2 < len(parts) && err == nil; i++ {
		kind, begins := strings.CutPrefix(parts[i], "BEGIN ")
		if !begins || kind != "CERTIFICATE" && (!r.wantsKey || !strings.HasSuffix(kind, "PRIVATE KEY")) {
			continue
		}
		block, _ := pem.Decode(fmt.Appendf(nil, "-----BEGIN %s-----\n%s\n-----END %[1]s-----\n", kind, strings.Join(strings.Fields(parts[i+1]), "")))
		switch {
		case strings.Contains(parts[i+1], "Proc-Type"):
			err = errors.New("its key is encrypted in OpenSSL's old way; convert it with openssl pkcs8 -topk8")
		case block == nil:
			err = fmt.Errorf("a %s in it is not base64", kind)
		case kind == "CERTIFICATE":
			err = c.add(block.Bytes)
		default:
			c.key, err = r.pemKey(block)
		}
	}
	return c, err
}

func (r reading) pemKey(block *pem.Block) (crypto.PrivateKey, error) {
	switch block.Type {
	case "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(block.Bytes)
	case "ENCRYPTED PRIVATE KEY":
		key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(cmp.Or(r.keyPassword, r.password, " ")))
		if err != nil && strings.Contains(err.Error(), "PBES2") {
			return nil, errors.New("its key is not encrypted by PBES2; convert it with openssl pkcs8 -topk8 -v2 aes256")
		} else if err != nil {
			return nil, errKeyPassword
		}
		return key, nil
	}
	return x509.ParsePKCS8PrivateKey(block.Bytes)
}

// chain returns the key's certificate, and after each the one that has signed it, as far as the store has them.
func (c *contents) chain() (chain []*x509.Certificate, _ error) {
	signer, ok := c.key.(crypto.Signer)
	if !ok {
		return nil, errors.New("it has no private key")
	}
	public, _ := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	next := func(candidate *x509.Certificate) bool {
		if len(chain) == 0 {
			return public != nil && public.Equal(candidate.PublicKey)
		}
		return !slices.ContainsFunc(chain, candidate.Equal) && bytes.Equal(chain[len(chain)-1].RawIssuer, candidate.RawSubject)
	}
	for at := slices.IndexFunc(c.certificates, next); at >= 0; at = slices.IndexFunc(c.certificates, next) {
		chain = append(chain, c.certificates[at])
	}
	if chain == nil {
		return nil, errors.New("it has no certificate for its key")
	}
	return chain, nil
}
