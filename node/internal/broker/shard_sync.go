package broker

import (
	"time"

	"odradek/node/env"
	"odradek/node/internal/vitals"
)

// These bound what a restart after a crash has to read, by moving recovery points
// sooner than log.flush.offset.checkpoint.interval.ms would.
const (
	// A shard that has appended this much checkpoints all its partitions but the small ones.
	maxUncheckedBytes = 256 << 20
	// A partition that has this much is checkpointed within busyDelay. Its syncs so
	// stay short, and neither a dying process nor its successor waits long for the disk.
	busyBytes = 16 << 20
	busyDelay = time.Second
)

// A restart reads a small tail in about the time that it takes to open the log, and a checkpoint costs
// several times that. So only so many of those are made in an interval, or a crowded node would do nothing else.
const (
	smallBytes          = 64 << 10
	maxSmallCheckpoints = 1000
)

// maxCheckpoints bounds those that a shard has under way. They share the disk's
// commits, and yet a producer's sync never queues behind thousands.
const maxCheckpoints = 8

// A syncSchedule is a shard's syncs, running and to come. Only partitions that
// were written to are in it.
type syncSchedule struct {
	running   map[env.Token]*partition
	lastToken env.Token

	unchecked      []*partition // with bytes past their recovery points
	uncheckedBytes int64        // appended since the last checkpoint
	checkpointAt   env.Time     // of the next round
	busyAt         env.Time     // of the busy ones
	due            []*partition // for a checkpoint, when one of those under way ends
	checkpoints    int          // under way

	times vitals.Histogram
}

func newSyncSchedule() syncSchedule {
	return syncSchedule{running: map[env.Token]*partition{}, checkpointAt: env.Never, busyAt: env.Never}
}

func (q *syncSchedule) deadline() env.Time {
	if q.uncheckedBytes >= maxUncheckedBytes {
		return 0
	}
	return min(q.checkpointAt, q.busyAt)
}

// schedule starts the sync that a partition needs now, and notes those it will
// need. A partition has one sync running at most, so all the appends that arrive
// during one share the next.
func (s *shard) schedule(p *partition) {
	q := &s.syncs
	paths, err := p.replica.NextSync()
	if err != nil {
		s.halt(p, err)
		return
	}
	if len(paths) > 0 {
		q.lastToken++
		q.running[q.lastToken], p.syncing, p.syncBegan = p, true, s.env.Clock.Now()
		s.env.Disk.Sync(q.lastToken, paths...)
	}
	if !p.unchecked && p.replica.UncheckedBytes() > 0 {
		p.unchecked, q.unchecked = true, append(q.unchecked, p)
		q.checkpointAt = min(q.checkpointAt, s.env.Clock.Now().Add(s.settings.CheckpointInterval))
	}
	if q.busyAt == env.Never && p.uncheckedBytes() >= busyBytes {
		q.busyAt = s.env.Clock.Now().Add(busyDelay)
	}
	s.alarms.set(p, p.replica.Deadline())
}

func (p *partition) uncheckedBytes() int64 {
	if p.replica == nil {
		return 0
	}
	return p.replica.UncheckedBytes()
}

func (s *shard) synced(token env.Token, err error) {
	p := s.syncs.running[token]
	delete(s.syncs.running, token)
	s.syncs.times.Observe(s.env.Clock.Now().Sub(p.syncBegan))
	if p.checkpointing {
		s.syncs.checkpoints--
	}
	p.syncing, p.checkpointing = false, false
	if p.replica == nil { // deleted meanwhile
		return
	}
	if err := p.replica.Synced(err); err != nil {
		s.halt(p, err)
		return
	}
	s.touch(p)
}

// startCheckpoints moves the recovery points that are due, a few at a time.
func (s *shard) startCheckpoints() {
	for q := &s.syncs; len(q.due) > 0 && q.checkpoints < maxCheckpoints; q.due = q.due[1:] {
		p := q.due[0]
		if q.due[0], p.unchecked = nil, false; p.unavailable != nil {
			continue
		}
		if s.state == closing {
			p.replica.LastCheckpoint()
		} else {
			p.replica.Checkpoint()
		}
		if s.schedule(p); p.syncing && !p.checkpointing {
			p.checkpointing = true
			q.checkpoints++
		}
	}
}

// expire notes whose checkpoint is due.
func (q *syncSchedule) expire(now env.Time, interval time.Duration) {
	switch {
	case now >= q.checkpointAt:
		q.checkpointAt = now.Add(interval)
		q.takeRound(maxSmallCheckpoints)
	case q.uncheckedBytes >= maxUncheckedBytes:
		q.takeRound(0)
	}
	if now >= q.busyAt {
		q.take(func(p *partition) bool { return p.uncheckedBytes() >= busyBytes })
		q.busyAt = env.Never
	}
}

// takeRound makes all checkpoints due, but only so many of those with a small tail.
func (q *syncSchedule) takeRound(small int) {
	q.take(func(p *partition) bool {
		if tail := p.uncheckedBytes(); tail == 0 || tail >= smallBytes { // without one there is at most a high watermark to save
			return true
		}
		small--
		return small >= 0
	})
	if q.uncheckedBytes = 0; len(q.unchecked) == 0 {
		q.checkpointAt = env.Never
	}
}

// take makes some checkpoints due. It asks first about those that have waited longest.
func (q *syncSchedule) take(due func(*partition) bool) {
	left := q.unchecked[:0]
	for _, p := range q.unchecked {
		if due(p) {
			q.due = append(q.due, p)
		} else {
			left = append(left, p)
		}
	}
	clear(q.unchecked[len(left):])
	q.unchecked = left
}
