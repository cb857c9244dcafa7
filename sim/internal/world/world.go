package world

import (
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"time"

	"odradek/netsim"
	"odradek/node/env"
)

// maxEventsPerSecond is far beyond any honest run. Machines that pass it keep
// each other busy for nothing.
const maxEventsPerSecond = 500_000

// A Failure is a broken promise that ends a run at once.
type Failure struct {
	Kind    string
	Message string
}

// A World is one simulated run.
type World struct {
	// OnPanic, if set, is called with the stack of a panic still in place.
	OnPanic func()
	// ZooKeeper, if set, gives each machine its client.
	ZooKeeper func(Library) env.ZooKeeper

	seed    uint64
	trace   io.Writer
	network *netsim.Network

	now     env.Time
	agenda  agenda
	running *machine
	failure *Failure

	events         int64
	eventsInSecond int
	hash           uint64

	// Memory is shared by all processes, which cannot tell, to make runs cheap.
	freeBuffers [bits.UintSize][][]byte
	scratch     []env.Scratch
	blanks      []buffer   // none is used twice, so that a late Release is noticed
	couriers    []*courier // that are idle
}

// New returns a world without hosts. If trace is not nil, it gets a line for each event.
func New(seed uint64, network netsim.Options, trace io.Writer) *World {
	w := &World{seed: seed, trace: trace}
	w.network = netsim.New(w, network)
	return w
}

// Now is the true time since the start. No process can see it.
func (w *World) Now() env.Time { return w.now }

// Network is what joins the hosts.
func (w *World) Network() *netsim.Network { return w.network }

// Tracing reports whether there is a trace, for a caller whose line is costly to make.
func (w *World) Tracing() bool { return w.trace != nil }

// Events counts what has happened.
func (w *World) Events() int64 { return w.events }

// Hash covers the time and kind of every event, every disk call and every byte sent.
func (w *World) Hash() uint64 { return w.hash }

// Failure is what ended the run, or nil.
func (w *World) Failure() *Failure { return w.failure }

// After schedules an action. Those that are due together run in the order of their scheduling.
func (w *World) After(d time.Duration, do func()) { w.agenda.push(w.now.Add(max(d, 0)), do) }

// Run advances time until done reports true, which it then does too, or until
// limit has passed or something has failed.
func (w *World) Run(limit time.Duration, done func() bool) bool {
	end := w.now.Add(max(limit, 0))
	for w.failure == nil {
		if done() {
			return true
		}
		if len(w.agenda.heap) == 0 || w.agenda.heap[0].at > end {
			w.now = end
			break
		}
		next := w.agenda.pop()
		if next.at/env.Time(time.Second) != w.now/env.Time(time.Second) {
			w.eventsInSecond = 0
		}
		w.now = next.at
		w.events++
		w.mix(uint64(w.now) ^ uint64(w.network.Checksum())<<32)
		w.perform(next.do)
		if w.eventsInSecond++; w.eventsInSecond > maxEventsPerSecond {
			w.Fail("livelock", "more than %d events in one simulated second", maxEventsPerSecond)
		}
	}
	return false
}

// Fail ends the run, unless something else has.
func (w *World) Fail(kind, format string, args ...any) {
	if w.failure == nil {
		w.failure = &Failure{kind, fmt.Sprintf("at %v: ", time.Duration(w.now)) + fmt.Sprintf(format, args...)}
		w.Tracef("sim", "%s: %s", kind, w.failure.Message)
	}
}

// Tracef adds a line to the trace, if there is one.
func (w *World) Tracef(who, format string, args ...any) {
	if w.trace != nil {
		micros := w.now / env.Time(time.Microsecond)
		_, _ = fmt.Fprintf(w.trace, "%4d.%06d %-24s %s\n", micros/1e6, micros%1e6, who, fmt.Sprintf(format, args...))
	}
}

// Random returns a new stream that depends only on the seed and the purpose.
func Random(seed uint64, purpose string) *rand.Rand {
	name := mixText(0, purpose)
	return rand.New(rand.NewPCG(mix(name, seed), mix(seed, name+1)))
}

func (w *World) mix(value uint64) { w.hash = mix(w.hash, value) }

func mix(hash, value uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	return bits.RotateLeft64((hash^value)*odd, 29)*odd + 1
}

func mixText(hash uint64, text string) uint64 {
	for i := range len(text) {
		hash = hash*131 + uint64(text[i])
	}
	return mix(hash, uint64(len(text)))
}

// UpTo draws a duration below limit. Most are short, as real latencies are.
func UpTo(random *rand.Rand, limit time.Duration) time.Duration {
	if random.IntN(4) > 0 {
		limit /= 8
	}
	return time.Duration(random.Int64N(int64(limit) + 1))
}
