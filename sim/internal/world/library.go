package world

import "odradek/node/env"

// A Library is code that works for one machine on threads of its own, as a
// ZooKeeper client does. It freezes and dies with the process.
type Library struct{ machine *machine }

// Host is where it runs.
func (l Library) Host() *Host { return l.machine.process.host }

// Alive reports whether its process is.
func (l Library) Alive() bool { return l.machine.process.alive() }

// Called fails the run unless the machine is in a step.
func (l Library) Called(name string) { l.machine.mustBeRunning(name) }

// Do acts now, or in order when a pause ends, or never if the process has ended.
func (l Library) Do(act func()) {
	switch p := l.machine.process; {
	case !p.alive():
	case p.pausedUntil > p.host.world.now || len(p.putOff) > 0:
		p.putOff = append(p.putOff, act)
	default:
		act()
	}
}

// Mail gives the machine a message.
func (l Library) Mail(message env.Message) {
	l.machine.Notify(env.Event{Kind: env.Mailed, Message: message})
}
