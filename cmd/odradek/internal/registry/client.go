package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"odradek/cmd/odradek/internal/properties"
	"odradek/node/config"
	"odradek/node/transcode"
	"odradek/realio"
)

// DefaultURL is where odradek dev serves one.
const DefaultURL = "http://localhost:8081"

const (
	// attemptTime bounds one request, and retryTime how long one that has failed is made again.
	attemptTime, retryTime = 15 * time.Second, 30 * time.Second
	retryPause             = 200 * time.Millisecond
)

// ErrUnavailable is in an error that says nothing about the schema which was asked for.
var ErrUnavailable = errors.New("the schema registry cannot be used")

// A Client reads its properties only when a schema is wanted, so that they are warned of otherwise.
type Client struct {
	format, cluster *properties.Set

	servers  []*sr.Client
	turn     int
	answered bool // some server has, so a failure to connect may pass
}

// New takes the properties of a reader or a formatter, and those of the cluster's client, over which they win.
func New(format, cluster *properties.Set) *Client { return &Client{format: format, cluster: cluster} }

func (c *Client) lookUp(key string) (string, bool) {
	fallback, isSet := c.cluster.Lookup(key)
	if value, own := c.format.Lookup(key); own {
		return strings.TrimSpace(value), true
	}
	return strings.TrimSpace(fallback), isSet
}

func (c *Client) configure() {
	if c.servers != nil {
		return
	}
	urls, given := c.lookUp("schema.registry.url")
	if !given {
		urls = DefaultURL
	}
	transport := &http.Transport{}
	if strings.Contains(strings.ToLower(urls), "https://") {
		transport.DialTLSContext = c.dialer()
	}
	options := []sr.ClientOpt{sr.PreReq(c.login()), sr.HTTPClient(&http.Client{
		Transport: transport, Timeout: attemptTime,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})}
	for text := range strings.SplitSeq(urls, ",") {
		address, err := url.Parse(strings.TrimSpace(text))
		if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
			c.format.Refuse("schema.registry.url", "each is http://HOST:PORT or https://HOST:PORT") // it may hold a password
			c.servers = []*sr.Client{}
			return
		}
		server, err := sr.NewClient(append(options, sr.URLs(address.String()))...)
		c.format.Fail(err)
		c.servers = append(c.servers, server)
	}
}

// dialer goes by schema.registry.ssl.*, and for what that does not set by the cluster's ssl.*.
func (c *Client) dialer() func(ctx context.Context, network, address string) (net.Conn, error) {
	route, err := config.LoadRoute(func(key string) (string, bool) {
		if key == "security.protocol" {
			return string(config.SSL), true
		} else if value, own := c.lookUp("schema.registry." + key); own {
			return value, true
		}
		return c.cluster.Lookup(key)
	})
	var configure func(host string) *tls.Config
	if err == nil {
		configure, err = realio.ClientTLS(route.TLS)
	}
	c.format.Fail(err)
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address) // net/http has joined them
		return (&tls.Dialer{Config: configure(host)}).DialContext(ctx, network, address)
	}
}

// login shows the cluster's password only if it is asked to, as the registry may be somebody else's.
func (c *Client) login() func(*http.Request) error {
	const sourceKey = "basic.auth.credentials.source"
	info, _ := c.lookUp("basic.auth.user.info")
	token, _ := c.lookUp("bearer.auth.token")
	user, password, _ := strings.Cut(info, ":")
	var tokens realio.TokenSource
	switch source, _ := c.lookUp(sourceKey); strings.ToUpper(source) {
	case "", "USER_INFO", "URL":
	case "SASL_INHERIT":
		route, err := config.LoadRoute(c.cluster.Lookup)
		if user, password = route.Login.User, route.Login.Password; err == nil && !route.Protocol.SASL() {
			c.format.Refuse(sourceKey, "SASL_INHERIT needs a security.protocol with SASL")
		} else if err == nil && route.Login.Mechanism == config.OAuthBearer {
			tokens, _ = realio.Tokens(route) // the cluster's client reports these errors
		}
	default:
		c.format.Refuse(sourceKey, "%q is not one of USER_INFO, URL, SASL_INHERIT", source)
	}
	return func(r *http.Request) (err error) {
		if tokens != nil {
			token, err = tokens(r.Context())
		}
		if token != "" {
			r.Header.Set("Authorization", "Bearer "+token)
		} else if user != "" {
			r.SetBasicAuth(user, password)
		}
		return err
	}
}

// A version is what the API says of one.
type version struct {
	ID transcode.ID `json:"id"`
	transcode.Schema
}

// ask tries the servers in turn. It posts a schema if it is given one.
func (c *Client) ask(ctx context.Context, path string, body *transcode.Schema) (answer version, err error) {
	for deadline, tried := time.Now().Add(retryTime), 1; ; tried++ {
		if server := c.servers[c.turn]; body == nil {
			err = server.Do(ctx, http.MethodGet, path, nil, &answer)
		} else {
			err = server.Do(ctx, http.MethodPost, path, body, &answer)
		}
		refusal, refused := errors.AsType[*sr.ResponseError](err)
		if c.answered = c.answered || err == nil || refused; err == nil {
			return answer, nil
		} else if refused {
			if err = explain(refusal); refusal.StatusCode < http.StatusInternalServerError {
				return answer, err
			}
		} else {
			err = fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		if c.turn = (c.turn + 1) % len(c.servers); tried < len(c.servers) {
			continue
		} else if !c.answered || time.Now().After(deadline) {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return answer, err
		case <-time.After(retryPause):
		}
	}
}

func explain(refusal *sr.ResponseError) error {
	switch {
	case refusal.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%w: %s Set basic.auth.user.info=USER:PASSWORD, or basic.auth.credentials.source=SASL_INHERIT for the cluster's login", ErrUnavailable, refusal.Message)
	case refusal.ErrorCode == 0:
		return fmt.Errorf("%w: %s answers %d %.100q, as no registry would", ErrUnavailable, refusal.URL, refusal.StatusCode, refusal.Raw)
	case refusal.StatusCode == http.StatusForbidden || refusal.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("%w: %s", ErrUnavailable, refusal.Message)
	}
	return errors.New(refusal.Message)
}

func subjectPath(subject string) string { return "/subjects/" + url.PathEscape(subject) }

func (c *Client) byID(ctx context.Context, id transcode.ID) (version, error) {
	v, err := c.ask(ctx, fmt.Sprintf("/schemas/ids/%d", id), nil)
	return version{id, v.Schema}, err
}

// open fetches what a version refers to.
func (c *Client) open(ctx context.Context, v version) (*transcode.Codec, error) {
	return transcode.New(v.ID, v.Schema, func(r transcode.Reference) (transcode.Schema, error) {
		target, err := c.ask(sr.WithParams(ctx, sr.ShowDeleted), fmt.Sprintf("%s/versions/%d", subjectPath(r.Subject), r.Version), nil)
		return target.Schema, err
	})
}
