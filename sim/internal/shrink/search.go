package shrink

import (
	"slices"

	"odradek/sim"
	"odradek/sim/internal/plan"
)

const (
	// fewFaults is as many as a reader can keep in mind. Most of the budget may go into getting there.
	fewFaults = 5
	// retries is how many other seeds are tried for a plan that has got there.
	retries = 2
)

// A Search holds the smallest plan so far.
type Search struct {
	// First runs trials, and returns the index and the result of the first that succeeds, or -1.
	First func([]Trial) (int, sim.Result)
	// Budget is the most runs, and Stop can end the search before that.
	Budget int
	Stop   func() bool
	// OnlyFaults leaves the nodes, the settings, the topics and the clients alone.
	OnlyFaults bool

	Best   sim.Plan
	Result sim.Result // of Best
	Runs   int

	tried map[string]bool
	noise uint64 // the seed of the candidates, or 0 for that of Best
	seeds uint64 // that have been used
}

// Run shrinks Best.
func (s *Search) Run() {
	s.tried = map[string]bool{s.Best.String(): true}
	s.dropFaults()
	// A busy cluster meets a bug more often than a small one, so the faults go while it is busy.
	s.persist(s.Budget * 6 / 10)
	s.simplify()
	s.persist(s.Budget)
	for range retries {
		s.withOtherNoise(s.dropFaults, s.simplifyShape)
	}
	for before := ""; before != s.Best.String(); {
		before = s.Best.String()
		s.dropFaults()
		s.simplify()
		if !s.OnlyFaults {
			s.reduce(settings)
			s.reduce(words)
		}
		s.try(s.edited(roundTimes))
	}
}

// persist tries one seed after the other, while there are too many faults.
func (s *Search) persist(budget int) {
	for s.Best.Faults() > fewFaults && s.Runs < min(budget, s.Budget) {
		before := s.Best.Faults()
		s.withOtherNoise(func() { s.try(s.guesses()...) })
		if s.seeds%4 == 0 {
			s.withOtherNoise(func() { s.reduce(steps) })
		}
		if s.Best.Faults() < before {
			s.dropFaults()
		}
	}
}

func (s *Search) withOtherNoise(passes ...func()) {
	s.seeds++
	s.noise = s.seeds
	for _, pass := range passes {
		pass()
	}
	s.noise = 0
}

func (s *Search) dropFaults() {
	s.trim()
	s.try(s.guesses()...)
	s.reduce(chains)
	s.reduce(steps)
	s.trim()
}

func (s *Search) simplify() {
	s.simplifyShape()
	for s.try(s.earlier()...) {
	}
	s.try(s.shorter()...)
}

func (s *Search) simplifyShape() {
	if !s.OnlyFaults {
		for _, p := range []part{clients, topics, nodes} {
			s.reduce(p)
		}
	}
}

// A part is one kind of thing in a plan, of which some can go.
type part struct {
	count func(*plan.Plan) int
	// without returns the ways to leave a range of them out, the likeliest first.
	without func(s *Search, from, to int) []*plan.Plan
}

// reduce leaves out all of a part, then halves, and so on down to single ones.
func (s *Search) reduce(p part) {
	for size := p.count(s.copy()); size > 0; size /= 2 {
		for from := 0; s.Runs < s.Budget; {
			var candidates []*plan.Plan
			var starts []int
			for at, count := from, p.count(s.copy()); at < count; at += size {
				for _, c := range p.without(s, at, min(at+size, count)) {
					candidates, starts = append(candidates, c), append(starts, at)
				}
			}
			winner := s.adoptFirst(candidates)
			if winner < 0 {
				break
			}
			from = starts[winner]
		}
	}
}

func (s *Search) try(candidates ...*plan.Plan) bool { return s.adoptFirst(candidates) >= 0 }

// adoptFirst returns the index of the candidate that has become Best, or -1.
func (s *Search) adoptFirst(candidates []*plan.Plan) int {
	if s.Stop() {
		s.Budget = 0
	}
	var trials []Trial
	var indexes []int
	var texts []string
	for i, c := range candidates {
		if len(trials) >= s.Budget-s.Runs {
			break
		}
		if c.String() == s.Best.String() {
			continue
		}
		if s.noise != 0 {
			c.Seed = s.noise
		}
		text := c.String()
		if s.tried[text] || slices.Contains(texts, text) {
			continue
		}
		// The parser knows what a plan may not lack, such as the topic that a step names.
		if p, err := sim.ParsePlan("", text); err == nil {
			trials, indexes, texts = append(trials, s.trial(p, c.Length)), append(indexes, i), append(texts, text)
		}
	}
	winner, result := s.First(trials)
	if winner >= 0 {
		s.Best, s.Result, texts = trials[winner].plan, result, texts[:winner+1]
	}
	for _, text := range texts {
		s.tried[text] = true
	}
	if s.Runs += len(texts); winner < 0 {
		return -1
	}
	return indexes[winner]
}

// copy returns Best for editing.
func (s *Search) copy() *plan.Plan {
	p, err := plan.Parse("", s.Best.String())
	if err != nil {
		panic(err) // a plan reads what it prints
	}
	return p
}

func (s *Search) edited(edit func(*plan.Plan)) *plan.Plan {
	p := s.copy()
	edit(p)
	return p
}
