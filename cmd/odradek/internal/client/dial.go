package client

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"go.uber.org/multierr"
)

type dialer struct {
	timeout                 time.Duration
	sendBytes, receiveBytes int
	tls                     func(host string) *tls.Config // or nil
}

func (d dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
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
	if d.tls == nil {
		return conn, nil
	}
	host, _, _ := net.SplitHostPort(address) // it has been dialed
	stream := tls.Client(conn, d.tls(host))
	if err := stream.HandshakeContext(ctx); err != nil {
		_ = conn.Close() // the handshake's error says more
		return nil, handshakeError{err}
	}
	return stream, nil
}

// A handshakeError says what to do about a failure of TLS. It keeps its cause,
// by which franz-go retries at a broker that is only restarting.
type handshakeError struct{ cause error }

func (e handshakeError) Unwrap() error { return e.cause }

func (e handshakeError) Error() string {
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](e.cause)
	switch {
	case hungUp(e.cause) || errors.As(e.cause, new(tls.RecordHeaderError)):
		return "it does not answer in TLS; if this listener has none, set security.protocol to PLAINTEXT or SASL_PLAINTEXT"
	case errors.As(e.cause, new(x509.UnknownAuthorityError)):
		return fmt.Sprintf("its certificate is not trusted: ssl.truststore.location must hold the authority that has signed it (%v)", e.cause)
	case isInvalid && invalid.Reason == x509.Expired:
		return "its certificate has expired, or is not valid yet: " + invalid.Detail
	case errors.As(e.cause, new(x509.HostnameError)):
		return fmt.Sprintf("its certificate is for another host: %v", e.cause)
	case alerted(e.cause):
		return fmt.Sprintf("it refuses this client's TLS (%v); it may need a certificate that it trusts in ssl.keystore.location, or other ssl.enabled.protocols", e.cause)
	}
	return fmt.Sprintf("the TLS handshake failed: %v", e.cause)
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// alerted reports whether the other end has ended TLS and said why.
func alerted(err error) bool {
	network, ok := errors.AsType[*net.OpError](err)
	return ok && network.Op == "remote error"
}
