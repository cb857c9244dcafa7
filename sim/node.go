package sim

import (
	"slices"
	"strings"
	"time"

	"odradek/disksim"
	"odradek/node"
	"odradek/node/env"
	"odradek/node/view"
	"odradek/sim/internal/oracle"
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
	*cluster
	id          int32
	host        *world.Host
	program     env.Program
	logDirs     []string
	budgetBytes int64
	eye         *oracle.Node

	state    state
	off      bool          // its host has no power
	stopping bool          // it has been sent SIGTERM
	careless bool          // its operator will remove its logs once it has stopped
	downtime time.Duration // after that, or after a halt
	starts   int           // numbers the starts that are scheduled; only the last counts
	retired  bool
	hindered bool          // in getting this life's first session
	skew     time.Duration // of its wall clock
	ambushes []*cue
	disk     diskTrouble
}

func newNode(c *cluster, id int32) *simulatedNode {
	n := &simulatedNode{cluster: c, id: id, host: c.world.AddHost(c.plan.HostName(id), c.plan.Nodes[id-1].Hardware)}
	n.eye = c.oracle.AddNode(n.host)
	settings, err := c.plan.Config(id)
	if err != nil {
		c.world.Fail("bad-plan", "%v", err)
		return n
	}
	n.program, n.logDirs, n.budgetBytes = node.New(settings), settings.LogDirs, settings.BudgetBytes
	n.freeDisk()
	c.world.After(0, n.start)
	return n
}

func (n *simulatedNode) start() {
	n.world.Tracef(faultSource, "%s starts", n.host.Name)
	n.state, n.off, n.stopping, n.careless = recovering, false, false, false
	n.eye.Starting()
	n.host.Start(n.program, world.Hooks{
		DiskCall: n.diskCall, DiskError: n.diskError, Spawned: n.watch, Excuses: n.excuses, Halted: n.halted, BudgetBytes: n.budgetBytes,
	})
	if n.plan.OnZooKeeper() {
		// The controller has no listener of its own, but only the first machine calls it.
		n.host.DialAs(plan.ControllerPortNumber)
		n.watchConnecting(n.starts)
	}
}

func (n *simulatedNode) watch(machine env.Machine) (ran func()) {
	judge := n.eye.Watch(machine)
	life, ok := machine.(view.Life)
	if !ok {
		return judge
	}
	return func() {
		if n.state == recovering && life.Serving() {
			if n.state = serving; n.plan.Nodes[n.id-1].Roles != plan.ControllerOnly {
				n.eye.Serving()
			}
		}
		judge()
	}
}

func (n *simulatedNode) halted(err error) {
	switch {
	case n.gaveUpRightly(err):
		n.oracle.Note(plan.GaveUp, n.id)
	case err != nil && n.troubled():
		n.oracle.Note(plan.HaltedByDisk, n.id)
	case err != nil || !n.stopping:
		n.world.Fail("halt", "%s halted by itself, with the error %v", n.host.Name, err)
	}
	n.eye.Ended(err == nil)
	if n.careless {
		n.eye.LoseLogs()
	}
	if err != nil {
		n.downtime = max(n.downtime, retryDowntime)
	}
	n.wentDown(n.downtime)
}

func (n *simulatedNode) wentDown(downtime time.Duration) {
	// Linux serves the pages of a failed sync from its cache, as if they were on the disk, until a reboot.
	if n.disk.failedSync && !n.off {
		n.cutPower()
	}
	n.disk.failed, n.disk.failedSync, n.disk.reported = false, false, false
	n.state, n.downtime = down, 0
	n.starts++
	this := n.starts
	n.world.After(downtime, func() {
		if this == n.starts && !n.retired {
			n.start()
		}
	})
}

// revive ends a downtime or a pause.
func (n *simulatedNode) revive() {
	if n.downtime = 0; n.state == down {
		n.wentDown(0)
	} else {
		n.host.Resume()
	}
}

// heal disarms what has not struck, and cuts short what has.
func (n *simulatedNode) heal() {
	n.ambushes, n.disk.armed, n.disk.fullUntil = nil, nil, 0
	n.freeDisk()
	n.replaceDamagedDisk()
	n.revive()
}

