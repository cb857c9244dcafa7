package realio

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"odradek/node/config"
)

const (
	maxTokenBytes = 1 << 20
	grantTime     = 10 * time.Second
)

var (
	tokenShape = regexp.MustCompile(`^[\w.~+/-]+=*$`) // RFC 6750
	codeShape  = regexp.MustCompile(`^[a-z_]{1,40}$`) // as RFC 6749's errors are
)

// A TokenSource gives the token for a login by OAUTHBEARER. It is asked at every one,
// so a client can outlive its first token.
type TokenSource func(context.Context) (string, error)

// Tokens returns the source that a route names: its issuer, or else tokens without a signature for its user.
func Tokens(route config.Route) (TokenSource, error) {
	if route.Issuer.URL == "" {
		return unsignedTokens(route.Login.User), nil
	}
	return issuedTokens(route.Issuer)
}

// unsignedTokens makes what Kafka's clients make for trials.
func unsignedTokens(user string) TokenSource {
	return func(context.Context) (string, error) {
		now := time.Now()
		claims, err := json.Marshal(struct {
			Subject  string `json:"sub"`
			IssuedAt int64  `json:"iat"`
			Expiry   int64  `json:"exp"`
		}{user, now.Unix(), now.Add(time.Hour).Unix()})
		encode := base64.RawURLEncoding.EncodeToString
		return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + ".", err
	}
}

func issuedTokens(issuer config.Issuer) (TokenSource, error) {
	endpoint, err := url.Parse(issuer.URL)
	if err != nil { // which cites the URL, and that may have a secret in it
		return nil, errors.New("sasl.oauthbearer.token.endpoint.url: it is not a URL")
	}
	if endpoint.Scheme == "file" {
		return func(context.Context) (string, error) { return readToken(cmp.Or(endpoint.Opaque, endpoint.Path)) }, nil
	}
	tlsFor, err := ClientTLS(issuer.TLS)
	if err != nil {
		return nil, fmt.Errorf("sasl.jaas.config: %w", err)
	}
	g := &grant{issuer: issuer, host: endpoint.Host, client: http.Client{
		Timeout:   grantTime,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsFor(endpoint.Hostname()), DisableKeepAlives: true},
		// A redirection could take the secret anywhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	return g.current, nil
}

func readToken(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the token: %w", err)
	}
	defer file.Close() //nolint:errcheck // it was only read
	data, err := io.ReadAll(io.LimitReader(file, maxTokenBytes+1))
	if err != nil {
		return "", fmt.Errorf("cannot read the token: %w", err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	if len(data) > maxTokenBytes || !tokenShape.MatchString(token) {
		return "", fmt.Errorf("%s must hold one token and nothing else", path)
	}
	return token, nil
}

// A grant gets tokens by OAuth's client credentials (KIP-768).
type grant struct {
	issuer config.Issuer
	host   string
	client http.Client

	mu      sync.Mutex
	token   string
	renewAt time.Time
}

func (g *grant) current(ctx context.Context) (string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	asked := time.Now()
	if asked.Before(g.renewAt) {
		return g.token, nil
	}
	token, lifetime, err := g.fetch(ctx)
	if call, ok := errors.AsType[*url.Error](err); ok { // a URL may have a secret in it
		err = call.Err
	}
	if err != nil {
		return "", fmt.Errorf("cannot get a token from %s: %w", g.host, err)
	}
	// This is before a client logs in again, so that it does so with a new token.
	g.token, g.renewAt = token, asked.Add(lifetime/2)
	return token, nil
}

func (g *grant) fetch(ctx context.Context) (token string, lifetime time.Duration, _ error) {
	form := url.Values{"grant_type": {"client_credentials"}}
	if g.issuer.Scope != "" {
		form.Set("scope", g.issuer.Scope)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.issuer.URL, strings.NewReader(form.Encode()))
	if err != nil {
		return "", 0, err
	}
	id, secret := g.issuer.ClientID, g.issuer.Secret
	if g.issuer.Escape {
		id, secret = url.QueryEscape(id), url.QueryEscape(secret)
	}
	request.SetBasicAuth(id, secret)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")
	response, err := g.client.Do(request)
	if err != nil {
		return "", 0, err
	}
	defer response.Body.Close() //nolint:errcheck // it was only read

	// Of a refusal only the code is shown, as its description may repeat the secret.
	var reply struct {
		Token   string      `json:"access_token"`
		Seconds json.Number `json:"expires_in"` // some issuers quote it
		Code    string      `json:"error"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxTokenBytes)).Decode(&reply) // what is missing is reported below
	switch {
	case response.StatusCode != http.StatusOK && codeShape.MatchString(reply.Code):
		return "", 0, fmt.Errorf("it refuses the client %q with %s", g.issuer.ClientID, reply.Code)
	case response.StatusCode != http.StatusOK:
		return "", 0, fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	case !tokenShape.MatchString(reply.Token):
		return "", 0, errors.New(`its answer is not JSON with an "access_token"`)
	}
	seconds, _ := reply.Seconds.Int64() // without one, each login gets its own token
	return reply.Token, time.Duration(min(max(seconds, 0), 3600)) * time.Second, nil
}
