package streams

import (
	"errors"
	"fmt"
	"slices"

	"odradek/node/client"
	"odradek/node/env"
)

// A stage is how far a commit has come. Nothing is processed outside the first.
type stage uint8

const (
	gathering stage = iota
	draining        // the output and the changelogs are on their way
	finishing       // the bookmarks are
)

// A committer is the part of a session that writes.
type committer struct {
	// transactor is nil for an application that has no state and needs no exactly-once. Another
	// has one whatever its guarantee, as only a transaction keeps a deposed instance out of the changelogs.
	transactor  *client.Transactor
	transaction *client.Transaction

	stage          stage
	committing     []*task
	commitAt       env.Time
	unacknowledged int // bytes
}

// begin also fences the instance's last session, and aborts what that has left open.
func (s *session) begin() {
	s.transactor.Begin(func(x *client.Transaction, err error) {
		switch s.stirred = true; {
		case err != nil:
			s.fail("beginning a transaction", err)
		case !s.ended:
			s.transaction = x
		}
	})
}

func (s *session) send(b *batch) {
	if s.ended {
		return
	}
	produce, bytes, count := s.client.Produce, b.bytes, int64(len(b.records))
	if b.changelog || s.config.Guarantee == ExactlyOnce {
		produce = s.transaction.Produce
	}
	settle := func(ack client.Ack) {
		b.inFlight--
		if s.unacknowledged, s.stirred = s.unacknowledged-bytes, true; ack.Err != nil {
			s.fail(fmt.Sprintf("writing to %s-%d", b.partition.Topic, b.partition.Index), ack.Err)
		} else {
			b.end = max(b.end, ack.Offset+count)
		}
	}
	b.inFlight++
	s.unacknowledged += bytes
	if err := produce(b.partition, b.records, settle); err != nil {
		settle(client.Ack{Err: err})
	}
}

// clean reports whether all that the tasks have done is committed.
func (s *session) clean() bool {
	return s.stage == gathering && !slices.ContainsFunc(s.tasks, s.owesCommit)
}

// owesCommit leaves out, during a rebalance, a task that has only been told of markers since the last commit.
func (s *session) owesCommit(t *task) bool {
	return t.dirty() && (!s.rebalancing || s.proceed != nil)
}

func (s *session) commitIfDue() {
	if s.ended {
		return
	}
	if s.stage == gathering && !s.clean() && (s.transactor == nil || s.transaction != nil) &&
		(s.retiring != nil || s.rebalancing || s.full() || s.due(s.commitAt)) {
		s.drain()
	}
	if s.stage == draining && s.unacknowledged == 0 && !s.ended {
		s.finish()
	}
}

func (s *session) drain() {
	s.stage, s.commitAt = draining, s.clock.Now().Add(s.config.CommitInterval)
	s.committing = slices.DeleteFunc(slices.Clone(s.tasks), func(t *task) bool { return !t.dirty() })
	for _, t := range s.committing {
		t.release()
	}
	s.checkTasks()
	for _, t := range s.committing {
		for _, store := range t.stores {
			b := s.changelogBatch(store)
			for r := range store.Changes() {
				s.outbox.add(b, r)
			}
		}
	}
	s.outbox.flush(true)
}

func (s *session) changelogBatch(store *taskStore) *batch {
	b := s.outbox.topic(store.changelog.Topic)[store.changelog.Index]
	b.changelog = true
	return b
}

// finish commits a bookmark for every input of every task that has written, whether it has moved
// or not. That is what fences the task's writes by the group's generation.
func (s *session) finish() {
	s.stage = finishing
	var bookmarks []client.Bookmark
	for _, t := range s.committing {
		for _, store := range t.stores {
			store.end = max(store.end, s.changelogBatch(store).end)
		}
		note := t.note()
		for _, in := range t.inputs {
			bookmarks, note = append(bookmarks, client.Bookmark{Partition: client.Partition{Topic: in.partition.Topic, Index: t.index}, Offset: in.position(), Metadata: note}), ""
		}
	}
	done := func(err error) {
		if s.transaction, s.stirred = nil, true; err != nil {
			s.fail("committing", err)
		} else if !s.ended {
			s.committed(bookmarks)
		}
	}
	if s.transaction == nil {
		s.member.Commit(bookmarks, done)
		return
	}
	// A refusal of the bookmarks dooms the transaction, and the commit reports it.
	if err := s.transaction.SendOffsets(s.member, bookmarks, func(error) {}); err != nil && !errors.Is(err, client.ErrAborted) {
		done(err)
		return
	}
	s.transaction.Commit(done)
}

func (s *session) committed(bookmarks []client.Bookmark) {
	for _, t := range s.committing {
		for _, in := range t.inputs {
			in.committed, bookmarks = bookmarks[0].Offset, bookmarks[1:]
		}
		for _, store := range t.stores {
			if store.ChangedBytes() > 0 {
				store.Commit(s.checkpoint(store))
			}
		}
		t.wrote = false
	}
	s.stage, s.committing, s.pause = gathering, nil, 0
	if s.counts.Commits++; s.transactor != nil {
		s.begin()
	}
}
