package contract

import (
	"errors"
	"slices"
	"testing"
	"time"

	"odradek/node/env"
)

const tick = 5 * time.Millisecond

type note struct{ from, number int }

func (note) Subject() string { return "note" }

func TestMailKeepsItsOrderBetweenOnePair(t *testing.T) {
	const senders, notes = 3, 200
	inBothWorlds(t, func(s *story, e *env.Env) env.Machine {
		next := make([]int, senders)
		send := func(from int, to env.Address) env.Program {
			return func(e *env.Env) env.Machine {
				number := 0
				// Two a run, so that the order must hold within runs and across them.
				return &script{flush: func() {
					e.Mail.Send(to, note{from, number})
					e.Mail.Send(to, note{from, number + 1})
					e.Mail.Send(e.Mail.Self(), note{})
					if number += 2; number == notes {
						e.Process.Exit()
					}
				}}
			}
		}
		return &script{
			start: func() {
				for from := range senders {
					e.Process.Spawn("sender", send(from, e.Mail.Self()))
				}
			},
			on: func(event *env.Event) {
				n := event.Message.(note)
				if n.number != next[n.from] {
					s.tell("note %d came for %d", n.number, next[n.from])
				}
				if next[n.from]++; slices.Min(next) == notes {
					s.tell("%v", next)
					e.Process.Halt(nil)
				}
			},
		}
	}, "[200 200 200]")
}

func TestMailLeavesAfterTheFlushAndArrivesAfterTheStart(t *testing.T) {
	inBothWorlds(t, func(s *story, e *env.Env) env.Machine {
		child := func(e *env.Env) env.Machine {
			started := false
			return &script{start: func() { started = true }, on: func(*env.Event) {
				s.tell("started %v, posted %v", started, e.Mail.Posted())
				e.Process.Halt(nil)
			}}
		}
		return &script{
			start: func() {
				s.tell("posted %v", e.Mail.Posted())
				e.Mail.Post(note{number: 1})
				e.Mail.Send(e.Process.Spawn("child", child), note{})
			},
			flush: func() { e.Mail.Post(note{number: 2}) },
		}
	}, "posted <nil>", "started true, posted {0 2}")
}

func TestAMachineThatExitsIsFlushedAndGetsNothingMore(t *testing.T) {
	inBothWorlds(t, func(s *story, e *env.Env) env.Machine {
		parent := e.Mail.Self()
		child := func(e *env.Env) env.Machine {
			return &script{
				start: e.Process.Exit, flush: func() { e.Mail.Send(parent, note{}) },
				on: func(event *env.Event) { s.tell("event %d after Exit", event.Kind) }, deadline: 1,
			}
		}
		m := &script{start: func() { e.Mail.Send(e.Process.Spawn("child", child), note{}) }}
		m.on = func(event *env.Event) {
			if m.deadline = e.Clock.Now().Add(4 * tick); event.Kind == env.Timer {
				e.Process.Halt(errors.New("done"))
			} else {
				s.tell("last words")
			}
		}
		return m
	}, "last words", "halt: done")
}

func TestATimerFollowsTheLastDeadlineAndIsNeverEarly(t *testing.T) {
	inBothWorlds(t, func(s *story, e *env.Env) env.Machine {
		// Each deadline replaces one that was set a run before: a far one, a near one, and none.
		moves := [][2]time.Duration{{24 * time.Hour, tick}, {tick, 4 * tick}, {0, 0}}
		m := &script{}
		m.start = func() {
			m.deadline = e.Clock.Now().Add(moves[0][0])
			e.Mail.Send(e.Mail.Self(), note{})
		}
		moved := false
		m.on = func(event *env.Event) {
			switch {
			case event.Kind == env.Mailed:
				m.deadline, moved = e.Clock.Now().Add(moves[0][1]), true
			case moved:
				s.tell("due %v", e.Clock.Now() >= m.deadline)
				if moves, moved = moves[1:], false; len(moves) == 0 {
					e.Process.Halt(nil)
				} else {
					m.start()
				}
			}
		}
		return m
	}, "due true", "due true", "due true")
}

func TestABufferLastsUntilItsLastRelease(t *testing.T) {
	inBothWorlds(t, once(func(s *story, e *env.Env) {
		b := e.Memory.Buffer(5000)
		copy(b.Bytes()[4997:], "abc")
		b.Retain()
		b.Release()
		clear(e.Memory.Buffer(5000).Bytes())
		s.tell("%s", b.Bytes()[4997:5000])
		b.Release()
	}), "abc")
}
