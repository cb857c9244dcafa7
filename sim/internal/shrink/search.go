package shrink

import (
	"iter"
	"slices"

	"odradek/sim"
	"odradek/sim/internal/plan"
)

const (
	// fewFaults is as many as a reader can keep in mind. Most of the budget may go into getting there.
	fewFaults = 5
	// retries is how many other seeds are tried for a plan that has got there.
	retries = 2
	// leaps is how many seeds a narrowed plan gets, each time that removing steps has failed.
	leaps = 16
	// eventsPerRun turns the budget into one of events.
	eventsPerRun = 5000
)

// A Search holds the smallest plan so far.
type Search struct {
	// First runs trials, and returns the first that succeeds, or nil.
	First func(iter.Seq[*Trial]) *Trial
	// Budget is the most runs, and Stop can end the search before that.
	Budget int
	Stop   func() bool
	// OnlyFaults leaves the nodes, the settings, the topics and the clients alone.
	OnlyFaults bool

	Best   sim.Plan
	Result sim.Result // of Best
	Runs   int

	text   string // of Best
	events int64  // of all runs
	tried  map[string]bool
	noise  uint64 // the seed of the candidates, or 0 for that of Best
	seeds  uint64 // that have been used
	inFar  bool
}

// Run shrinks Best.
func (s *Search) Run() {
	s.text = s.Best.String()
	s.tried = map[string]bool{s.text: true}
	s.dropFaults()
	// A busy cluster meets a bug more often than a small one, so the faults go while it is busy.
	s.persist(s.Budget / 10 * 6)
	s.simplify()
	s.persist(s.Budget)
	for range retries {
		s.withOtherNoise(s.dropFaults, s.simplifyShape)
	}
	for before := ""; before != s.text; {
		before = s.text
		s.dropFaults()
		s.simplify()
		if !s.OnlyFaults {
			s.reduceInEachCluster(settings)
			s.reduce(words)
		}
		s.try(s.edited(roundTimes))
	}
}

// persist tries one seed after the other, while there are too many faults.
func (s *Search) persist(budget int) {
	for s.Best.Faults() > fewFaults && s.Runs < budget && !s.spent() {
		before := s.text
		s.withOtherNoise(func() { s.try(s.guesses()...) })
		if s.seeds%4 == 0 {
			s.withOtherNoise(func() { s.reduce(steps) })
			for i := 0; i < leaps && s.text == before; i++ {
				s.withOtherNoise(func() { s.try(s.narrowed()...) })
			}
		}
		if s.text != before {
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
		s.reduce(farCluster)
		for _, p := range []part{mirrors, janitor, sharers, security, streamers, clients, authors, topics, nodes} {
			s.reduceInEachCluster(p)
		}
	}
}

func (s *Search) reduceInEachCluster(p part) {
	if s.reduce(p); s.copy().Far != nil {
		s.inFar = true
		s.reduce(p)
		s.inFar = false
	}
}

// focus returns the cluster of a plan that parts are counted in, and edits are made to.
func (s *Search) focus(p *plan.Plan) *plan.Plan {
	if !s.inFar {
		return p
	}
	p.Far.Steps = p.Steps // to be edited in place
	return p.Far
}

// A part is one kind of thing in a plan, of which some can go.
type part struct {
	count func(*plan.Plan) int
	// without returns the ways to leave a range of them out, the likeliest first.
	without func(s *Search, from, to int) []*plan.Plan
}

// reduce leaves out all of a part, then halves, and so on down to single ones.
func (s *Search) reduce(p part) {
	for size := p.count(s.focus(s.copy())); size > 0; size /= 2 {
		for from := 0; from >= 0; {
			from = s.adoptFirst(func(yield func(int, *plan.Plan) bool) {
				for at, count := from, p.count(s.focus(s.copy())); at < count; at += size {
					for _, c := range p.without(s, at, min(at+size, count)) {
						if !yield(at, c) {
							return
						}
					}
				}
			})
		}
	}
}

func (s *Search) try(candidates ...*plan.Plan) bool { return s.adoptFirst(slices.All(candidates)) >= 0 }

// spent reports whether the search is over. Runs that are stuck for minutes cost ten times
// as much as others, which is worth paying for fewer faults but not for a tidier plan.
func (s *Search) spent() bool {
	return s.Runs >= s.Budget || s.Best.Faults() <= fewFaults && s.events/eventsPerRun >= int64(s.Budget) || s.Stop()
}

// adoptFirst returns the label of the candidate that has become Best, or -1.
func (s *Search) adoptFirst(candidates iter.Seq2[int, *plan.Plan]) int {
	if s.spent() {
		return -1
	}
	var trials []*Trial
	winner := s.First(func(yield func(*Trial) bool) {
		for label, c := range candidates {
			t := s.trial(label, c)
			if t == nil || slices.ContainsFunc(trials, func(other *Trial) bool { return other.text == t.text }) {
				continue
			}
			if trials = append(trials, t); !yield(t) || s.Runs+len(trials) == s.Budget {
				return
			}
		}
	})
	for _, t := range trials {
		s.tried[t.text], s.Runs, s.events = true, s.Runs+1, s.events+t.result.Events
		if t == winner {
			s.Best, s.text, s.Result = t.plan, t.text, t.result
			return t.label
		}
	}
	return -1
}

// copy returns Best for editing.
func (s *Search) copy() *plan.Plan {
	p, err := plan.Parse("", s.text)
	if err != nil {
		panic(err) // a plan reads what it prints
	}
	return p
}

func (s *Search) edited(edit func(*plan.Plan)) *plan.Plan {
	p := s.copy()
	edit(s.focus(p))
	return p
}
