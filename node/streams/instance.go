package streams

import (
	"fmt"
	"time"

	"odradek/node/env"
	"odradek/node/streams/internal/catalog"
)

const (
	firstPause = 100 * time.Millisecond
	lastPause  = 5 * time.Second
)

// An Instance is the machine that runs a share of an application's tasks. It is a
// whole process: at [env.Stop] it commits, leaves its group and halts, and it halts with any
// error that trying again would not cure. Through all others it goes on by itself.
type Instance struct {
	host
	env             *env.Env
	transactionalID string

	session  *session // or nil, between two
	sessions int
	pause    time.Duration // before the next
	resumeAt env.Time

	// unusedSince is when the shelves of a task were last its own, or Never once they are cleared.
	unusedSince map[taskID]env.Time
	startedAt   env.Time
	stopping    bool
	halted      bool
}

// NewInstance returns the machine for e. Package odradek/realio/streaming runs it in the real world.
func NewInstance(e *env.Env, t *Topology, config Config) *Instance {
	in := &Instance{env: e, unusedSince: map[taskID]env.Time{}}
	in.host = host{topology: t, config: config.withDefaults(), clock: e.Clock, log: e.Log.With("application", config.ApplicationID)}
	in.catalog = catalog.Remote(e, catalog.Access(config.Registry))
	return in
}

// Step implements [env.Machine].
func (in *Instance) Step(event *env.Event) {
	switch event.Kind {
	case env.Start:
		in.startedAt, in.transactionalID = in.clock.Now(), in.config.ApplicationID+"-"+in.config.InstanceID
		if in.config.InstanceID == "" {
			in.transactionalID += fmt.Sprintf("%016x", in.env.Random.Uint64())
		}
		if err := in.config.Check(in.topology); err != nil {
			in.halt(err)
		}
	case env.Stop:
		in.stopping = true
	default:
		if in.catalog.Step(event); in.session != nil {
			in.session.client.Step(event)
		}
	}
}

// Flush implements [env.Machine].
func (in *Instance) Flush() {
	now := in.clock.Now()
	if in.session == nil && !in.halted && !in.stopping && now >= in.resumeAt {
		in.session = newSession(in)
	}
	if s := in.session; s != nil {
		if s.flush(); s.over() {
			in.bury(s)
		}
	}
	if in.session == nil && in.stopping {
		in.halt(nil)
	}
}

func (in *Instance) bury(s *session) {
	s.client.Close()
	in.session = nil
	switch {
	case s.fatal:
		in.halt(s.cause)
	case s.cause != nil && in.stopping:
		in.log.Warn("stopping without a last commit", "cause", s.cause)
	case s.cause != nil:
		in.counts.Restarts++
		in.pause = min(max(2*in.pause, firstPause), lastPause)
		in.resumeAt = in.clock.Now().Add(in.pause)
		in.log.Warn("going back to the last commit", "cause", s.cause)
	}
}

func (in *Instance) halt(err error) {
	if !in.halted {
		in.halted = true
		in.catalog.Close()
		in.env.Process.Halt(err)
	}
}

// Deadline implements [env.Machine].
func (in *Instance) Deadline() env.Time {
	switch s := in.session; {
	case in.halted:
		return env.Never
	case s == nil:
		return in.resumeAt
	default:
		return min(s.wakeAt, s.client.Deadline(), in.catalog.Deadline())
	}
}

// Inspect implements [Place]. It may not be called during one of the instance's steps.
func (in *Instance) Inspect(look func(*Tasks)) {
	tasks := &Tasks{host: &in.host}
	if s := in.session; s != nil && s.member != nil && !s.ended && !in.halted {
		tasks.layout, tasks.all, tasks.owner, tasks.settled = s.layout, s.tasks, s.member.Owner, s.announced && !s.rebalancing
	}
	look(tasks)
}
