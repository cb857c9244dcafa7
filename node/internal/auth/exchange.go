package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"odradek/node/config"
)

// A Realm is what a listener knows at one moment.
type Realm struct {
	Guard *config.Guard
	// Own is from [OwnUsers], and wins over Stored.
	Own, Stored Users
	// Loaded says that Stored is the cluster's. Until then only the settings' users get a verdict.
	Loaded bool
	// Secret is the same on all nodes, and not known to those who have not logged in.
	Secret string
	Keys   *KeySet // for tokens
	NowMs  int64
	Random rand.Source
}

// ErrNotLoaded says that the node cannot tell yet. It is not the client's fault.
var ErrNotLoaded = errors.New("the node has not loaded its users yet")

// A Failure ends an exchange.
type Failure struct {
	// Told is for the client, and Cause for the log.
	Told, Cause string
	User        string
}

func (f *Failure) Error() string { return f.Cause }

func malformed(m config.Mechanism, what string) *Failure {
	cause := fmt.Sprintf("the %s message %s", m, what)
	return &Failure{Told: "Authentication failed: " + cause + ".", Cause: cause}
}

func wrongPassword(m config.Mechanism, user string, exists bool) *Failure {
	cause := "the password is wrong"
	if !exists {
		cause = "the user has no credential for this mechanism"
	}
	return &Failure{Told: fmt.Sprintf("Authentication failed: the user name or the password is wrong for %s.", m), Cause: cause, User: user}
}

// An Identity is who has logged in.
type Identity struct {
	User      string
	Mechanism config.Mechanism
	// ExpiresMs is the wall time at which its token does, or 0.
	ExpiresMs int64

	credential config.Mechanism // of the one that it rests on, if any
	life       uint64
}

// Stands reports whether what the identity rests on has not been deleted.
func (id *Identity) Stands(r *Realm) bool {
	if id.credential != "" {
		c := r.Find(id.User, id.credential)
		return c != nil && c.Life == id.life
	}
	_, listed := r.Guard.PlainUsers[id.User]
	return listed || id.Mechanism == config.OAuthBearer
}

// Find returns the credential that a login goes by, or nil.
func (r *Realm) Find(user string, m config.Mechanism) *Credential {
	if own := r.Own.Get(user).Find(m); own != nil || !r.Loaded {
		return own
	}
	return r.Stored.Get(user).Find(m)
}

// decoy is the credential of a user that has none. No password opens it.
func (r *Realm) decoy(user string, m config.Mechanism) *Credential {
	c := &Credential{Mechanism: m, Iterations: MinIterations, Salt: []byte(saltLike(sign(m, []byte(r.Secret), user)))}
	for first := range r.Stored.Values() { // a cluster's users tend to have the same
		c.Iterations = first.Credentials[0].Iterations
		break
	}
	return c
}

// An Exchange is the broker's side of one login.
type Exchange struct {
	Mechanism config.Mechanism
	scram     *challenge // once it has been sent
}

// Step takes the client's next message. It has ended when it returns an identity or
// an error, which is a [*Failure] or [ErrNotLoaded].
func (x *Exchange) Step(r *Realm, message []byte) (reply []byte, _ *Identity, _ error) {
	switch text := string(message); {
	case !utf8.Valid(message):
		return nil, nil, malformed(x.Mechanism, "is not UTF-8")
	case x.Mechanism == config.Plain:
		id, err := r.plain(text)
		return nil, id, err
	case x.Mechanism == config.OAuthBearer:
		id, err := r.bearer(text)
		return nil, id, err
	case x.scram == nil:
		reply, err := x.challenge(r, text)
		return reply, nil, err
	default:
		return x.verify(r, text)
	}
}

func (r *Realm) plain(message string) (*Identity, error) {
	parts := strings.SplitN(message, "\x00", 4)
	if len(parts) != 3 || parts[1] == "" || parts[2] == "" {
		return nil, malformed(config.Plain, "lacks a user name or a password")
	}
	actAs, user, password := parts[0], parts[1], parts[2]
	if actAs != "" && actAs != user {
		return nil, malformed(config.Plain, "asks to act as another user")
	}
	if len(r.Guard.PlainUsers) == 0 {
		return r.plainByScram(user, password, config.ScramSHA256, config.ScramSHA512)
	}
	return r.plainByList(user, password)
}

// CheckPassword is a login outside SASL, with any password that one of the listener's mechanisms
// would take. The realm must be loaded, and an error is a [*Failure].
func (r *Realm) CheckPassword(user, password string) (*Identity, error) {
	id, err := r.plainByList(user, password)
	if err == nil {
		return id, nil
	}
	plainTakesAny := slices.Contains(r.Guard.Mechanisms, config.Plain) && len(r.Guard.PlainUsers) == 0
	mechanisms := slices.DeleteFunc([]config.Mechanism{config.ScramSHA256, config.ScramSHA512}, func(m config.Mechanism) bool {
		return !plainTakesAny && !slices.Contains(r.Guard.Mechanisms, m)
	})
	id, storedErr := r.plainByScram(user, password, mechanisms...)
	if storedErr == nil {
		return id, nil
	} else if _, listed := r.Guard.PlainUsers[user]; !listed {
		err = storedErr
	}
	return nil, &Failure{Told: "Authentication failed: the user name or the password is wrong.", Cause: err.Error(), User: user}
}

func (r *Realm) plainByList(user, password string) (*Identity, error) {
	known, exists := r.Guard.PlainUsers[user]
	if given, wanted := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(known)); !hmac.Equal(given[:], wanted[:]) || !exists {
		return nil, wrongPassword(config.Plain, user, exists)
	}
	return &Identity{User: user, Mechanism: config.Plain}, nil
}

// plainByScram does the work of all the mechanisms, whichever the user has.
func (r *Realm) plainByScram(user, password string, mechanisms ...config.Mechanism) (id *Identity, _ error) {
	exists := false
	for _, m := range mechanisms {
		c := r.Find(user, m)
		if exists = exists || c != nil; c == nil {
			c = r.decoy(user, m)
		}
		if c.Opens(password) {
			id = &Identity{User: user, Mechanism: config.Plain, credential: m, life: c.Life}
		}
	}
	switch {
	case id != nil:
		return id, nil
	case !r.Loaded:
		return nil, ErrNotLoaded
	}
	return nil, wrongPassword(config.Plain, user, exists)
}
