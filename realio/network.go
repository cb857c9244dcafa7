package realio

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"odradek/node/env"
	"odradek/realio/internal/keyring"
)

const (
	dialTimeout = 30 * time.Second
	// acceptPause keeps a listener that cannot accept from spinning or flooding the log.
	acceptPause = 100 * time.Millisecond
	// refusalLogInterval is how often a listener says that it turns connections away.
	refusalLogInterval = time.Second
)

// network is one machine's env.Network.
type network struct{ owner *actor }

func (n network) OpenKeyring(settings env.TLS) (env.Keyring, error) {
	keys, err := keyring.Open(settings, n.owner.process.options.Log)
	if err != nil {
		return nil, err
	}
	return keys, nil
}

func (n network) Listen(address string) (env.Listener, error) { return n.ListenTLS(address, nil) }
func (n network) Dial(address string) env.Conn                { return n.DialTLS(address, nil) }

func (n network) ListenTLS(address string, keys env.Keyring) (env.Listener, error) {
	// Go would otherwise listen with Multipath TCP, which Kafka's clients do not speak.
	var plain net.ListenConfig
	plain.SetMultipathTCP(false)
	tcp, err := plain.Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, networkError(err)
	}
	l := &listener{owner: n.owner, tcp: tcp.(*net.TCPListener), keys: keys}
	n.owner.own(l)
	return l, nil
}

func (n network) DialTLS(address string, keys env.Keyring) env.Conn {
	host, _, _ := net.SplitHostPort(address) // or the dial fails
	c := &conn{owner: n.owner, remote: address, tunnel: newTunnel(keys, cmp.Or(host, "localhost"))}
	n.owner.own(c)
	go func() {
		dialer := net.Dialer{Timeout: dialTimeout}
		tcp, err := dialer.Dial("tcp", address)
		if err != nil {
			c.fail(err)
			return
		}
		c.serve(tcp.(*net.TCPConn))
	}()
	return c
}

type listener struct {
	owner *actor
	tcp   *net.TCPListener
	keys  env.Keyring // nil without TLS

	open     atomic.Int64 // of the connections that it has accepted
	warnedAt time.Time
}

func (l *listener) Port() int { return l.tcp.Addr().(*net.TCPAddr).Port }

func (l *listener) Close() {
	l.owner.disown(l)
	_ = l.tcp.Close() // it can only be closed already
}

func (l *listener) Accept(serve func(*env.Env, env.Conn) env.Machine) {
	go func() {
		for {
			err := l.acceptOne(serve)
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err != nil {
				l.owner.process.options.Log.Warn("cannot accept a connection", "address", l.tcp.Addr(), "error", err)
				time.Sleep(acceptPause)
			}
		}
	}()
}

func (l *listener) acceptOne(serve func(*env.Env, env.Conn) env.Machine) error {
	p := l.owner.process
	tcp, err := l.tcp.AcceptTCP()
	if err != nil {
		return err
	}
	if !l.hasRoom() {
		l.refuse(tcp)
		return nil
	}
	p.accepted.Add(1)
	l.open.Add(1)
	c := &conn{remote: tcp.RemoteAddr().String(), tunnel: newTunnel(l.keys, "")}
	c.owner = p.spawn(c.remote, func(e *env.Env) env.Machine {
		e.Mail.(*actor).own(c)
		return serve(e, c)
	}, p.networkSlots)
	go func() {
		defer p.accepted.Add(-1)
		defer l.open.Add(-1)
		c.owner.deliver(env.Event{Kind: env.Start})
		c.serve(tcp)
	}()
	return nil
}

// hasRoom lets a listener with few connections go a little over the process's limit,
// so that a flood of clients shuts out neither the quorum nor the probes.
func (l *listener) hasRoom() bool {
	all, limit := l.owner.process.accepted.Load(), l.owner.process.maxConnections
	return all < limit || l.open.Load() < limit/16 && all < limit+limit/8
}

// refuse does not pause, for all who wait in the backlog would wait that much longer.
func (l *listener) refuse(tcp *net.TCPConn) {
	_ = tcp.Close()
	if p := l.owner.process; time.Since(l.warnedAt) >= refusalLogInterval {
		l.warnedAt = time.Now()
		p.options.Log.Warn("refusing connections, as half the limit on open files is in use; raise it with ulimit -n", "address", l.tcp.Addr(), "open", p.accepted.Load())
	}
}

// networkError gives a system error the identity that package env promises,
// and drops Go's account of the call, which the machine knows better.
func networkError(err error) error {
	switch {
	case errors.Is(err, env.ErrHandshake):
		return err
	case errors.Is(err, unix.EADDRINUSE):
		return env.ErrAddressInUse
	case errors.Is(err, unix.ECONNREFUSED):
		return env.ErrRefused
	case errors.Is(err, unix.ECONNRESET), errors.Is(err, unix.EPIPE):
		return env.ErrReset
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err
	}
	return err
}
