package broker

import (
	"math"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/space"
)

// maxTidyWait bounds how late a jump of the wall clock can make a partition's next look.
const maxTidyWait = time.Hour

// tidying is a replica's part in retention and compaction. It is looked at one
// interval after it has changed, and else only when time will have changed it.
type tidying struct {
	seen      sight // at the last look
	lookSoon  bool
	deletions []*deletion
	// replicated is the offset below which every replica has synced the log, as far as is known.
	replicated kafka.Offset

	dirty      bool     // it waits for the cleaner, or has it
	cleanAfter env.Time // a failure
}

// A sight is what, besides time, can give a partition something to tidy.
type sight struct {
	end, highWatermark, purgeable kafka.Offset
	settings                      *config.Topic
	leads                         bool
}

func (p *partition) sight() sight {
	return sight{p.replica.EndOffset(), p.replica.HighWatermark(), p.purgeable(), p.topic.Settings, p.leader != nil}
}

// tidyInterval is the least time between two looks at a partition.
func (s *shard) tidyInterval(p *partition) time.Duration {
	interval := s.settings.Cleanup.RetentionCheck
	if p.topic.Settings.Compact {
		interval = min(interval, s.settings.Cleanup.CleanerBackoff)
	}
	return max(interval, time.Millisecond)
}

// keepTidy acts on what a run has done to a partition.
func (s *shard) keepTidy(p *partition) {
	if p.seen.settings != p.topic.Settings || !p.lookSoon && p.seen != p.sight() {
		p.seen.settings = p.topic.Settings
		s.lookSoon(p)
	}
}

func (s *shard) lookSoon(p *partition) {
	p.lookSoon = true
	s.looks.set(p, s.env.Clock.Now().Add(s.tidyInterval(p)))
}

// tidy deletes what has expired, and lines the partition up for the cleaner if that is due.
// Only a leader applies retention: its followers take its log start offset.
func (s *shard) tidy(p *partition) {
	if p.unavailable != nil || s.state >= closing {
		return
	}
	p.seen, p.lookSoon = p.sight(), false
	expired, nextMs := kafka.NoOffset, int64(math.MaxInt64)
	if p.leader != nil {
		expired, nextMs = p.replica.Expired()
	}
	if s.deleteBefore(p, expired); p.unavailable != nil {
		return
	}
	if s.settings.Cleanup.Cleaner && !p.dirty {
		due, dueMs, err := p.replica.CleaningDue(p.purgeable())
		switch nextMs = min(nextMs, dueMs); {
		case err != nil:
			s.halt(p, err)
			return
		case due && s.env.Clock.Now() < p.cleanAfter:
			s.looks.set(p, p.cleanAfter)
		case due && p.logDir.Level() != space.Roomy:
			s.lookSoon(p)
		case due:
			p.dirty, s.cleaning.waiting = true, append(s.cleaning.waiting, p)
		}
	}
	if nextMs != math.MaxInt64 {
		wait := time.Duration(min(nextMs-s.env.Clock.WallMs(), maxTidyWait.Milliseconds())) * time.Millisecond
		s.looks.set(p, s.env.Clock.Now().Add(max(wait, s.tidyInterval(p))))
	}
	s.touch(p)
}

// deleteBefore raises the log start offset, and wakes those who follow it.
func (s *shard) deleteBefore(p *partition, offset kafka.Offset) {
	before := p.replica.StartOffset()
	if err := p.replica.DeleteBefore(offset); err != nil {
		s.halt(p, err)
		return
	}
	if p.replica.StartOffset() != before {
		s.fireWatches(p, anything)
	}
}
