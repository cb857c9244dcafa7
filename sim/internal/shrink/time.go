package shrink

import (
	"time"

	"odradek/sim/internal/plan"
)

// grain is what times are rounded to, for the reader.
const grain = 100 * time.Millisecond

func roundUp(d time.Duration) time.Duration { return (d + grain - 1).Truncate(grain) }

// shorter ends the faults sooner: soon after the last has struck, or halfway from there.
func (s *Search) shorter() (candidates []*plan.Plan) {
	var last time.Duration
	if strikes := s.Result.Failure.Strikes; len(strikes) > 0 {
		last = strikes[len(strikes)-1].At
	}
	length := s.copy().Length
	for _, end := range []time.Duration{last + slack, last + (length-last)/4, last + (length-last)/2, s.Result.Failure.At + 1} {
		if end = roundUp(end); end < length {
			candidates = append(candidates, s.edited(func(p *plan.Plan) { p.Length = end }))
		}
	}
	return candidates
}

// earlier takes out most, or half, of the time before the first step.
func (s *Search) earlier() (candidates []*plan.Plan) {
	p := s.copy()
	first := p.Length
	for _, step := range p.Steps {
		if !step.Then {
			first = min(first, step.At)
		}
	}
	for _, by := range []time.Duration{first - time.Second, (first - time.Second) / 2} {
		if by = by.Truncate(grain); by < slack {
			continue
		}
		candidates = append(candidates, s.edited(func(p *plan.Plan) {
			p.Length -= by
			for i := range p.Steps {
				if !p.Steps[i].Then {
					p.Steps[i].At -= by
				}
			}
		}))
	}
	return candidates
}

// roundTimes takes the nanoseconds off the times that steps have taken over.
func roundTimes(p *plan.Plan) {
	for i := range p.Steps {
		p.Steps[i].At = p.Steps[i].At.Truncate(time.Millisecond)
	}
}
