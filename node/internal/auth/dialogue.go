package auth

import (
	"cmp"
	"crypto/hmac"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/kafka"
)

// A Key is a login in the hands of one machine, which remembers the costly part of SCRAM.
// For OAUTHBEARER its password is a token.
type Key struct {
	config.Login
	salted map[string][]byte // by salt and iterations
}

func (k *Key) saltedFor(salt []byte, iterations int32) []byte {
	const most = 64
	name := fmt.Sprintf("%d,%s", iterations, salt)
	if k.salted[name] == nil {
		if k.salted == nil || len(k.salted) == most {
			k.salted = map[string][]byte{}
		}
		k.salted[name] = saltPassword(k.Mechanism, k.Password, salt, iterations)
	}
	return k.salted[name]
}

// A Dialogue is the client's side of one login.
type Dialogue struct {
	// RenewAfter is when to log in again, counted from the start of this dialogue, or 0 (KIP-368).
	RenewAfter time.Duration

	key      *Key
	opening  string
	nonce    string // until SCRAM's challenge has come
	expected string // the server's last message
}

// Begin returns a dialogue and its first request.
func (k *Key) Begin(random rand.Source, nowMs int64) (*Dialogue, kmsg.Request) {
	d := &Dialogue{key: k}
	switch k.Mechanism {
	case config.Plain:
		d.opening = "\x00" + k.User + "\x00" + k.Password
	case config.OAuthBearer:
		d.opening = "n,,\x01auth=Bearer " + cmp.Or(k.Password, unsignedToken(k.User, nowMs)) + "\x01\x01"
	default:
		d.nonce = nonce(random)
		d.opening = "n,,n=" + escapeName(k.User) + ",r=" + d.nonce
	}
	return d, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: string(k.Mechanism)}
}

func say(message string) kmsg.Request {
	return &kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: []byte(message)}
}

// Next takes the response to the last request. It returns neither a request nor an error when
// the client is logged in. A refusal is a [*kafka.Error].
func (d *Dialogue) Next(response kmsg.Response) (kmsg.Request, error) {
	resp, ok := response.(*kmsg.SASLAuthenticateResponse)
	if !ok {
		if greeting := response.(*kmsg.SASLHandshakeResponse); greeting.ErrorCode != 0 {
			return nil, kafka.Code(greeting.ErrorCode).Errorf("The listener does not take %s; it has %q.", d.key.Mechanism, greeting.SupportedMechanisms)
		}
		return say(d.opening), nil
	}
	switch {
	case resp.ErrorCode != 0 && resp.ErrorMessage != nil:
		return nil, kafka.Code(resp.ErrorCode).Errorf("%s", *resp.ErrorMessage)
	case resp.ErrorCode != 0:
		return nil, kafka.Code(resp.ErrorCode).Errorf("Authentication failed.")
	case d.nonce != "":
		return d.prove(string(resp.SASLAuthBytes))
	case !hmac.Equal(resp.SASLAuthBytes, []byte(d.expected)):
		return nil, errors.New("the broker has not proved that it knows the credential")
	}
	d.RenewAfter = time.Duration(min(max(resp.SessionLifetimeMillis, 0), 1<<40)) * time.Millisecond / 4 * 3
	return nil, nil
}

func (d *Dialogue) prove(challenge string) (kmsg.Request, error) {
	values, ok := attributes(challenge, "rsi")
	if !ok || !strings.HasPrefix(values[0], d.nonce) {
		return nil, errors.New("the broker's SCRAM challenge is malformed")
	}
	salt, errSalt := base64.StdEncoding.DecodeString(values[1])
	iterations, _ := strconv.Atoi(values[2])
	if errSalt != nil || len(salt) > maxSaltBytes || iterations < MinIterations || iterations > MaxIterations {
		return nil, errors.New("the broker's SCRAM challenge has a bad salt, or too few or too many iterations")
	}
	m, salted := d.key.Mechanism, d.key.saltedFor(salt, int32(iterations))
	final := "c=biws,r=" + values[0] // biws is "n,,"
	transcript, c, proof := d.opening[len("n,,"):]+","+challenge+","+final, NewCredential(m, 0, nil, salted), clientKey(m, salted)
	subtle.XORBytes(proof, proof, sign(m, c.StoredKey, transcript))
	d.nonce, d.expected = "", "v="+base64Text(sign(m, c.ServerKey, transcript))
	return say(final + ",p=" + base64Text(proof)), nil
}
