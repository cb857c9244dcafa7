package shrink

import (
	"time"

	"odradek/sim"
	"odradek/sim/internal/plan"
)

// A Trial asks whether a plan fails for a cause.
type Trial struct {
	label  int
	plan   sim.Plan
	text   string
	cause  string
	until  *sim.Moment
	result sim.Result
}

// trial returns nil for a candidate that is nothing new, or no plan.
func (s *Search) trial(label int, c *plan.Plan) *Trial {
	f := s.Result.Failure
	t := &Trial{label: label, text: c.String(), cause: f.Cause}
	if t.text != s.text && s.noise != 0 {
		c.Seed = s.noise
		t.text = c.String()
	}
	if s.tried[t.text] {
		return nil
	}
	// The parser knows what a plan may not lack, such as the topic that a step names.
	var err error
	if t.plan, err = sim.ParsePlan("", t.text); err != nil {
		return nil
	}
	// Most candidates pass, and would spend most of their events on healing and shutting down.
	if !f.InHistory {
		t.until = &sim.Moment{Time: max(c.Length, f.At) + f.At/4 + time.Second}
	}
	return t
}

// Run reports whether it does. Different trials may run at once.
func (t *Trial) Run(app func(*sim.App)) bool {
	t.result = sim.Run(t.plan, sim.Options{App: app, Until: t.until})
	t.result.State = nil // which leaves a failure as a plain run has it
	return !t.result.OK && t.result.Failure.Cause == t.cause
}
