package sim

import (
	"fmt"
	"io"
	"slices"
	"time"

	"odradek/checker"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/workload"
	"odradek/sim/internal/world"
)

const (
	// livenessBound is how long each stage after the faults may take.
	livenessBound = 2 * time.Minute
	stuckPrefix   = "the faults have healed, but after 2m0s "
	// settleTime is for a node to notice that its clients have gone.
	settleTime = 10 * time.Second
	// unmetExpectation is the failure of a run that has missed a situation.
	unmetExpectation = "unmet-expectation"
	// progressInterval is how often a stage is asked whether it is over.
	progressInterval = 20 * time.Millisecond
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
	// ControllerBytes is the traffic to and from the controllers: metadata, heartbeats and Raft.
	ControllerBytes int64 `json:"controller_bytes"`
	// Faults counts those that struck, by kind.
	Faults map[string]int `json:"faults"`
	// Situations counts the rare states that the run got into.
	Situations map[string]int      `json:"situations"`
	Operations int                 `json:"operations"`
	Violations []checker.Violation `json:"violations"`
	// Losses break no promise.
	Losses []Loss `json:"losses,omitempty"`
	// Anomalies are those of transactions that break none either: the first of each kind.
	Anomalies []checker.Violation `json:"anomalies,omitempty"`
	// Unstruck is the steps that were armed, and whose moment never came. Those that follow one are left out.
	Unstruck []string `json:"unstruck,omitempty"`
	// Failure explains the first of the violations.
	Failure *Failure `json:"failure,omitempty"`
	// State is the cluster at [Options.Until], or where the run ended before that.
	State *State `json:"state,omitempty"`
	// Stopped says that the run came to [Options.Until], so that its history has not been judged.
	Stopped bool `json:"stopped,omitempty"`
}

// A Loss is records that a client was told were written, and that the plan's settings allowed to be lost.
type Loss struct {
	Partition string `json:"partition"`
	Cause     string `json:"cause"`
	Offset    int64  `json:"offset"` // of the first
	Records   int    `json:"records"`
}

func (l Loss) String() string {
	return fmt.Sprintf("%s lost %d records from offset %d on, as %s allows", l.Partition, l.Records, l.Offset, l.Cause)
}

type run struct {
	*cluster            // the near one, whose plan has the steps
	clusters []*cluster // that, and the far one if there is one

	cues                   []*cue // that wait for a situation
	ended, healed, closing bool

	app           App
	brokenPromise string // of the app

	until      *Moment
	afterEvent []func()
	watched    int64 // the last event that those were told of
	onLine     []func(who, text string)
}

// Options are ways to watch a run. None of them changes it, but for the clients of an App.
type Options struct {
	// Trace gets a line for each event that Filter keeps.
	Trace  io.Writer
	Filter Filter
	// Until, if set, stops the run there, and asks for [Result.State].
	Until *Moment
	// App, if set, adds a user's own clients and promises.
	App func(*App)
	// OnPanic is called on the stack of a machine that panics, as debug.PrintStack wants.
	OnPanic func()
}

// Run runs a plan.
func Run(p Plan, options Options) Result { return newRun(p.plan, options).play() }

func newRun(p *plan.Plan, options Options) *run {
	r := &run{until: options.Until}
	var trace io.Writer
	if options.Trace != nil {
		trace, r.onLine = lineSplitter{r}, append(r.onLine, r.traceTo(options.Trace, options.Filter))
	}
	shared := &stage{world: world.New(p.Seed, p.Network, trace), random: world.Random(p.Seed, "targets"), faults: map[string]int{}}
	shared.world.OnPanic, r.cluster = options.OnPanic, &cluster{stage: shared} // for the trace, which may begin at once
	for _, own := range p.Clusters() {
		r.clusters = append(r.clusters, r.newCluster(shared, own))
	}
	if r.cluster = r.clusters[0]; p.Far != nil {
		near, far := r.workload, r.clusters[1].workload
		near.StartMirrors(far)
		far.StartMirrors(near)
		r.layLink()
	}
	for i, step := range p.Steps {
		if !step.Then {
			r.world.After(step.At, func() { r.arm(i, nil) })
		}
	}
	if options.App != nil {
		r.install(options.App)
	}
	return r
}

func (r *run) play() Result {
	r.advance(r.plan.Length, func() bool { return r.ended })
	r.heal()
	r.shutDown()
	return r.result()
}

func (r *run) wait(d time.Duration) { r.advance(d, func() bool { return false }) }

// await runs until nothing is waited for, which must be within the bound.
func (r *run) await(waiting func() string) {
	for spent := time.Duration(0); r.world.Failure() == nil && waiting() != ""; spent += progressInterval {
		if spent >= livenessBound {
			r.world.Fail(workload.Liveness, "%s%s", stuckPrefix, waiting())
		}
		r.wait(progressInterval)
	}
}

// awaitEach is await for one cluster after the other.
func (r *run) awaitEach(waiting func(*cluster) string) {
	for _, c := range r.clusters {
		r.await(func() string {
			what := waiting(c)
			if what != "" && c.plan.IsFar {
				what += oracle.InTheFarCluster
			}
			return what
		})
	}
}

