package mirror

import (
	"errors"
	"log/slog"
	"maps"
	"strconv"
	"strings"
	"time"

	"odradek/node/client"
	"odradek/node/env"
)

const (
	// longestPause is the most between two sessions.
	longestPause = 5 * time.Second
	// A round takes twice as much as the last, or after a timeout a quarter, so that it fits a slow link.
	leastRoundBytes, firstRoundBytes = 1 << 10, 1 << 20
	progressInterval                 = 30 * time.Second
)

// A flow is one direction of a mirror, and what its sessions hand on to each other. None of that is needed for safety.
type flow struct {
	*route
	all       *Settings
	env       *env.Env
	log       *slog.Logger
	finishing bool

	instance string
	// owns says that its instance has been committed as the owner.
	owns bool
	// admitted says that both clusters have let it in. Until then a rejection is a mistake
	// in the settings. Later it may be a certificate or a password that is being changed.
	admitted bool
	session  *session
	retryAt  env.Time
	failures int // of sessions, since a round has moved records

	toldIdle        bool
	stopping, ended bool
	outcome         error

	troubles   map[place]trouble
	doubts     map[client.Partition]*doubt // by the target's partition
	pins       map[place][]int64           // where groups are in the source
	roundBytes int
	copied     int64 // records

	beatAt, warnAt, progressAt env.Time
}

func newFlow(e *env.Env, all *Settings, r *route, finishing bool) *flow {
	if finishing && r.groupsUnsaid { // there is no second chance
		r = new(*r)
		r.groupsEvery = time.Second
	}
	return &flow{
		route: r, all: all, env: e, log: e.Log.With("flow", r.String()), finishing: finishing,
		troubles: map[place]trouble{}, doubts: map[client.Partition]*doubt{}, roundBytes: firstRoundBytes,
	}
}

func (f *flow) now() env.Time { return f.env.Clock.Now() }

// busy reports whether the process must go on for its sake.
func (f *flow) busy() bool {
	return !f.ended && (!f.stopping || f.session != nil && f.session.round != nil)
}

// end is for good. A nil outcome is a finish.
func (f *flow) end(outcome error) {
	if !f.ended {
		f.ended, f.outcome = true, outcome
	}
}

func (f *flow) step(event *env.Event) {
	switch {
	case event.Kind == env.Start:
		f.instance, f.progressAt = strconv.FormatUint(f.env.Random.Uint64(), 36), f.now().Add(progressInterval)
		f.log.Info("connecting", "source", strings.Join(f.source.options.Bootstrap, ","), "target", strings.Join(f.target.options.Bootstrap, ","))
	case event.Kind == env.Stop:
		f.stopping = true
	case f.session != nil:
		f.session.step(event)
	}
}

func (f *flow) flush() {
	if f.session == nil && f.busy() && f.now() >= f.retryAt {
		f.session = newSession(f)
	}
	s := f.session
	if s == nil {
		return
	}
	if s.broken == nil && !f.ended {
		s.flush()
	}
	if s.broken != nil || f.ended {
		s.close()
		f.session = nil
		f.pause(s.broken)
	} else if f.now() >= f.progressAt {
		f.progressAt = f.now().Add(progressInterval)
		s.logProgress()
	}
}

// pause is random, or two copies that start together might fence each other for ever.
func (f *flow) pause(why error) {
	if f.ended {
		return
	}
	if f.warn("the flow", why); errors.Is(why, client.ErrTimeout) {
		f.roundBytes = max(f.roundBytes/4, leastRoundBytes)
	}
	// A session that was fenced may have taken its successor's work for a stranger's. The next finds what is real again.
	maps.DeleteFunc(f.troubles, func(_ place, t trouble) bool { return t.Lasts && !t.told })
	f.failures++
	longest := f.backoff(f.failures, longestPause)
	f.retryAt = f.now().Add(time.Duration(f.env.Random.Uint64() % uint64(longest)))
}

func (f *flow) deadline() env.Time {
	switch {
	case f.session != nil:
		return min(f.session.deadline(), f.progressAt)
	case f.busy():
		return f.retryAt
	}
	return env.Never
}

// backoff doubles the pause with each attempt, up to a limit.
func (r *route) backoff(attempts int, most time.Duration) time.Duration {
	return min(min(r.target.options.RetryBackoff, time.Minute)<<min(attempts, 16), most)
}
