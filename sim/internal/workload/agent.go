package workload

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/checker"
	"odradek/node/client"
	"odradek/node/env"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// A role is what makes one kind of client.
type role interface {
	// act is called at the start, and then again and again after random pauses.
	act()
	// waiting says what is still open, or is empty.
	waiting() string
}

// An agent is the machine of a client process.
type agent struct {
	*Workload
	role       role
	number     int // in the history
	host       *world.Host
	every      time.Duration
	acks       client.Acks
	options    client.Options
	transactor *transactor // nil if it makes no transactions
	aside      *caller     // nil if it speaks no HTTP

	env     *env.Env
	random  *rand.Rand
	client  *client.Client
	others  []*client.Client // that log in as somebody else
	nextAct env.Time
	todo    []func()

	sent       int // values, to make each unique
	unanswered int // batches
}

func (l *Workload) newAgent(name string, settings plan.Client, options client.Options, r role) *agent {
	a := l.addAgent(name, settings, options, r)
	a.start()
	return a
}

// addAgent is newAgent without the start of a process.
func (l *Workload) addAgent(name string, settings plan.Client, options client.Options, r role) *agent {
	a := &agent{Workload: l, role: r, number: len(l.agents), every: settings.Every, acks: options.Acks}
	a.host = l.addHost(name)
	l.agents = append(l.agents, a)
	brokers := l.plan.Brokers()
	for i := range brokers { // each client starts at another
		options.Bootstrap = append(options.Bootstrap, l.plan.Address(brokers[(i+len(l.agents))%len(brokers)]))
	}
	options.ID, options.MaxVersions = name, settings.Versions
	options.RequestTimeout, options.RetryBackoff = settings.Timeout, settings.Backoff
	if l.plan.Secured() {
		options.Login = plan.Root
	}
	a.options = options
	return a
}

func (a *agent) transact(id string, subject int32, settings plan.Transacting) {
	a.transactor = &transactor{agent: a, id: id, subject: subject, settings: settings}
}

func (a *agent) start() {
	a.host.Start(func(e *env.Env) env.Machine {
		if a.transactor != nil {
			e = a.transactor.restart(e)
		}
		a.env, a.random, a.client = e, rand.New(e.Random), client.New(e, a.options)
		return a
	}, world.Hooks{Excuses: a.excuses})
}

// excuses lets a client complain of a batch whose bit was flipped, as a broker sends those unread.
func (a *agent) excuses(line string) bool {
	return a.oracle.EverDamaged() && strings.Contains(line, "batch at offset")
}

func (a *agent) Step(event *env.Event) {
	if a.transactor != nil {
		a.transactor.tap.step(a.client, event)
	} else {
		a.client.Step(event)
	}
	for _, other := range a.others {
		other.Step(event)
	}
	if a.aside != nil {
		a.aside.Step(event)
	}
}

// soon has something done in the agent's next run.
func (a *agent) soon(do func()) {
	a.todo = append(a.todo, do)
	a.host.Poke()
}

func (a *agent) Flush() {
	todo := a.todo
	a.todo = nil
	for _, do := range todo {
		do()
	}
	if now := a.env.Clock.Now(); now >= a.nextAct {
		a.nextAct = now.Add(1 + time.Duration(a.random.Int64N(int64(2*a.every))))
		a.role.act()
	}
	if a.client.Flush(); a.transactor != nil {
		a.transactor.tap.flush(a.client)
	}
	for _, other := range a.others {
		other.Flush()
	}
}

func (a *agent) Deadline() env.Time {
	deadline := min(a.nextAct, a.client.Deadline())
	if len(a.todo) > 0 {
		return 0
	}
	for _, other := range a.others {
		deadline = min(deadline, other.Deadline())
	}
	if a.aside != nil {
		deadline = min(deadline, a.aside.Deadline())
	}
	if a.transactor != nil {
		return min(deadline, a.transactor.tap.deadline())
	}
	return deadline
}

// actSoon cuts the pause short.
func (a *agent) actSoon(within time.Duration) {
	a.nextAct = min(a.nextAct, a.env.Clock.Now().Add(within))
}

func (a *agent) fail(kind, format string, args ...any) {
	a.world.Fail(kind, a.host.Name+": "+format, args...)
}

// mayRetry fails the run if a request was refused for good, which none should be.
func (a *agent) mayRetry(what string, err error) {
	if refusal, ok := errors.AsType[*kerr.Error](err); ok && !refusal.Retriable && refusal != kerr.FencedLeaderEpoch && !a.tooFewBrokers(refusal) {
		a.fail("refused", "%s: %v", what, err)
	}
	a.actSoon(200 * time.Millisecond)
}

// tooFewBrokers reports whether a refusal may only mean that some brokers are away, or have yet to register.
func (a *agent) tooFewBrokers(refusal *kerr.Error) bool {
	return len(a.plan.Nodes) > 1 && (refusal == kerr.InvalidReplicationFactor || refusal == kerr.InvalidReplicaAssignment)
}

// askForEnd records a ListOffsets.
func (a *agent) askForEnd(p client.Partition, done func(int64, error)) {
	call := a.Now()
	a.client.FindOffset(p, client.Latest, func(found client.Found, err error) {
		if a.recordEnd(p, call, found, err); err == nil && a.options.ReadCommitted {
			a.oracle.CheckStable(p, 0, found.Offset)
		}
		done(found.Offset, err)
	})
}

// listTopics records a listing.
func (a *agent) listTopics(done func([]client.Topic, error)) {
	listing := checker.Listing{Call: a.Now(), Stale: !a.oracle.Current()}
	a.client.ListTopics(func(topics []client.Topic, err error) {
		if topics = slices.DeleteFunc(topics, func(t client.Topic) bool { return !a.plan.IsClients(t.Name) }); err == nil {
			for _, t := range topics {
				listing.Topics = append(listing.Topics, plainTopic(t))
			}
			listing.Return = a.Now()
			a.History.Listings = append(a.History.Listings, listing)
		}
		done(topics, err)
	})
}

// beginChange records an attempt to change a topic, and returns what records its success.
func (a *agent) beginChange(t client.Topic, deletion bool) (acknowledge func(client.Topic)) {
	at := len(a.History.Changes)
	a.History.Changes = append(a.History.Changes, checker.TopicChange{Call: a.Now(), Topic: plainTopic(t), Delete: deletion, Grow: !deletion && t.Partitions > 0})
	return func(t client.Topic) {
		change := &a.History.Changes[at]
		change.Return, change.Topic, change.Outcome = a.Now(), plainTopic(t), checker.Acknowledged
	}
}

// createTopic makes one attempt. An earlier one may have got through, so a topic
// that exists is success too, though without an id.
func (a *agent) createTopic(t plan.Topic, done func(created client.Topic, ok bool)) {
	acknowledge := a.beginChange(client.Topic{Name: t.Name}, false)
	placement := client.Placement{Factor: int16(t.Factor), Replicas: t.Replicas}
	a.client.CreatePlacedTopic(t.Name, int32(t.Partitions), placement, t.Settings, func(created client.Topic, err error) {
		exists := errors.Is(err, kerr.TopicAlreadyExists)
		if err == nil {
			acknowledge(created)
		} else if created.ID = (client.TopicID{}); !exists {
			a.mayRetry("create "+t.Name, err)
		}
		done(created, err == nil || exists)
	})
}
