package world

import (
	"log/slog"
	"slices"
	"time"

	"odradek/netsim"
	"odradek/node/env"
)

// runTime is the least that a run takes, so that time passes even for a machine that spins.
const runTime = time.Microsecond

// A machine is an env.Machine with its inbox. It is that machine's env.Address,
// env.Mail and env.Process, and the owner of its sockets.
type machine struct {
	process *process
	name    string
	number  int
	logic   env.Machine
	sockets *netsim.Sockets
	runNext func() // run, bound once
	ran     func() // or nil

	inbox     []env.Event
	scheduled bool
	busyUntil env.Time
	charged   time.Duration // for this run's disk calls
	armed     env.Time      // the deadline that a timer is set for

	outbox   []letter
	lastMail map[*machine]env.Time // when the last letter to each receiver arrives

	exiting, halting, ended bool
	haltError               error
}

type letter struct {
	to      *machine
	message env.Message
}

// A courier carries one letter after another, since a closure for each would be much of a run's garbage.
type courier struct {
	letter
	deliver func()
}

// courier returns what delivers a letter, to be called once.
func (w *World) courier(l letter) func() {
	var c *courier
	if last := len(w.couriers) - 1; last >= 0 {
		c, w.couriers = w.couriers[last], w.couriers[:last]
	} else {
		c = &courier{}
		c.deliver = func() {
			c.to.Notify(env.Event{Kind: env.Mailed, Message: c.message})
			w.couriers = append(w.couriers, c)
		}
	}
	c.letter = l
	return c.deliver
}

func (p *process) spawn(name string, program env.Program) *machine {
	p.machines++
	m := &machine{process: p, name: name, number: p.machines, armed: env.Never, lastMail: map[*machine]env.Time{}}
	m.sockets, m.runNext = p.host.network.Attach(m), m.run
	p.budget.process = p
	e := &env.Env{
		Clock: p, Random: p.host.programRandom, Network: m.sockets, Disk: disk{p.host.Disk, m},
		Mail: m, Memory: p, Budget: &p.budget, Process: m, Log: slog.New(&logHandler{machine: m}),
	}
	if zooKeeper := m.world().ZooKeeper; zooKeeper != nil {
		e.ZooKeeper = zooKeeper(Library{m})
	}
	m.logic = program(e)
	if p.hooks.Spawned != nil {
		m.ran = p.hooks.Spawned(m.logic)
	}
	m.Notify(env.Event{Kind: env.Start})
	return m
}

func (m *machine) world() *World  { return m.process.host.world }
func (m *machine) String() string { return m.process.host.Name + "/" + m.name }
func (m *machine) Name() string   { return m.name }
func (m *machine) Running() bool  { return m.world().running == m }

func (m *machine) mustBeRunning(call string) {
	if !m.Running() {
		panic(call + " through the Env of " + m.String() + ", outside its steps")
	}
}

func (m *machine) Self() env.Address { return m }

func (m *machine) Send(to env.Address, message env.Message) {
	m.mustBeRunning("Send")
	m.outbox = append(m.outbox, letter{to.(*machine), message})
}

func (m *machine) Post(message env.Message) {
	m.mustBeRunning("Post")
	m.process.board = message
}

func (m *machine) Posted() env.Message { return m.process.board }

func (m *machine) Spawn(name string, program env.Program) env.Address {
	m.mustBeRunning("Spawn")
	return m.process.spawn(name, program)
}

func (m *machine) Serve(name string, program env.Program) *netsim.Sockets {
	return m.process.spawn(name, program).sockets
}

func (m *machine) Exit() {
	m.mustBeRunning("Exit")
	m.exiting = true
}

func (m *machine) Halt(err error) {
	m.mustBeRunning("Halt")
	if !m.halting {
		m.exiting, m.halting, m.haltError = true, true, err
	}
}

func (m *machine) Notify(event env.Event) {
	if !m.ended && m.process.alive() {
		m.inbox = append(m.inbox, event)
		m.schedule()
	}
}

func (m *machine) schedule() {
	if m.scheduled || len(m.inbox) == 0 {
		return
	}
	m.scheduled = true
	h, w := m.process.host, m.world()
	free := max(m.busyUntil, w.now)
	w.After(free.Sub(w.now)+UpTo(h.scheduleRandom, h.hardware.Jitter), m.runNext)
}

// run gives the machine some of its inbox, and then its Flush.
func (m *machine) run() {
	p, w := m.process, m.world()
	if !p.alive() {
		return
	}
	if p.pausedUntil > w.now {
		p.frozen = append(p.frozen, m)
		return
	}
	count := len(m.inbox)
	if p.host.scheduleRandom.IntN(4) == 0 {
		count = 1 + p.host.scheduleRandom.IntN(count)
	}
	w.running, m.charged = m, runTime
	for i := 0; i < count && !m.exiting; i++ {
		m.step(&m.inbox[i])
	}
	m.inbox = slices.Delete(m.inbox, 0, count)
	m.logic.Flush()
	if m.ran != nil {
		m.ran()
	}
	m.finishRun()
	m.scheduled = false
	m.schedule()
}

func (m *machine) step(event *env.Event) {
	if !m.sockets.Wanted(event) || event.Kind == env.Timer && m.logic.Deadline() > m.process.Now() {
		return
	}
	w := m.world()
	w.mix(uint64(m.number)<<8 | uint64(event.Kind))
	if event.Kind == env.Mailed {
		w.hash = mixText(w.hash, event.Message.Subject())
	}
	if w.trace != nil {
		w.Tracef(m.String(), "%s", describe(event))
	}
	m.logic.Step(event)
}

func (m *machine) finishRun() {
	h, w := m.process.host, m.world()
	m.busyUntil = w.now.Add(m.charged)
	for _, l := range m.outbox {
		arrival := max(m.lastMail[l.to], m.busyUntil.Add(UpTo(h.scheduleRandom, h.hardware.Jitter)))
		m.lastMail[l.to] = arrival
		w.After(arrival.Sub(w.now), w.courier(l))
	}
	m.outbox = m.outbox[:0]

	switch {
	case m.halting:
		w.running, m.inbox = nil, nil
		m.process.halt(m.haltError)
	case m.exiting:
		m.ended, m.inbox = true, nil
		m.sockets.Close()
	default:
		m.arm(m.logic.Deadline())
	}
}

// arm leaves a timer that will fire early alone, as the real world does.
func (m *machine) arm(deadline env.Time) {
	if deadline >= m.armed {
		return
	}
	m.armed = deadline
	m.world().After(m.process.until(deadline), func() {
		if m.armed == deadline {
			m.armed = env.Never
			m.Notify(env.Event{Kind: env.Timer})
		}
	})
}
