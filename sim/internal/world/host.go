package world

import (
	"math/rand/v2"
	"time"

	"odradek/disksim"
	"odradek/netsim"
	"odradek/node/env"
)

// Hardware is what a host is made of. The durations are upper bounds.
type Hardware struct {
	// Sync is how long a sync or a discard takes. Other disk calls take a hundredth of it.
	Sync time.Duration
	// Jitter is how long a machine waits for a core, and mail for delivery.
	Jitter time.Duration
	// DriftPPM is how many millionths the clock runs fast.
	DriftPPM int
}

// Hooks lets whoever starts a process watch it. Any may be nil.
type Hooks struct {
	// DiskCall sees each call before it acts. If it returns a strike, the step is
	// cut short inside that call, and the strike must then end the process.
	DiskCall func(disksim.Call) (strike func())
	// DiskError sees each call that no strike cuts short, and may make it fail.
	DiskError func(disksim.Call) error
	// Spawned sees each new machine. What it returns, if not nil, is called after each of its runs.
	Spawned func(env.Machine) (ran func())
	// Excuses sees each error that is logged. Any that it does not excuse fails the run.
	Excuses func(line string) bool
	// Halted says that the process has ended itself.
	Halted func(error)
	// BudgetBytes, if above zero, is the limit that the program has set for its budget.
	BudgetBytes int64
}

// A Host is a computer, on which one process runs at a time.
type Host struct {
	Name string
	Disk *disksim.Disk

	world    *World
	hardware Hardware
	network  *netsim.Host
	wallSkew time.Duration
	process  *process // nil between two

	programRandom, scheduleRandom, diskRandom, memoryRandom *rand.Rand
}

// AddHost adds a host with an empty disk.
func (w *World) AddHost(name string, hardware Hardware) *Host {
	stream := func(purpose string) *rand.Rand { return Random(w.seed, name+" "+purpose) }
	h := &Host{
		Name: name, Disk: disksim.New(stream("damage")),
		world: w, hardware: hardware, network: w.network.AddHost(name, stream("network")),
		programRandom: stream("program"), scheduleRandom: stream("schedule"), diskRandom: stream("disk"), memoryRandom: stream("memory"),
	}
	h.Disk.Intercept = func(call disksim.Call) error { return h.process.diskCall(call) }
	return h
}

// Running reports whether the host has a process.
func (h *Host) Running() bool { return h.process != nil }

// Start switches the host on if it is off, and starts a process.
func (h *Host) Start(program env.Program, hooks Hooks) {
	h.network.PowerOn()
	h.process = &process{host: h, hooks: hooks, started: h.world.now}
	h.process.first = h.process.spawn("main", program)
}

// DialAs has obstacles take the streams that the process's first machine dials for those to a port.
func (h *Host) DialAs(port int) { h.process.first.sockets.DialsAs = port }

// Stop asks the process to shut down, as SIGTERM does.
func (h *Host) Stop() { h.process.first.Notify(env.Event{Kind: env.Stop}) }

// Poke makes the process's first machine run, if there is one.
func (h *Host) Poke() {
	if h.process != nil {
		h.process.first.Notify(env.Event{Kind: env.Timer})
	}
}

// Kill ends the process, as kill -9 does.
func (h *Host) Kill() {
	h.process = nil
	h.network.Crash()
	h.Disk.Crash()
}

// PowerCut ends the process, if there is one, and switches the host off.
func (h *Host) PowerCut() disksim.Damage {
	h.process = nil
	h.network.PowerCut()
	return h.Disk.PowerCut()
}

// Pause freezes every machine of the process, while its clock, its sockets and its disk go on.
func (h *Host) Pause(d time.Duration) {
	h.process.pausedUntil = max(h.process.pausedUntil, h.world.now.Add(d))
	h.world.After(d, h.process.thaw)
}

// Paused reports whether the process is frozen, or has been within the time given.
func (h *Host) Paused(within time.Duration) bool {
	return h.process.pausedUntil > 0 && h.process.pausedUntil.Add(within) > h.world.now
}

// Resume ends a pause.
func (h *Host) Resume() {
	p := h.process
	p.pausedUntil = min(p.pausedUntil, h.world.now)
	p.thaw()
}

// Network is the host as an obstacle names it.
func (h *Host) Network() *netsim.Host { return h.network }

// ResetConnections breaks each connection with the given chance, and counts them.
func (h *Host) ResetConnections(percent int) int { return h.network.Reset(percent) }

// WallMs reads the wall clock.
func (h *Host) WallMs() int64 { return (&process{host: h}).WallMs() }

// JumpClock moves the wall clock, and not the monotonic one.
func (h *Host) JumpClock(by time.Duration) { h.wallSkew += by }

// Memory lends scratch state to code that runs beside the machines.
func (h *Host) Memory() env.Memory { return &process{host: h} }

// Idle reports whether the process holds no buffer and no pin.
func (h *Host) Idle() bool {
	return len(h.process.lent) == 0 && h.process.budget.spentBytes == 0 && len(h.Disk.Pinned()) == 0
}

// CheckLeaks fails the run if the process holds a buffer or a pin. Call it when
// the process has nothing to do.
func (h *Host) CheckLeaks() {
	if pinned := h.Disk.Pinned(); len(pinned) > 0 {
		h.world.Fail("leak", "%s is idle, but holds %d pins, the oldest of %s", h.Name, len(pinned), pinned[0])
	}
	if lent := h.process.lent; len(lent) > 0 {
		h.world.Fail("leak", "%s is idle, but holds %d buffers, the oldest taken by %v", h.Name, len(lent), lent[0].taker)
	} else if spent := h.process.budget.spentBytes; spent != 0 {
		h.world.Fail("leak", "%s is idle, but %d bytes of its budget are spent", h.Name, spent)
	}
}
