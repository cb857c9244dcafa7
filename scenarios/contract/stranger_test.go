package contract

import (
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"odradek/node/env"
	"odradek/scenarios/internal/rig"
)

// serveWith serves on loopback until the test ends, and returns the address.
func serveWith(t *testing.T, serve func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { check(listener.Close()) })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				serve(conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

func TestAPeerThatIsNoZooKeeperIsNamedAndLeavesNothingBehind(t *testing.T) {
	says := func(answer string) string {
		return serveWith(t, func(c net.Conn) {
			_, _ = io.WriteString(c, answer)
			_, _ = io.Copy(io.Discard, c)
		})
	}
	const header = "\x00\x00\x00\x25\x00\x00\x00\x00"
	padding := strings.Repeat("\x00", 40)
	for address, want := range map[string]string{
		must(rig.FreeAddress()):                  "connection refused",
		serveWith(t, func(net.Conn) {}):          "hung up on the handshake",
		says(""):                                 "no answer to the handshake within 1s",
		says("HTTP/1.1 400 Bad Request\r\n\r\n"): "no ZooKeeper server",
		says(padding):                            "no ZooKeeper server",
		says(header + "\x00\x00\x10\x00sessions\x7f\xff\xff\xff" + padding): "no ZooKeeper server", // a password of 2 GB
		says(header + "\x00\x00\x00\x00sessions\x00\x00\x00\x10" + padding): "no ZooKeeper server", // no timeout
	} {
		s := &story{}
		rig.Must(t, runReal(t, visiting(t, s, []string{address}, nil, func(v *visit) {
			c := &client{Session: v.env.ZooKeeper.Open(v.servers, time.Second), visit: v}
			c.submit(create("", ""))
			v.tell("%v", c.becomes(env.SessionDisconnected).Err)
		})))
		if got := strings.Join(s.lines, "\n"); !strings.HasPrefix(got, address+": ") || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	rig.Must(t, rig.Await(func() error {
		stacks := make([]byte, 1<<20)
		if text := string(stacks[:runtime.Stack(stacks, true)]); strings.Contains(text, "zookeeper") {
			return fmt.Errorf("goroutines are left:\n%s", text)
		}
		return nil
	}))
}
