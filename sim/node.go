package sim

import (
	"slices"
	"strings"
	"time"

	"odradek/disksim"
	"odradek/node"
	"odradek/node/env"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

type state uint8

const (
	down state = iota
	recovering
	serving
)

// A simulatedNode is the operator of one node's host, and its bad luck.
type simulatedNode struct {
	*run
	host    *world.Host
	program env.Program
	witness *witness

	state    state
	off      bool          // its host has no power
	stopping bool          // it has been sent SIGTERM
	downtime time.Duration // after that
	starts   int           // numbers the starts that are scheduled; only the last counts
	healed   bool
	retired  bool
	ambushes []*ambush
}

// An ambush is a fault that waits for a disk call.
type ambush struct {
	plan.Fault
	matched int
}

func newNode(r *run, id int) *simulatedNode {
	n := &simulatedNode{run: r, host: r.world.AddHost(plan.HostName(id), r.plan.Nodes[id-1].Hardware)}
	n.witness = newWitness(r, n.host)
	settings, err := r.plan.Config(id)
	if err != nil {
		r.world.Fail("bad-plan", "%v", err)
		return n
	}
	n.program = node.New(settings)
	n.start()
	return n
}

func (n *simulatedNode) start() {
	n.world.Tracef("sim", "%s starts", n.host.Name)
	n.state, n.off, n.stopping = recovering, false, false
	n.host.Start(n.program, world.Hooks{DiskCall: n.diskCall, Accepting: n.accepting, Halted: n.halted})
}

func (n *simulatedNode) accepting(int) {
	if n.state == recovering {
		n.state = serving
		n.witness.recovered()
	}
}

func (n *simulatedNode) halted(err error) {
	if err != nil || !n.stopping {
		n.world.Fail("halt", "%s halted by itself, with the error %v", n.host.Name, err)
	}
	if n.state == serving {
		n.witness.stoppedCleanly()
	}
	n.wentDown(n.downtime)
}

func (n *simulatedNode) wentDown(downtime time.Duration) {
	n.state = down
	n.starts++
	this := n.starts
	n.world.After(downtime, func() {
		if this == n.starts && !n.retired {
			n.start()
		}
	})
}

// heal disarms what has not struck, and cuts downtime short.
func (n *simulatedNode) heal() {
	n.healed, n.ambushes, n.downtime = true, nil, 0
	if n.state == down {
		n.wentDown(0)
	}
}

// retire shuts the node down for good.
func (n *simulatedNode) retire() {
	n.retired, n.stopping = true, true
	n.host.Stop()
}

func (n *simulatedNode) inject(f plan.Fault) {
	if f.On == "" {
		n.strike(f)
	} else {
		n.ambushes = append(n.ambushes, &ambush{Fault: f})
	}
}

func (n *simulatedNode) diskCall(call disksim.Call) (strike func()) {
	if call.Op == disksim.OpRename && n.state == serving {
		n.witness.renaming(call.Path)
	}
	at := slices.IndexFunc(n.ambushes, func(f *ambush) bool {
		if f.On != plan.AnyCall && f.On != call.Op || !strings.HasSuffix(call.Path, f.File) {
			return false
		}
		f.matched++
		return f.matched > f.Skip
	})
	if at < 0 {
		return nil
	}
	f := n.ambushes[at].Fault
	n.ambushes = slices.Delete(n.ambushes, at, at+1)
	if f.After > 0 || f.Kind != plan.Crash && f.Kind != plan.PowerCut {
		n.world.After(f.After, func() { n.strike(f) })
		return nil
	}
	return func() {
		n.workload.Note(plan.CrashInStep)
		n.strike(f)
	}
}

// immune reports whether a fault comes too late to do anything.
func (n *simulatedNode) immune(kind plan.FaultKind) bool {
	switch {
	case n.healed || n.off:
		return true
	case n.state == down:
		return kind != plan.PowerCut && kind != plan.JumpClock
	}
	return n.stopping && kind == plan.Restart
}

func (n *simulatedNode) strike(f plan.Fault) {
	if n.immune(f.Kind) {
		return
	}
	n.world.Tracef("sim", "fault: %v", f)
	switch f.Kind {
	case plan.Crash:
		n.dying()
		n.host.Kill()
		n.wentDown(f.For)
	case plan.PowerCut:
		n.dying()
		n.off = true
		n.witness.lostPower(n.host.PowerCut())
		n.wentDown(f.For)
	case plan.Restart:
		n.stopping, n.downtime = true, f.For
		n.host.Stop()
	case plan.Pause:
		n.host.Pause(min(f.For, n.plan.Length-time.Duration(n.world.Now())))
	case plan.Reset:
		if n.host.ResetConnections(f.Percent) == 0 {
			return
		}
	case plan.JumpClock:
		n.host.JumpClock(f.By)
	}
	n.faults[string(f.Kind)]++
}

func (n *simulatedNode) dying() {
	switch n.state {
	case down:
		return
	case recovering:
		n.workload.Note(plan.CrashInRecovery)
	case serving:
		n.witness.look("/")
	}
	if n.stopping {
		n.workload.Note(plan.CrashInShutdown)
	}
}
