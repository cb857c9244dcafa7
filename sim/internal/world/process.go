package world

import (
	"errors"
	"fmt"
	"time"

	"odradek/disksim"
	"odradek/node/env"
)

const (
	million = 1_000_000
	// epochMs is the wall time at which every run starts: 2030-01-01.
	epochMs = 1_893_456_000_000
)

// A process is one life of a program. It is its machines' env.Clock and env.Memory.
type process struct {
	host        *Host
	hooks       Hooks
	started     env.Time
	pausedUntil env.Time
	frozen      []*machine // that would have run in the pause
	putOff      []func()   // what its libraries would have done

	first    *machine
	machines int
	board    env.Message
	lent     []*buffer
	budget   budget
	strike   func() // set while a crash unwinds a step
}

func (p *process) alive() bool { return p.host.process == p }

// thaw lets the machines run again, unless the pause has been made longer.
func (p *process) thaw() {
	if p.pausedUntil > p.host.world.now {
		return
	}
	for _, m := range p.frozen {
		m.scheduled = false
		m.schedule()
	}
	putOff := p.putOff
	p.frozen, p.putOff = nil, nil
	for _, act := range putOff {
		if p.alive() {
			act()
		}
	}
}

func (p *process) Now() env.Time {
	return env.Time(p.host.drifted(p.host.world.now.Sub(p.started)))
}

func (p *process) WallMs() int64 {
	return epochMs + (p.host.drifted(time.Duration(p.host.world.now)) + p.host.wallSkew).Milliseconds()
}

func (h *Host) drifted(d time.Duration) time.Duration {
	return d + d/million*time.Duration(h.hardware.DriftPPM) + d%million*time.Duration(h.hardware.DriftPPM)/million
}

// until is the true time to a deadline on the process's clock, or less if it is far.
func (p *process) until(deadline env.Time) time.Duration {
	wait := min(deadline.Sub(p.Now()), time.Hour)
	return wait*million/time.Duration(million+p.host.hardware.DriftPPM) + 1
}

// diskCall charges a call to the machine that makes it.
func (p *process) diskCall(call disksim.Call) error {
	h, w := p.host, p.host.world
	m := w.running
	if m == nil || m.process != p {
		panic("a disk call outside a step")
	}
	w.hash = mixText(mixText(w.hash+uint64(call.SizeBytes), string(call.Op)), call.Path)
	if w.trace != nil {
		w.Tracef(m.String(), "  %s %s %d", call.Op, call.Path, call.SizeBytes)
	}
	if call.Op == disksim.OpSyncNow {
		m.charged += UpTo(h.diskRandom, h.hardware.Sync)
	} else {
		m.charged += UpTo(h.diskRandom, h.hardware.Sync/100)
	}
	if p.hooks.DiskCall != nil {
		if p.strike = p.hooks.DiskCall(call); p.strike != nil {
			return disksim.ErrCrash
		}
	}
	if p.hooks.DiskError != nil {
		return p.hooks.DiskError(call)
	}
	return nil
}

func (p *process) halt(err error) {
	p.host.world.Tracef(p.host.Name, "halts with %v", err)
	p.host.Kill()
	if p.hooks.Halted != nil {
		p.hooks.Halted(err)
	}
}

// perform runs an action. A panic in it is either a planned crash or a failure.
func (w *World) perform(do func()) {
	defer func() {
		m, value := w.running, recover()
		w.running = nil
		if err, _ := value.(error); errors.Is(err, disksim.ErrCrash) {
			m.process.strike()
		} else if value != nil {
			w.panicked(m, fmt.Sprint(value))
		}
	}()
	do()
}

func (w *World) panicked(m *machine, why string) {
	if m != nil {
		why = m.String() + ": " + why
	}
	w.Fail("panic", "%s", why)
	if w.OnPanic != nil {
		w.OnPanic()
	}
}
