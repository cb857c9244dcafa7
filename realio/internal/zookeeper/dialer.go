package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

// The pause before an attempt doubles from the shortest on. It stays below a
// tenth of the session's timeout too.
const shortestPause, longestPause = 10 * time.Millisecond, time.Second

// A dialer tries every address of every server in turn, and resolves a name anew
// each time that it comes to it. Only one goroutine of the library calls it.
type dialer struct {
	session *Session
	timeout time.Duration // the session's

	servers   []string
	turn      int
	addresses []string // of the present server, and not yet tried
	pause     time.Duration
}

// Init implements zk.HostProvider.
func (d *dialer) Init(servers []string) error {
	d.servers = servers
	return nil
}

// Len implements zk.HostProvider.
func (d *dialer) Len() int { return len(d.servers) }

// Next implements zk.HostProvider. At the end of a round the library sleeps for
// a second, and only then sees that it is closed. So only the last round has an end.
func (d *dialer) Next() (server string, roundEnded bool) {
	if len(d.addresses) == 0 {
		d.turn++
	}
	return d.servers[d.turn%len(d.servers)], d.session.Ended()
}

// Connected implements zk.HostProvider.
func (d *dialer) Connected() { d.pause, d.timeout = shortestPause, d.session.link.granted }

func (d *dialer) dial(_, server string, _ time.Duration) (net.Conn, error) {
	s := d.session
	select {
	case <-s.life.Done():
		return nil, errEnded
	case <-time.After(d.pause):
	}
	d.pause = max(shortestPause, min(2*d.pause, d.timeout/10, longestPause))

	// A silent server must leave time for the others.
	patience := max(d.timeout/time.Duration(len(d.servers)), time.Second)
	tcp, err := d.connect(server, patience)
	if err != nil {
		if call, ok := errors.AsType[*os.SyscallError](err); ok {
			err = call.Err
		}
		s.disconnected(fmt.Errorf("%s: %w", server, err))
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Ended() {
		return nil, errors.Join(errEnded, tcp.Close())
	}
	s.link = &link{Conn: tcp, server: server, patience: patience}
	return s.link, nil
}

func (d *dialer) connect(server string, patience time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(d.session.life, patience)
	defer cancel()
	host, port, err := net.SplitHostPort(server)
	if err == nil && len(d.addresses) == 0 {
		d.addresses, err = net.DefaultResolver.LookupHost(ctx, host)
	}
	if err != nil {
		return nil, err
	}
	host, d.addresses = d.addresses[0], d.addresses[1:]
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, port))
}
