package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"odradek/cmd/odradek/internal/properties"
	"odradek/node/config"
)

// A login is how a client says who it is.
type login struct {
	mechanism sasl.Mechanism
	user      string      // or empty, if only the token knows
	tokens    tokenSource // for OAUTHBEARER
}

func newLogin(p *properties.Set, route config.Route) (_ *login, err error) {
	user, password := route.Login.User, route.Login.Password
	l := &login{user: user}
	switch route.Login.Mechanism {
	case config.ScramSHA512:
		l.mechanism = scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	case config.ScramSHA256:
		l.mechanism = scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	case config.Plain:
		l.mechanism = plain.Auth{User: user, Pass: password}.AsMechanism()
	case config.OAuthBearer:
		if l.tokens = unsignedTokens(user); route.Issuer.URL != "" {
			l.user = ""
			l.tokens, err = issuedTokens(route.Issuer)
		}
		l.mechanism = oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
			token, err := l.tokens(ctx)
			return oauth.Auth{Token: token}, err
		})
		// Kafka's own handlers do what is done here. Another one is a plug-in, which cannot be run.
		const handlerKey = "sasl.login.callback.handler.class"
		if class := strings.TrimSpace(p.Text(handlerKey, "")); class != "" && !strings.HasPrefix(class, "org.apache.kafka.") {
			p.Refuse(handlerKey, "this command cannot load Java classes; have a token written to a file, and name that by a file: URL in sasl.oauthbearer.token.endpoint.url")
		}
	}
	return l, err
}

// prepare gets the first token, so that a failure of its issuer is not taken for a broker's.
func (l *login) prepare(ctx context.Context) (err error) {
	if l.tokens != nil {
		_, err = l.tokens(ctx)
	}
	return err
}

func (l *login) String() string {
	if l.user == "" {
		return "the token"
	}
	return fmt.Sprintf("the %s login of %q", l.mechanism.Name(), l.user)
}
