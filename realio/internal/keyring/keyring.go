package keyring

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"odradek/node/env"
)

// reviewInterval is the least between two looks at the files.
const reviewInterval = time.Second

// A Keyring implements [env.Keyring].
type Keyring struct {
	log *slog.Logger

	mu              sync.Mutex
	settings        env.TLS
	identity, trust []byte // as they were last read, whether or not they were good
	reviewed        time.Time
	config          *tls.Config // for accepting; never changed
}

// Open returns the keyring of some settings. It logs when their files change.
func Open(settings env.TLS, log *slog.Logger) (*Keyring, error) {
	k := &Keyring{log: log}
	return k, k.Replace(settings)
}

// Replace implements [env.Keyring].
func (k *Keyring) Replace(settings env.TLS) error {
	identity, trust, err := read(settings)
	if err != nil {
		return err
	}
	config, err := configure(settings, identity, trust)
	if err == nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.settings, k.identity, k.trust, k.config, k.reviewed = settings, identity, trust, config, time.Now()
	}
	return err
}

func read(settings env.TLS) (identity, trust []byte, err error) {
	if identity, err = bytesOf(settings.Identity); err != nil {
		return nil, nil, fmt.Errorf("ssl.keystore.location: %w", err)
	}
	if trust, err = bytesOf(settings.Trust); err != nil {
		return nil, nil, fmt.Errorf("ssl.truststore.location: %w", err)
	}
	return identity, trust, nil
}

// current compares the bytes and not the times, which a copy or a new symbolic link may keep.
func (k *Keyring) current() (*tls.Config, env.TLS) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.reviewed) < reviewInterval {
		return k.config, k.settings
	}
	k.reviewed = time.Now()
	identity, trust, err := read(k.settings)
	if bytes.Equal(identity, k.identity) && bytes.Equal(trust, k.trust) {
		return k.config, k.settings
	}
	var config *tls.Config
	if k.identity, k.trust = identity, trust; err == nil {
		config, err = configure(k.settings, identity, trust)
	}
	if err == nil {
		k.config = config
		k.log.Info("read a changed store of keys or certificates", "keystore", k.settings.Identity.Path, "truststore", k.settings.Trust.Path)
	} else {
		k.log.Warn("keeping the last key and certificates, as the changed ones cannot be used", "error", err)
	}
	return k.config, k.settings
}

func configure(settings env.TLS, identity, trust []byte) (*tls.Config, error) {
	// A resumed session would outlast the withdrawal of an authority.
	config := &tls.Config{SessionTicketsDisabled: true, DynamicRecordSizingDisabled: true}
	if len(identity) > 0 {
		own, err := certificateOf(settings, identity)
		if err != nil {
			return nil, fmt.Errorf("the key store %s: %w", nameOf(settings.Identity), err)
		}
		config.Certificates = []tls.Certificate{own}
	}
	if len(trust) > 0 {
		c, err := reading{password: settings.Trust.Password}.decode(trust)
		if err == nil && len(c.certificates) == 0 {
			err = errors.New("it has no certificate")
		}
		if err != nil {
			return nil, fmt.Errorf("the trust store %s: %w", nameOf(settings.Trust), err)
		}
		config.RootCAs = x509.NewCertPool()
		for _, authority := range c.certificates {
			config.RootCAs.AddCert(authority)
		}
	}
	if settings.SelfTrusting && len(config.Certificates) > 0 {
		if err := checkTrusted(config.Certificates[0], config.RootCAs); err != nil {
			return nil, fmt.Errorf("the trust store does not accept the key store %s, so other nodes would not: %w", nameOf(settings.Identity), err)
		}
	}
	if config.ClientCAs = config.RootCAs; settings.NeedCertificate {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	} else if settings.AskCertificate {
		config.ClientAuth = tls.VerifyClientCertIfGiven
	}
	return config, restrict(config, settings)
}

func checkTrusted(own tls.Certificate, authorities *x509.CertPool) error {
	others := x509.NewCertPool()
	for _, der := range own.Certificate[1:] {
		certificate, _ := x509.ParseCertificate(der) // it has been parsed before
		others.AddCert(certificate)
	}
	_, err := own.Leaf.Verify(x509.VerifyOptions{Roots: authorities, Intermediates: others})
	return err
}

func nameOf(store env.KeyStore) string {
	if store.PEM != "" {
		return "in the settings"
	}
	return store.Path
}

func certificateOf(settings env.TLS, data []byte) (own tls.Certificate, _ error) {
	c, err := reading{settings.Identity.Password, settings.KeyPassword, true}.decode(data)
	if err != nil {
		return own, err
	}
	chain, err := c.chain()
	if err != nil {
		return own, err
	}
	if own.PrivateKey, own.Leaf = c.key, chain[0]; time.Now().After(own.Leaf.NotAfter) {
		return own, fmt.Errorf("its certificate for %s expired at %s", Subject(own.Leaf), own.Leaf.NotAfter.Format(time.RFC3339))
	}
	for _, certificate := range chain {
		own.Certificate = append(own.Certificate, certificate.Raw)
	}
	return own, nil
}

func restrict(config *tls.Config, settings env.TLS) error {
	protocols := strings.Split(cmp.Or(settings.Protocols, "TLSv1.2,TLSv1.3"), ",")
	config.MinVersion, config.MaxVersion = tls.VersionTLS13, tls.VersionTLS12
	if slices.Contains(protocols, "TLSv1.2") {
		config.MinVersion = tls.VersionTLS12
	}
	if slices.Contains(protocols, "TLSv1.3") {
		config.MaxVersion = tls.VersionTLS13
	}
	if config.MinVersion > config.MaxVersion {
		return errors.New("ssl.enabled.protocols has neither TLSv1.2 nor TLSv1.3")
	}
	if settings.CipherSuites == "" {
		return nil
	}
	// As in Java, a version none of whose suites is listed is not spoken.
	listed, versions := strings.Split(settings.CipherSuites, ","), []uint16{}
	for _, suite := range tls.CipherSuites() {
		if version := slices.Max(suite.SupportedVersions); slices.Contains(listed, suite.Name) && version >= config.MinVersion && version <= config.MaxVersion {
			config.CipherSuites, versions = append(config.CipherSuites, suite.ID), append(versions, version)
		}
	}
	if len(versions) == 0 {
		return errors.New("ssl.cipher.suites has none that is safe, known to this release, and of an enabled protocol")
	}
	config.MinVersion, config.MaxVersion = slices.Min(versions), slices.Max(versions)
	return nil
}

// Accepting returns the configuration for a handshake at a listener.
func (k *Keyring) Accepting() *tls.Config {
	config, _ := k.current()
	return config
}

// Dialing returns that for one with a host.
func (k *Keyring) Dialing(host string) *tls.Config {
	accepting, settings := k.current()
	config := accepting.Clone()
	// The check is only moved: Go's own knows no way to skip the host's name alone.
	config.ServerName, config.InsecureSkipVerify = host, true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		leaf, others := state.PeerCertificates[0], x509.NewCertPool()
		for _, certificate := range state.PeerCertificates[1:] {
			others.AddCert(certificate)
		}
		if _, err := leaf.Verify(x509.VerifyOptions{Roots: config.RootCAs, Intermediates: others}); err != nil || settings.AnyHost {
			return err
		}
		return checkHost(leaf, host)
	}
	return config
}
