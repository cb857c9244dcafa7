package replica

import "odradek/node/internal/kafka"

// Read returns a pinned range below the high watermark: see [log.Log.Read].
func (p *Partition) Read(offset kafka.Offset, maxBytes int64) (Slice, error) {
	if offset < p.StartOffset() {
		return Slice{}, p.log.OutOfRange(offset)
	}
	return p.log.Read(offset, maxBytes, p.log.HighWatermark())
}

// ReadStable is Read for read_committed: see [log.Log.ReadStable].
func (p *Partition) ReadStable(offset kafka.Offset, maxBytes int64, visit func(Abort)) (Slice, error) {
	if offset < p.StartOffset() {
		return Slice{}, p.log.OutOfRange(offset)
	}
	return p.log.ReadStable(offset, maxBytes, visit)
}

// ReadAll is Read from [Partition.BaseOffset] to [Partition.EndOffset], for followers.
func (p *Partition) ReadAll(offset kafka.Offset, maxBytes int64) (Slice, error) {
	return p.log.Read(offset, maxBytes, p.log.Written())
}

// OffsetForTime finds the first readable record at or after a time.
func (p *Partition) OffsetForTime(timestampMs int64) (Found, error) {
	return p.log.OffsetForTime(timestampMs, p.log.HighWatermark())
}

// StableOffsetOfMaxTimestamp is OffsetOfMaxTimestamp below the last stable offset.
func (p *Partition) StableOffsetOfMaxTimestamp() (Found, error) {
	limit, err := p.log.Stable()
	if err != nil {
		return Found{}, err
	}
	return p.log.OffsetOfMaxTimestamp(limit)
}

// OffsetOfMaxTimestamp finds the first readable record with the largest timestamp.
func (p *Partition) OffsetOfMaxTimestamp() (Found, error) {
	return p.log.OffsetOfMaxTimestamp(p.log.HighWatermark())
}

// EpochAt is the leader epoch that wrote an offset, or that will.
func (p *Partition) EpochAt(offset kafka.Offset) kafka.LeaderEpoch { return p.log.EpochAt(offset) }

// EndOfEpoch is the answer to OffsetForLeaderEpoch.
func (p *Partition) EndOfEpoch(epoch kafka.LeaderEpoch) (kafka.LeaderEpoch, kafka.Offset) {
	return p.log.EndOfEpoch(epoch)
}

// AbortsEnd is [log.Log.AbortsEnd].
func (p *Partition) AbortsEnd() kafka.Offset { return p.log.AbortsEnd() }
