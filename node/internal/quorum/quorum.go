package quorum

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"odradek/node/env"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
)

const (
	maxMessageBytes  = 1 << 20
	maxInflight      = 64
	maxInflightBytes = 8 << 20
)

var errNotLeading = errors.New("this voter does not lead")

// A Quorum is this node's voter. It is a part of the controller's machine.
type Quorum struct {
	env     *env.Env
	random  *rand.Rand
	options Options
	dialer  *peer.Dialer
	state   State
	store   *store
	failure error // what the next Advance halts with

	node    *raft.RawNode    // nil until the voter has founded or joined
	status  raft.BasicStatus // of node, as of the last call
	members *pb.ConfState    // as applied
	pending *pending

	applied      uint64
	appliedBytes int64 // since the snapshot

	ledTerm  uint64 // the last in which this voter applied its own first entry
	proposed uint64 // the last index of the log, in ledTerm
	changeAt uint64 // the index of the last change of members that it proposed

	election    election
	resignation resignation
	links       []*link // to the configured voters and those of the roster; none for a lone one
	hellos      hellos
	reportAt    env.Time
}

// Open reads the log, or starts one, and restores s from its snapshot. The
// decisions after that reach s from Advance.
func Open(e *env.Env, o Options, s State) (*Quorum, error) {
	o = o.withDefaults()
	store, err := openStore(e, o)
	if err != nil {
		return nil, err
	}
	q := &Quorum{env: e, random: rand.New(e.Random), options: o, dialer: o.Pass.Dialer(e), state: s, store: store}
	q.hellos.life = e.Random.Uint64()
	q.reportAt = e.Clock.Now().Add(firstReport)
	if !o.alone() {
		for _, voter := range o.Voters {
			q.links = append(q.links, newLink(voter))
		}
	}
	q.linkRoster()
	if store.Cluster != "" {
		if err := q.start(); err != nil {
			return nil, err
		}
	}
	q.compose()
	return q, nil
}

// start runs Raft on what the store holds.
func (q *Quorum) start() error {
	snapshot, err := q.store.memory.Snapshot()
	if err != nil {
		return err
	}
	if err := q.restore(snapshot); err != nil {
		return err
	}
	q.call(func() {
		q.node, err = raft.NewRawNode(&raft.Config{
			ID: uint64(q.store.id), Storage: q.store.memory,
			ElectionTick: heartbeatsPerTimeout, HeartbeatTick: 1,
			PreVote: true, CheckQuorum: true, DisableProposalForwarding: true, StepDownOnRemoval: true,
			MaxSizePerMsg: maxMessageBytes, MaxInflightMsgs: maxInflight, MaxInflightBytes: maxInflightBytes,
			Logger: &raft.DefaultLogger{Logger: slog.NewLogLogger(q.env.Log.Handler(), slog.LevelDebug)},
		})
		if err == nil && q.alone() {
			err = q.node.Campaign()
		}
	})
	q.fail(err)
	q.hurry()
	return q.failure
}

// call uses the library, and notes what that changed. The library panics where
// a log or a message breaks Raft's rules, which here stops the node with an error.
func (q *Quorum) call(use func()) {
	if q.failure != nil {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			q.fail(fmt.Errorf("%s is at odds with itself or with another voter: %v", q.store.path, cause))
		}
	}()
	use()
	if q.node != nil {
		q.observe(q.node.BasicStatus())
	}
}

// fail keeps the first error that is not nil.
func (q *Quorum) fail(err error) {
	if q.failure == nil {
		q.failure = err
	}
}

// Step takes a Synced, Readable, Drained or Timer event. It ignores connections
// that are not its own. An error halts the node.
func (q *Quorum) Step(event *env.Event) error {
	if q.failure != nil {
		return q.failure
	}
	if event.Kind == env.Synced {
		if q.fail(event.Err); event.Err == nil {
			q.fail(q.store.proceed())
		}
	}
	if event.Kind == env.Readable {
		for _, l := range q.links {
			if l.conn.Owns(event.Conn) {
				q.read(l)
			}
		}
	}
	return q.failure
}

// Advance does all that is due and can be done before the next sync ends: it
// persists, sends and applies. What is proposed during one sync shares the
// next. An error halts the node.
func (q *Quorum) Advance() error {
	if q.failure == nil && q.node == nil {
		q.fail(q.enter())
	}
	if q.failure == nil && q.node != nil {
		q.keepTime()
		q.fail(q.work())
	}
	if q.failure == nil && !q.alone() {
		q.compose()
		q.tendLinks()
		q.report()
	}
	return q.failure
}

// Deadline is when Advance is next due, or [env.Never].
func (q *Quorum) Deadline() env.Time {
	if q.alone() || q.failure != nil {
		return env.Never
	}
	deadline := min(q.electionDeadline(), q.resignationDeadline())
	for _, l := range q.links {
		deadline = min(deadline, l.due)
	}
	return deadline
}

// ClusterID is empty until the voter has founded or joined a quorum, durably.
func (q *Quorum) ClusterID() string {
	if q.node == nil {
		return ""
	}
	return q.store.Cluster
}

// Leadership is ok while this voter leads, has applied all that earlier leaders
// committed, and is not handing over. Only then may it decide. What was
// proposed in another term has an unknown outcome.
func (q *Quorum) Leadership() (term uint64, ok bool) {
	term = q.status.GetTerm()
	return term, q.failure == nil && q.leads() && q.ledTerm == term && q.resignation.heir == 0 && q.status.LeadTransferee == raft.None
}

func (q *Quorum) alone() bool { return len(q.links) == 0 }

func (q *Quorum) leads() bool { return q.status.RaftState == raft.StateLeader }

// Propose appends a decision, which is not empty, and returns the position that
// it will have. It needs [Quorum.Leadership].
func (q *Quorum) Propose(decision []byte) (metadata.Position, error) {
	err := q.propose(func() error { return q.node.Propose(decision) })
	return metadata.Position(q.proposed), err
}

func (q *Quorum) propose(appendOne func() error) (err error) {
	if _, ok := q.Leadership(); !ok {
		return errNotLeading
	}
	q.call(func() {
		if err = appendOne(); err == nil {
			q.proposed++
		}
	})
	return errors.Join(err, q.failure)
}
