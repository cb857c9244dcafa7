package contract

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/node/env"
	"odradek/realio"
	"odradek/sim"
)

const (
	seeds = 20
	// patience only turns a hang into a failure.
	patience = time.Minute
)

// A story is what the machines of one program have to tell. Real ones run in parallel.
type story struct {
	dir string // empty at the start, and the program's own

	mu    sync.Mutex
	lines []string
}

func (s *story) tell(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// outcome tells an error by as much as package env promises of it.
func (s *story) outcome(what string, err error) {
	name := "ok"
	if err != nil {
		name = "fails"
	}
	for _, known := range []error{
		fs.ErrNotExist, fs.ErrExist, io.EOF, env.ErrLocked, env.ErrTruncated, env.ErrAddressInUse, env.ErrRefused, env.ErrReset,
		env.ErrNoZnode, env.ErrZnodeExists, env.ErrBadVersion, env.ErrNotEmpty, env.ErrConnectionLoss,
	} {
		if errors.Is(err, known) {
			name = known.Error()
			break
		}
	}
	s.tell("%s: %s", what, name)
}

// A script is a machine made of functions, of which any may be nil.
type script struct {
	start    func()
	on       func(*env.Event) // every event but Start
	flush    func()
	deadline env.Time // zero for none
}

func (s *script) Step(event *env.Event) {
	if event.Kind == env.Start && s.start != nil {
		s.start()
	} else if event.Kind != env.Start && s.on != nil {
		s.on(event)
	}
}

func (s *script) Flush() {
	if s.flush != nil {
		s.flush()
	}
}

func (s *script) Deadline() env.Time {
	if s.deadline == 0 {
		return env.Never
	}
	return s.deadline
}

// once is a machine that does its work in one step, and halts.
func once(work func(*story, *env.Env)) func(*story, *env.Env) env.Machine {
	return func(s *story, e *env.Env) env.Machine {
		return &script{start: func() {
			work(s, e)
			e.Process.Halt(nil)
		}}
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// inBothWorlds runs a program until it halts. An error that it halts with ends its story.
func inBothWorlds(t *testing.T, program func(*story, *env.Env) env.Machine, want ...string) {
	t.Helper()
	try := func(world, dir string, run func(env.Program) error) {
		t.Helper()
		s := &story{dir: dir}
		if err := run(func(e *env.Env) env.Machine { return program(s, e) }); err != nil {
			s.tell("halt: %v", err)
		}
		if diff := cmp.Diff(want, s.lines); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", world, diff)
		}
	}
	try("the real world", t.TempDir(), func(p env.Program) error { return runReal(t, p) })
	for seed := range uint64(seeds) {
		try(fmt.Sprint("seed ", seed), "/", func(p env.Program) error { return sim.RunProgram(seed, p) })
	}
}

func runReal(t *testing.T, p env.Program) error {
	halted := make(chan error, 1)
	go func() { halted <- realio.Run(t.Context(), p, realio.Options{}) }()
	select {
	case err := <-halted:
		return err
	case <-time.After(patience):
		return errors.New("never")
	}
}
