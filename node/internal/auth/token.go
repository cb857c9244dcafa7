package auth

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"odradek/node/config"
)

// algorithms has none with a shared secret, for which a public key could be passed off.
var algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA}

// A KeySet is the public keys of a JWKS document. It is immutable.
type KeySet struct{ keys []jose.JSONWebKey }

// ParseKeySet passes over the keys that cannot sign, or are of a kind that it does not know.
func ParseKeySet(document []byte) (*KeySet, error) {
	var listed struct{ Keys []json.RawMessage }
	if json.Unmarshal(document, &listed) != nil {
		return nil, errors.New(`it is not JSON with a list "keys"`)
	}
	set := &KeySet{}
	for _, text := range listed.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.Use != "enc" {
			if key = key.Public(); key.Valid() {
				set.keys = append(set.keys, key)
			}
		}
	}
	if len(set.keys) == 0 {
		return nil, errors.New("it has no public key for signatures")
	}
	return set, nil
}

// Has reports whether a set, which may be nil, has a key of this id. Any will do for none.
func (s *KeySet) Has(id string) bool {
	return s != nil && slices.ContainsFunc(s.keys, func(k jose.JSONWebKey) bool { return id == "" || k.KeyID == id })
}

// KeyID returns the key that the token in a client's message claims to be signed by.
func KeyID(message []byte) string {
	_, token, _ := splitBearer(string(message))
	return KeyIDOfToken(token)
}

// KeyIDOfToken is [KeyID] for a token alone.
func KeyIDOfToken(token string) string {
	if parsed, err := jwt.ParseSigned(token, algorithms); err == nil {
		return strings.Clone(parsed.Headers[0].KeyID)
	}
	return ""
}

// splitBearer ignores the extensions of KIP-342, which only Java plug-ins read.
func splitBearer(message string) (actAs, token string, ok bool) {
	header, pairs, _ := strings.Cut(message, "\x01")
	for pair := range strings.SplitSeq(pairs, "\x01") {
		if scheme, rest, _ := strings.Cut(pair, " "); strings.EqualFold(scheme, "auth=bearer") {
			return strings.TrimPrefix(strings.TrimSuffix(strings.TrimPrefix(header, "n,"), ","), "a="), strings.TrimSpace(rest), strings.HasPrefix(header, "n,")
		}
	}
	return "", "", false
}

func (r *Realm) bearer(message string) (*Identity, error) {
	actAs, token, ok := splitBearer(message)
	if !ok {
		return nil, malformed(config.OAuthBearer, "has no bearer token")
	}
	return r.bearerAs(actAs, token)
}

// CheckToken is a login by a token outside SASL. An error is a [*Failure].
func (r *Realm) CheckToken(token string) (*Identity, error) { return r.bearerAs("", token) }

func (r *Realm) bearerAs(actAs, token string) (*Identity, error) {
	id, err := r.checkToken(token)
	if err == nil && actAs != "" && unescapeName(actAs) != id.User {
		err = errors.New("is another user's")
	}
	if err != nil { // clients look for RFC 7628's word
		return nil, &Failure{Told: fmt.Sprintf("Authentication failed with invalid_token: the token %v.", err), Cause: "the token " + err.Error()}
	}
	return id, nil
}

func (r *Realm) checkToken(token string) (*Identity, error) {
	payload, err := r.payloadOf(token)
	if err != nil {
		return nil, err
	}
	var claims jwt.Claims
	var named map[string]json.RawMessage
	var user string
	rules := &r.Guard.Tokens
	if json.Unmarshal(payload, &claims) != nil || json.Unmarshal(payload, &named) != nil || claims.Expiry == nil {
		return nil, errors.New("has claims that are malformed, or no expiry")
	}
	switch err := claims.ValidateWithLeeway(jwt.Expected{Issuer: rules.Issuer, AnyAudience: rules.Audiences, Time: time.UnixMilli(r.NowMs)}, rules.ClockSkew); {
	case errors.Is(err, jwt.ErrExpired):
		return nil, errors.New("has expired")
	case errors.Is(err, jwt.ErrInvalidIssuer):
		return nil, errors.New("is from another issuer")
	case errors.Is(err, jwt.ErrInvalidAudience):
		return nil, errors.New("is for another audience")
	case err != nil:
		return nil, errors.New("is not valid yet")
	}
	if json.Unmarshal(named[rules.UserClaim], &user) != nil || user == "" || len(user) > maxNameBytes {
		return nil, fmt.Errorf("has no name of 1 to %d bytes in its claim %q", maxNameBytes, rules.UserClaim)
	}
	const farthest = 1 << 40 // seconds
	return &Identity{User: user, Mechanism: config.OAuthBearer, ExpiresMs: min(int64(*claims.Expiry), farthest) * 1000}, nil
}

func (r *Realm) payloadOf(token string) ([]byte, error) {
	if r.Guard.Tokens.KeySet == "" {
		parts := strings.SplitN(token, ".", 4)
		if len(parts) != 3 || parts[2] != "" {
			return nil, errors.New("is not one without a signature, and the listener has no keys")
		}
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1]) // a part of it will not pass for JSON
		return payload, nil
	}
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if err != nil {
		return nil, errors.New("is not a JWT that is signed with a public key")
	}
	header := signed.Signatures[0].Header
	if !r.Keys.Has(header.KeyID) {
		return nil, errors.New("is signed by a key that the broker does not have")
	}
	for _, key := range r.Keys.keys {
		if (header.KeyID == "" || key.KeyID == header.KeyID) && (key.Algorithm == "" || key.Algorithm == header.Algorithm) {
			if payload, err := signed.Verify(key); err == nil {
				return payload, nil
			}
		}
	}
	return nil, errors.New("has a wrong signature")
}

// unsignedToken is what Kafka's clients make for trials, good for an hour.
func unsignedToken(user string, nowMs int64) string {
	claims, _ := json.Marshal(jwt.Claims{Subject: user, Expiry: new(jwt.NumericDate(nowMs/1000 + 3600))}) // it cannot fail
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + "."
}
