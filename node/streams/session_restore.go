package streams

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/streams/internal/state"
)

// shelfLife is how old a shelf may be and still catch up. A changelog keeps its tombstones
// twice as long, so none that the shelf has missed has been compacted away.
const shelfLife = 12 * time.Hour

// prepareTasks takes each task as far towards running as it can go.
func (s *session) prepareTasks() {
	s.locate()
	for _, t := range s.tasks {
		if t.phase == restoring && !slices.ContainsFunc(t.stores, func(store *taskStore) bool { return !store.restored }) &&
			!slices.ContainsFunc(t.inputs, func(in *input) bool { return in.fetched < 0 }) {
			t.open()
		}
		// A processor may write as it starts.
		if t.phase == opened && s.mayProcess() && s.catalog.Ready() {
			t.start()
		}
	}
}

// locate asks for the bookmarks of new tasks. The coordinator answers only when no
// transaction of an earlier owner can still change them (KIP-447).
func (s *session) locate() {
	var tasks []*task
	var partitions []client.Partition
	for _, t := range s.tasks {
		if t.phase == assigned {
			tasks = append(tasks, t)
			for _, in := range t.inputs {
				partitions = append(partitions, client.Partition{Topic: in.partition.Topic, Index: t.index})
			}
		}
	}
	if len(tasks) == 0 || s.rebalancing || !s.due(s.locateAt) {
		return
	}
	for _, t := range tasks {
		t.phase = locating
	}
	s.member.Committed(partitions, func(bookmarks []client.Bookmark, err error) {
		if s.stirred = true; isFatal(err) {
			s.fail("reading the committed offsets", err)
		}
		for _, t := range tasks {
			if err != nil {
				if s.locateAt = s.clock.Now().Add(retryPause); t.phase == locating {
					t.phase = assigned
				}
				continue
			}
			if t.phase == locating {
				s.resume(t, bookmarks[:len(t.inputs)])
			}
			bookmarks = bookmarks[len(t.inputs):]
		}
	})
}

func (s *session) resume(t *task, bookmarks []client.Bookmark) {
	t.phase = restoring
	for i, in := range t.inputs {
		if err := t.readNote(bookmarks[i].Metadata); err != nil {
			t.fail(fmt.Errorf("the committed offset of %s-%d: %w", in.partition.Topic, t.index, err))
			return
		}
		switch in.committed = bookmarks[i].Offset; {
		case in.committed >= 0:
			s.follow(t, in, in.committed)
		case s.config.StartAtEnd && in.source.writer == nil && !in.source.table:
			s.seek(t, in.partition, client.Latest, func(offset int64) { s.follow(t, in, offset) })
		default:
			s.seek(t, in.partition, client.Earliest, func(offset int64) { s.follow(t, in, offset) })
		}
	}
	for _, store := range t.stores {
		at := store.Checkpoint()
		current := store.target >= 0 && at.Offset >= store.target
		if at == (state.Checkpoint{}) || at.Changelog != store.changelog.TopicID || !current && s.clock.WallMs()-at.WallMs > shelfLife.Milliseconds() {
			s.rebuild(t, store)
		} else if store.end, store.restored = at.Offset, current; !current {
			s.catchUp(t, store)
		}
	}
}

// seek finds an end of a partition, for as long as the task lasts.
func (s *session) seek(t *task, p client.Partition, end int64, found func(offset int64)) {
	s.client.ListOffset(p, end, func(offset int64, err error) {
		switch s.stirred = true; {
		case t.phase == closed:
		case isFatal(err):
			s.fail("finding the ends of "+p.Topic, err)
		case err != nil: // the client pauses before it looks for the leader again
			s.seek(t, p, end, found)
		default:
			found(offset)
		}
	})
}

func (s *session) rebuild(t *task, store *taskStore) {
	s.client.StopFetching(store.changelog)
	store.Clear()
	s.seek(t, store.changelog, client.Earliest, func(offset int64) {
		store.end = offset
		s.catchUp(t, store)
	})
}

// catchUp reads a changelog up to the offset that was committed with the bookmarks. Unlike
// a leader's word for its end, that cannot be out of date. Without one, the leader is believed.
func (s *session) catchUp(t *task, store *taskStore) {
	s.client.Fetch(store.changelog, store.end, func(news client.Fetched) {
		if s.stirred = true; errors.Is(news.Err, kerr.OffsetOutOfRange) || errors.Is(news.Err, client.ErrDiverged) {
			s.rebuild(t, store)
			return
		} else if news.Err != nil {
			s.fail("reading "+store.changelog.Topic, news.Err)
			return
		}
		if store.target < 0 {
			store.target = news.HighWatermark
		}
		if news.Position > store.end {
			store.end = news.Position
			store.Restore(slices.Values(news.Records), s.checkpoint(store))
			s.counts.Restored += int64(len(news.Records))
		}
		if store.restored = store.end >= store.target; store.restored {
			s.client.StopFetching(store.changelog)
		}
	})
}

func (s *session) checkpoint(store *taskStore) state.Checkpoint {
	return state.Checkpoint{Changelog: store.changelog.TopicID, Offset: store.end, WallMs: s.clock.WallMs()}
}

func (s *session) reportStall(t *task) {
	for _, store := range t.stores {
		if t.phase == restoring && !store.restored {
			s.log.Info("restoring", "changelog", store.changelog.Topic, "partition", t.index, "offset", store.end, "target", store.target)
		}
	}
}
