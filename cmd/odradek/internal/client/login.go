package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"odradek/cmd/odradek/internal/properties"
	"odradek/node/config"
	"odradek/realio"
)

// A login is how a client says who it is.
type login struct {
	mechanism sasl.Mechanism
	user      string             // or empty, if only the token knows
	tokens    realio.TokenSource // for OAUTHBEARER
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
		if l.tokens, err = realio.Tokens(route); route.Issuer.URL != "" {
			l.user = ""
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

// refusal says whose login has failed, and why in the broker's words.
func (l *login) refusal(err error) error {
	words := strings.TrimPrefix(err.Error(), kerr.SaslAuthenticationFailed.Error()+": ")
	if l.user == "" {
		return fmt.Errorf("the token is refused: %s", words)
	}
	return fmt.Errorf("the %s login of %q is refused: %s", l.mechanism.Name(), l.user, words)
}

// OnLoginRefused has a client report each refusal, as when its credential is deleted
// while it runs. franz-go itself keeps trying, in silence.
func (c Config) OnLoginRefused(report func(error)) kgo.Opt {
	return kgo.WithHooks(loginWatch{c.login, report})
}

type loginWatch struct {
	login  *login
	report func(error)
}

// OnBrokerConnect implements [kgo.HookBrokerConnect].
func (w loginWatch) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if errors.Is(err, kerr.SaslAuthenticationFailed) {
		w.report(w.login.refusal(err))
	}
}
