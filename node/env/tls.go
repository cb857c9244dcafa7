package env

import "errors"

// ErrHandshake is in the error of a stream whose two ends could not agree on TLS.
var ErrHandshake = errors.New("the TLS handshake failed")

// A SecureNetwork is a [Network] that has TLS, which a simulated one has not.
type SecureNetwork interface {
	// OpenKeyring reads the stores, and says what is wrong with them.
	OpenKeyring(TLS) (Keyring, error)
	// ListenTLS and DialTLS are Listen and Dial with TLS. Their connections are [Certified].
	ListenTLS(address string, keys Keyring) (Listener, error)
	DialTLS(address string, keys Keyring) Conn
}

// OpenKeyring fails for a network that is no [SecureNetwork].
func OpenKeyring(n Network, settings TLS) (Keyring, error) {
	if secure, ok := n.(SecureNetwork); ok {
		return secure.OpenKeyring(settings)
	}
	return nil, errors.New("this network has no TLS")
}

// A Web is a [Network] that can read a document.
type Web interface {
	// Fetch gets at most 1 MiB from a file:, https: or http: URL, and mails the caller [Fetched].
	Fetch(url string)
}

// TLS is Kafka's ssl.* settings for one end of a stream. It holds secrets, and is never logged.
type TLS struct {
	// Identity has a private key and its chain. An end that dials may have none.
	Identity KeyStore
	// Trust has the authorities. With none, the system's are trusted.
	Trust       KeyStore
	KeyPassword string
	// AskCertificate and NeedCertificate are what a listener wants of its clients.
	AskCertificate, NeedCertificate bool
	// AnyHost dials without comparing the certificate with the address.
	AnyHost bool
	// SelfTrusting refuses an identity that none of the authorities has signed.
	SelfTrusting bool
	// Protocols and CipherSuites are lists with commas, in Java's names.
	Protocols, CipherSuites string
}

// A KeyStore is a file of JKS, PKCS12 or PEM, or else the text of one of PEM.
type KeyStore struct {
	Path, Password string
	PEM            string
}

// A Keyring is the keys and certificates of a [TLS]. It notices when their files are
// replaced. Unlike the rest of an Env, all machines of a process may use one.
type Keyring interface {
	// Replace gives it other settings for the handshakes from now on. After an error it has the old ones.
	Replace(TLS) error
}

// A Certified is a [Conn] over TLS.
type Certified interface {
	// Subject is the name in the peer's verified certificate, as RFC 2253 writes it, or empty
	// if the peer has shown none. It is known once Read has returned bytes.
	Subject() string
}

// Fetched is the mail that ends a [Web.Fetch].
type Fetched struct {
	URL  string
	Body []byte
	Err  error
}

// Subject implements [Message].
func (Fetched) Subject() string { return "fetched" }
