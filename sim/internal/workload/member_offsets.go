package workload

import (
	"errors"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/checker"
	"odradek/node/client"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
)

// resume starts to read new partitions from their committed offsets.
func (m *member) resume() {
	claims := slices.DeleteFunc(slices.Clone(m.claims), func(c *claim) bool { return c.reader != nil })
	if m.fetching || len(claims) == 0 {
		return
	}
	var partitions []client.Partition
	for _, c := range claims {
		partitions = append(partitions, c.assigned)
	}
	call := m.Now()
	m.fetching = true
	m.seat.Committed(partitions, func(bookmarks []client.Bookmark, err error) {
		if m.fetching = false; err != nil {
			if m.refusedOffsets("fetch", err); errors.Is(err, kerr.UnstableOffsetCommit) {
				m.oracle.Note(plan.OffsetsUnstable, 0)
			}
			return
		}
		m.answered()
		for i, c := range claims {
			m.group.recordFetch(c.Partition, call, m.coordinator, bookmarks[i].Offset, bookmarks[i].Metadata)
			if slices.Contains(m.claims, c) {
				m.read(c, bookmarks[i])
			}
		}
	})
}

func (m *member) read(c *claim, from client.Bookmark) {
	reached := m.group.reached
	if from.Offset > reached[c.Partition] {
		m.fail("skipped-records", "%s has read %s-%d up to offset %d, but is to go on from %d", m.group.name, c.Topic, c.Index, reached[c.Partition], from.Offset)
	}
	if from.Offset >= 0 && !m.signed(from.Metadata) {
		m.oracle.Note(plan.PartitionMoved, 0)
	}
	// It does not know the leader epoch of what others have read.
	c.reader, c.committed, c.token = m.newReader(c.Partition, nil), from.Offset, from.Metadata
	c.reader.blind = true
	c.reader.seek(max(from.Offset, 0))
}

func (m *member) word(commit int) string { return m.host.Name + "#" + strconv.Itoa(commit) }

func (m *member) signed(token string) bool {
	return len(token) > len(m.host.Name) && token[:len(m.host.Name)+1] == m.host.Name+"#"
}

// moved returns the claims that have been read on since their last commit.
func moved(claims []*claim) []*claim {
	return slices.DeleteFunc(slices.Clone(claims), func(c *claim) bool { return c.reader == nil || c.reader.position == c.committed })
}

// commit makes one attempt for those claims that have moved, and calls done whatever comes of it.
func (m *member) commit(claims []*claim, done func()) {
	if claims = moved(claims); len(claims) == 0 {
		done()
		return
	}
	m.commits++
	token := oracle.Sign(m.word(m.commits), m.seat.Membership())
	var bookmarks []client.Bookmark
	var outcomes []func(checker.Outcome)
	for _, c := range claims {
		bookmarks = append(bookmarks, client.Bookmark{Partition: c.assigned, Offset: c.reader.position, Metadata: token})
		outcomes = append(outcomes, m.group.beginCommit(c.Partition, checker.Commit{Token: token, Offset: c.reader.position}))
	}
	m.seat.Commit(bookmarks, func(err error) {
		m.world.Tracef(m.host.Name, "commit %q: %v", token, err)
		outcome := m.commitOutcome(token, err)
		for i, c := range claims {
			if outcomes[i](outcome); err == nil {
				c.committed = bookmarks[i].Offset
			}
		}
		done()
	})
}

func (m *member) commitOutcome(token string, err error) checker.Outcome {
	switch {
	case err == nil:
		if !m.oracle.Landed(m.group.name, token) {
			m.fail(earlyAnswer, "the commit %q was acknowledged before its record was committed", token)
		}
		m.answered()
		m.oracle.Note(plan.OffsetCommitted, m.coordinator)
		return checker.Acknowledged
	case errors.Is(err, kerr.RebalanceInProgress):
	case m.refusedOffsets("commit", err):
		m.oracle.Note(plan.CommitFenced, 0)
	default:
		m.oracle.Note(plan.CommitUnsure, 0)
		return checker.Unknown
	}
	return checker.Failed
}

// refusedOffsets reports whether a request was fenced. Any other refusal for good fails the run.
func (m *member) refusedOffsets(what string, err error) (fenced bool) {
	if refusal, _ := errors.AsType[*kerr.Error](err); isFenced(refusal) {
		return true
	}
	m.mayRetry(what+" the offsets of "+m.group.name, err)
	return false
}

func isFenced(refusal *kerr.Error) bool {
	return slices.Contains([]*kerr.Error{kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.FencedInstanceID, kerr.StaleMemberEpoch, kerr.GroupIDNotFound}, refusal)
}

// answered follows a reply that only a coordinator could give.
func (m *member) answered() {
	was := m.coordinator
	if m.coordinator = m.seat.Membership().Coordinator; was != 0 && was != m.coordinator {
		m.oracle.Note(plan.CoordinatorMoved, m.coordinator)
	}
}
