package auth

import (
	"crypto/hmac"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
)

// A challenge is what the server remembers between SCRAM's two rounds.
type challenge struct {
	user, header, nonce string
	// transcript is the start of what both sides sign.
	transcript string
	// blind says that the salt was made up before the node had its users.
	blind bool
}

var (
	base64Text   = base64.StdEncoding.EncodeToString
	escapeName   = strings.NewReplacer("=", "=3D", ",", "=2C").Replace
	unescapeName = strings.NewReplacer("=3D", "=", "=2C", ",").Replace
)

// attributes returns the values of a message's first attributes, which must have these letters.
func attributes(message, letters string) (values []string, ok bool) {
	for _, letter := range letters {
		var field string
		field, message, _ = strings.Cut(message, ",")
		value, ok := strings.CutPrefix(field, string(letter)+"=")
		if !ok || value == "" {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}

func (x *Exchange) challenge(r *Realm, first string) ([]byte, error) {
	binding, rest, _ := strings.Cut(first, ",")
	actAs, bare, _ := strings.Cut(rest, ",")
	values, ok := attributes(bare, "nr")
	switch {
	case !ok || binding != "n" && binding != "y" || escapeName(unescapeName(values[0])) != values[0]:
		return nil, malformed(x.Mechanism, "is not a first message without channel binding")
	case actAs != "" && actAs != "a="+values[0]:
		return nil, malformed(x.Mechanism, "asks to act as another user")
	case strings.Contains(bare+",", ",tokenauth=true,"):
		return nil, malformed(x.Mechanism, "has a delegation token, and this release has none")
	}
	user := unescapeName(values[0])
	c := r.Find(user, x.Mechanism)
	blind := c == nil && !r.Loaded
	if c == nil {
		c = r.decoy(user, x.Mechanism)
	}
	both := values[1] + nonce(r.Random)
	reply := fmt.Sprintf("r=%s,s=%s,i=%d", both, base64Text(c.Salt), c.Iterations)
	x.scram = &challenge{user: user, header: first[:len(first)-len(bare)], nonce: both, transcript: bare + "," + reply + ",", blind: blind}
	return []byte(reply), nil
}

func (x *Exchange) verify(r *Realm, final string) ([]byte, *Identity, error) {
	m, asked := x.Mechanism, x.scram
	signed, encoded, _ := strings.Cut(final, ",p=")
	values, ok := attributes(signed, "cr")
	proof, err := base64.StdEncoding.DecodeString(encoded)
	// librdkafka before 2.6.1 puts its own nonce in front once more.
	if !ok || err != nil || len(proof) != hashOf(m)().Size() || values[0] != base64Text([]byte(asked.header)) || !strings.HasSuffix(values[1], asked.nonce) {
		return nil, nil, malformed(m, "does not answer the challenge")
	}
	c := r.Find(asked.user, m)
	exists := c != nil
	if !exists {
		c = r.decoy(asked.user, m)
	}
	subtle.XORBytes(proof, proof, sign(m, c.StoredKey, asked.transcript+signed))
	switch {
	case hmac.Equal(digest(m, proof), c.StoredKey):
		return []byte("v=" + base64Text(sign(m, c.ServerKey, asked.transcript+signed))), &Identity{User: asked.user, Mechanism: m, credential: m, life: c.Life}, nil
	case asked.blind:
		return nil, nil, ErrNotLoaded
	}
	return nil, nil, wrongPassword(m, asked.user, exists)
}
