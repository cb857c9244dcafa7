package realio

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"time"

	"odradek/node/env"
	"odradek/realio/internal/keyring"
)

const (
	handshakeTime = 10 * time.Second
	recordBytes   = 16 << 10
	// chunkBytes is how much of a file is encrypted at a time.
	chunkBytes = 128 << 10
)

// ClientTLS returns what makes the configuration for dialing a host, from Kafka's ssl.* settings.
func ClientTLS(settings env.TLS) (func(host string) *tls.Config, error) {
	keys, err := keyring.Open(settings, slog.New(slog.DiscardHandler))
	return keys.Dialing, err
}

// A tunnel is TLS around a socket. Package tls blocks, so the connection's goroutine decrypts
// one record, runs the machine, and waits until that has taken it. All writes go to the writer.
type tunnel struct {
	keys *keyring.Keyring
	host string        // that it dials, or empty
	wake chan struct{} // says that the machine wants more, or that the stream has ended

	// These are under the connection's mutex.
	stream  *tls.Conn // once the handshake is over
	subject string
	unread  []byte
	ended   bool // the peer has closed its side
}

func newTunnel(keys env.Keyring, host string) *tunnel {
	if keys == nil {
		return nil
	}
	return &tunnel{keys: keys.(*keyring.Keyring), host: host, wake: make(chan struct{}, 1)}
}

func (t *tunnel) signal() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

func (t *tunnel) take(p []byte) (int, error) {
	n := copy(p, t.unread)
	if t.unread = t.unread[n:]; n == 0 && t.ended {
		return 0, io.EOF
	}
	if len(t.unread) == 0 {
		t.signal()
	}
	return n, nil
}

// Subject implements env.Certified.
func (c *conn) Subject() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tunnel == nil {
		return ""
	}
	return c.tunnel.subject
}

// serveTunnel is serve with TLS. At a listener the handshake waits for the machine's
// first Read or Send, so that a connection which is refused costs none.
func (c *conn) serveTunnel(tcp *net.TCPConn) {
	t := c.tunnel
	if t.host == "" {
		c.owner.deliver(env.Event{Kind: env.Readable, Conn: c})
		<-t.wake
	}
	err := c.handshake(tcp)
	if err == nil {
		_, err = c.attach(tcp)
	}
	if err != nil {
		c.fail(err)
		drain(tcp)
		return
	}
	record := make([]byte, recordBytes)
	for c.awaitDemand() {
		n, err := t.stream.Read(record)
		if n == 0 && err != nil && !errors.Is(err, io.EOF) {
			c.fail(explain(err))
			return
		}
		c.mu.Lock()
		t.unread, t.ended = record[:n], errors.Is(err, io.EOF)
		c.mu.Unlock()
		c.owner.deliver(env.Event{Kind: env.Readable, Conn: c})
	}
}

// awaitDemand returns false when the stream has ended, which after the peer's side is when the machine closes it.
func (c *conn) awaitDemand() bool {
	for {
		c.mu.Lock()
		open, wanted := c.err == nil, len(c.tunnel.unread) == 0 && !c.tunnel.ended
		c.mu.Unlock()
		if !open || wanted {
			return open
		}
		<-c.tunnel.wake
	}
}

func (c *conn) handshake(tcp *net.TCPConn) error {
	t := c.tunnel
	c.mu.Lock()
	err := c.err
	c.mu.Unlock()
	if err != nil {
		return err
	}
	var stream *tls.Conn
	if t.host == "" {
		stream = tls.Server(tcp, t.keys.Accepting())
	} else {
		stream = tls.Client(tcp, t.keys.Dialing(t.host))
	}
	_ = tcp.SetDeadline(time.Now().Add(handshakeTime)) // it fails only on a closed socket, and then so does the rest
	err = stream.Handshake()
	switch header, notTLS := errors.AsType[tls.RecordHeaderError](err); {
	case notTLS && header.Conn != nil:
		// Kafka's clients know an alert where a reply should be, and say that the broker wants TLS.
		_, _ = tcp.Write([]byte{0x15, 3, 3, 0, 2, 2, 0x50})
		return fmt.Errorf("%w: the peer speaks plain text, and this end TLS", env.ErrHandshake)
	case t.host == "" && (errors.Is(err, io.EOF) || errors.Is(networkError(err), env.ErrReset) || errors.Is(err, os.ErrDeadlineExceeded)):
		return env.ErrReset // a probe of the port
	case errors.Is(err, io.EOF) || errors.Is(networkError(err), env.ErrReset):
		return fmt.Errorf("%w: the peer has hung up, as a listener without TLS would", env.ErrHandshake)
	case err != nil:
		return fmt.Errorf("%w: %w", env.ErrHandshake, err)
	}
	_ = tcp.SetDeadline(time.Time{})
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.stream = stream; len(stream.ConnectionState().PeerCertificates) > 0 {
		t.subject = keyring.Subject(stream.ConnectionState().PeerCertificates[0])
	}
	return nil
}

// explain knows that in TLS 1.3 the refusal of a client's certificate comes after the handshake.
func explain(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return fmt.Errorf("%w: %w", env.ErrHandshake, err)
	}
	return err
}

// drain closes a socket so that an alert is not lost to a reset.
func drain(tcp *net.TCPConn) {
	_ = tcp.CloseWrite()
	_ = tcp.SetReadDeadline(time.Now().Add(time.Second / 4))
	_, _ = io.CopyN(io.Discard, tcp, chunkBytes)
	_ = tcp.Close()
}

// writeCopied sends a span's range through the tunnel.
func (c *conn) writeCopied(s env.Span) error {
	buffer := c.owner.process.budget.memory.Buffer(chunkBytes)
	defer buffer.Release()
	err := c.writeAll(s.Bytes)
	for at := int64(0); at < s.Range.Size && err == nil; at += chunkBytes {
		chunk := buffer.Bytes()[:min(chunkBytes, s.Range.Size-at)]
		if _, err = s.Range.Pin.ReadAt(chunk, s.Range.Position+at); err == nil {
			err = c.writeAll(chunk)
		}
	}
	return err
}
