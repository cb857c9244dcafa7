package sim

import (
	"errors"
	"slices"
	"strings"
	"time"

	"odradek/disksim"
	"odradek/node/env"
	"odradek/sim/internal/plan"
)

const (
	// noticeTime is how long a node may go on after a disk call has failed, before its operator restarts it.
	noticeTime = 2 * time.Second
	// retryDowntime is the least that an operator waits before starting a node that has halted with an error.
	retryDowntime = 200 * time.Millisecond
)

const (
	ballastDir    = "/__odradek_ballast"
	ballastPieces = 16
)

var errIO = errors.New("input/output error")

// diskTrouble is the faults of a node's disk that do not end its process by themselves.
type diskTrouble struct {
	armed     []plan.Step // each makes one call fail
	fullUntil env.Time
	// hindersCleaner says that the disk has been filled or damaged at some time.
	hindersCleaner bool

	// In this life:
	failed, failedSync bool
	reported           bool // the node has logged an error
}

// troubled reports whether the node has a reason to log errors, and to halt.
func (n *simulatedNode) troubled() bool { return n.disk.failed || n.eye.Damaged() }

func (n *simulatedNode) excuses(line string) bool {
	n.disk.reported = true
	if strings.HasPrefix(line, "a log directory is offline") {
		n.oracle.Note(plan.DirectoryOffline, n.id)
	}
	// The cleaner reports what it met a while ago.
	return n.troubled() || n.disk.hindersCleaner && strings.HasPrefix(line, "cannot compact")
}

// roomyBytes is the size of a disk that some step will fill.
const roomyBytes = 4 << 30

// fillDisk takes all free space, or nearly. A node that has set none aside yet is promised nothing, so it is spared.
func (n *simulatedNode) fillDisk(lasts time.Duration) bool {
	d := n.host.Disk
	if d.TakenBytes > 0 || slices.ContainsFunc(n.logDirs, func(dir string) bool {
		return len(d.Paths(dir+ballastDir)) < ballastPieces
	}) {
		return false
	}
	space, _ := d.Space("/")
	d.TakenBytes = space.FreeBytes - n.random.Int64N(2)*n.random.Int64N(4096)
	d.CapacityBytes -= d.TakenBytes
	n.disk.hindersCleaner = true
	n.eye.FullUntil(n.world.Now().Add(lasts))
	taken := d.TakenBytes
	n.world.After(lasts, func() {
		if d.TakenBytes == taken {
			n.freeDisk()
		}
	})
	return true
}

func (n *simulatedNode) freeDisk() {
	if n.plan.FillsDisks() {
		n.host.Disk.CapacityBytes, n.host.Disk.TakenBytes = roomyBytes, 0
		n.eye.FullUntil(0)
	}
}

// spoilDisk reports whether the fault could be applied.
func (n *simulatedNode) spoilDisk(s plan.Step) bool {
	switch s.Kind {
	case plan.DiskFull:
		n.disk.fullUntil = n.world.Now().Add(s.For)
	case plan.FillDisk:
		return n.fillDisk(s.For)
	case plan.FlipBit:
		if !n.eye.Dispensable() || !n.eye.FlipBit(n.random, s.File) {
			return false
		}
		n.disk.hindersCleaner = true
		n.world.After(s.For, n.replaceDamagedDisk)
	default:
		n.disk.armed = append(n.disk.armed, s)
	}
	return true
}

// replaceDamagedDisk waits until an offline replica is in the metadata, where an operator would learn of it.
func (n *simulatedNode) replaceDamagedDisk() {
	switch {
	case !n.eye.Damaged():
	case n.eye.HidesDamage():
		n.world.After(progressInterval, n.replaceDamagedDisk)
	default:
		n.world.Tracef(faultSource, "%s gets a new disk", n.host.Name)
		n.wipe(retryDowntime)
	}
}

func (n *simulatedNode) diskError(call disksim.Call) error {
	d := &n.disk
	if call.Op == disksim.OpRemove && strings.Contains(call.Path, ballastDir) {
		n.oracle.Note(plan.BallastShed, n.id)
	}
	if left := d.fullUntil.Sub(n.world.Now()); left > 0 && call.Op == disksim.OpWrite {
		n.failCall(call, left)
		return disksim.ErrFull
	}
	syncs := call.Op == disksim.OpSync || call.Op == disksim.OpSyncNow
	at := slices.IndexFunc(d.armed, func(s plan.Step) bool {
		return (s.Kind == plan.FailSync && syncs || s.Kind == plan.FailWrite && call.Op == disksim.OpWrite) && strings.HasSuffix(call.Path, s.File)
	})
	if at < 0 {
		return nil
	}
	n.failCall(call, d.armed[at].For)
	d.armed, d.failedSync = slices.Delete(d.armed, at, at+1), d.failedSync || syncs
	return errIO
}

// failCall gives the node some time to stop. If the call was for records or for
// metadata, it must at least have said so by then.
func (n *simulatedNode) failCall(call disksim.Call, downtime time.Duration) {
	n.world.Tracef(faultSource, "%s: %s of %s fails", n.host.Name, call.Op, call.Path)
	n.eye.DiskFailed()
	n.disk.failed, n.downtime = true, downtime
	life, vital := n.starts, strings.HasSuffix(call.Path, plan.MetadataLog) || strings.HasSuffix(call.Path, ".log")
	n.world.After(noticeTime, func() {
		if life != n.starts {
			return
		}
		if vital && !n.disk.reported && !n.host.Paused(noticeTime) && n.eye.StillHas(call.Path) {
			n.world.Fail("ignored-disk-error", "%s goes on, though its %s of %s failed", n.host.Name, call.Op, call.Path)
		}
		n.kill()
		n.wentDown(0)
	})
}
