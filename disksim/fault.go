package disksim

import (
	"errors"
	"io/fs"
	"math"
	"path"

	"odradek/node/env"
)

var (
	// ErrFull is the error of a write beyond [Disk.CapacityBytes].
	ErrFull = env.ErrFull
	// ErrCrash kills the process inside a call, if [Disk.Intercept] returns it.
	// A write stores a random part of its bytes, and any other call nothing.
	// Then the call panics with ErrCrash, and so does every call from deferred
	// code, until [Disk.Crash] or [Disk.PowerCut].
	ErrCrash = errors.New("the process crashed")
)

// A Call is what [Disk.Intercept] is told.
type Call struct {
	Op        Op
	Path      string // absolute and clean
	SizeBytes int    // of a read or a write
}

// Op names a method of [env.Disk] or [env.File].
type Op string

// The calls that can be intercepted. A sync makes one for each of its paths.
const (
	OpOpen     Op = "open"
	OpCreate   Op = "create"
	OpMkdir    Op = "mkdir"
	OpList     Op = "list"
	OpRename   Op = "rename"
	OpRemove   Op = "remove"
	OpDiscard  Op = "discard"
	OpLock     Op = "lock"
	OpSync     Op = "sync"
	OpSyncNow  Op = "sync-now"
	OpRead     Op = "read"
	OpWrite    Op = "write"
	OpTruncate Op = "truncate"
	OpPin      Op = "pin"
)

// begin starts a call that has no effect if it fails.
func (d *Disk) begin(call Call) error {
	err := d.intercept(call)
	d.unwindIfDying()
	return err
}

func (d *Disk) intercept(call Call) error {
	d.unwindIfDying()
	d.mustNotBeDiscarded(call.Op, call.Path)
	if d.Intercept == nil {
		return nil
	}
	err := d.Intercept(call)
	if err == nil {
		return nil
	}
	d.process.dying = errors.Is(err, ErrCrash)
	return pathError(call.Op, call.Path, err)
}

func (d *Disk) unwindIfDying() {
	if d.process.dying {
		panic(ErrCrash)
	}
}

// CrashAfter runs work, lets that many of its calls through and kills it inside
// the next. It reports whether work got so far. Follow it with [Disk.Crash] or
// [Disk.PowerCut]. Counting up from zero tries every crash point of a test.
func (d *Disk) CrashAfter(calls int, work func()) (crashed bool) {
	outer := d.Intercept
	d.Intercept = func(call Call) error {
		if calls--; calls < 0 {
			return ErrCrash
		}
		if outer != nil {
			return outer(call)
		}
		return nil
	}
	defer func() {
		d.Intercept = outer
		if crashed = d.process.dying; crashed {
			_ = recover()
		}
	}()
	work()
	return false
}

// Crash ends the process, as kill -9 or an exit does. Its files, pins, locks
// and jobs are gone, and what it did not sync is still in the page cache.
func (d *Disk) Crash() {
	for _, job := range d.process.jobs {
		job.abandon()
	}
	d.process = newProcess()
}

// Wipe ends the process and leaves the disk empty, as a replacement is.
func (d *Disk) Wipe() {
	d.Crash()
	d.root = newDirectory()
}

// FlipBit inverts one bit of a file, counted from its start, in the page cache
// and wherever the medium has it.
func (d *Disk) FlipBit(name string, bit int64) error {
	name = clean(name)
	node, err := d.find(name)
	if err == nil && (bit < 0 || bit/8 >= int64(len(node.cached))) {
		err = fs.ErrInvalid
	}
	if err != nil {
		return pathError("flip", name, err)
	}
	flip := func(content []byte, start int) {
		if at := int(bit/8) - start; at >= 0 && at < len(content) {
			content[at] ^= 1 << (bit % 8)
		}
	}
	flip(node.cached, 0)
	flip(node.durable, 0)
	for _, w := range node.writes {
		flip(w.bytes, w.position)
	}
	return nil
}

// Space implements [env.MeasuredDisk]. It is not a call: nothing intercepts it.
func (d *Disk) Space(string) (env.Space, error) {
	if d.CapacityBytes == 0 {
		return env.Space{}, nil
	}
	return env.Space{TotalBytes: d.CapacityBytes + d.TakenBytes, FreeBytes: max(d.CapacityBytes-d.usedBytes(), 0)}, nil
}

func (d *Disk) usedBytes() (used int64) {
	d.root.walk("/", func(_ string, node *inode) { used += int64(len(node.cached)) })
	return used
}

// Erase removes a file or a tree for good, behind the back of a process that has
// ended. It is not a call: nothing intercepts it.
func (d *Disk) Erase(name string) {
	parent, err := d.findDirectory(path.Dir(name))
	if err != nil {
		return
	}
	parent.sync(math.MaxUint64)
	delete(parent.entries, path.Base(name))
	delete(parent.durableEntries, path.Base(name))
}
