package broker

import (
	"time"

	"odradek/node/internal/cleaner"
	"odradek/node/internal/kafka"
	"odradek/node/internal/space"
	"odradek/node/internal/wire"
)

// failedCleaningIntervals is how many looks a partition sits out after its cleaning
// has failed: five minutes, by default.
const failedCleaningIntervals = 20

// cleaning is a shard's dealings with the node's cleaner, which has one of its
// partitions at a time.
type cleaning struct {
	waiting   []*partition
	partition *partition
	job       *cleaner.Job
	here      bool // the job is, and waits for the partition's syncs
	began     time.Duration
}

// startCleaning gives the cleaner the next partition, if it has none of this shard.
func (s *shard) startCleaning() {
	for c := &s.cleaning; c.job == nil && len(c.waiting) > 0 && s.state < closing; {
		p := c.waiting[0]
		c.waiting[0], c.waiting = nil, c.waiting[1:]
		if p.unavailable != nil || !p.topic.Settings.Compact {
			p.dirty = false
			continue
		}
		job, err := p.replica.Clean(p.purgeable())
		if err != nil {
			s.cleaningEnded(p, err)
			continue
		}
		job.Owner, c.partition, c.job, c.began = s.env.Mail.Self(), p, job, time.Duration(s.env.Clock.Now())
		s.env.Mail.Send(s.broker.cleaner, job)
	}
}

// deliver writes and swaps what the job has brought, and sends it back for more.
func (s *shard) deliver() {
	c := &s.cleaning
	p, job := c.partition, c.job
	if p.logDir.Level() != space.Roomy { // a pass needs room before it makes any
		job.Cancel()
	}
	outcome, err := job.Deliver(p.purgeable())
	switch c.here = outcome == cleaner.Wait && err == nil; {
	case err != nil:
		s.halt(p, err)
	case outcome == cleaner.Continue:
		s.env.Mail.Send(s.broker.cleaner, job)
	case outcome == cleaner.Ended:
		c.partition, c.job = nil, nil
		if job.Finished {
			s.env.Log.Info("compacted a partition", "partition", p.place.String(), "end_offset", job.End, "read_bytes", job.ReadBytes,
				"rewritten_bytes", job.RewrittenBytes, "left_bytes", job.WrittenBytes, "took", time.Duration(s.env.Clock.Now())-c.began)
		}
		s.cleaningEnded(p, job.Err)
	}
}

func (s *shard) cleaningEnded(p *partition, err error) {
	if p.dirty = false; p.unavailable != nil || s.state >= closing {
		return
	}
	if err != nil {
		pause := failedCleaningIntervals * min(s.tidyInterval(p), maxTidyWait)
		p.cleanAfter = s.env.Clock.Now().Add(pause)
		s.env.Log.Error("cannot compact a partition; it is served as it is", "partition", p.place.String(), "error", err, "next_try_in", pause)
	}
	s.deleteBefore(p, p.replica.StartOffset()) // the pass has kept its segments
	s.lookSoon(p)
}

// stopCleaning ends the pass over a partition, if there is one.
func (s *shard) stopCleaning(p *partition) {
	if c := &s.cleaning; c.job != nil && c.partition == p {
		c.job.Cancel()
		s.env.Mail.Send(s.broker.cleaner, cleaner.Recall{Job: c.job})
		if c.here {
			s.deliver()
		}
	}
}

// compacted says that a partition's replicas have to tell each other about compaction.
func (p *partition) compacted() bool {
	return p.topic.Settings.Compact || p.replica.Compacted().Sparse > 0
}

// purgeable is the offset below which tombstones may go. A coordinator that is
// loading may have read a value, and not yet the tombstone.
func (p *partition) purgeable() kafka.Offset {
	if p.office != nil && !p.office.Active() {
		return 0
	}
	return p.replicated
}

// noteReplicated works out, on a leader, below which offset tombstones may go.
func (s *shard) noteReplicated(p *partition) {
	if !p.topic.Settings.Compact {
		return
	}
	if end := min(p.leader.Replicated(), p.replica.SyncedOffset(), p.replica.HighWatermark()); end != p.replicated {
		p.replicated = end
		s.fireWatches(p, written)
	}
}

// copy is what a follower tells its leader of compaction.
func (p *partition) copy() wire.Copy {
	if !p.compacted() {
		return wire.Copy{}
	}
	return wire.Copy{Synced: p.replica.SyncedOffset(), Purged: p.replica.Purged()}
}
