package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/properties"
)

// DefaultBootstrap is where a node that has no settings listens.
const DefaultBootstrap = "localhost:9092"

// Config says how to reach a cluster.
type Config struct {
	// RequestTimeout is request.timeout.ms.
	RequestTimeout time.Duration

	seeds        []string
	setupTimeout time.Duration
	options      []kgo.Opt
}

// Configure reads the properties that every client has.
func Configure(p *properties.Set, clientID string) Config {
	c := Config{
		RequestTimeout: p.Millis("request.timeout.ms", 30*time.Second, 100*time.Millisecond),
		setupTimeout:   p.Millis("socket.connection.setup.timeout.ms", 5*time.Second, time.Millisecond),
	}
	for seed := range strings.SplitSeq(p.Text("bootstrap.servers", DefaultBootstrap), ",") {
		seed = strings.TrimPrefix(strings.TrimSpace(seed), "PLAINTEXT://")
		_, port, _ := net.SplitHostPort(seed)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			p.Refuse("bootstrap.servers", "%q is not host:port", seed)
		}
		c.seeds = append(c.seeds, seed)
	}
	p.Choice("security.protocol", "PLAINTEXT")

	backoff := p.Millis("retry.backoff.ms", 100*time.Millisecond, 0)
	metadataAge := p.Millis("metadata.max.age.ms", 5*time.Second, 100*time.Millisecond)
	c.options = []kgo.Opt{
		kgo.SeedBrokers(c.seeds...),
		kgo.ClientID(strings.TrimSpace(p.Text("client.id", clientID))),
		kgo.Dialer(dialer{
			timeout:      c.setupTimeout,
			sendBytes:    int(p.Int("send.buffer.bytes", -1, -1)),
			receiveBytes: int(p.Int("receive.buffer.bytes", -1, -1)),
		}.dial),
		kgo.RetryBackoffFn(func(int) time.Duration { return backoff }),
		kgo.RetryTimeout(c.RequestTimeout),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.MetadataMaxAge(min(metadataAge, time.Hour)),
		kgo.DisableClientMetrics(),
	}
	return c
}

type dialer struct {
	timeout                 time.Duration
	sendBytes, receiveBytes int
}

func (d dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: d.timeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	tcp := conn.(*net.TCPConn)
	if d.sendBytes > 0 {
		err = tcp.SetWriteBuffer(d.sendBytes)
	}
	if d.receiveBytes > 0 {
		err = multierr.Append(err, tcp.SetReadBuffer(d.receiveBytes))
	}
	if err != nil {
		return nil, multierr.Append(err, conn.Close())
	}
	return conn, nil
}

// Connect returns a client of a cluster that has just answered.
func (c Config) Connect(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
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

// reach tries both steps of a client's way in. The second fails when
// advertised.listeners is wrong, the commonest mistake in running Kafka.
func (c Config) reach(ctx context.Context, client *kgo.Client) error {
	var cluster *kmsg.MetadataResponse
	var failures error
	for i, seed := range client.SeedBrokers() {
		var err error
		if cluster, err = c.askForBrokers(ctx, seed); err == nil {
			break
		}
		failures = multierr.Append(failures, fmt.Errorf("cannot reach a broker at %s: %w", c.seeds[i], err))
	}
	if cluster == nil {
		return failures
	}

	failures = errors.New("the cluster answers, but none of its brokers does at the address in its advertised.listeners")
	for _, broker := range cluster.Brokers {
		_, err := c.askForBrokers(ctx, client.Broker(int(broker.NodeID)))
		if err == nil {
			return nil
		}
		failures = multierr.Append(failures, fmt.Errorf("%s: %w", net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))), err))
	}
	return failures
}

func (c Config) askForBrokers(ctx context.Context, broker *kgo.Broker) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, c.setupTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // nil would ask for all
	response, err := request.RequestWith(ctx, broker)
	var network *net.OpError
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("no answer within %v; a node lets clients in once it has joined its cluster, and its log says what it waits for", c.setupTimeout)
	case errors.As(err, &network):
		return nil, network.Err
	case errors.As(err, new(*kgo.ErrFirstReadEOF)):
		return nil, errors.New("it closes the connection; it may be a controller's listener, or need TLS or SASL")
	}
	return response, err
}

// Refusal returns the error of a reply, in the broker's own words if it has any.
func Refusal(code int16, message *string) error {
	switch {
	case code == 0:
		return nil
	case message != nil && *message != "":
		return fmt.Errorf("%s (%s)", *message, kerr.TypedErrorForCode(code).Message)
	}
	return kerr.ErrorForCode(code)
}
