package fault

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"odradek/node/env"
)

// Open connects through relays. A session pings from goroutines of its own, so
// it would otherwise outlive any pause or partition.
func (m *machine) Open(servers []string, timeout time.Duration) env.Session {
	relayed := make([]string, len(servers))
	for i, server := range servers {
		var err error
		if relayed[i], err = m.process.relayTo(server); err != nil {
			m.Halt(fmt.Errorf("cannot relay to ZooKeeper at %s: %w", server, err))
			return m.world.ZooKeeper.Open(servers, timeout)
		}
	}
	m.world.Log.Info("relaying to ZooKeeper", "servers", servers, "relays", relayed)
	return m.world.ZooKeeper.Open(relayed, timeout)
}

// relays are a process's loopback listeners, one for each server.
type relays struct {
	mu        sync.Mutex
	listeners map[string]net.Listener
	open      context.Context
	cancel    context.CancelFunc
}

func (r *relays) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.listeners {
		r.cancel()
		_ = l.Close() // it was open
	}
}

func (p *Process) relayTo(server string) (address string, err error) {
	r := &p.relays
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listeners == nil {
		r.listeners = map[string]net.Listener{}
		r.open, r.cancel = context.WithCancel(context.Background())
	}
	l := r.listeners[server]
	if l == nil {
		if l, err = new(net.ListenConfig).Listen(r.open, "tcp", "127.0.0.1:0"); err != nil {
			return "", err
		}
		r.listeners[server] = l
		go func() {
			for near, err := l.Accept(); err == nil; near, err = l.Accept() {
				go p.relay(near, server)
			}
		}()
	}
	return l.Addr().String(), nil
}

// relay ends when either side does, or the process.
func (p *Process) relay(near net.Conn, server string) {
	defer near.Close() //nolint:errcheck // the session notices
	ctx, cancel := context.WithCancel(p.relays.open)
	defer cancel()
	if !p.awaitPassage(ctx, server) {
		return
	}
	far, err := new(net.Dialer).DialContext(ctx, "tcp", server)
	if err != nil {
		return
	}
	defer far.Close() //nolint:errcheck // the server notices
	pump := func(to, from net.Conn) {
		defer cancel()
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			if !p.awaitPassage(ctx, server) || err != nil {
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	}
	go pump(near, far)
	go pump(far, near)
	<-ctx.Done()
}

// awaitPassage waits out a partition and a pause, and reports whether bytes may pass.
func (p *Process) awaitPassage(ctx context.Context, server string) bool {
	for p.network.cuts(p.node, server) && ctx.Err() == nil {
		time.Sleep(retransmitInterval)
	}
	p.running.RLock()
	defer p.running.RUnlock()
	return !p.killed && ctx.Err() == nil
}
