package replica

import (
	"math"
	"math/bits"

	"odradek/node/internal/cleaner"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
)

// Compacted is how far compaction has changed a log.
type Compacted = log.Compacted

// Compacted returns the log's.
func (p *Partition) Compacted() Compacted { return p.log.Compacted() }

// BaseOffset is where a follower can begin to copy. It is at most the log start offset.
func (p *Partition) BaseOffset() kafka.Offset { return p.log.BaseOffset() }

// DurableStart is the log start offset that survives a power cut.
func (p *Partition) DurableStart() kafka.Offset { return p.log.DurableStart() }

// DeleteBefore raises the log start offset, as far as the high watermark allows, and
// gives up the segments below it. The producers' state stays (KIP-360). After an
// error, abandon the partition.
func (p *Partition) DeleteBefore(offset kafka.Offset) error {
	if err := p.Write(); err != nil {
		return err
	}
	before, sizeBytes := p.log.BaseOffset(), p.log.SizeBytes()
	p.log.RaiseStart(offset)
	if err := p.log.Trim(); err != nil || p.log.BaseOffset() == before {
		return err
	}
	p.logger.Info("deleted old segments", "dir", p.dir, "start_offset", p.log.StartOffset(), "bytes", sizeBytes-p.log.SizeBytes())
	return nil
}

// Expired returns the offset before which retention deletes records, and the wall
// time at which that next changes by itself.
func (p *Partition) Expired() (end kafka.Offset, nextMs int64) {
	return p.log.Expired(p.clock.WallMs())
}

// CleaningDue says whether a compacted log is worth a pass, and if not at what wall
// time it may be. Replicated is as in [cleaner.Plan]. It rolls a segment that is
// overdue, and after an error from that, abandon the partition.
func (p *Partition) CleaningDue(replicated kafka.Offset) (due bool, nextMs int64, err error) {
	if !p.settings.Compact {
		return false, math.MaxInt64, nil
	}
	nowMs := p.clock.WallMs()
	b := p.backlog(nowMs)
	if nowMs >= b.RollMs {
		if err := p.Write(); err != nil {
			return false, 0, err
		}
		if err := p.log.Roll(); err != nil {
			return false, 0, err
		}
		b = p.backlog(nowMs)
	}
	nextMs = min(b.RollMs, b.NextMs)
	// Also if retention has taken these tombstones: only a pass finds the next.
	if t := p.log.Compacted().Tombstones; t.End > 0 && t.End <= min(replicated, b.End) {
		due, nextMs = nowMs >= t.HorizonMs, min(nextMs, t.HorizonMs)
	}
	return due || b.Overdue || dirtier(b, p.settings.MinDirtyMillionths), nextMs, nil
}

// backlog stops at the first transaction that is not decided, or else at the high
// watermark: only what is committed may replace a record.
func (p *Partition) backlog(nowMs int64) log.Backlog { return p.log.Backlog(p.log.Decided(), nowMs) }

// dirtier says that more than a share of the bytes is dirty.
func dirtier(b log.Backlog, millionths int64) bool {
	high, low := bits.Mul64(uint64(b.CleanBytes+b.DirtyBytes), uint64(millionths))
	least, _ := bits.Div64(high, low, 1_000_000)
	return uint64(b.DirtyBytes) > least
}

// Clean begins a pass of the cleaner.
func (p *Partition) Clean(replicated kafka.Offset) (*cleaner.Job, error) {
	p.expireProducers()
	nowMs := p.clock.WallMs()
	plan := cleaner.Plan{Dir: p.dir, Settings: p.settings, End: p.backlog(nowMs).End, Replicated: replicated, NowMs: nowMs}
	for _, id := range p.producers.ids() {
		for _, sent := range p.producers[id].batches {
			plan.Remembered = append(plan.Remembered, sent.result.EndOffset)
		}
		for _, sent := range p.producers[id].markers {
			plan.Remembered = append(plan.Remembered, sent.offset+1)
		}
	}
	return cleaner.Begin(p.log, plan)
}
