package client

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/cmd/odradek/internal/properties"
	"odradek/node/config"
	"odradek/realio"
)

// DefaultBootstrap is where a node that has no settings listens.
const DefaultBootstrap = "localhost:9092"

// Config says how to reach a cluster.
type Config struct {
	// RequestTimeout is request.timeout.ms.
	RequestTimeout time.Duration

	seeds    []string
	protocol config.Protocol
	dialer   dialer
	login    *login // or nil
	options  []kgo.Opt
}

// Configure reads the properties that every client has.
func Configure(p *properties.Set, clientID string) Config {
	c := Config{
		RequestTimeout: p.Millis("request.timeout.ms", 30*time.Second, 100*time.Millisecond),
		dialer: dialer{
			timeout:      p.Millis("socket.connection.setup.timeout.ms", 5*time.Second, time.Millisecond),
			sendBytes:    int(p.Int("send.buffer.bytes", -1, -1)),
			receiveBytes: int(p.Int("receive.buffer.bytes", -1, -1)),
		},
	}
	for seed := range strings.SplitSeq(p.Text("bootstrap.servers", DefaultBootstrap), ",") {
		c.seeds = append(c.seeds, address(p, seed))
	}
	c.secure(p)

	backoff := p.Millis("retry.backoff.ms", 100*time.Millisecond, 0)
	metadataAge := p.Millis("metadata.max.age.ms", 5*time.Second, 100*time.Millisecond)
	c.options = []kgo.Opt{
		kgo.SeedBrokers(c.seeds...),
		kgo.ClientID(strings.TrimSpace(p.Text("client.id", clientID))),
		kgo.Dialer(c.dialer.dial),
		kgo.RetryBackoffFn(func(int) time.Duration { return backoff }),
		kgo.RetryTimeout(c.RequestTimeout),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.MetadataMaxAge(min(metadataAge, time.Hour)),
		kgo.DisableClientMetrics(),
	}
	return c
}

// address drops the name of a protocol or a listener, which Kafka's clients ignore too.
func address(p *properties.Set, seed string) string {
	seed = strings.TrimSpace(seed)
	if _, rest, prefixed := strings.Cut(seed, "://"); prefixed {
		seed = rest
	}
	_, port, _ := net.SplitHostPort(seed)
	if strings.Contains(seed, "@") {
		p.Refuse("bootstrap.servers", "an address cannot hold a login; give that in sasl.jaas.config")
	} else if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		p.Refuse("bootstrap.servers", "%q is not host:port", seed)
	}
	return seed
}

// secure sets up TLS and the login, and opens the stores that they name.
func (c *Config) secure(p *properties.Set) {
	route, err := config.LoadRoute(p.Lookup)
	if c.protocol = route.Protocol; err == nil && route.Protocol.TLS() {
		c.dialer.tls, err = realio.ClientTLS(route.TLS)
	}
	if err == nil && route.Protocol.SASL() {
		c.login, err = newLogin(p, route)
	}
	p.Fail(err)
}

// Connect returns a client of a cluster that has just answered.
func (c Config) Connect(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
	if c.login != nil {
		if err := c.login.prepare(ctx); err != nil {
			return nil, err
		}
		options = append(slices.Clip(options), kgo.SASL(c.login.mechanism))
	}
	client, err := kgo.NewClient(slices.Concat(c.options, options)...)
	if err != nil {
		return nil, err
	}
	if err := c.reach(ctx, client); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}
