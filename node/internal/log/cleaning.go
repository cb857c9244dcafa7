package log

import (
	"fmt"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// A Cleaning is one pass of the cleaner, on the log's side. It writes what is left
// of a run of segments to a new one, and swaps that in.
//
// The recovery point is the commit. The new files are named .cleaned until they are
// synced, and .swap until a durable recovery point describes them. Only then do the
// old ones go. So a recovery puts in place the .swap files that its recovery point
// names, and drops all others.
//
// A new segment has no .txnindex. What its markers aborted lay in it or before it, and is gone.
type Cleaning struct {
	log *Log
	out *segment // being written, or nil
}

// BeginCleaning starts a pass over the segments before end, and pins them. Until the
// pass ends, the log keeps them.
func (l *Log) BeginCleaning(end kafka.Offset) (*Cleaning, []Sealed, error) {
	var sealed []Sealed
	for _, s := range l.segmentsBefore(Mark{Offset: end}) {
		pin, err := s.file.Pin()
		if err != nil {
			for _, s := range sealed {
				s.Release()
			}
			return nil, nil, err
		}
		sealed = append(sealed, Sealed{s.Base, s.End, s.SizeBytes, s.aborts.count() > 0, source{s.path, s.Base, l.bounds.Sparse, pin}, pin})
	}
	l.cleaning = &Cleaning{log: l}
	return l.cleaning, sealed, nil
}

// Over says that the pass has ended, or that a truncation or a close has ended it.
func (c *Cleaning) Over() bool { return c.log.cleaning != c }

// abortWindowBytes is how much of a segment one call of [Cleaning.Aborts] covers.
const abortWindowBytes = 4 << 20

// Aborts gives visit the aborted transactions of the batches from an offset up to the
// one that it returns.
func (c *Cleaning) Aborts(from kafka.Offset, visit func(Abort)) (to kafka.Offset, err error) {
	l := c.log
	s := l.holder(from)
	at, err := l.locate(s, from, s.SizeBytes)
	if err == nil {
		to, err = l.offsetPast(s, int64(at.position)+abortWindowBytes)
	}
	if err != nil {
		return 0, err
	}
	return to, l.Aborts(from, to, visit)
}

// Write adds batches to the new segment, which begins at base. It returns the paths
// to sync before [Cleaning.Swap]. An error leaves the log as it was.
func (c *Cleaning) Write(base kafka.Offset, batches []byte) (paths []string, err error) {
	l := c.log
	if c.out == nil {
		c.out = newSegment(l.dir, base)
		c.out.name(l.dir, cleanedSuffix)
		if c.out.file, err = l.env.Disk.Create(c.out.path); err != nil {
			return nil, err
		}
		if err := c.out.createIndexes(l.env.Disk); err != nil {
			return nil, err
		}
	}
	s := c.out
	for b := range record.Batches(batches) {
		if !s.canIndex(b) {
			return nil, fmt.Errorf("%s would be larger than a segment can be", s.path)
		}
		s.add(b, l.settings.IndexIntervalBytes)
	}
	if len(batches) > 0 {
		if err := s.file.WriteAt(s.file.Size(), batches); err != nil {
			return nil, err
		}
	}
	// With the directory, no recovery point of an earlier swap can come back.
	return []string{s.path, s.offsets.path, s.times.path, l.dir}, s.flushIndexes()
}

// Seal ends the new segment.
func (c *Cleaning) Seal() error { return c.out.seal() }

// MaySwap is false while a recovery point has yet to get past the last swap.
func (c *Cleaning) MaySwap() bool {
	l := c.log
	if l.swap == nil && l.durability.swapped == c.out.Base {
		if l.durability.stage == noCheckpoint {
			l.durability.demand()
		}
		return false
	}
	return l.swap == nil
}

// Swap serves the new segment, which is sealed and synced, in place of those that
// it covers. It has lost the tombstones below purged. After an error, abandon the log.
func (c *Cleaning) Swap(purged kafka.Offset) error {
	l, s := c.log, c.out
	if err := l.move(s, swapSuffix); err != nil {
		return l.fail(err)
	}
	s.offsets.unsynced, s.times.unsynced = false, false
	from := slices.IndexFunc(l.segments, func(old *segment) bool { return old.Base == s.Base })
	to := len(l.segmentsBefore(s.end()))
	for _, old := range l.segments[from:to] {
		s.writtenMs = max(s.writtenMs, old.lastMs())
	}
	s.unstable = l.segments[from].unstable
	l.replace(from, to, s)
	l.swap, c.out = s, nil
	l.bounds.Sparse, l.bounds.Purged = max(l.bounds.Sparse, s.End), max(l.bounds.Purged, purged)
	return nil
}

// Swapping says that the last swap's files are not in place yet.
func (c *Cleaning) Swapping() bool { return c.log.swap != nil }

// Finish ends a pass that has come to an offset, and left those tombstones.
func (c *Cleaning) Finish(clean kafka.Offset, left Tombstones) {
	b := &c.log.bounds
	if left.End == 0 && clean < b.Clean { // as after a cut; it has not seen those in between
		left.End = b.Clean
	}
	b.Clean, b.Tombstones = max(b.Clean, clean), left
	c.log.durability.demand()
	c.Cancel()
}

// Cancel ends a pass. What it has swapped in stays.
func (c *Cleaning) Cancel() {
	if c == nil || c.Over() {
		return
	}
	if c.log.cleaning = nil; c.out != nil {
		_ = c.log.remove(c.out) // or else the next start does
	}
}
