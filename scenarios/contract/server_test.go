//go:build peers

package contract

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"odradek/node/env"
	"odradek/scenarios/internal/rig"
)

// A proxy stands before a server, and can be cut.
type proxy struct {
	mu    sync.Mutex
	isCut bool
	conns []net.Conn
}

func (p *proxy) cut(cut bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isCut = cut; cut {
		for _, c := range p.conns {
			_ = c.Close()
		}
	}
}

func (p *proxy) relay(client net.Conn, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	p.mu.Lock()
	p.conns = append(p.conns, client, server)
	isCut := p.isCut
	p.mu.Unlock()
	if !isCut {
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
	}
	_ = server.Close()
}

func TestZooKeeperKeepsTheContract(t *testing.T) {
	t.Parallel()
	servers := 1
	if rig.Long {
		servers = 3
	}
	e := rig.StartEnsemble(t, servers, fmt.Sprint("maxSessionTimeout=", longest.Milliseconds()))
	for _, c := range clauses {
		t.Run(c.name, func(t *testing.T) {
			var p proxy
			var addresses []string
			for _, s := range e.Servers {
				addresses = append(addresses, serveWith(t, func(client net.Conn) { p.relay(client, s.Address) }))
			}
			t.Cleanup(func() { empty(t, e) })
			c.holdsIn(t, "the real world", func(program func([]string, func(bool)) env.Program) error {
				return runReal(t, program(addresses, p.cut))
			})
		})
	}
}

func empty(t *testing.T, e *rig.Ensemble) {
	rig.Must(t, rig.Await(func() error {
		tree, err := e.Tree(root)
		for _, path := range slices.Backward(slices.Sorted(maps.Keys(tree))) {
			err = errors.Join(err, e.Delete(strings.TrimSuffix(root+path, "/")))
		}
		return err
	}))
}

func TestASessionOutlivesItsProcessAndItsServer(t *testing.T) {
	t.Parallel()
	e := rig.StartEnsemble(t, 1)
	server := e.Servers[0]
	frozen := serveWith(t, func(c net.Conn) { _, _ = io.Copy(io.Discard, c) })
	in := func(program func([]string, func(bool)) env.Program) error {
		return runReal(t, program([]string{"no-port:", frozen, server.Address}, nil))
	}
	clause{body: func(_ *visit, c *client) { c.write(ephemeral("/a")) }}.holdsIn(t, "the first process", in)

	s := &story{}
	rig.Must(t, in(func(servers []string, _ func(bool)) env.Program {
		return visiting(t, s, servers, nil, func(v *visit) {
			c := v.open(longest)
			v.tell("left: %v", c.read(watchData("/a"))[0].Exists)
			c.changes(1)
			c.write(ephemeral("/b"))
			server.Kill()
			time.Sleep(longest + shortest)
			check(e.Start())
			v.tell("the same session: %v", c.becomes(env.SessionConnected).ID == c.id)
			c.show("/b")
		})
	}))
	if want := []string{"left: true", "changed: [/a]", "the same session: true", `/b is "" at version 0`}; !slices.Equal(s.lines, want) {
		t.Errorf("got %q, want %q", s.lines, want)
	}
}
