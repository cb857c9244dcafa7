package workload

import (
	"time"

	"odradek/sim/internal/plan"
)

// A mortal is a client that faults can strike. Its host runs one process after the other.
type mortal struct {
	*agent
	quits  bool   // for good, when the faults end
	forget func() // what only the last process knew
	lives  int
}

// StrikeClient does to the process of a member or a writer what a step says.
func (l *Workload) StrikeClient(number int32, s plan.Step) {
	if s.Target.Who == plan.Members {
		m := l.members[number-1]
		m.strike(s, m.leave)
	} else {
		w := l.writers[number-1]
		w.strike(s, w.exit)
	}
}

func (m *mortal) strike(s plan.Step, stop func(downtime time.Duration)) {
	m.world.Tracef("fault", "%s: %v", m.host.Name, s)
	switch {
	case s.Kind == plan.Start:
		m.revive()
	case s.Kind == plan.Crash:
		m.exit(s.For)
	case !m.host.Running():
	case s.Kind == plan.Pause:
		m.host.Pause(s.For)
	default:
		stop(s.For)
	}
}

func (m *mortal) revive() {
	switch {
	case m.host.Running():
		m.host.Resume()
	case !m.retired():
		m.lives++
		m.nextAct = 0
		m.start()
	}
}

func (m *mortal) retired() bool { return m.stopped || m.winding && m.quits }

// windDown ends its faults.
func (m *mortal) windDown() {
	if m.retired() {
		m.exit(0)
	} else {
		m.revive()
	}
}

func (m *mortal) exit(downtime time.Duration) {
	m.host.Kill()
	m.lives++
	m.forget()
	m.later(downtime, m.revive)
}

// later acts outside the process, unless that has ended or started meanwhile.
func (m *mortal) later(d time.Duration, do func()) {
	lives := m.lives
	m.world.After(d, func() {
		if m.lives == lives {
			do()
		}
	})
}
