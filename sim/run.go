package sim

import (
	"fmt"
	"io"
	"time"

	"odradek/checker"
	"odradek/node/env"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/workload"
	"odradek/sim/internal/world"
)

const (
	// livenessBound is how long each stage after the faults may take.
	livenessBound = 2 * time.Minute
	// settleTime is for a node to notice that its clients have gone.
	settleTime = 10 * time.Second
	// progressInterval is how often a stage is asked whether it is over.
	progressInterval = 50 * time.Millisecond
)

// A Result is the verdict on a run.
type Result struct {
	Scenario string `json:"scenario"`
	Seed     uint64 `json:"seed"`
	OK       bool   `json:"ok"`
	// Hash covers every event. Two runs of one plan with one build have the same.
	Hash        string `json:"hash"`
	Events      int64  `json:"events"`
	SimulatedMs int64  `json:"simulated_ms"`
	// Faults counts those that struck, by kind.
	Faults map[string]int `json:"faults"`
	// Situations counts the rare states that the run got into.
	Situations map[string]int      `json:"situations"`
	Operations int                 `json:"operations"`
	Violations []checker.Violation `json:"violations"`
}

type run struct {
	plan     *plan.Plan
	world    *world.World
	workload *workload.Workload
	nodes    []*simulatedNode
	faults   map[string]int
}

// Options are ways to watch a run. None of them changes it.
type Options struct {
	// Trace gets a line for each event.
	Trace io.Writer
	// OnPanic is called on the stack of a machine that panics, as debug.PrintStack wants.
	OnPanic func()
}

// Run runs a plan.
func Run(p Plan, options Options) Result { return newRun(p.plan, options).play() }

func newRun(p *plan.Plan, options Options) *run {
	r := &run{plan: p, world: world.New(p.Seed, p.Network, options.Trace), faults: map[string]int{}}
	r.world.OnPanic = options.OnPanic
	r.workload = workload.Start(r.world, r.plan)
	for i := range r.plan.Nodes {
		r.nodes = append(r.nodes, newNode(r, i+1))
	}
	for _, fault := range r.plan.Faults {
		r.world.After(fault.At, func() { r.nodes[fault.Node-1].inject(fault) })
	}
	return r
}

func (r *run) play() Result {
	r.wait(r.plan.Length)
	r.heal()
	r.shutDown()
	return r.result()
}

func (r *run) wait(d time.Duration) { r.world.Run(d, func() bool { return false }) }

// await runs until nothing is waited for, which must be within the bound.
func (r *run) await(waiting func() string) {
	for spent := time.Duration(0); r.world.Failure() == nil && waiting() != ""; spent += progressInterval {
		if spent >= livenessBound {
			r.world.Fail(workload.Liveness, "the faults have healed, but after %v %s", livenessBound, waiting())
		}
		r.wait(progressInterval)
	}
}

func (r *run) awaitNodes(verb string, done func(*simulatedNode) bool) {
	r.await(func() string {
		for _, n := range r.nodes {
			if !done(n) {
				return n.host.Name + " does not " + verb
			}
		}
		return ""
	})
}

func (r *run) heal() {
	r.world.Tracef("sim", "the faults end")
	r.workload.WindDown()
	for _, n := range r.nodes {
		n.heal()
	}
	r.awaitNodes("serve", func(n *simulatedNode) bool { return n.state == serving && !n.stopping })
	r.await(r.workload.Waiting)
	// Requests that their clients gave up on may still be on their way.
	r.wait(time.Second + 10*r.plan.Network.Delay)
	r.workload.Audit()
	r.await(r.workload.Waiting)
}

func (r *run) shutDown() {
	r.workload.Stop()
	if r.wait(settleTime); r.world.Failure() != nil {
		return
	}
	for _, n := range r.nodes {
		n.host.CheckLeaks()
		n.retire()
	}
	r.awaitNodes("shut down", func(n *simulatedNode) bool { return n.state == down })
}

func (r *run) result() Result {
	result := Result{
		Scenario: r.plan.Scenario, Seed: r.plan.Seed, Faults: r.faults, Situations: map[string]int{},
		Events: r.world.Events(), SimulatedMs: time.Duration(r.world.Now()).Milliseconds(), Hash: fmt.Sprintf("%016x", r.world.Hash()),
		Operations: r.workload.Operations(), Violations: append([]checker.Violation{}, r.judge()...),
	}
	for _, s := range plan.Situations() {
		if count := r.workload.Situations[s]; count > 0 {
			result.Situations[string(s)] = count
		}
	}
	result.OK = len(result.Violations) == 0
	return result
}

// judge gives the verdict on the history, and the failure that cut the run short.
func (r *run) judge() (violations []checker.Violation) {
	n, failure := r.nodes[0], r.world.Failure()
	// A run that is stuck still has its logs, and the history often tells why it is.
	stuck := failure != nil && failure.Kind == workload.Liveness && n.state == serving
	if stuck {
		n.witness.look("/")
	}
	if stuck || failure == nil {
		n.witness.testify()
		violations = checker.Check(&r.workload.History)
	}
	if failure == nil {
		r.workload.CheckViews()
		for _, s := range r.plan.Expect {
			if r.workload.Situations[s] == 0 {
				r.world.Fail("unmet-expectation", "the run never got into the situation %s", s)
			}
		}
	}
	if failure = r.world.Failure(); failure != nil {
		violations = append(violations, checker.Violation{Kind: checker.Kind(failure.Kind), Message: failure.Message})
	}
	return violations
}

// RunProgram is the simulated twin of realio.Run. It runs program as the first
// machine of a process on a host without faults, and returns the error that it
// halts with. A panic is an error too, and so is a process that does not halt
// within a simulated hour.
func RunProgram(seed uint64, program env.Program) error {
	p := plan.Scenarios()[0].Generate(seed)
	w := world.New(seed, p.Network, nil)
	host := w.AddHost("localhost", p.Nodes[0].Hardware)
	var halt error
	host.Start(program, world.Hooks{Halted: func(err error) { halt = err }})
	if !w.Run(time.Hour, func() bool { return !host.Running() }) {
		w.Fail(workload.Liveness, "the process did not halt")
	}
	if failure := w.Failure(); failure != nil {
		return fmt.Errorf("%s: %s", failure.Kind, failure.Message)
	}
	return halt
}
