package realio

import (
	"context"
	"sync/atomic"
	"time"

	"odradek/node/client"
	"odradek/node/config"
)

// tokenPoll is how often a client's token is looked at again. An issuer is asked only when that is half spent.
const tokenPoll = 5 * time.Second

// Secure returns options with the TLS and the login of a route, as [config.LoadRoute] reads it.
// It opens the stores and gets a first token, to say what is wrong with them, and keeps
// the token fresh until ctx ends.
func Secure(ctx context.Context, options client.Options, route config.Route) (client.Options, error) {
	if route.Protocol.TLS() {
		if _, err := ClientTLS(route.TLS); err != nil {
			return options, err
		}
		options.TLS = &route.TLS
	}
	if !route.Protocol.SASL() {
		return options, nil
	}
	if options.Login = route.Login; route.Issuer.URL == "" {
		return options, nil
	}
	tokens, err := Tokens(route)
	if err != nil {
		return options, err
	}
	first, err := tokens(ctx)
	if err != nil {
		return options, err
	}
	var current atomic.Pointer[string]
	current.Store(&first)
	options.Token = func() string { return *current.Load() }
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(tokenPoll):
			}
			// While the issuer is away the old token is tried, and the broker says when that has expired.
			if token, err := tokens(ctx); err == nil {
				current.Store(&token)
			}
		}
	}()
	return options, nil
}
