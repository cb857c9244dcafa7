package quorum

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// The election timeout divided by these gives the shorter delays.
const (
	heartbeatsPerTimeout = 5
	// A turn is what one voter is given to ask for pre-votes before the next does.
	turnsPerTimeout = 40
	// A ballot is what a candidate is given to win, beside the time of syncs.
	ballotsPerTimeout = 10
)

// election is the timers of a voter. A campaign starts with a pre-vote, which
// disturbs no live leader, so it is cheap to start early and to repeat.
type election struct {
	tickAt     env.Time // on a leader
	campaignAt env.Time // without a leader
	patience   time.Duration
	ballotEnd  env.Time // until when a vote that was cast is left to take effect

	// followed is the last leader that this voter heard, and heardAt when.
	followed voterID
	heardAt  env.Time
	// survived says that its node has been heard since it stopped leading.
	survived bool
}

func (q *Quorum) turn() time.Duration { return q.options.ElectionTimeout / turnsPerTimeout }

func (q *Quorum) leader() voterID { return voterID(q.status.Lead) }

// observe takes Raft's status after a call.
func (q *Quorum) observe(status raft.BasicStatus) {
	before := q.status
	q.status = status
	switch {
	case status.Lead != raft.None && (status.Lead != before.Lead || status.GetTerm() != before.GetTerm()):
		q.election.ballotEnd, q.election.patience = 0, 0
		q.election.tickAt = q.env.Clock.Now().Add(q.options.ElectionTimeout / heartbeatsPerTimeout)
		if !q.alone() {
			q.env.Log.Info("the quorum has a leader", "leader", q.leader().node(), "term", status.GetTerm())
		}
	case before.HardState != nil && (status.GetTerm() != before.GetTerm() || status.GetVote() != before.GetVote()):
		q.awaitElection(0)
	}
}

func (q *Quorum) electionDeadline() env.Time {
	switch {
	case q.node == nil || q.alone():
		return env.Never
	case q.leads():
		return q.election.tickAt
	case q.leader() != 0:
		return q.election.heardAt.Add(q.options.ElectionTimeout)
	case q.store.busy() || q.resignation.asked || !q.votes(q.store.id):
		return env.Never
	}
	return q.election.campaignAt
}

// keepTime acts once however late it is, so a pause is not taken for many timeouts.
func (q *Quorum) keepTime() {
	now := q.env.Clock.Now()
	switch e := &q.election; {
	case now < q.electionDeadline():
	case q.leads():
		e.tickAt = now.Add(q.options.ElectionTimeout / heartbeatsPerTimeout)
		q.call(q.node.Tick)
	case q.leader() != 0:
		q.loseLeader("it is silent")
	case q.pending == nil:
		q.wait(2 * e.patience)
		q.call(func() { q.fail(q.node.Campaign()) })
	}
}

// wait puts the next campaign about that far off.
func (q *Quorum) wait(patience time.Duration) {
	e := &q.election
	e.patience = min(max(patience, 2*q.turn()), q.options.ElectionTimeout)
	e.campaignAt = q.env.Clock.Now().Add(e.patience + time.Duration(q.random.Int64N(int64(e.patience/2))))
}

// awaitElection leaves a vote the time to be counted. The others must sync
// theirs, which may take as long as it did here.
func (q *Quorum) awaitElection(syncTime time.Duration) {
	if q.leader() == 0 {
		q.wait(max(q.election.patience, q.options.ElectionTimeout/ballotsPerTimeout+2*syncTime))
		q.election.ballotEnd = q.election.campaignAt
	}
}

// yield lets the voter that was just granted a pre-vote go first.
func (q *Quorum) yield() {
	q.election.campaignAt = max(q.election.campaignAt, q.env.Clock.Now().Add(2*q.turn()))
}

// hurry campaigns soon. Voters notice the same event together, so they take
// turns in the order of their ids.
func (q *Quorum) hurry() {
	e := &q.election
	delay := q.turn() / 5
	for _, id := range q.members.GetVoters() {
		if voterID(id) < q.store.id && voterID(id) != e.followed {
			delay += q.turn()
		}
	}
	e.patience, e.campaignAt = 0, max(e.ballotEnd, q.env.Clock.Now().Add(delay))
}

// loseLeader ends a follower's loyalty, which would make it ignore candidates.
func (q *Quorum) loseLeader(why string) {
	q.env.Log.Info("lost the quorum's leader", "leader", q.leader().node(), "why", why)
	q.call(func() { q.fail(q.node.ForgetLeader()) })
	q.hurry()
}

// follows reports whether another voter on that node is believed to lead.
func (q *Quorum) follows(node kafka.BrokerID) bool {
	return q.leader() != 0 && !q.leads() && q.leader().node() == node
}

func (q *Quorum) votes(id voterID) bool { return slices.Contains(q.members.GetVoters(), uint64(id)) }

// hear notes a sign of life.
func (q *Quorum) hear(id voterID) {
	if e := &q.election; id.node() == e.followed.node() && id != q.leader() {
		e.survived = true
	}
}

// Predecessor returns the leader that this voter last followed, and when it last
// heard it lead, unless it has heard from that node since.
func (q *Quorum) Predecessor() (node kafka.BrokerID, lastHeard env.Time, ok bool) {
	if e := &q.election; e.followed != 0 && !e.survived {
		return e.followed.node(), e.heardAt, true
	}
	return kafka.NoBroker, 0, false
}
