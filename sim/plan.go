package sim

import (
	"fmt"

	"odradek/sim/internal/plan"
)

// A Plan is everything that a run depends on: the nodes, their settings, the
// workload, the faults, and a seed for the noise.
type Plan struct{ plan *plan.Plan }

// MaxPlanBytes is the longest text of a plan.
const MaxPlanBytes = plan.MaxTextBytes

// ParsePlan reads the text of a plan. An error names the line, after name.
func ParsePlan(name, text string) (Plan, error) {
	p, err := plan.Parse(name, text)
	return Plan{p}, err
}

// String is the text that [ParsePlan] reads.
func (p Plan) String() string { return p.plan.String() }

// Faults counts the plan's steps, less those that only wait or end a fault.
func (p Plan) Faults() int { return p.plan.Faults() }

// Doubts lists what the plan may not mean, such as a misspelt setting or a partition that it lacks.
func (p Plan) Doubts() []string { return p.plan.Doubts() }

// A Scenario is a family of plans.
type Scenario struct {
	Name, About string
	generate    func(seed uint64) *plan.Plan
}

// DefaultScenario is the one that mixes all faults.
const DefaultScenario = "swarm"

// Scenarios lists them all.
func Scenarios() (all []Scenario) {
	for _, s := range plan.Scenarios() {
		all = append(all, Scenario{s.Name, s.About, s.Generate})
	}
	return all
}

// Situations lists the names under which a [Result] counts rare states.
func Situations() (names []string) {
	for _, s := range plan.Situations() {
		names = append(names, string(s))
	}
	return names
}

// FindScenario returns the scenario with a name.
func FindScenario(name string) (Scenario, error) {
	var names []string
	for _, s := range Scenarios() {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Scenario{}, fmt.Errorf("the scenario %q is not one of %v", name, names)
}

// Plan returns the plan that a seed stands for. That may change with the code,
// so keep a plan's text, not its seed.
func (s Scenario) Plan(seed uint64) Plan { return Plan{s.generate(seed)} }
