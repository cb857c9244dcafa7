package oracle

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"odradek/disksim"
	"odradek/node/env"
)

// A storedLog is what a partition's directory held when it was last read.
type storedLog struct {
	dir     string
	lineage lineage // nil unless the partition may lose records
	origin  ancestor

	stored  []*batch // up to the first flaw
	batches []*batch // those, with all that retention and compaction have taken
	flawed  string   // the segment with that flaw
	active  string   // the last segment
	thinned bool     // a batch has been found to be left out, or changed

	// Since then:
	appended  []string // segments
	rewritten bool
}

func (l *storedLog) touch(call disksim.Call) {
	last := ""
	if n := len(l.stored); n > 0 {
		last = l.stored[n-1].segment
	}
	switch {
	case l.flawed != "" || call.Path < last || !strings.HasSuffix(call.Path, segmentSuffix):
		l.rewritten = true
	case call.Op == disksim.OpWrite:
		l.appended = append(l.appended, call.Path)
	case call.Op != disksim.OpCreate || call.Path == last:
		l.rewritten = true
	default:
		l.active = call.Path
	}
}

func (l *storedLog) stale() bool { return len(l.appended) > 0 || l.rewritten }

// read catches up with the disk, and returns the batches that the log no longer has.
// On a damaged disk, a batch that has its old header counts as what it was.
func (l *storedLog) read(disk *disksim.Disk, damaged bool, now env.Time) (dropped []*batch) {
	old, full, known := l.stored, l.batches, len(l.stored)
	if l.rewritten {
		l.stored, l.batches, l.flawed, l.active, known = make([]*batch, 0, len(old)), nil, "", "", 0
		l.appended = append(l.appended[:0], l.segments(disk)...)
		if l.origin.end > 0 && !l.reach(l.lineage[l.origin]) {
			l.flawed = "the start"
		}
	}
	for _, segment := range l.appended {
		// Files below the start, and those that a swap covers, only wait for their removal.
		if waits := l.rewritten && l.lineage != nil && baseOf(segment) < l.end(); l.flawed == "" && !waits {
			l.extend(disk, segment, old, damaged, now)
		}
	}
	switch {
	case l.lineage == nil:
		l.batches = l.stored
	case !l.trace(known):
		l.flawed = "its history"
	case l.rewritten || len(l.batches)-len(full) > len(l.stored)-known || slices.ContainsFunc(l.stored[known:], (*batch).isAltered):
		l.thinned = len(l.stored) > 0 && (slices.ContainsFunc(l.stored, (*batch).isAltered) || l.batches[len(l.batches)-len(l.stored)].base() > l.origin.end)
	}
	if l.rewritten {
		dropped = full[inCommon(full, l.batches, 0):]
	}
	l.appended, l.rewritten = l.appended[:0], false
	return dropped
}

func (l *storedLog) end() int64 { return max(l.origin.end, endOf(l.stored)) }

// segments lists the files of batches, with one that is being swapped in in place of its namesake.
func (l *storedLog) segments(disk *disksim.Disk) []string {
	paths := disk.Paths(l.dir)
	return slices.DeleteFunc(slices.Clone(paths), func(p string) bool {
		return !strings.HasSuffix(strings.TrimSuffix(p, swapSuffix), segmentSuffix) || slices.Contains(paths, p+swapSuffix)
	})
}

func baseOf(segment string) int64 {
	digits, _, _ := strings.Cut(path.Base(segment), ".")
	base, _ := strconv.ParseInt(digits, 10, 64)
	return base
}

// leftovers reports whether the directory has a segment that is not part of the log.
func (l *storedLog) leftovers(disk *disksim.Disk) bool {
	return slices.ContainsFunc(disk.Paths(l.dir), func(p string) bool {
		return strings.Contains(p, segmentSuffix+".") || strings.HasSuffix(p, segmentSuffix) && baseOf(p) < l.origin.end
	})
}

func (l *storedLog) extend(disk *disksim.Disk, file string, old []*batch, damaged bool, now env.Time) {
	segment, position := strings.TrimSuffix(file, swapSuffix), 0
	if last := lastOf(l.stored); last != nil && last.segment == segment {
		position = last.position + len(last.bytes)
	}
	content, _ := disk.Peek(file)
	at, _ := slices.BinarySearchFunc(old, l.end(), func(b *batch, end int64) int { return cmp.Compare(b.end, end+1) })
	for l.active = max(l.active, segment); position < len(content); at++ {
		var known *batch
		if at < len(old) && old[at].segment == segment && old[at].position == position {
			known = old[at]
		}
		b := parseBatch(content[position:], known, damaged)
		if b == nil || b.base() < l.end() || b.base() > l.end() && l.lineage == nil {
			l.flawed = segment
			return
		}
		b.segment, b.position, b.foundAt = segment, position, cmp.Or(b.foundAt, now)
		l.stored, position = append(l.stored, b), position+len(b.bytes)
	}
}

// hasSynced reports whether no power cut can take a batch of the full log. One that
// has been cleaned or deleted was synced before.
func (l *storedLog) hasSynced(b *batch, disk *disksim.Disk) bool {
	i := slices.IndexFunc(l.stored, func(stored *batch) bool { return stored.end == b.end })
	return i < 0 || isDurable(l.stored[i:], b.base(), disk) || slices.Contains(disk.Paths(l.dir), l.stored[i].segment+swapSuffix)
}
