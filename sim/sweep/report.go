package sweep

import (
	"cmp"
	"slices"

	"odradek/sim"
)

// A Report sums up a sweep.
type Report struct {
	Scenario    string         `json:"scenario"`
	Runs        int            `json:"runs"`
	Failed      []sim.Result   `json:"failed"` // by seed
	Events      int64          `json:"events"`
	SimulatedMs int64          `json:"simulated_ms"`
	Operations  int            `json:"operations"`
	Faults      map[string]int `json:"faults"`
	Situations  map[string]int `json:"situations"`

	// Every seed from First up to, but without, Next has been run, and no other.
	First uint64 `json:"first"`
	Next  uint64 `json:"next"`
	// Repeated counts the runs that [Options.Repeat] was asked for.
	Repeated int `json:"repeated"`
	// Unreached lists the situations that no run got into.
	Unreached []string `json:"unreached"`
	// Causes groups Failed, in the order of their first seeds.
	Causes []Cause `json:"causes"`
}

// A Cause is the failures that look like one bug.
type Cause struct {
	Cause string   `json:"cause"`
	Seeds []uint64 `json:"seeds"`
	// Simplest is the seed with the fewest steps before its failure, which is the one to shrink.
	Simplest uint64 `json:"simplest"`
}

func newReport(options Options) Report {
	return Report{
		Scenario: options.Scenario.Name, First: options.First,
		Failed: []sim.Result{}, Faults: map[string]int{}, Situations: map[string]int{}, Causes: []Cause{},
	}
}

func (r *Report) add(o outcome) {
	r.Runs++
	r.Events += o.Events
	r.SimulatedMs += o.SimulatedMs
	r.Operations += o.Operations
	for kind, count := range o.Faults {
		r.Faults[kind] += count
	}
	for situation, count := range o.Situations {
		r.Situations[situation] += count
	}
	if o.repeated {
		r.Repeated++
	}
	if !o.OK {
		r.Failed = append(r.Failed, o.Result)
	}
}

func (r *Report) finish() {
	r.Next = r.First + uint64(r.Runs)
	r.Unreached = slices.DeleteFunc(sim.Situations(), func(s string) bool { return r.Situations[s] > 0 })
	slices.SortFunc(r.Failed, func(a, b sim.Result) int { return cmp.Compare(a.Seed, b.Seed) })
	fewest := map[string]int{}
	for _, failed := range r.Failed {
		cause, strikes := failed.Failure.Cause, len(failed.Failure.Strikes)
		i := slices.IndexFunc(r.Causes, func(c Cause) bool { return c.Cause == cause })
		if i < 0 {
			i, r.Causes = len(r.Causes), append(r.Causes, Cause{Cause: cause})
		}
		c := &r.Causes[i]
		if c.Seeds = append(c.Seeds, failed.Seed); len(c.Seeds) == 1 || strikes < fewest[cause] {
			c.Simplest, fewest[cause] = failed.Seed, strikes
		}
	}
}
