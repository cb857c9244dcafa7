package contract

import (
	"errors"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/node/env"
)

const (
	// The timeouts that both worlds grant.
	shortest, longest = 400 * time.Millisecond, 4 * time.Second
	root              = "/contract"
)

// A visit is a machine that uses ZooKeeper, written as straight code that waits for its mail.
type visit struct {
	*story
	env     *env.Env
	servers []string
	cut     func(bool)

	machine script
	yield   func(struct{}) bool
	inbox   []env.Message // what nobody has waited for yet
	token   env.Token
	ended   []env.Session
}

// errLeft unwinds a visit whose process has ended.
var errLeft = errors.New("the process has ended")

// await returns the first mail of a kind that matches, and leaves the rest.
func await[M env.Message](v *visit, matches func(M) bool) M {
	for {
		for i, m := range v.inbox {
			if m, ok := m.(M); ok && matches(m) {
				v.inbox = slices.Delete(v.inbox, i, i+1)
				return m
			}
		}
		v.wait()
	}
}

func (v *visit) wait() {
	if !v.yield(struct{}{}) {
		panic(errLeft)
	}
}

func (v *visit) sleep(d time.Duration) {
	for v.machine.deadline = v.env.Clock.Now().Add(d); v.env.Clock.Now() < v.machine.deadline; {
		v.wait()
	}
	v.machine.deadline = 0
}

func (v *visit) receive(m env.Message) {
	var from env.Session
	switch m := m.(type) {
	case *env.ZooKeeperReply:
		from = m.Session
	case *env.ZnodeChange:
		from = m.Session
	case *env.SessionChange:
		from = m.Session
	}
	if slices.Contains(v.ended, from) {
		v.tell("a %s after the end", m.Subject())
	}
	if change, ok := m.(*env.SessionChange); ok && change.State == env.SessionEnded {
		v.ended = append(v.ended, from)
	}
	v.inbox = append(v.inbox, m)
}

// visiting makes a program of straight code. It halts when that returns.
func visiting(t *testing.T, s *story, servers []string, cut func(bool), body func(*visit)) env.Program {
	return func(e *env.Env) env.Machine {
		v := &visit{story: s, env: e, servers: servers, cut: cut}
		resume, stop := iter.Pull(func(yield func(struct{}) bool) {
			defer func() {
				if r := recover(); r != nil {
					v.tell("panic: %v", r)
				}
				e.Process.Halt(nil)
			}()
			v.yield = yield
			body(v)
		})
		t.Cleanup(stop)
		v.machine.start = func() { resume() }
		v.machine.on = func(event *env.Event) {
			if event.Kind == env.Mailed {
				v.receive(event.Message)
			}
			resume()
		}
		return &v.machine
	}
}

// A clause is a part of the contract. It begins with a session, and with nothing below root.
type clause struct {
	name string
	body func(*visit, *client)
	want []string
}

// A world runs a program on a ZooKeeper that has no root.
type world func(program func(servers []string, cut func(bool)) env.Program) error

func (c clause) holdsIn(t *testing.T, name string, run world) {
	t.Helper()
	s := &story{}
	err := run(func(servers []string, cut func(bool)) env.Program {
		return visiting(t, s, servers, cut, func(v *visit) {
			first := v.open(longest)
			first.write(create("", ""))
			c.body(v, first)
		})
	})
	if diff := cmp.Diff(c.want, s.lines); diff != "" || err != nil {
		t.Fatalf("%s ended with %v (-want +got):\n%s", name, err, diff)
	}
}
