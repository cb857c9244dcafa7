package auth

import (
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"odradek/node/config"
)

func realmOf(users ...config.Login) *Realm {
	r := &Realm{Guard: &config.Guard{}, Loaded: true, Secret: "secret", Random: rand.NewPCG(1, 2)}
	for _, l := range users {
		salt := []byte(nonce(r.Random))
		r.Stored = r.Stored.With(l.User, &User{l.User, []Credential{NewCredential(l.Mechanism, MinIterations, salt, saltPassword(l.Mechanism, l.Password, salt, MinIterations))}}, true)
	}
	return r
}

// logIn runs a dialogue against an exchange, and calls between after each of the broker's steps.
func logIn(t *testing.T, r *Realm, l config.Login, between func(reply string)) (*Identity, error) {
	t.Helper()
	d, _ := (&Key{Login: l}).Begin(rand.NewPCG(3, 4), r.NowMs)
	x, response := Exchange{Mechanism: l.Mechanism}, kmsg.Response(&kmsg.SASLHandshakeResponse{})
	var id *Identity
	for {
		request, err := d.Next(response)
		if err != nil {
			t.Fatalf("the client gives up: %v", err)
		}
		if request == nil {
			return id, nil
		}
		var reply []byte
		if reply, id, err = x.Step(r, request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes); err != nil {
			return nil, err
		}
		between(string(reply))
		response = &kmsg.SASLAuthenticateResponse{SASLAuthBytes: reply}
	}
}

func nothing(string) {}

func TestTheExampleOfRFC7677IsAccepted(t *testing.T) {
	const m, both = config.ScramSHA256, "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
	salt, _ := base64.StdEncoding.DecodeString("W22ZaJ0SNY7soEsUEjb6gQ==")
	r := realmOf()
	r.Stored = r.Stored.With("user", &User{"user", []Credential{NewCredential(m, 4096, salt, saltPassword(m, "pencil", salt, 4096))}}, true)
	x := Exchange{m, &challenge{user: "user", header: "n,,", nonce: both, transcript: "n=user,r=" + both[:20] + ",r=" + both + ",s=" + base64Text(salt) + ",i=4096,"}}
	reply, id, err := x.Step(r, []byte("c=biws,r="+both+",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="))
	if string(reply) != "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=" || id == nil {
		t.Errorf("got %q, %v, %v", reply, id, err)
	}
}

func TestAnUnknownUserLooksLikeAWrongPassword(t *testing.T) {
	stored := config.Login{Mechanism: config.ScramSHA512, User: "a,=b", Password: "right"}
	for _, m := range []config.Mechanism{config.ScramSHA512, config.Plain} {
		r := realmOf(stored)
		if id, err := logIn(t, r, config.Login{Mechanism: m, User: stored.User, Password: "right"}, nothing); err != nil || id.User != stored.User {
			t.Fatalf("%s: the right password gives %v, %v", m, id, err)
		}
		var told, salts []string
		for _, user := range []string{stored.User, "stranger", "stranger"} {
			_, err := logIn(t, r, config.Login{Mechanism: m, User: user, Password: "hunter2"}, func(reply string) { salts = append(salts, strings.SplitN(reply, ",", 2)[1]) })
			failure, failed := errors.AsType[*Failure](err)
			if !failed || strings.Contains(failure.Told+failure.Cause, "hunter2") {
				t.Fatalf("%s, %s: got %v", m, user, err)
			}
			told = append(told, failure.Told)
		}
		if told[0] != told[1] || salts != nil && (salts[1] != salts[2] || !strings.HasSuffix(salts[1], ",i=4096")) {
			t.Errorf("%s: they are told %q, after %q", m, told, salts)
		}
	}
}

func TestALoginGoesByTheUsersAtItsLastStep(t *testing.T) {
	l := config.Login{Mechanism: config.ScramSHA256, User: "a", Password: "p"}
	r := realmOf(l)
	id, _ := logIn(t, r, l, nothing)
	if _, err := logIn(t, r, l, func(string) { r.Stored = Users{} }); err == nil || id.Stands(r) {
		t.Errorf("a deleted user gets %v, and its session stands: %t", err, id.Stands(r))
	}
	// A client takes a wrong password for final, and the salt that it was given was made up.
	r = realmOf(l)
	r.Loaded = false
	if _, err := logIn(t, r, l, func(string) { r.Loaded = true }); !errors.Is(err, ErrNotLoaded) {
		t.Errorf("a login that began before the users were loaded gets %v", err)
	}
}

func TestAClientWantsProofFromItsBroker(t *testing.T) {
	l := config.Login{Mechanism: config.ScramSHA256, User: "a", Password: "p"}
	d, _ := (&Key{Login: l}).Begin(rand.NewPCG(1, 2), 0)
	_, err := d.Next(&kmsg.SASLAuthenticateResponse{SASLAuthBytes: []byte("r=" + d.nonce + "x,s=c2FsdA==,i=4096")})
	if _, refusal := d.Next(&kmsg.SASLAuthenticateResponse{}); err != nil || refusal == nil {
		t.Errorf("the challenge gives %v, and no proof %v", err, refusal)
	}
}

func TestNoMessageLogsAStrangerIn(t *testing.T) {
	r := realmOf()
	r.Guard = &config.Guard{PlainUsers: map[string]string{"a": "right"}, Tokens: config.Tokens{KeySet: "file:keys", UserClaim: "sub"}}
	pieces := rapid.SampledFrom([]string{"n", ",", "n,,", "n=a", "r=x", "a=", "c=biws", "p=", "=", "\x00", "a", "\x01", "auth=Bearer ", unsignedToken("a", 0), ".", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		x := Exchange{Mechanism: rapid.SampledFrom([]config.Mechanism{config.ScramSHA256, config.Plain, config.OAuthBearer}).Draw(t, "mechanism")}
		for range 2 {
			if _, id, _ := x.Step(r, []byte(strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "message"), ""))); id != nil {
				t.Fatalf("%+v is let in", id)
			}
		}
	})
}
