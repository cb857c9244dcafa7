package fault

import (
	"sync"

	"odradek/node/env"
)

// A Process is one life of a node. Call Pause, Resume and Kill from one goroutine at a time.
type Process struct {
	network *Network
	node    int

	// Machines run under the shared lock, and a pause is the exclusive one.
	running sync.RWMutex
	paused  bool
	killed  bool

	relays relays
}

// Wrap returns a program whose machines, and all that they start, suffer the process's faults.
func (p *Process) Wrap(program env.Program) env.Program {
	return func(world *env.Env) env.Machine {
		m := &machine{process: p, world: world}
		e := *world
		e.Process, e.Network, e.ZooKeeper = m, m, m
		m.inner = program(&e)
		if _, labors := m.inner.(env.Laborer); labors {
			return laborer{m}
		}
		return m
	}
}

// Paused reports whether the process waits for Resume.
func (p *Process) Paused() bool { return p.paused }

// Pause returns once no machine runs. The clock and the sockets' buffers go on.
func (p *Process) Pause() {
	if !p.paused {
		p.running.Lock()
		p.paused = true
	}
}

// Resume ends a pause, if there is one.
func (p *Process) Resume() {
	if p.paused {
		p.paused = false
		p.running.Unlock()
	}
}

// Kill lets no machine step or flush again. The process halts at its Stop event,
// which the program never sees.
func (p *Process) Kill() {
	p.Pause()
	p.killed = true
	p.Resume()
}

// Close frees what the process holds, once it has halted.
func (p *Process) Close() { p.relays.close() }
