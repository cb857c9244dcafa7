package shrink

import (
	"slices"
	"time"

	"odradek/sim"
	"odradek/sim/internal/plan"
)

// slack is the time that is left after a failure, so that it still fits when other noise delays it.
const slack = 500 * time.Millisecond

var steps = part{
	count: func(p *plan.Plan) int { return len(p.Steps) },
	without: func(s *Search, from, to int) []*plan.Plan {
		gone := func(i int) bool { return i >= from && i < to }
		return []*plan.Plan{s.without(gone, takeOver), s.without(gone, closeUp), s.without(gone, keepWaiting)}
	},
}

// A chain is a step with a time, and those that follow it with "then".
var chains = part{
	count: func(p *plan.Plan) int { return chainOf(p.Steps, len(p.Steps)-1) + 1 },
	without: func(s *Search, from, to int) []*plan.Plan {
		all := s.copy().Steps
		return []*plan.Plan{s.without(func(i int) bool { return chainOf(all, i) >= from && chainOf(all, i) < to }, takeOver)}
	},
}

func chainOf(all []plan.Step, step int) int {
	chain := -1
	for _, s := range all[:step+1] {
		if !s.Then {
			chain++
		}
	}
	return chain
}

// A folding is how a chain gets over a step that goes.
type folding int

const (
	takeOver    folding = iota // the next is armed at the time when that struck
	closeUp                    // the next follows the one before
	keepWaiting                // a wait with the same cue takes its place
)

func (s *Search) strikeOf(step int) (sim.Strike, bool) {
	strikes := s.Result.Failure.Strikes
	if i := slices.IndexFunc(strikes, func(strike sim.Strike) bool { return strike.Step == step }); i >= 0 {
		return strikes[i], true
	}
	return sim.Strike{}, false
}

// without returns Best less some steps, and less those that have not struck.
func (s *Search) without(gone func(step int) bool, how folding) *plan.Plan {
	p := s.copy()
	all, kept := p.Steps, -1
	p.Steps = nil
	for i, step := range all {
		_, struck := s.strikeOf(i)
		followed := i+1 < len(all) && all[i+1].Then && !gone(i+1)
		switch {
		case !struck:
			continue
		case !gone(i):
		case how == keepWaiting && followed && !step.Kind.Steers() && step.When != "" && !step.Kind.IsOperation() && !step.Target.Who.IsProcess():
			step = step.AsWait()
		default:
			continue
		}
		if step.Then && kept != i-1 {
			step = s.orphan(all, i, step, how == closeUp && kept >= 0 && chainOf(all, kept) == chainOf(all, i))
		}
		p.Steps, kept = append(p.Steps, step), i
	}
	return p
}

// orphan makes a step do without the one before it.
func (s *Search) orphan(all []plan.Step, i int, step plan.Step, follows bool) plan.Step {
	before, _ := s.strikeOf(i - 1)
	for _, t := range []*plan.Target{&step.Target, &step.Peer} {
		if t.Who != plan.Same {
			continue
		}
		// A role is truer than a number under other noise, but only if no time passes.
		who := all[i-1].Target.Who
		if *t = all[i-1].Target; len(before.Nodes) > 0 && (who == plan.It || who == plan.Same || who == plan.Nobody || step.When != "" || !follows) {
			*t = plan.Nodes(before.Nodes...)
		}
	}
	if !follows {
		if step.Then, step.At = false, before.At; step.When == "" && step.On == "" {
			step.At, step.After = step.At+step.After, 0
		}
	}
	return step
}

// guesses are the few faults that most likely suffice: none, the last to strike, or the last chains.
func (s *Search) guesses() (candidates []*plan.Plan) {
	all := s.copy().Steps
	var latest, latestChains []int
	for _, strike := range slices.Backward(s.Result.Failure.Strikes) {
		if all[strike.Step].Kind.Steers() {
			continue
		}
		if latest = append(latest, strike.Step); !slices.Contains(latestChains, chainOf(all, strike.Step)) {
			latestChains = append(latestChains, chainOf(all, strike.Step))
		}
	}
	keep := func(wanted func(step int) bool) {
		if p := s.without(func(i int) bool { return !wanted(i) }, takeOver); p.Faults() < s.Best.Faults() {
			candidates = append(candidates, p)
		}
	}
	keepChains := func(chains ...int) { keep(func(i int) bool { return slices.Contains(chains, chainOf(all, i)) }) }
	if s.noise == 0 || s.seeds%4 == 1 {
		keepChains()
	}
	for _, chain := range latestChains[:min(len(latestChains), 4)] {
		keepChains(chain)
	}
	keepChains(latestChains[:min(len(latestChains), 2)]...)
	for _, count := range []int{2, fewFaults} {
		keep(func(i int) bool { return slices.Contains(latest[:min(len(latest), count)], i) })
	}
	return candidates
}

// trim cuts what the failure cannot depend on: expectations, steps that have not struck, and later time.
func (s *Search) trim() {
	noise := s.noise
	s.noise = 0
	cut := func(p *plan.Plan) *plan.Plan {
		p.Expect, p.Length = nil, min(p.Length, roundUp(s.Result.Failure.At+slack))
		return p
	}
	// A step that has only looked for its target has drawn dice, so it may have to stay.
	late := s.edited(func(p *plan.Plan) {
		all := p.Steps
		p.Steps = nil
		for i, step := range all {
			if !startsAfter(all, i, s.Result.Failure.At) {
				p.Steps = append(p.Steps, step)
			}
		}
	})
	s.try(cut(s.without(func(int) bool { return false }, takeOver)), cut(late))
	s.noise = noise
}

func startsAfter(all []plan.Step, step int, t time.Duration) bool {
	for all[step].Then {
		step--
	}
	return all[step].At > t
}
