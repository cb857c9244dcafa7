package log

import (
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// Append stamps b with the next offset and the latest epoch, and stages it. The
// log uses b's memory until the next Write.
func (l *Log) Append(b record.Batch) error {
	b.SetBaseOffset(l.EndOffset())
	b.SetLeaderEpoch(l.epochs.latest())
	return l.stage(b)
}

// AppendCopy is Append for a whole batch that a leader has stamped. It returns a
// *[kafka.Error], and changes nothing, if b is damaged or does not continue the log.
func (l *Log) AppendCopy(b record.Batch) error {
	switch err := b.CheckCRC(); {
	case err != nil:
		return kafka.CorruptMessage.Errorf("At offset %d, %v.", l.EndOffset(), err)
	case !follows(b.BaseOffset(), l.EndOffset(), l.bounds.Sparse):
		return kafka.CorruptMessage.Errorf("The batch starts at offset %d, but the log ends at %d.", b.BaseOffset(), l.EndOffset())
	case b.LeaderEpoch() < l.epochs.latest():
		return kafka.CorruptMessage.Errorf("The batch at offset %d has leader epoch %d after %d.", b.BaseOffset(), b.LeaderEpoch(), l.epochs.latest())
	}
	return l.stage(b)
}

func (l *Log) stage(b record.Batch) error {
	if l.failure != nil {
		return l.failure
	}
	if l.mustRoll(b) {
		if err := l.roll(); err != nil {
			return l.fail(err)
		}
	}
	l.staged = append(l.staged, b)
	return l.fail(l.account(b))
}

// Write hands the staged batches to the disk in one call.
func (l *Log) Write() error {
	if l.failure != nil || len(l.staged) == 0 {
		return l.failure
	}
	s := l.active()
	err := s.file.WriteAt(s.file.Size(), l.staged...)
	clear(l.staged)
	l.staged = l.staged[:0]
	if err != nil {
		return l.fail(err)
	}
	l.markWritten()
	l.durability.touch(s.path)
	// Only now, so that an index never points past its segment.
	return l.fail(s.flushIndexes())
}

// account makes the batch at the end of the last segment part of the log. An
// append and a recovery both come here, so they arrive at the same state.
func (l *Log) account(b record.Batch) error {
	s := l.active()
	l.recent.add(placeOf(b, s, Mark{s.End, s.SizeBytes}), s.relative(l.highWatermark.Offset))
	l.epochs.begin(b.LeaderEpoch(), s.End) // the cleaner keeps an epoch's last batch, so a gap is the next one's
	if s.add(b, l.settings.IndexIntervalBytes); s.FirstTimestamp < 0 || s.MaxTimestamp < 0 {
		s.writtenMs = l.env.Clock.WallMs()
	}
	l.sizeBytes += b.Size()
	l.maxTimestamp = max(l.maxTimestamp, s.MaxTimestamp)
	l.durability.changed = true
	if e, ended := l.transactions.follow(b, s); ended {
		if l.transactions.ending = append(l.transactions.ending, e); !s.hasAborts && s.aborts.count() > 0 {
			return l.createAborts(s)
		}
	}
	return nil
}

func (l *Log) mustRoll(b record.Batch) bool {
	if len(l.segments) == 0 {
		return true
	}
	s := l.active()
	if s.SizeBytes == 0 {
		return false
	}
	return s.SizeBytes+b.Size() > l.settings.SegmentBytes ||
		l.ageMs(b) > l.settings.SegmentMs-l.jitterMs() ||
		s.indexIsFull(l.settings.SegmentIndexBytes) ||
		!s.canIndex(b)
}

// ageMs is how old the last segment is when b arrives. As in Kafka the records'
// timestamps tell, and the clock only if the first batch has none.
func (l *Log) ageMs(b record.Batch) int64 {
	if first := l.active().FirstTimestamp; first >= 0 {
		return max(b.MaxTimestamp(), kafka.NoTimestamp) - first
	}
	return l.env.Clock.WallMs() - l.activeSince
}

func (l *Log) jitterMs() int64 {
	most := min(l.settings.SegmentJitterMs, l.settings.SegmentMs)
	if most <= 0 {
		return 0
	}
	return int64(l.jitterDraw % uint64(most))
}

// roll starts a segment, and asks for a checkpoint behind the one that it ends.
func (l *Log) roll() (err error) {
	if len(l.segments) > 0 {
		if err := l.Write(); err != nil {
			return err
		}
		if err := l.active().seal(); err != nil {
			return err
		}
		l.durability.wanted = true
	}
	s := newSegment(l.dir, l.EndOffset())
	if s.file, err = l.env.Disk.Create(s.path); err != nil {
		return err
	}
	l.activate(s)
	l.durability.touch(l.dir)
	return s.createIndexes(l.env.Disk)
}

func (l *Log) activate(s *segment) {
	l.segments, s.unstable = append(l.segments, s), l.transactions.oldest(s.Base)
	l.recent = l.recent[:0]
	l.activeSince, l.jitterDraw = l.env.Clock.WallMs(), l.env.Random.Uint64()
}
