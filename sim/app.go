package sim

import (
	"math/rand/v2"
	"time"

	"odradek/node/client"
	"odradek/node/streams"
	"odradek/sim/internal/world"
)

// An App is a user's part in one run: clients, and promises that the run must keep.
// [Options.App] gets a new one before each run, and adds them all before it returns.
//
// Its functions run on the run's one goroutine. They must not block, and for a run to
// replay they must not depend on real time, on the order of a map, or on an earlier run.
type App struct {
	run        *run
	random     *rand.Rand
	clients    int
	always     []invariant
	eventually []invariant
}

type invariant struct {
	promise string
	check   func(State) error
}

// Client adds a process with a Kafka client. It calls act at its start, and then about
// as often as every says until the faults end; zero is never again. Callbacks go on after that.
// The simulator sets Bootstrap and ID, and in a plan with security the Login of a super user.
//
// An app with clients has the plan's topics to itself, so that plan can have no producer,
// fetcher, member, writer or hog, and no topic that churns. It should create and delete no topic.
func (a *App) Client(options client.Options, every time.Duration, act func(*client.Client)) {
	if a.run.plan.HasHistory() {
		a.run.world.Fail("bad-plan", "the app has clients of its own, so remove the plan's producers, fetchers, members, writers, hogs and churn")
	}
	a.clients++
	a.run.workload.StartGuest(a.clients, options, every, act)
}

// Streams runs a topology on the plan's streamers, one instance on each, and returns them for queries.
// The simulator sets the way to the brokers and to their registry, Address, InstanceID and Shelves, and a streamer's line may set more.
// An instance that stops with an error ends the run. The plan has the topics that the topology reads and writes.
func (a *App) Streams(t *streams.Topology, config streams.Config) streams.Place {
	return a.run.workload.Stream(t, config)
}

// Always adds a promise that is checked after every event which changes the metadata or a
// replica, or in which a step strikes. An error ends the run.
func (a *App) Always(promise string, check func(State) error) {
	a.always = append(a.always, invariant{promise, check})
}

// Eventually adds a promise that must come true within two simulated minutes, once the
// faults have healed and the replicas agree. It is checked until it returns nil.
func (a *App) Eventually(promise string, check func(State) error) {
	a.eventually = append(a.eventually, invariant{promise, check})
}

// Committed returns the records that a partition has committed so far, as its leaders wrote
// them. It includes those of aborted transactions, and those that cleaning has dropped.
func (a *App) Committed(p client.Partition) []client.Record { return a.run.oracle.CommittedRecords(p) }

// Stable returns, for each partition of a topic, what a consumer with read_committed could have read so far.
func (a *App) Stable(topic string) [][]client.Record { return a.run.oracle.StableRecords(topic) }

// Rand is the app's randomness, which the plan's seed decides.
func (a *App) Rand() *rand.Rand { return a.random }

// Now is the simulated time since the start.
func (a *App) Now() time.Duration { return a.run.now() }

func (r *run) install(setUp func(*App)) {
	r.app = App{run: r, random: world.Random(r.plan.Seed, "app")}
	setUp(&r.app)
	if len(r.app.always) == 0 {
		return
	}
	seen := -1
	r.afterEvent = append(r.afterEvent, func() {
		// Once the nodes are being shut down, nothing is promised of them.
		if version := r.oracle.Changes + len(r.strikes); version != seen && !r.closing {
			seen = version
			r.blame(r.firstBroken(r.app.always))
		}
	})
}

func (r *run) firstBroken(invariants []invariant) (promise string, err error) {
	if len(invariants) == 0 || r.world.Failure() != nil {
		return "", nil
	}
	state := r.state()
	for _, i := range invariants {
		if err := i.check(state); err != nil {
			return i.promise, err
		}
	}
	return "", nil
}

func (r *run) blame(promise string, err error) {
	if err != nil {
		r.brokenPromise = promise
		r.world.Fail(string(BrokenInvariant), "%v", err)
	}
}

func (r *run) awaitApp() {
	for spent := time.Duration(0); ; spent += progressInterval {
		promise, err := r.firstBroken(r.app.eventually)
		if err == nil || spent >= livenessBound {
			r.blame(promise, err)
			return
		}
		r.wait(progressInterval)
	}
}
