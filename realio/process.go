package realio

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"odradek/node/env"
)

// Options tunes [Run]. The zero value is ready to use.
type Options struct {
	// Log gets what the machines log. Nil discards it.
	Log *slog.Logger
	// NetworkThreads caps how many machines of accepted connections step at
	// once. Zero means one for each core.
	NetworkThreads int
	// SendBufferBytes and ReceiveBufferBytes size the buffers of sockets. Zero
	// or less leaves them to the system.
	SendBufferBytes, ReceiveBufferBytes int
}

// Run runs program as the first machine of a process, and returns the error
// that the process halts with. When ctx ends, that machine gets a Stop event.
func Run(ctx context.Context, program env.Program, options Options) error {
	p := newProcess(options)
	first := p.spawn("main", program, nil)
	go first.deliver(env.Event{Kind: env.Start})
	defer context.AfterFunc(ctx, func() { first.deliver(env.Event{Kind: env.Stop}) })()
	err := <-p.halted
	p.close()
	return err
}

// A process is what its machines share.
type process struct {
	options Options
	clock   clock
	budget  budget
	storage *storage
	board   atomic.Pointer[env.Message]
	halted  chan error

	networkSlots   chan struct{} // one token for each connection machine in a run
	accepted       atomic.Int64  // open connections that listeners accepted
	maxConnections int64

	mu     sync.Mutex
	actors map[*actor]struct{} // nil once the process has ended
}

func newProcess(options Options) *process {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	// Sockets and cached files each get a share of the descriptors, so that a
	// flood of connections cannot make an append fail. The rest is for syncs.
	descriptors := descriptorLimit()
	return &process{
		options:        options,
		clock:          clock{time.Now()},
		storage:        newStorage(int(descriptors/4), options.Log),
		halted:         make(chan error, 1),
		networkSlots:   make(chan struct{}, cmp.Or(max(options.NetworkThreads, 0), runtime.GOMAXPROCS(0))),
		maxConnections: descriptors / 2,
		actors:         map[*actor]struct{}{},
	}
}

func descriptorLimit() int64 {
	limit := unix.Rlimit{Cur: 1024}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // it cannot fail, and 1024 is the usual floor
	return int64(min(limit.Cur, 1<<20))
}

// spawn registers a machine. It runs once it is given its Start event; mail
// that comes earlier waits.
func (p *process) spawn(name string, program env.Program, slots chan struct{}) *actor {
	a := &actor{name: name, process: p, slots: slots, armed: env.Never}
	a.machine = program(&env.Env{
		Clock: p.clock, Random: random{}, Network: network{a}, Disk: disk{p.storage, a},
		ZooKeeper: ensembles{a}, Mail: a, Memory: &p.budget.memory, Budget: &p.budget, Process: a, Log: p.options.Log,
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.actors == nil {
		a.ended = true
	} else {
		p.actors[a] = struct{}{}
	}
	return a
}

func (p *process) forget(a *actor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.actors, a)
}

func (p *process) halt(err error) {
	select {
	case p.halted <- err:
	default: // the first halt stands
	}
}

// close waits for the runs under way and frees what the machines held.
func (p *process) close() {
	p.mu.Lock()
	actors := slices.Collect(maps.Keys(p.actors))
	p.actors = nil
	p.mu.Unlock()
	for _, a := range actors {
		a.kill()
	}
	p.storage.close()
}

type clock struct{ start time.Time }

func (c clock) Now() env.Time { return env.Time(time.Since(c.start)) }
func (clock) WallMs() int64   { return time.Now().UnixMilli() }

type random struct{}

func (random) Uint64() uint64 {
	var b [8]byte
	_, _ = rand.Read(b[:]) // never fails
	return binary.LittleEndian.Uint64(b[:])
}
