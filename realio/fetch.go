package realio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"odradek/node/env"
	"odradek/realio/internal/keyring"
)

const (
	maxFetchedBytes = 1 << 20
	fetchTime       = 5 * time.Second
)

func (n network) Fetch(address string) {
	go func() {
		body, err := fetch(address)
		if call, ok := errors.AsType[*url.Error](err); ok { // a URL may have a secret in it
			err = call.Err
		}
		n.owner.deliver(env.Event{Kind: env.Mailed, Message: env.Fetched{URL: address, Body: body, Err: err}})
	}()
}

func fetch(address string) ([]byte, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	if parsed.Scheme == "file" {
		return keyring.ReadFile(cmp.Or(parsed.Opaque, parsed.Path), maxFetchedBytes)
	}
	// A redirection could lead from https to anywhere.
	client := http.Client{Timeout: fetchTime, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Get(address)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", parsed.Host, response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxFetchedBytes+1))
	if len(body) > maxFetchedBytes {
		return nil, fmt.Errorf("%s sends more than %d bytes", parsed.Host, maxFetchedBytes)
	}
	return body, err
}
