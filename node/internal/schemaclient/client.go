package schemaclient

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"odradek/node/env"
	"odradek/node/internal/http1"
	"odradek/node/internal/registry"
)

// ErrTimeout is in the error of a call that no registry has answered in time, beside the last failure.
var ErrTimeout = errors.New("no schema registry has answered in time")

const firstBackoff, maxBackoff = 50 * time.Millisecond, time.Second

// Options configures a [Client]. Only URLs must be set. It holds secrets, and is never logged.
type Options struct {
	// URLs begin with http:// or https://, and may have a path and user:password@.
	URLs []string
	// TLS is for https. Without it the system's authorities are trusted.
	TLS *env.TLS
	// User and Password are sent as Basic, unless there is a Token for Bearer.
	User, Password string
	Token          func() string

	RequestTimeout time.Duration // of one attempt; 15 s
	Timeout        time.Duration // of a request with its retries; 1 min
}

// A Client registers and fetches schemas.
type Client struct {
	env     *env.Env
	options Options
	servers []*url.URL
	keys    env.Keyring
	memory  *registry.State // in place of all those

	queue    []*exchange
	link     *link // to the server whose turn it is
	turn     int
	failures int
	notUntil env.Time
	closed   bool
}

type exchange struct {
	request  http1.Request
	deadline env.Time
	done     func(http1.Response, error)
}

// New returns a client for the machine of e. It connects when it needs to.
func New(e *env.Env, options Options) (*Client, error) {
	options.RequestTimeout, options.Timeout = cmp.Or(options.RequestTimeout, 15*time.Second), cmp.Or(options.Timeout, time.Minute)
	c := &Client{env: e, options: options}
	for i, text := range options.URLs {
		server, err := url.Parse(strings.TrimSpace(text))
		if err != nil || server.Hostname() == "" || server.Scheme != "http" && server.Scheme != "https" {
			return nil, fmt.Errorf("URL %d of the schema registry is not http://HOST:PORT or https://HOST:PORT", i+1) // it may hold a password
		}
		if server.Scheme == "https" && c.keys == nil {
			if c.keys, err = env.OpenKeyring(e.Network, *cmp.Or(options.TLS, &env.TLS{})); err != nil {
				return nil, fmt.Errorf("TLS for the schema registry: %w", err)
			}
		}
		c.servers = append(c.servers, server)
	}
	if len(c.servers) == 0 {
		return nil, errors.New("the schema registry has no URL")
	}
	return c, nil
}

// InMemory returns a client that needs no machine. Flush answers all its calls from a state such as registry.New gives.
func InMemory(state *registry.State) *Client { return &Client{memory: state} }

func (c *Client) send(request http1.Request, done func(http1.Response, error)) {
	x := &exchange{request: request, done: done}
	if c.memory == nil {
		x.deadline = c.env.Clock.Now().Add(c.options.Timeout)
	}
	if !c.closed {
		c.queue = append(c.queue, x)
	}
}

// Step takes any event of the machine, and ignores those that are not the client's.
func (c *Client) Step(event *env.Event) {
	if event.Kind != env.Readable || c.link == nil || event.Conn != c.link.conn {
		return
	}
	busy, reused := c.link.deadline != env.Never, c.link.used
	response, err := c.link.read()
	if err != nil || c.link.spent {
		c.hangUp()
	}
	switch {
	case !busy || response == nil && err == nil:
	case err != nil && reused: // the server may have closed it for being idle
	case err != nil:
		c.fail(err)
	case response.Status >= 500 || response.Status == 408 || response.Status == 429:
		c.fail(refusalIn(*response))
	default:
		c.finish(*response)
	}
}

// Flush gives up on what is overdue and sends what is ready.
func (c *Client) Flush() {
	for c.memory != nil && len(c.queue) > 0 {
		c.finish(c.memory.Serve(&c.queue[0].request))
	}
	if len(c.queue) == 0 {
		return
	}
	now := c.env.Clock.Now()
	if c.link != nil && c.link.deadline <= now {
		c.fail(errors.New("it has not answered"))
	}
	if len(c.queue) == 0 || now < c.notUntil || c.link != nil && c.link.deadline != env.Never {
		return
	}
	if c.link == nil {
		c.link = c.dial(c.server())
	}
	c.link.ask(c.address(c.queue[0].request), now.Add(c.options.RequestTimeout))
}

func (c *Client) server() *url.URL { return c.servers[c.turn%len(c.servers)] }

// fail turns to the next server, and ends the calls whose time is up.
func (c *Client) fail(cause error) {
	now, err := c.env.Clock.Now(), fmt.Errorf("%w: %s: %w", ErrTimeout, c.server().Host, cause)
	c.hangUp()
	c.turn++
	c.failures++
	c.notUntil = now.Add(min(firstBackoff<<min(c.failures/len(c.servers), 8), maxBackoff))
	for len(c.queue) > 0 && c.queue[0].deadline <= now {
		c.pop().done(http1.Response{}, err)
	}
}

func (c *Client) finish(response http1.Response) {
	c.failures = 0
	c.pop().done(response, nil)
}

func (c *Client) pop() *exchange {
	x := c.queue[0]
	c.queue = slices.Delete(c.queue, 0, 1)
	return x
}

func (c *Client) hangUp() {
	if c.link != nil {
		c.link.conn.Close()
		c.link = nil
	}
}

// Deadline is when the client next wants a Flush.
func (c *Client) Deadline() env.Time {
	switch {
	case len(c.queue) == 0:
		return env.Never
	case c.link != nil && c.link.deadline != env.Never:
		return c.link.deadline
	}
	return c.notUntil
}

// Close closes the connection, and drops whatever was waiting.
func (c *Client) Close() {
	c.hangUp()
	c.closed, c.queue = true, nil
}
