package main

import (
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/rogpeppe/go-internal/testscript"
)

// issuer, after certify, sets $ISSUER to a token endpoint that knows the client billing
// and the scope kafka. It writes its key to jwks.json, and tokens to good.jwt and old.jwt.
func startIssuer(ts *testscript.TestScript, _ bool, _ []string) {
	id := stateOf(ts).serving
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: id.key}, nil)
	ts.Check(err)
	sign := func(lifetime time.Duration) string {
		claims := jwt.Claims{Subject: "billing", Issuer: "test", Audience: []string{"kafka"}, Expiry: jwt.NewNumericDate(time.Now().Add(lifetime))}
		token, err := jwt.Signed(signer).Claims(claims).Serialize()
		ts.Check(err)
		return token
	}
	key, err := jose.JSONWebKey{Key: id.key.Public()}.MarshalJSON()
	ts.Check(err)
	good := sign(time.Hour)
	for name, text := range map[string]string{"jwks.json": `{"keys":[` + string(key) + "]}", "good.jwt": good, "old.jwt": sign(-time.Hour)} {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text+"\n"), 0o600))
	}
	ts.Setenv("ISSUER", id.serve(ts, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch client, secret, _ := r.BasicAuth(); {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case client != "billing" || secret != "client-s3cret":
			http.Error(w, fmt.Sprintf(`{"error":"invalid_client","error_description":"%s is wrong"}`, secret), http.StatusUnauthorized)
		case r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("scope") != "kafka":
			http.Error(w, `{"error":"invalid_scope"}`, http.StatusBadRequest)
		default:
			fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, good)
		}
	})).URL)
}