// retire shuts the node down for good.
func (n *simulatedNode) retire() {
	n.retired, n.stopping = true, true
	n.host.Stop()
}

// well reports whether the node serves, and nothing is known to be about to stop it.
func (n *simulatedNode) well() bool {
	return n.state == serving && !n.stopping && !n.troubled() && !n.host.Paused(0)
}

func (n *simulatedNode) diskCall(call disksim.Call) (strike func()) {
	n.eye.DiskCall(call)
	at := slices.IndexFunc(n.ambushes, func(c *cue) bool {
		if c.sprung || c.On != plan.AnyCall && c.On != call.Op || !strings.HasSuffix(call.Path, c.File) {
			return false
		}
		c.passed++
		return c.passed > c.Skip
	})
	if at < 0 {
		return nil
	}
	c := n.ambushes[at]
	c.sprung, n.ambushes = true, slices.Delete(n.ambushes, at, at+1)
	if c.Kind == plan.FlipBit {
		c.File = call.Path
	}
	if c.After > 0 || c.Kind != plan.Crash && c.Kind != plan.PowerCut && c.Kind != plan.Wipe {
		n.world.After(c.After, c.strike)
		return nil
	}
	return func() {
		n.oracle.Note(plan.CrashInStep, n.id)
		c.strike()
	}
}

// immune reports whether a fault comes too late to do anything.
func (n *simulatedNode) immune(kind plan.Kind) bool {
	switch {
	case kind == plan.Wipe, kind == plan.Expire, kind == plan.Evict, kind == plan.DropWrite:
		return false
	case n.off:
		return true
	case n.state == down:
		return kind != plan.PowerCut && kind != plan.JumpClock
	}
	return n.stopping && (kind == plan.Restart || kind == plan.LoseLogs)
}

func (n *simulatedNode) strike(s plan.Step) {
	// A quorum promises nothing once it has lost too many disks, so that would test nothing.
	if s.Kind == plan.Wipe && !n.eye.Dispensable() {
		s.Kind = plan.PowerCut
	}
	if n.immune(s.Kind) {
		return
	}
	n.world.Tracef(faultSource, "%s: %v", n.host.Name, s)
	switch s.Kind {
	case plan.Crash:
		n.kill()
		n.wentDown(s.For)
	case plan.PowerCut:
		n.dying()
		n.cutPower()
		n.wentDown(s.For)
	case plan.Wipe:
		n.wipe(s.For)
	case plan.Restart, plan.LoseLogs:
		n.stopping, n.careless, n.downtime = true, s.Kind == plan.LoseLogs, s.For
		n.host.Stop()
	case plan.Pause:
		n.host.Pause(s.For)
	case plan.Reset:
		broken := n.host.ResetConnections(s.Percent)
		if n.plan.OnZooKeeper() {
			broken += n.ensemble.Reset(n.host, s.Percent)
		}
		if broken == 0 {
			return
		}
	case plan.Expire, plan.Evict, plan.DropWrite:
		if !n.spoilSession(s) {
			return
		}
	case plan.JumpClock:
		n.host.JumpClock(s.By)
		n.skew += s.By
	default:
		if !n.spoilDisk(s) {
			return
		}
	}
	n.faults[string(s.Kind)]++
}

func (n *simulatedNode) kill() {
	if n.state != down {
		n.dying()
		n.host.Kill()
	}
}

func (n *simulatedNode) cutPower() {
	n.off = true
	n.eye.LostPower(n.host.PowerCut())
}

func (n *simulatedNode) wipe(downtime time.Duration) {
	n.kill()
	n.host.Disk.Wipe()
	n.freeDisk()
	n.eye.Wiped()
	n.wentDown(downtime)
}

func (n *simulatedNode) dying() {
	if n.state == down {
		return
	}
	if n.eye.Ended(false); n.state == recovering {
		n.oracle.Note(plan.CrashInRecovery, n.id)
	}
	if n.stopping {
		n.oracle.Note(plan.CrashInShutdown, n.id)
	}
}
