package workload

import (
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/checker"
	"odradek/node/client"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
)

// A round is what a transactional member has read, and is writing the output of.
type round struct {
	claims    []*claim
	bookmarks []client.Bookmark
	outcomes  []func(checker.Outcome) // once the offsets are sent
	stored    bool
	after     []func()
}

// work takes the next step of reading, writing and committing. Its output goes to the partitions
// that it reads. It writes none once the faults have healed, so that it comes to an end.
func (m *member) work() {
	switch t := m.transactor; {
	case t.idle() && len(moved(m.claims)) > 0:
		t.begin(m.beginRound)
	case !t.ready():
	case m.round.stored:
		m.endRound(!t.chance(m.settings.Aborts))
	case m.round.outcomes == nil:
		m.sendOffsets(t.open)
	}
}

func (m *member) beginRound(x *transaction) {
	m.round = round{claims: moved(m.claims)}
	for _, c := range m.round.claims {
		m.round.bookmarks = append(m.round.bookmarks, client.Bookmark{Partition: c.assigned, Offset: c.reader.position})
	}
	switch {
	case len(m.round.claims) == 0:
		m.endRound(false)
	case m.winding: // until the coordinator hears of the transaction, its id may expire
		m.sendOffsets(x)
	default:
		m.transactor.write(x, 2, 2, 20)
	}
}

func (m *member) sendOffsets(x *transaction) {
	r := &m.round
	if slices.ContainsFunc(r.claims, func(c *claim) bool { return !slices.Contains(m.claims, c) }) {
		m.endRound(false)
		return
	}
	m.commits++
	token := oracle.Sign(m.word(m.commits), m.seat.Membership())
	for i, c := range r.claims {
		r.bookmarks[i].Metadata = token
		commit := checker.Commit{Token: token, Offset: r.bookmarks[i].Offset, Transaction: &x.record, After: c.token}
		r.outcomes = append(r.outcomes, m.group.beginCommit(c.Partition, commit))
	}
	x.touched = append(x.touched, m.oracle.Home(m.group.name))
	err := x.SendOffsets(m.seat, r.bookmarks, func(err error) {
		m.world.Tracef(m.host.Name, "sends the offsets %q: %v", token, err)
		if refusal, _ := errors.AsType[*kerr.Error](err); isFenced(refusal) {
			m.oracle.Note(plan.OffsetsFenced, 0)
		} else if err == nil {
			m.oracle.Note(plan.OffsetsPending, m.transactor.subject)
		}
		// After an error, the commit must fail by itself.
		if r.stored = true; m.transactor.chance(50) {
			m.actSoon(time.Millisecond)
		}
	})
	if err != nil {
		m.endRound(false)
	}
}

// endRound goes back to the group's offsets, unless it knows its own to be those.
func (m *member) endRound(commit bool) {
	x := m.transactor.open
	m.transactor.end(commit, func(committed bool) {
		r := m.round
		for i, c := range r.claims {
			if r.outcomes != nil {
				r.outcomes[i](x.record.Outcome)
			}
			if committed {
				c.committed, c.token = r.bookmarks[i].Offset, r.bookmarks[i].Metadata
			} else if slices.Contains(m.claims, c) {
				m.client.StopFetching(c.Partition)
				c.reader = nil
			}
		}
		for _, do := range r.after {
			do()
		}
		m.resume()
	})
}

// betweenRounds calls do when no transaction is open.
func (m *member) betweenRounds(do func()) {
	if m.transactor.open == nil {
		do()
	} else {
		m.round.after = append(m.round.after, do)
	}
}
