package voter

import (
	"errors"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// heartbeatsPerSession caps a pull's wait, whatever interval a broker has set.
const heartbeatsPerSession = 3

// A reign is one term as the active controller.
type reign struct {
	*machine
	term    uint64
	decided *metadata.Image // what is committed, with what is on its way there

	held     []heldReply // by position
	pulls    []*pending
	contacts map[kafka.BrokerID]*contact
	liveness liveness

	begun       bool // it has made its first decision
	rebalanceAt env.Time
	due         env.Time // when it next has something to do
}

// A heldReply waits until everything that it was decided over is committed. A
// refusal waits too, as it may rest on a topic that a crash would take back.
type heldReply struct {
	*pending
	reply *call.Reply
}

func newReign(m *machine, term uint64) *reign {
	r := &reign{machine: m, term: term, decided: m.log.image, contacts: map[kafka.BrokerID]*contact{}, due: m.env.Clock.Now()}
	r.scheduleRebalance()
	r.liveness = m.store.watch(r)
	return r
}

// end sends every caller on. What they asked for may yet be committed.
func (r *reign) end() {
	for _, h := range r.held {
		r.redirect(h.pending)
	}
	for _, p := range r.pulls {
		r.redirect(p)
	}
	r.liveness.end()
}

func (r *reign) scheduleRebalance() {
	r.rebalanceAt = env.Never
	if interval := r.settings.Cluster.RebalanceInterval; interval > 0 {
		r.rebalanceAt = r.env.Clock.Now().Add(interval)
	}
}

func (r *reign) newDecision() *controller.Decision {
	d := controller.Decide(r.decided, r.env.Random)
	if d.Cluster.ID == "" {
		d.Found(r.store.ClusterID())
	}
	return d
}

func (r *reign) propose(d *controller.Decision) error {
	if len(d.Records) == 0 {
		return nil
	}
	if d.Unclean > 0 {
		r.env.Log.Warn("elected leaders uncleanly, so acknowledged records may be lost", "partitions", d.Unclean)
	}
	position, err := r.store.propose(d.Records)
	if err == nil {
		r.decided = d.Finish(position)
	}
	return err
}

// govern makes the decisions that nobody asks for.
func (r *reign) govern() error {
	now := r.env.Clock.Now()
	if now < r.due {
		return nil
	}
	r.begun = true
	d := r.newDecision()
	d.Upgrade()
	r.liveness.judge(d, now)
	if now >= r.rebalanceAt {
		d.Rebalance()
		r.scheduleRebalance()
	}
	return r.propose(d)
}

func (r *reign) serve(p *pending) error {
	if !r.begun { // nothing may be decided before the predecessor's work is finished
		if err := r.govern(); err != nil {
			return err
		}
	}
	// The caller has heard from a successor, and must not take this reign's word for anything.
	if b := r.decided.Broker(p.Broker); p.Seen > r.decided.Position || p.Epoch != kafka.NoBrokerEpoch && (b == nil || b.Epoch < p.Epoch) {
		r.reply(p, &call.Reply{Code: kafka.NotController, Message: "its metadata is older than this node's"})
		return nil
	}
	d := r.newDecision()
	reply := r.decide(d, p)
	err := r.propose(d)
	if refusal, refused := errors.AsType[*kafka.Error](err); refused {
		reply, err = &call.Reply{Code: refusal.Code, Message: refusal.Message}, nil
	}
	if reply == nil {
		wait := min(time.Duration(p.Pull.WaitMs)*time.Millisecond, r.settings.Cluster.SessionTimeout/heartbeatsPerSession)
		p.until, r.pulls = r.env.Clock.Now().Add(wait), append(r.pulls, p)
	} else {
		reply.Position = r.decided.Position
		r.held = append(r.held, heldReply{p, reply})
	}
	return err
}

// decide returns no reply for a pull.
func (r *reign) decide(d *controller.Decision, p *pending) *call.Reply {
	registered := p.Epoch != kafka.NoBrokerEpoch
	if registered {
		if b := d.Broker(p.Broker); b.Epoch != p.Epoch && b.Incarnation != p.Incarnation {
			return fatal(kafka.StaleBrokerEpoch, "another process has registered as broker %d, at %s", b.ID, b.Address())
		}
		r.heard(d, p)
	}
	switch {
	case p.Pull != nil:
		return nil
	case p.Forward != nil:
		return r.forwarded(d, p)
	case p.Register != nil && p.Register.Broker.ID >= 0:
		return r.register(d, p.Register)
	case registered && p.Report != nil:
		d.Report(p.Broker, p.Report)
	case registered && p.ProducerIDs:
		return &call.Reply{ProducerIDs: d.AllocateProducerIDs()}
	case registered && p.Stop:
		r.env.Log.Info("fencing a broker", "broker", p.Broker, "reason", "it is shutting down")
		d.Stop(p.Broker)
	default:
		return &call.Reply{Code: kafka.UnsupportedVersion, Message: "this controller does not know the call"}
	}
	return &call.Reply{}
}

// answer sends the replies whose time has come, and notes when the next will.
func (r *reign) answer() (err error) {
	now, committed := r.env.Clock.Now(), r.log.image.Position
	due := 0
	for ; due < len(r.held) && r.held[due].reply.Position <= committed; due++ {
		r.reply(r.held[due].pending, r.held[due].reply)
	}
	r.held = slices.Delete(r.held, 0, due)

	r.due = min(r.rebalanceAt, r.liveness.due())
	r.pulls = slices.DeleteFunc(r.pulls, func(p *pending) bool {
		if p.Pull.After >= committed && now < p.until || err != nil {
			r.due = min(r.due, p.until)
			return false
		}
		var reply *call.Reply
		reply, err = r.log.after(p.Pull.After)
		if reply.Voters = r.store.roster(); reply.Voters == nil && reply.Snapshot != nil && len(r.settings.Voters) > 1 {
			reply.Voters = r.voters()
		}
		r.reply(p, reply)
		return true
	})
	return err
}
