package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/table"
	"odradek/node/config"
)

// reach tries both steps of a client's way in. The second fails when
// advertised.listeners is wrong, the commonest mistake in running Kafka.
func (c Config) reach(ctx context.Context, client *kgo.Client) error {
	var cluster *kmsg.MetadataResponse
	var failures error
	for i, seed := range client.SeedBrokers() {
		var err error
		if cluster, err = c.askForBrokers(ctx, seed, c.seeds[i]); err == nil {
			break
		} else if errors.As(err, new(loginError)) { // the others would say the same
			return fmt.Errorf("cannot log in at %s: %w", c.seeds[i], err)
		}
		failures = multierr.Append(failures, fmt.Errorf("cannot reach a broker at %s: %w", c.seeds[i], err))
	}
	if cluster == nil {
		return failures
	}

	failures = errors.New("the cluster answers, but none of its brokers does at the address in its advertised.listeners")
	for _, broker := range cluster.Brokers {
		address := net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
		_, err := c.askForBrokers(ctx, client.Broker(int(broker.NodeID)), address)
		if err == nil {
			return nil
		}
		failures = multierr.Append(failures, fmt.Errorf("%s: %w", address, err))
	}
	return failures
}

func (c Config) askForBrokers(ctx context.Context, broker *kgo.Broker, address string) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, c.dialer.timeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // nil would ask for all
	response, err := request.RequestWith(ctx, broker)
	if err != nil {
		return nil, c.diagnose(ctx, address, err)
	}
	return response, nil
}

// A loginError is a broker's refusal of who the client says it is.
type loginError struct{ error }

// diagnose turns the failure of a first request into what is wrong with the client's properties.
func (c Config) diagnose(ctx context.Context, address string, err error) error {
	handshake, inHandshake := errors.AsType[handshakeError](err)
	network, inNetwork := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("no answer within %v; a node lets clients in once it has joined its cluster, and its log says what it waits for", c.dialer.timeout)
	case inHandshake:
		return handshake
	case alerted(err): // in TLS 1.3 a client's certificate is refused after the handshake
		return handshakeError{network}
	case strings.Contains(err.Error(), "tls alert"): // franz-go has no type for it
		return fmt.Errorf("it speaks TLS, and security.protocol is %s: set that to SSL or SASL_SSL", c.protocol)
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return loginError{c.login.refusal(err)}
	case errors.Is(err, kerr.IllegalSaslState):
		return fmt.Errorf("it takes no login, and security.protocol is %s: set that to %s", c.protocol, c.protocolWith(false))
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return loginError{fmt.Errorf("sasl.mechanism is %s, and the listener takes only %s", c.login.mechanism.Name(), c.mechanismsAt(ctx, address))}
	case hungUp(err):
		return c.diagnoseHangUp(ctx, address)
	case inNetwork:
		return network.Err
	}
	return err
}

func (c Config) diagnoseHangUp(ctx context.Context, address string) error {
	if c.login == nil {
		if offered := c.mechanismsAt(ctx, address); offered != "" {
			return loginError{fmt.Errorf("it needs a login: set security.protocol to %s, sasl.mechanism to one of %s, and sasl.jaas.config", c.protocolWith(true), offered)}
		}
	}
	if !c.protocol.TLS() {
		return errors.New("it closes the connection; it may be a controller's listener, need TLS, or have too many connections")
	}
	return errors.New("it closes the connection; it may be a controller's listener or have too many connections, and its log says which")
}

// protocolWith returns the client's protocol with or without a login.
func (c Config) protocolWith(login bool) config.Protocol {
	switch {
	case login && c.protocol.TLS():
		return config.SASLSSL
	case login:
		return config.SASLPlaintext
	case c.protocol.TLS():
		return config.SSL
	}
	return config.Plaintext
}

// mechanismsAt lists the ways to log in at a listener, which names them when it
// is asked for one that it lacks. It is empty if there are none, or no answer.
func (c Config) mechanismsAt(ctx context.Context, address string) string {
	stranger, err := kgo.NewClient(append(slices.Clip(c.options), kgo.SeedBrokers(address))...)
	if err != nil {
		return ""
	}
	defer stranger.Close()
	response, err := new(kmsg.SASLHandshakeRequest).RequestWith(ctx, stranger.SeedBrokers()[0])
	if err != nil || response.ErrorCode != kerr.UnsupportedSaslMechanism.Code {
		return ""
	}
	return table.Shown(strings.Join(response.SupportedMechanisms, ", "))
}
