package auth

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"hash"
	"math/big"
	"math/rand/v2"
	"slices"
	"unicode/utf8"

	"odradek/node/config"
	"odradek/node/internal/frozen"
	"odradek/node/internal/kafka"
)

// Limits of credentials. Those of the iterations are Kafka's.
const (
	MinIterations = 4096
	MaxIterations = 16384
	MaxUsers      = 30_000
	maxNameBytes  = 1024
	maxSaltBytes  = 1024
)

// A User is one name's SCRAM credentials. The JSON names here and below are a stored format.
type User struct {
	Name        string       `json:"name"`
	Credentials []Credential `json:"credentials,omitempty"`
}

// Users is all that a cluster has, by name.
type Users = frozen.Map[*User]

// A Credential lets a node check a password, and nobody recover it.
type Credential struct {
	Mechanism  config.Mechanism `json:"mechanism"`
	Iterations int32            `json:"iterations"`
	Salt       []byte           `json:"salt"`
	StoredKey  []byte           `json:"stored_key"`
	ServerKey  []byte           `json:"server_key"`
	// Life is drawn when it is created, and outlasts a new password. Sessions end with it.
	Life uint64 `json:"life,string"`
}

// MechanismOf and NumberOf translate the numbers of the admin APIs. Any other gives "" or 0.
func MechanismOf(number int8) config.Mechanism {
	return map[int8]config.Mechanism{1: config.ScramSHA256, 2: config.ScramSHA512}[number]
}

// NumberOf reverses [MechanismOf].
func NumberOf(m config.Mechanism) int8 {
	return map[config.Mechanism]int8{config.ScramSHA256: 1, config.ScramSHA512: 2}[m]
}

// Find returns nil if the user, which may be nil, has no such credential.
func (u *User) Find(m config.Mechanism) *Credential {
	if u != nil {
		if i := slices.IndexFunc(u.Credentials, func(c Credential) bool { return c.Mechanism == m }); i >= 0 {
			return &u.Credentials[i]
		}
	}
	return nil
}

// Check returns the first thing that no user may have.
func (u *User) Check() *kafka.Error {
	unacceptable := kafka.UnacceptableCredential.Errorf
	if u.Name == "" || len(u.Name) > maxNameBytes || !utf8.ValidString(u.Name) {
		return unacceptable("The name of a user is 1 to %d bytes of UTF-8.", maxNameBytes)
	}
	for _, c := range u.Credentials {
		switch size := hashOf(c.Mechanism)().Size(); {
		case NumberOf(c.Mechanism) == 0:
			return kafka.UnsupportedSASLMechanism.Errorf("The mechanisms are %s and %s.", config.ScramSHA256, config.ScramSHA512)
		case c.Iterations < MinIterations || c.Iterations > MaxIterations:
			return unacceptable("The iterations must be from %d to %d.", MinIterations, MaxIterations)
		case len(c.Salt) == 0 || len(c.Salt) > maxSaltBytes || len(c.StoredKey) != size || len(c.ServerKey) != size:
			return unacceptable("A credential has a salt of 1 to %d bytes, and keys of its hash's size.", maxSaltBytes)
		}
	}
	return nil
}

// NewCredential keeps only what a server needs of a salted password.
func NewCredential(m config.Mechanism, iterations int32, salt, salted []byte) Credential {
	return Credential{Mechanism: m, Iterations: iterations, Salt: slices.Clone(salt), StoredKey: digest(m, clientKey(m, salted)), ServerKey: sign(m, salted, "Server Key")}
}

// Opens reports whether this is the credential's password. It takes milliseconds.
func (c *Credential) Opens(password string) bool {
	return hmac.Equal(digest(c.Mechanism, clientKey(c.Mechanism, saltPassword(c.Mechanism, password, c.Salt, c.Iterations))), c.StoredKey)
}

// OwnUsers returns the SCRAM logins of a node's settings as credentials. They
// let nodes meet before there is metadata, and so are a new cluster's first users.
func OwnUsers(settings *config.Security, random rand.Source) (own Users) {
	for _, l := range []config.Login{settings.ToBrokers.Login, settings.ToControllers.Login} {
		if known := own.Get(l.User); NumberOf(l.Mechanism) != 0 && l.User != "" && known.Find(l.Mechanism) == nil {
			salt := []byte(nonce(random))
			user := &User{l.User, []Credential{NewCredential(l.Mechanism, MinIterations, salt, saltPassword(l.Mechanism, l.Password, salt, MinIterations))}}
			if known != nil {
				user.Credentials = append(user.Credentials, known.Credentials...)
			}
			own = own.With(l.User, user, true)
		}
	}
	return own
}

func hashOf(m config.Mechanism) func() hash.Hash {
	if m == config.ScramSHA256 {
		return sha256.New
	}
	return sha512.New
}

func digest(m config.Mechanism, data []byte) []byte {
	h := hashOf(m)()
	h.Write(data)
	return h.Sum(nil)
}

func sign(m config.Mechanism, key []byte, text string) []byte {
	mac := hmac.New(hashOf(m), key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func clientKey(m config.Mechanism, salted []byte) []byte { return sign(m, salted, "Client Key") }

// saltPassword does without SASLprep, as Kafka does.
func saltPassword(m config.Mechanism, password string, salt []byte, iterations int32) []byte {
	salted, _ := pbkdf2.Key(hashOf(m), password, salt, int(iterations), hashOf(m)().Size()) // only the size could be refused
	return salted
}

// saltLike spells 130 bits in base 36, which is how Kafka's tools make a salt.
func saltLike(entropy []byte) string {
	n := new(big.Int).SetBytes(entropy[:17])
	return n.Rsh(n, 6).Text(36)
}

func nonce(random rand.Source) string {
	var entropy []byte
	for range 3 {
		entropy = binary.BigEndian.AppendUint64(entropy, random.Uint64())
	}
	return saltLike(entropy)
}
