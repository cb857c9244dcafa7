package realio

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"odradek/node/env"
)

// An actor is a machine with its inbox. It is the machine's env.Address,
// env.Mail and env.Process.
type actor struct {
	name    string
	process *process
	machine env.Machine
	slots   chan struct{} // nil unless its runs are capped

	mu       sync.Mutex
	inbox    []env.Event
	started  bool
	held     bool
	ended    bool
	released chan struct{} // made by kill while the actor is held

	// The rest belongs to the goroutine that holds the actor.
	spare     []env.Event // the last inbox, for reuse
	outbox    []letter
	owned     []closer
	timer     *time.Timer
	armed     env.Time
	freed     chan struct{} // nil unless it labors
	exiting   bool
	halting   bool
	haltError error
}

type letter struct {
	to      *actor
	message env.Message
}

// A closer is a connection, a listener or a session.
type closer interface{ Close() }

func (a *actor) Name() string      { return a.name }
func (a *actor) Self() env.Address { return a }
func (a *actor) Exit()             { a.exiting = true }

func (a *actor) Halt(err error) {
	if !a.halting {
		a.exiting, a.halting, a.haltError = true, true, err
	}
}

func (a *actor) Spawn(name string, program env.Program) env.Address {
	child := a.process.spawn(name, program, nil)
	go child.deliver(env.Event{Kind: env.Start})
	return child
}

func (a *actor) Send(to env.Address, m env.Message) {
	a.outbox = append(a.outbox, letter{to.(*actor), m})
}

func (a *actor) Post(m env.Message) { a.process.board.Store(&m) }

func (a *actor) Posted() env.Message {
	if m := a.process.board.Load(); m != nil {
		return *m
	}
	return nil
}

func (a *actor) own(c closer) { a.owned = append(a.owned, c) }

func (a *actor) disown(c closer) {
	a.owned = slices.DeleteFunc(a.owned, func(other closer) bool { return other == c })
}

// An agenda is the runs that one goroutine will do. Its size bounds what that
// does for others before it returns to its own socket or timer.
type agenda struct {
	actors [16]*actor
	count  int
}

func (g *agenda) add(a *actor) {
	if g.count == len(g.actors) {
		go a.drive()
		return
	}
	g.actors[g.count] = a
	g.count++
}

// deliver brings an event from outside, and drives the machines that it sets in motion.
func (a *actor) deliver(event env.Event) {
	a.post(event)
	a.drive()
}

func (a *actor) drive() {
	var g agenda
	g.add(a)
	for next := 0; next != g.count; next++ { // a run adds to the count
		g.actors[next].run(&g)
	}
}

func (a *actor) post(event env.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.ended:
	case event.Kind == env.Start:
		a.started, a.inbox = true, slices.Insert(a.inbox, 0, event)
	default:
		a.inbox = append(a.inbox, event)
	}
}

// run gives the machine its inbox as one run, unless another goroutine holds
// it. It adds the actors that have events afterwards to the agenda.
func (a *actor) run(g *agenda) {
	events := a.hold()
	if events == nil {
		return
	}
	if a.slots != nil {
		a.slots <- struct{}{}
	}
	for i := 0; i < len(events) && !a.exiting; i++ {
		if a.current(&events[i]) {
			a.machine.Step(&events[i])
		}
	}
	a.machine.Flush()
	if a.slots != nil {
		<-a.slots
	}
	clear(events)
	a.spare = events[:0]

	// Mail is posted before the release, or the next run's could overtake it.
	for i, l := range a.outbox {
		l.to.post(env.Event{Kind: env.Mailed, Message: l.message})
		if i == len(a.outbox)-1 || l.to != a.outbox[i+1].to {
			g.add(l.to)
		}
	}
	clear(a.outbox)
	a.outbox = a.outbox[:0]

	if a.exiting {
		a.free()
	} else {
		a.arm(a.machine.Deadline())
	}
	if a.release() {
		g.add(a)
	}
}

// current filters out the events that were overtaken while they waited.
func (a *actor) current(event *env.Event) bool {
	if event.Kind == env.Timer {
		a.armed = env.Never
		return a.machine.Deadline() <= a.process.clock.Now()
	}
	c, ok := event.Conn.(*conn)
	return !ok || !c.disowned
}

func (a *actor) hold() []env.Event {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held || a.ended || !a.started || len(a.inbox) == 0 {
		return nil
	}
	events := a.inbox
	a.held, a.inbox = true, a.spare
	return events
}

func (a *actor) hasEnded() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.ended
}

// release reports whether events came in meanwhile.
func (a *actor) release() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held, a.ended = false, a.ended || a.exiting
	if a.released != nil {
		close(a.released)
	}
	return !a.ended && len(a.inbox) > 0
}

// arm leaves a timer that would fire early alone, so a deadline that keeps being
// put off, as a busy connection's is, costs nothing.
func (a *actor) arm(deadline env.Time) {
	if deadline >= a.armed {
		return
	}
	a.armed = deadline
	wait := deadline.Sub(a.process.clock.Now())
	if a.timer != nil {
		a.timer.Reset(wait)
	} else if _, labors := a.machine.(env.Laborer); labors {
		a.timer, a.freed = time.NewTimer(wait), make(chan struct{})
		go a.labor(a.timer.C, a.freed)
	} else {
		a.timer = time.AfterFunc(wait, func() { a.deliver(env.Event{Kind: env.Timer}) })
	}
}

// labor keeps long slices on one thread. If each woke another, the kernel would put
// it on the core of a thread that serves clients, as often as not.
func (a *actor) labor(due <-chan time.Time, freed <-chan struct{}) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for {
		select {
		case <-due:
			a.deliver(env.Event{Kind: env.Timer})
		case <-freed:
			return
		}
	}
}

// kill ends the machine from outside, after the run that it is in.
func (a *actor) kill() {
	a.mu.Lock()
	ended := a.ended
	a.ended = true
	if a.held {
		a.released = make(chan struct{})
	}
	released := a.released
	a.mu.Unlock()
	if released != nil {
		<-released
	}
	if !ended && !a.exiting {
		a.free()
	}
}

func (a *actor) free() {
	if a.timer != nil {
		a.timer.Stop()
	}
	if a.freed != nil {
		close(a.freed)
	}
	for _, c := range slices.Clone(a.owned) {
		c.Close()
	}
	a.process.forget(a)
	if a.halting {
		a.process.halt(a.haltError)
	}
}
