package log

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/wholefile"
)

// durability is how far the disk is known to have caught up with the log.
//
// A checkpoint rides on two syncs. The first takes the data, the indexes and a
// draft of the recovery point. Then the draft is renamed, and the second takes
// the directory. So the file in place never names data that is not synced.
type durability struct {
	unsynced     []string // paths that changed since the last sync began
	rooted       bool     // the directory's own name and partition.metadata are synced
	syncedOffset kafka.Offset
	syncedEnd    env.File
	markChunks   [1][]byte // reused, so that a sync allocates nothing

	inFlight    []string // the paths of the sync under way
	inFlightEnd Mark
	superseded  bool // a checkpoint that blocked has done the work of the sync under way

	changed      bool // since the last draft
	wanted       bool // a checkpoint, as soon as none is under way
	stage        stage
	draftBytes   int64  // the log's size at the draft
	checkedBytes int64  // and at the durable recovery point
	chores       chores // of the draft
	// What the durable recovery point says:
	start, swapped kafka.Offset
}

type stage uint8

const (
	noCheckpoint stage = iota
	drafted
	syncingDraft
	renamed
	syncingRename
)

func (d *durability) touch(path string) {
	if !slices.Contains(d.unsynced, path) {
		d.unsynced = append(d.unsynced, path)
	}
}

// demand asks for a checkpoint of something other than an append.
func (d *durability) demand() { d.changed, d.wanted = true, true }

func (d *durability) atRest() bool { return !d.changed && d.stage == noCheckpoint }

// SyncedOffset is the end of what survives a power cut.
func (l *Log) SyncedOffset() kafka.Offset { return l.durability.syncedOffset }

// UncheckedBytes is how much a recovery would have to read.
func (l *Log) UncheckedBytes() int64 { return l.sizeBytes - l.durability.checkedBytes }

// Syncing says that a sync has begun and not ended.
func (l *Log) Syncing() bool { return len(l.durability.inFlight) > 0 || l.durability.superseded }

// RequestCheckpoint makes a checkpoint due, unless it would say nothing new.
func (l *Log) RequestCheckpoint() { l.durability.wanted = l.durability.changed }

// RequestLastCheckpoint is RequestCheckpoint for a log that will be closed. As in
// Kafka, its time index then ends with the largest timestamp.
func (l *Log) RequestLastCheckpoint() {
	if l.durability.changed && len(l.segments) > 0 {
		l.active().indexMaxTimestamp()
	}
	l.RequestCheckpoint()
}

// CheckpointDue says that [Log.DraftCheckpoint] should be called.
func (l *Log) CheckpointDue() bool { return l.durability.wanted && l.durability.stage == noCheckpoint }

// SyncDue says that a checkpoint waits for a sync.
func (l *Log) SyncDue() bool { return l.durability.stage == drafted || l.durability.stage == renamed }

// DraftCheckpoint starts to move the recovery point to the log's end. The state
// is the caller's as of that end, and comes back from [Open].
func (l *Log) DraftCheckpoint(state []byte) error {
	if err := l.Write(); err != nil {
		return err
	}
	d := &l.durability
	c := checkpoint{topicID: l.topicID, epochs: l.epochs, highWatermark: l.highWatermark, bounds: l.bounds, transactions: l.transactions, swapped: noSwap, state: State{checkpointVersion, state}}
	if d.chores = (chores{len(l.retired), l.swap, l.bounds}); l.swap != nil {
		c.swapped = l.swap.Base
	}
	count := len(l.segments)
	c.segments, c.writtenMs, c.aborts = make([]segmentSummary, 0, count), make([]int64, 0, count), make([]abortSummary, 0, count)
	for _, s := range l.segments {
		if err := s.settleIndexes(); err != nil {
			return l.fail(err)
		}
		for _, x := range s.indexes() {
			if x.unsynced {
				d.touch(x.path)
			}
			x.unsynced = false
		}
		c.segments = append(c.segments, segmentSummary{s.extent, s.offsets.written, s.times.written})
		c.writtenMs = append(c.writtenMs, s.writtenMs)
		c.aborts = append(c.aborts, abortSummary{s.unstable, s.aborts.written})
	}
	data, err := c.encode()
	if err != nil {
		return err
	}
	d.touch(l.path(draftName))
	d.changed, d.wanted, d.stage, d.draftBytes = false, false, drafted, l.sizeBytes
	return l.fail(wholefile.Write(l.env.Disk, l.path(draftName), data))
}

// BeginSync returns the paths that make everything written durable, or none if
// it is. They last until [Log.EndSync], before which no other sync may begin.
func (l *Log) BeginSync() []string {
	d := &l.durability
	if len(d.unsynced) == 0 {
		return nil
	}
	if !d.rooted {
		d.touch(l.path(metadataName))
		d.touch(l.dir)
		d.touch(path.Dir(l.dir))
		d.rooted = true
	}
	switch d.stage {
	case drafted:
		d.stage = syncingDraft
	case renamed:
		d.stage = syncingRename
	default:
	}
	d.inFlight, d.unsynced, d.inFlightEnd = d.unsynced, d.inFlight[:0], l.written
	return d.inFlight
}

// EndSync takes the result of the sync, and returns the end of what it covered.
func (l *Log) EndSync(result error) (Mark, error) {
	if !l.durability.superseded {
		return l.endSync(result)
	}
	l.durability.superseded = false
	// That checkpoint may have removed or renamed a file before the sync came to it.
	if !errors.Is(result, fs.ErrNotExist) && l.fail(result) != nil {
		return Mark{}, result
	}
	return Mark{}, l.failure
}

func (l *Log) endSync(result error) (Mark, error) {
	d := &l.durability
	d.inFlight = d.inFlight[:0]
	if l.fail(result) != nil || l.failure != nil {
		return Mark{}, l.failure
	}
	switch d.stage {
	case syncingDraft:
		if err := l.env.Disk.Rename(l.path(draftName), l.path(checkpointName)); err != nil {
			return Mark{}, l.fail(err)
		}
		d.touch(l.dir)
		d.stage = renamed
	case syncingRename:
		d.stage, d.checkedBytes = noCheckpoint, d.draftBytes
		if err := l.doChores(); err != nil {
			return Mark{}, l.fail(err)
		}
	default:
	}
	if d.inFlightEnd.Offset > d.syncedOffset {
		d.syncedOffset = d.inFlightEnd.Offset
		if err := l.noteSyncedEnd(); err != nil {
			return Mark{}, l.fail(err)
		}
	}
	return d.inFlightEnd, nil
}

// SyncNow is a sync that blocks. It takes over one that is under way, whose
// result must then not be given to EndSync.
func (l *Log) SyncNow() error {
	d := &l.durability
	for _, path := range d.inFlight {
		d.touch(path)
	}
	paths := l.BeginSync()
	if len(paths) == 0 {
		return nil
	}
	_, err := l.endSync(l.env.Disk.SyncNow(paths...))
	return err
}

// CheckpointNow is a whole checkpoint that blocks.
func (l *Log) CheckpointNow(state []byte) error {
	if err := l.DraftCheckpoint(state); err != nil {
		return err
	}
	if err := l.SyncNow(); err != nil {
		return err
	}
	return l.SyncNow() // of the rename
}

// interrupt is CheckpointNow for a log that is in service. A sync under way still
// ends with [Log.EndSync], and then covers nothing.
func (l *Log) interrupt(state []byte) error {
	superseded := l.Syncing()
	if err := l.CheckpointNow(state); err != nil {
		return l.fail(err)
	}
	l.durability.superseded = superseded
	return nil
}
