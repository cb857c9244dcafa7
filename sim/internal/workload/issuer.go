package workload

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"time"

	"odradek/sim/internal/plan"
)

// A flaw is what is wrong with a token, or is empty.
type flaw string

const (
	expired   flaw = "has expired"
	elsewhere flaw = "is for another audience"
	forged    flaw = "is signed by a stranger"
)

var urlText = base64.RawURLEncoding.EncodeToString

func signingKey(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

// issuerKey is made once, as no run changes it.
var issuerKey = signingKey(1)

func keySet() []byte {
	return fmt.Appendf(nil, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"one","x":%q}]}`, urlText(issuerKey.Public().(ed25519.PublicKey)))
}

// token is good or bad by more than any clock of a plan can jump.
func token(user string, nowMs int64, f flaw) string {
	const margin = 20 * 365 * 24 * time.Hour
	key, audience, left := issuerKey, plan.Audience, margin
	switch f {
	case expired:
		left = -margin
	case elsewhere:
		audience = "others"
	case forged:
		key = signingKey(2)
	}
	claims := fmt.Appendf(nil, `{"sub":%q,"iss":%q,"aud":%q,"exp":%d}`, user, plan.Issuer, audience, (nowMs+left.Milliseconds())/1000)
	signed := urlText([]byte(`{"alg":"EdDSA","kid":"one"}`)) + "." + urlText(claims)
	return signed + "." + urlText(ed25519.Sign(key, []byte(signed)))
}
