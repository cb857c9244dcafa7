package auth

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
)

// FuzzLogins gives two messages to each mechanism of a broker, and to a client. Neither may trust whoever lacks the password.
func FuzzLogins(f *testing.F) {
	const password = "3f9a1c77e05b42d6"
	login := config.Login{Mechanism: config.ScramSHA256, User: "a", Password: password}
	r := realmOf(login)
	r.Guard = &config.Guard{PlainUsers: map[string]string{"a": password}, Tokens: config.Tokens{KeySet: "file:keys", UserClaim: "sub"}}
	f.Add([]byte("n,a=a,n=a,r=x,tokenauth=false"), []byte("c=biws,r=x,p=AAAA"))
	f.Add([]byte("a\x00a\x00b"), []byte("n,,\x01auth=Bearer "+unsignedToken("a", 0)+"\x01\x01"))
	f.Add([]byte("r=x,s=AAAA,i=4096"), []byte("v=AAAA"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		r.Random = rand.NewPCG(1, 2)
		for _, m := range []config.Mechanism{config.ScramSHA256, config.ScramSHA512, config.Plain, config.OAuthBearer} {
			x := Exchange{Mechanism: m}
			for _, message := range [][]byte{first, second} {
				if _, id, err := x.Step(r, message); id != nil && !bytes.Contains(message, []byte(password)) {
					t.Fatalf("%s lets %+v in", m, id)
				} else if id != nil || err != nil {
					break
				}
			}
		}
		d, _ := (&Key{Login: login}).Begin(rand.NewPCG(3, 4), 0)
		for _, response := range []kmsg.Response{&kmsg.SASLHandshakeResponse{}, &kmsg.SASLAuthenticateResponse{SASLAuthBytes: first}, &kmsg.SASLAuthenticateResponse{SASLAuthBytes: second}} {
			if next, err := d.Next(response); err != nil {
				break
			} else if next == nil {
				t.Fatal("the client trusts a broker that has proved nothing")
			}
		}
	})
}
