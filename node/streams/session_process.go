package streams

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/env"
)

const (
	// A slice of processing ends at either bound, so that heartbeats and acknowledgements have their turn.
	sliceRecords = 8192
	sliceTime    = 20 * time.Millisecond
	// turnRecords is how many a task takes before the next has its turn.
	turnRecords = 256
	// maxQueued is how many fetches of a partition may wait before it is paused.
	maxQueued = 2
	// maxUnacknowledgedBytes is how much output may be on its way.
	maxUnacknowledgedBytes = 8 << 20
)

// A slice is what is left of one Flush's share of processing.
type slice struct {
	records int
	endsAt  env.Time
}

func newSlice(now env.Time) slice { return slice{sliceRecords, now.Add(sliceTime)} }

func (s *session) follow(t *task, in *input, offset int64) {
	in.began, in.fetched, in.paused = offset, offset, false
	s.client.Fetch(in.partition, offset, func(news client.Fetched) {
		switch s.stirred = true; {
		case errors.Is(news.Err, kerr.OffsetOutOfRange):
			s.seek(t, in.partition, client.Earliest, func(start int64) { s.skipTo(t, in, start) })
		case errors.Is(news.Err, client.ErrDiverged):
			s.log.Warn("records that were read have been lost from the log", "topic", in.partition.Topic, "partition", t.index, "from", news.Position)
			in.truncate(news.Position)
		case news.Err != nil:
			s.fail("reading "+in.partition.Topic, news.Err)
		default:
			in.push(news.Records, news.Position, news.End)
		}
	})
}

// skipTo goes on at a log's start, if retention has overtaken the task. It never goes
// back by itself: the broker that says an offset is beyond the end may be a deposed leader.
func (s *session) skipTo(t *task, in *input, start int64) {
	if start <= in.fetched {
		s.retire(ending{cause: fmt.Errorf("%s-%d ends before offset %d; if that lasts, reset the group's offsets", in.partition.Topic, t.index, in.fetched)})
		return
	}
	s.log.Warn("records were deleted before they were read", "topic", in.partition.Topic, "partition", t.index, "from", in.fetched, "to", start)
	s.follow(t, in, start)
}

func (s *session) mayProcess() bool {
	return !s.ended && !s.rebalancing && s.retiring == nil && s.stage == gathering && (s.transactor == nil || s.transaction != nil)
}

func (s *session) process(budget *slice) {
	for progress := s.mayProcess(); progress; {
		progress = false
		for range s.tasks {
			if s.ended || s.unacknowledged > maxUnacknowledgedBytes || s.full() {
				break
			}
			s.turn++
			if t := s.tasks[s.turn%len(s.tasks)]; t.phase == running {
				progress = s.takeTurn(t, budget) || progress
			}
		}
	}
	for _, t := range s.tasks {
		for _, in := range t.inputs {
			if pause := len(in.queue) >= maxQueued; pause && !in.paused {
				s.client.Pause(in.partition)
			} else if !pause && in.paused {
				s.client.Resume(in.partition)
			}
			in.paused = len(in.queue) >= maxQueued
		}
	}
	if s.config.Guarantee == AtLeastOnce && !s.ended {
		s.outbox.flush(false)
	}
}

func (s *session) takeTurn(t *task, budget *slice) (progress bool) {
	now := s.clock.Now()
	for range turnRecords {
		if budget.records == 0 || now >= budget.endsAt {
			s.wakeAt = now
			break
		}
		if !t.step(now) {
			s.due(t.idleUntil)
			break
		}
		progress, now = true, s.clock.Now()
		budget.records--
	}
	s.wakeAt = min(s.wakeAt, t.fireByWallClock(now))
	return progress
}

// full reports whether the tasks have changed as much as they may between two commits.
func (s *session) full() bool {
	bytes := 0
	for _, t := range s.tasks {
		bytes += t.uncommittedBytes()
	}
	return bytes >= s.config.BufferBytes
}
