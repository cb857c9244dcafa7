package workload

import (
	"time"

	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// A process is a client that faults can strike. Its host runs one life of it after the other.
type process struct {
	computer *world.Host
	boot     func()                       // starts a life
	stop     func(downtime time.Duration) // asks it to end, and to call exit
	forget   func()                       // what only the last life knew
	quits    bool                         // for good, when the faults end

	site  *Workload
	kind  plan.Who
	lives int
}

// A mortal is an agent that is such a process.
type mortal struct {
	*agent
	*process
}

func clientHardware() world.Hardware { return world.Hardware{Jitter: 50 * time.Microsecond} }

// addHost adds a computer for a client.
func (l *Workload) addHost(name string) *world.Host {
	host := l.world.AddHost(l.plan.Label(name), clientHardware())
	l.hosts = append(l.hosts, host)
	return host
}

// addProcess lets steps name a process, by the next number of its kind. It does not start it.
func (l *Workload) addProcess(kind plan.Who, p *process) *process {
	p.site, p.kind, l.processes = l, kind, append(l.processes, p)
	return p
}

// newMortal is addProcess for an agent.
func (l *Workload) newMortal(kind plan.Who, a *agent, p *process) mortal {
	p.computer, p.boot = a.host, func() {
		a.nextAct = 0
		a.start()
	}
	return mortal{a, l.addProcess(kind, p)}
}

// StrikeClient does to a client's process what a step says.
func (l *Workload) StrikeClient(number int32, s plan.Step) {
	for _, p := range l.processes {
		if p.kind == s.Target.Who {
			if number--; number == 0 {
				p.strike(s)
			}
		}
	}
}

func (p *process) strike(s plan.Step) {
	p.site.world.Tracef("fault", "%s: %v", p.computer.Name, s)
	switch {
	case s.Kind == plan.Start:
		p.revive()
	case s.Kind == plan.Crash:
		p.exit(s.For)
	case !p.computer.Running():
	case s.Kind == plan.Pause:
		p.computer.Pause(s.For)
	default:
		p.stop(s.For)
	}
}

func (p *process) revive() {
	switch {
	case p.computer.Running():
		p.computer.Resume()
	case !p.retired():
		p.lives++
		p.boot()
	}
}

func (p *process) retired() bool { return p.site.stopped || p.site.winding && p.quits }

// windDown ends its faults.
func (p *process) windDown() {
	if p.retired() {
		p.exit(0)
	} else {
		p.revive()
	}
}

func (p *process) exit(downtime time.Duration) {
	p.computer.Kill()
	p.lives++
	p.forget()
	p.later(downtime, p.revive)
}

// later acts outside the process, unless that has ended or started meanwhile.
func (p *process) later(d time.Duration, do func()) {
	lives := p.lives
	p.site.world.After(d, func() {
		if p.lives == lives {
			do()
		}
	})
}
