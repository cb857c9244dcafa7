package fault_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"odradek/node/env"
	"odradek/realio"
	"odradek/realio/internal/fault"
)

// A script is a machine that takes its next step at each tick, unless that step wants to be repeated.
type script struct {
	env   *env.Env
	steps []func() (done bool)
	next  env.Time
}

func (s *script) Step(event *env.Event) {
	if event.Kind == env.Stop {
		s.env.Process.Halt(fmt.Errorf("%d steps were never done", len(s.steps)))
	}
	if event.Kind != env.Timer {
		return
	}
	if s.next = s.env.Clock.Now().Add(50 * time.Millisecond); s.steps[0]() {
		if s.steps = s.steps[1:]; len(s.steps) == 0 {
			s.env.Process.Halt(nil)
		}
	}
}
func (s *script) Flush()             {}
func (s *script) Deadline() env.Time { return s.next }

func TestAPartitionDelaysBytesClosesAndRefusalsUntilItHeals(t *testing.T) {
	peer, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer peer.Close() //nolint:errcheck // it has served
	accepted, received := make(chan string, 1), make(chan string, 1)
	go func() {
		if conn, err := peer.Accept(); err == nil {
			accepted <- conn.RemoteAddr().String() // a port that is held, and on which nothing listens
			all, _ := io.ReadAll(conn)
			t.Cleanup(func() { _ = conn.Close() })
			received <- string(all)
		}
	}()
	var network fault.Network
	network.Add(2, peer.Addr().String())

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err = realio.Run(ctx, network.NewProcess(1).Wrap(func(e *env.Env) env.Machine {
		var open, refused env.Conn
		return &script{env: e, steps: []func() bool{
			func() bool {
				open = e.Network.Dial(peer.Addr().String())
				open.Send(env.Span{Bytes: []byte("before ")})
				return true
			},
			func() bool { return len(accepted) > 0 },
			func() bool {
				network.Isolate(1)
				during := []byte("during")
				open.Send(env.Span{Bytes: during})
				clear(during)
				open.Close()
				refused = e.Network.Dial(<-accepted)
				return true
			},
			func() bool {
				if n, err := refused.Read(make([]byte, 1)); n > 0 || err != nil || len(received) > 0 {
					t.Errorf("across the partition, a read gives %v and %d streams have ended", err, len(received))
				}
				network.Heal()
				return true
			},
			func() bool {
				_, err := refused.Read(make([]byte, 1))
				return err != nil
			},
			func() bool { return len(received) > 0 },
		}}
	}), realio.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := <-received; got != "before during" {
		t.Errorf("the peer got %q", got)
	}
}
