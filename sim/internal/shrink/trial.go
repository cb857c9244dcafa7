package shrink

import (
	"time"

	"odradek/sim"
)

// A Trial asks whether a plan fails for a cause.
type Trial struct {
	plan  sim.Plan
	cause string
	until *sim.Moment
}

// trial gives up on a candidate soon after the time by which Best has failed. Most
// candidates pass, and would spend most of their events on healing and shutting down.
func (s *Search) trial(p sim.Plan, length time.Duration) Trial {
	f := s.Result.Failure
	t := Trial{plan: p, cause: f.Cause}
	if !f.InHistory {
		t.until = &sim.Moment{Time: max(length, f.At) + f.At/4 + time.Second}
	}
	return t
}

// Run reports whether it does. The result is then that of a plain [sim.Run].
func (t Trial) Run(app func(*sim.App)) (sim.Result, bool) {
	r := sim.Run(t.plan, sim.Options{App: app, Until: t.until})
	r.State = nil
	return r, !r.OK && r.Failure.Cause == t.cause
}
