package quorum

import (
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"

	"odradek/node/env"
)

type resignation struct {
	asked bool
	until env.Time
	heir  voterID // whom leadership was last offered to
}

// Resign is for shutdown. The voter hands leadership to the live voter that has
// the most of the log, and never campaigns again.
func (q *Quorum) Resign() {
	if !q.resignation.asked {
		q.resignation = resignation{asked: true, until: q.env.Clock.Now().Add(q.options.ElectionTimeout)}
		q.handOver()
	}
}

// Resigned reports whether the voter no longer leads, has nobody to hand over
// to, or has tried for an election timeout.
func (q *Quorum) Resigned() bool {
	switch r := &q.resignation; {
	case !r.asked:
		return false
	case q.env.Clock.Now() >= r.until:
		return true
	case q.leads():
		return q.bestHeir() == 0
	default:
		// The heir may need the vote that is on its way to the disk.
		return r.heir == 0 || q.pending == nil || !q.pending.voted
	}
}

func (q *Quorum) resignationDeadline() env.Time {
	if r := &q.resignation; r.asked && q.env.Clock.Now() < r.until {
		return r.until
	}
	return env.Never
}

func (q *Quorum) handOver() {
	if !q.resignation.asked || !q.leads() || q.canInherit(voterID(q.status.LeadTransferee)) {
		return
	}
	if heir := q.bestHeir(); heir != 0 {
		q.resignation.heir = heir
		q.call(func() { q.node.TransferLeader(uint64(heir)) })
	}
}

func (q *Quorum) bestHeir() (best voterID) {
	var most uint64
	q.node.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		// Among equals, the one that answered last is the likeliest to be alive.
		if id := voterID(id); q.canInherit(id) &&
			(best == 0 || progress.Match > most || progress.Match == most && q.linkTo(id).heardAt > q.linkTo(best).heardAt) {
			best, most = id, progress.Match
		}
	})
	return best
}

func (q *Quorum) canInherit(id voterID) bool {
	l := q.linkTo(id)
	return l != nil && q.votes(id) && q.store.Roster.wants(id.node()) && !l.greeting.Resigned && q.env.Clock.Now() < l.heardAt.Add(q.options.ElectionTimeout)
}
