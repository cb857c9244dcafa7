package certs

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// Whom [Claims] are from and for.
const (
	issuer   = "the-issuer"
	audience = "the-cluster"
)

// TokenProperties has a broker take the tokens of [Claims] that are signed by the keys at a URL.
func TokenProperties(url string) []string {
	const prefix = "sasl.oauthbearer."
	return []string{prefix + "jwks.endpoint.url=" + url, prefix + "expected.issuer=" + issuer, prefix + "expected.audience=" + audience}
}

// Claims are good for an hour.
func Claims(user string) jwt.Claims {
	return jwt.Claims{Subject: user, Issuer: issuer, Audience: jwt.Audience{audience}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour))}
}

// A Signer is one key of an issuer of tokens.
type Signer struct{ key jose.JSONWebKey }

// NewSigner makes a key with an id.
func NewSigner(t testing.TB, id string) *Signer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	return &Signer{jose.JSONWebKey{Key: key, KeyID: id, Use: "sig", Algorithm: string(jose.RS256)}}
}

// KeySet is a JWKS document with the public key.
func (s *Signer) KeySet(t testing.TB) []byte {
	document, err := json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{s.key.Public()}})
	must(t, err)
	return document
}

// Sign returns a token.
func (s *Signer) Sign(t testing.TB, claims jwt.Claims) string {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: s.key}, nil)
	must(t, err)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	must(t, err)
	return token
}

// Unsigned returns a token whose algorithm is none.
func Unsigned(t testing.TB, claims jwt.Claims) string {
	payload, err := json.Marshal(claims)
	must(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(payload) + "."
}
