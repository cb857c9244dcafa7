package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"odradek/node/env"
)

// ErrFenced says that a later copy of the mirror has taken a flow over.
var ErrFenced = errors.New("another copy of the mirror has taken over")

// stopPatience is how long a stop waits for the transactions under way.
const stopPatience = 5 * time.Second

// A machine is the one of a mirror's process.
type machine struct {
	env    *env.Env
	flows  []*flow
	stopAt env.Time // Never, until it is asked to stop
}

// Copy returns the program that runs the flows until it is stopped, or all of them are fenced.
// If it is to finish, it ends once the copies are complete and have been opened to producers.
func (s *Settings) Copy(finish bool) env.Program {
	return func(e *env.Env) env.Machine {
		m := &machine{env: e, stopAt: env.Never}
		for _, r := range s.routes {
			m.flows = append(m.flows, newFlow(e, s, r, finish))
		}
		return m
	}
}

func (m *machine) Step(event *env.Event) {
	if event.Kind == env.Stop {
		m.stopAt = min(m.stopAt, m.env.Clock.Now().Add(stopPatience))
	}
	for _, f := range m.flows {
		f.step(event)
	}
}

func (m *machine) Flush() {
	for _, f := range m.flows {
		f.flush()
	}
	var outcome error
	failed := false
	for _, f := range m.flows {
		err := f.outcome
		if !f.ended && f.finishing {
			err = errors.New("it was stopped before it had finished")
		}
		if err != nil {
			err = fmt.Errorf("%v: %w", f.route, err)
		}
		if f.outcome != nil && !errors.Is(err, ErrFenced) && !failed {
			outcome, failed = err, true
		}
		outcome = cmp.Or(outcome, err)
	}
	if failed || m.env.Clock.Now() >= m.stopAt || !slices.ContainsFunc(m.flows, (*flow).busy) {
		m.env.Process.Halt(outcome)
	}
}

func (m *machine) Deadline() env.Time {
	deadline := m.stopAt
	for _, f := range m.flows {
		deadline = min(deadline, f.deadline())
	}
	return deadline
}