func (r *run) heal() {
	if r.world.Failure() != nil {
		return
	}
	r.world.Tracef(faultSource, "the faults end")
	r.healed, r.cues = true, nil
	for _, c := range r.clusters {
		c.workload.WindDown()
	}
	r.lift(func(*linkFault) bool { return true })
	r.ensemble.heal()
	for _, n := range r.allNodes() {
		n.heal()
	}
	// Requests that their clients gave up on may still be on their way.
	r.wait(r.world.Network().LastArrival().Sub(r.world.Now()))
	r.awaitEach((*cluster).unwell)
	r.awaitEach((*cluster).waiting)
	r.awaitEach((*cluster).restless)
	r.awaitApp()
	if r.hasHistory() {
		for _, c := range r.clusters {
			c.workload.Audit()
		}
		r.awaitEach((*cluster).waiting)
	}
	r.awaitEach((*cluster).lagging)
}

// hasHistory reports whether the workload has recorded all that was written.
func (r *run) hasHistory() bool { return r.app.clients+len(r.plan.Streamers) == 0 }

func (r *run) allNodes() (nodes []*simulatedNode) {
	for _, c := range r.clusters {
		nodes = append(nodes, c.nodes...)
	}
	return nodes
}

func (r *run) shutDown() {
	if r.world.Failure() != nil {
		return
	}
	r.closing = true
	for _, c := range r.clusters {
		c.workload.Stop()
	}
	r.awaitEach((*cluster).untidy)
	for _, n := range r.allNodes() {
		n.host.Network().KeepAlive()
		// Nodes never stop talking to each other, but between two messages they hold nothing.
		if r.world.Failure() == nil && !r.advance(settleTime, n.host.Idle) && r.world.Failure() == nil {
			n.host.CheckLeaks()
		}
	}
	for _, c := range r.clusters {
		defer c.oracle.Hush()()
	}
	// Brokers go first, as they would wait in vain to hand over without a quorum.
	for _, voters := range []bool{false, true} {
		if r.world.Failure() != nil {
			return
		}
		for _, c := range r.clusters {
			c.retire(voters)
		}
		r.awaitEach((*cluster).lingering)
	}
	if r.world.Failure() == nil {
		r.oracle.CheckDeparted()
	}
}

// count says how often a situation has arisen, in either cluster.
func (r *run) count(s plan.Situation) (count int) {
	for _, c := range r.clusters {
		count += c.oracle.Situations[s]
	}
	return count
}

func (r *run) result() Result {
	cutShort := r.world.Failure() != nil
	violations, losses := r.judge()
	result := Result{
		Scenario: r.plan.Scenario, Seed: r.plan.Seed, Faults: r.faults, Situations: map[string]int{},
		Events: r.world.Events(), SimulatedMs: time.Duration(r.world.Now()).Milliseconds(), Hash: fmt.Sprintf("%016x", r.world.Hash()),
		Violations: append([]checker.Violation{}, violations...), Losses: losses, Unstruck: r.unstruck(),
		ControllerBytes: r.world.Network().SentBytes(plan.ControllerPortNumber),
	}
	var anomalies []checker.Violation
	for _, c := range r.clusters {
		if result.Operations += c.workload.Operations(); len(violations) == 0 {
			anomalies = append(anomalies, checker.Excused(&c.workload.History)...)
		}
	}
	for _, s := range plan.Situations() {
		if count := r.count(s); count > 0 {
			result.Situations[string(s)] = count
		}
	}
	if result.OK = len(result.Violations) == 0; result.OK {
		result.Anomalies = anomalies
	} else {
		result.Failure = r.explain(violations[0])
		// What cuts a run short is the last of its violations.
		result.Failure.InHistory = len(violations) > 1 || !cutShort && result.Failure.Kind != unmetExpectation
	}
	if r.until != nil {
		result.State = new(r.state())
	}
	if failure := r.world.Failure(); failure != nil && failure.Kind == stopped {
		result.Stopped, result.Anomalies = true, nil
	}
	return result
}

// judge gives the verdict on the history, and the failure that cut the run short.
func (r *run) judge() (violations []checker.Violation, losses []Loss) {
	failure := r.world.Failure()
	// A run that is stuck still has its logs, and the history often tells why it is.
	if r.hasHistory() && (failure == nil || failure.Kind == workload.Liveness) {
		for _, c := range r.clusters {
			broken, lost := c.checkHistory()
			violations, losses = slices.Concat(violations, broken), slices.Concat(losses, lost)
		}
	}
	if r.world.Failure() == nil {
		for _, c := range r.clusters {
			c.workload.CheckViews()
		}
		for _, s := range r.plan.Expect {
			if r.count(s) == 0 {
				r.world.Fail(unmetExpectation, "the run never got into the situation %s", s)
			}
		}
	}
	if failure = r.world.Failure(); failure != nil && failure.Kind != stopped {
		violations = append(violations, checker.Violation{Kind: checker.Kind(failure.Kind), Message: failure.Message})
	}
	return violations, losses
}
