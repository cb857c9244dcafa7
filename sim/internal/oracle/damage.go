package oracle

import (
	"bytes"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"

	"odradek/disksim"
	"odradek/node/env"
	"odradek/sim/internal/plan"
)

// A flip is a bit of a batch, or without one of the metadata log.
type flip struct {
	batch   *batch
	flipped []byte // the batch as it then was
}

// An overwrite is a write that may turn out not to have made its file longer.
type overwrite struct {
	file       string
	sizeBefore int
}

// Damaged reports whether the disk has a flipped bit.
func (n *Node) Damaged() bool { return n.damaged }

// HidesDamage reports whether the broker serves without a damaged replica, and the controller does not know.
func (n *Node) HidesDamage() bool {
	return n.serving && slices.ContainsFunc(n.replicas, func(r *replica) bool {
		s := &r.partition.state
		return r.lossy && !r.seen && !r.removed && !r.deleted && slices.Contains(s.Replicas, n.id) && !slices.Contains(s.Offline, n.id)
	})
}

// FlipBit damages the metadata log, or else the records of a batch: the newest of the
// segment that is named, or else an early one of any. It reports whether it found anything to damage.
func (n *Node) FlipBit(random *rand.Rand, file string) bool {
	from, size, f := 0, 0, flip{}
	if strings.HasSuffix(file, plan.MetadataLog) {
		// Damage to the last frames would pass for a torn tail, which no log can tell from it.
		content, _ := n.host.Disk.Peek(n.voter.file)
		file, size = n.voter.file, len(content)/4
	} else if r := n.victim(random, file); r != nil {
		batches := r.log.stored
		b := batches[len(batches)-1]
		if !path.IsAbs(file) {
			// Mostly in the last segment, since a recovery reads no other.
			if random.IntN(4) > 0 {
				batches = batches[slices.IndexFunc(batches, func(other *batch) bool { return other.segment == b.segment }):]
			}
			b = batches[random.IntN((len(batches)+1)/2)]
		}
		if len(b.bytes) == batchHeaderBytes || slices.Contains(n.host.Disk.Paths(r.log.dir), b.segment+swapSuffix) {
			return false
		}
		file, from, size, r.lossy = b.segment, b.position+batchHeaderBytes, len(b.bytes)-batchHeaderBytes, true
		f = flip{batch: b}
	}
	if size == 0 || n.host.Disk.FlipBit(file, int64(8*from+random.IntN(8*size))) != nil {
		return false
	}
	if content, _ := n.host.Disk.Peek(file); f.batch != nil {
		f.flipped = slices.Clone(content[f.batch.position:][:len(f.batch.bytes)])
	}
	n.flips, n.damaged, n.everDamaged = append(n.flips, f), true, true
	return true
}

func (n *Node) victim(random *rand.Rand, file string) *replica {
	open := slices.DeleteFunc(slices.Clone(n.replicas), func(r *replica) bool {
		return !r.shown || len(r.log.stored) == 0 || path.IsAbs(file) && r.log.dir != path.Dir(file)
	})
	if len(open) == 0 {
		return nil
	}
	return open[random.IntN(len(open))]
}

// watchRepair judges a write into the midst of a segment, at the sync that follows it.
func (n *Node) watchRepair(call disksim.Call) {
	last := n.lastWrite
	content, _ := n.host.Disk.Peek(call.Path)
	if n.lastWrite = (overwrite{}); call.Op == disksim.OpWrite && strings.HasSuffix(call.Path, segmentSuffix) {
		n.lastWrite = overwrite{call.Path, len(content)}
	}
	r := n.byDir[path.Dir(call.Path)]
	if call.Op != disksim.OpSyncNow || last != (overwrite{call.Path, len(content)}) || r == nil || r.log.rewritten {
		return
	}
	for _, b := range r.log.stored {
		if b.segment != call.Path {
			continue
		}
		now := content[min(b.position, len(content)):]
		hit := func(f flip) bool { return f.batch == b }
		switch {
		case bytes.HasPrefix(now, b.bytes) && slices.ContainsFunc(n.flips, hit):
			n.repairs = append(n.repairs, slices.DeleteFunc(slices.Clone(n.flips), func(f flip) bool { return !hit(f) })...)
			n.flips = slices.DeleteFunc(n.flips, hit)
			n.Note(plan.BatchRepaired, n.id)
		case !bytes.HasPrefix(now, b.bytes) && !slices.ContainsFunc(n.flips, func(f flip) bool { return hit(f) && bytes.HasPrefix(now, f.flipped) }):
			r.fail("bad-repair", "node %d has written other bytes over its batch at offset %d", n.id, b.base())
		}
	}
	n.damaged = len(n.flips) > 0
}

// undoRepairs finds the flips that a power cut has brought back, as the sync of their repair had only begun.
func (n *Node) undoRepairs() {
	for _, f := range n.repairs {
		if content, _ := n.host.Disk.Peek(f.batch.segment); bytes.HasPrefix(content[min(f.batch.position, len(content)):], f.flipped) {
			n.flips, n.damaged = append(n.flips, f), true
		}
	}
	n.repairs = nil
}

// fullGrace is how long a node may go on storing records once its disk is full.
const fullGrace = time.Second

// FullUntil says that another program has taken the disk's space, from now to then.
func (n *Node) FullUntil(end env.Time) { n.fullSince, n.fullUntil = n.world.Now(), end }

// checkRoom requires that only the coordinators and their markers use up the last of a disk.
func (r *replica) checkRoom(added []*batch) {
	n, now := r.node, r.world.Now()
	if now >= n.fullUntil || now.Sub(n.fullSince) < fullGrace || n.host.Paused(fullGrace) || plan.IsInternal(r.id.Topic) {
		return
	}
	// A log that starts afresh is credited with the batches before its base, and stores none of them.
	if slices.ContainsFunc(added, func(b *batch) bool { return !b.control() && b.end > r.state.Base }) {
		r.fail("full-disk-written", "node %d stores records, though its disk has been full for %v", n.id, now.Sub(n.fullSince))
	}
}
