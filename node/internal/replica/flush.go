package replica

import (
	"math"
	"time"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// Flushed is the end of what this replica may vouch for: what is written, unless
// flush.messages records are unsynced. Only [Partition.Reconcile] lowers it.
func (p *Partition) Flushed() kafka.Offset { return p.flushed.Offset }

// SyncedOffset is the end of what survives a power cut.
func (p *Partition) SyncedOffset() kafka.Offset { return p.log.SyncedOffset() }

// NextSync returns the paths for [env.Disk.Sync] if a sync is due and none is in
// flight, or else nil. Call it after Write, Synced, Checkpoint, Lead and Follow,
// and at the Deadline. The slice is the partition's.
func (p *Partition) NextSync() ([]string, error) {
	if p.closed || p.log.Syncing() {
		return nil, nil
	}
	if p.log.CheckpointDue() {
		if err := p.log.DraftCheckpoint(p.producers.encode()); err != nil {
			return nil, err
		}
	}
	deadline := p.Deadline()
	if !p.log.SyncDue() && !p.overFlushMessages() && (deadline == env.Never || p.clock.Now() < deadline) {
		return nil, nil
	}
	p.coveredOffset, p.uncoveredSince = p.log.Written().Offset, env.Never
	return p.log.BeginSync(), nil
}

// Synced takes the result of the sync in flight. After an error, abandon the partition.
func (p *Partition) Synced(result error) error {
	if p.closed {
		return nil
	}
	synced, err := p.log.EndSync(result)
	if err != nil {
		return err
	}
	if synced.Offset > p.flushed.Offset {
		p.flushed = synced
	}
	p.advanceFlushed()
	return nil
}

// Deadline is when flush.ms makes a sync due. While one is in flight there is
// none, as the next could not start.
func (p *Partition) Deadline() env.Time {
	if p.closed || p.log.Syncing() || p.settings.FlushMs > int64(math.MaxInt64/time.Millisecond) {
		return env.Never
	}
	return p.uncoveredSince.Add(time.Duration(p.settings.FlushMs) * time.Millisecond)
}

// Checkpoint asks that the next syncs move the recovery point to the log's end,
// and forgets the producers that have expired.
func (p *Partition) Checkpoint() {
	p.expireProducers()
	p.log.RequestCheckpoint()
}

// LastCheckpoint starts the work of Close without blocking. If nothing is
// appended or committed until the syncs end, Close has none left.
func (p *Partition) LastCheckpoint() { p.log.RequestLastCheckpoint() }

// UncheckedBytes is how much lies past the durable recovery point.
func (p *Partition) UncheckedBytes() int64 { return p.log.UncheckedBytes() }

func (p *Partition) noteWritten() {
	if p.uncoveredSince == env.Never && p.log.Written().Offset > p.coveredOffset {
		p.uncoveredSince = p.clock.Now()
	}
	p.advanceFlushed()
}

func (p *Partition) advanceFlushed() {
	if !p.overFlushMessages() {
		p.flushed = p.log.Written()
	}
}

// overFlushMessages says that too many records are unsynced to acknowledge them.
func (p *Partition) overFlushMessages() bool {
	return int64(p.log.Written().Offset-p.log.SyncedOffset()) >= max(p.settings.FlushMessages, 1)
}
