package workload

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/streams"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// supervisorDelay is how soon an instance that has halted is started again.
const supervisorDelay = time.Second

// An application is what the streamers of a plan run.
type application struct {
	topology  *streams.Topology
	config    streams.Config
	streamers []*streamer
	dismissed bool // they have been asked to stop for good
}

// Inspect implements [streams.Place].
func (a *application) Inspect(look func(*streams.Tasks)) {
	for _, s := range a.streamers {
		if s.instance != nil {
			s.instance.Inspect(look)
		}
	}
}

// A streamer is a process with one instance.
type streamer struct {
	*process
	*application
	number   int32
	settings plan.Streamer
	disk     env.Shelves
	fencings int // of its last lives, in a row

	// Of the present life:
	instance *streams.Instance
	seen     streams.Status
	downtime time.Duration
}

// addStreamers starts them with the run's first event. By then a user may have given them a topology.
func (l *Workload) addStreamers() {
	for i, settings := range l.plan.Streamers {
		s := &streamer{application: &l.application, number: int32(i + 1), settings: settings, disk: streams.NewMemoryShelves()}
		s.process = l.addProcess(plan.Streamers, &process{
			computer: l.addHost("streamer" + strconv.Itoa(i+1)), boot: s.start, stop: s.shutDown, forget: func() { s.instance = nil },
		})
		l.application.streamers = append(l.application.streamers, s)
	}
	if len(l.plan.Streamers) == 0 {
		return
	}
	l.world.After(0, func() {
		if l.plan.HasHistory() {
			l.world.Fail("bad-plan", "streamers have the topics to themselves, so remove the plan's producers, fetchers, members, writers, hogs and churn")
		}
		if l.application.topology == nil {
			l.openShop()
		}
		for _, s := range l.application.streamers {
			s.revive()
		}
	})
}

// Stream gives the streamers a user's topology.
func (l *Workload) Stream(t *streams.Topology, config streams.Config) streams.Place {
	if len(l.plan.Streamers) == 0 || l.application.topology != nil {
		l.world.Fail("bad-plan", `a run has one topology, and its plan needs a line "streamer" for each instance`)
	}
	l.application.topology, l.application.config = t, config
	return &l.application
}

func (s *streamer) configure() streams.Config {
	c, own, p := s.config, s.settings, s.site.plan
	c.Client.Bootstrap, c.Client.TLS, c.Client.Token, c.Client.Login = nil, nil, nil, client.Options{}.Login
	for _, id := range p.Brokers() {
		c.Client.Bootstrap = append(c.Client.Bootstrap, p.Address(id))
	}
	if c.Address, c.InstanceID, c.Shelves = s.computer.Name, "", nil; own.Static {
		c.InstanceID = s.computer.Name
	}
	if c.Registry = (streams.Registry{}); p.HasRegistry() {
		for _, address := range p.Registry() {
			c.Registry.URLs = append(c.Registry.URLs, "http://"+address)
		}
	}
	if p.Secured() {
		c.Client.Login, c.Registry.User, c.Registry.Password = plan.Root, plan.Root.User, plan.Root.Password
	}
	if own.Disk {
		c.Shelves = s.disk
	}
	if own.AtLeastOnce {
		c.Guarantee = streams.AtLeastOnce
	}
	c.Client.RequestTimeout, c.CommitInterval = cmp.Or(own.Timeout, c.Client.RequestTimeout), cmp.Or(own.Commit, c.CommitInterval)
	c.SessionTimeout, c.TransactionTimeout = cmp.Or(own.Session, c.SessionTimeout), cmp.Or(own.Expiry, c.TransactionTimeout)
	c.BufferBytes = cmp.Or(own.Buffer, c.BufferBytes)
	return c
}

func (s *streamer) start() {
	if s.dismissed || s.topology == nil {
		return
	}
	s.seen, s.downtime = streams.Status{}, supervisorDelay
	s.computer.Start(func(e *env.Env) env.Machine {
		s.instance = streams.NewInstance(e, s.topology, s.configure())
		return s.instance
	}, world.Hooks{Spawned: func(env.Machine) func() { return s.watch }, Halted: s.halted})
}

func (s *streamer) shutDown(downtime time.Duration) {
	s.downtime = downtime
	s.computer.Stop()
}

func (s *streamer) watch() {
	if s.instance == nil {
		return
	}
	was, is := s.seen, streams.StatusOf(s.instance)
	s.seen = is
	note := func(situation plan.Situation, before, now int64) {
		if now > before {
			s.site.oracle.Note(situation, plan.Streamers.Subject(s.number))
		}
	}
	note(plan.StreamCommitted, was.Commits, is.Commits)
	note(plan.StreamRestored, was.Restored, is.Restored)
	note(plan.StreamRestarted, was.Restarts, is.Restarts)
}

// maxLateJoins is how many lives in a row may be fenced before they have committed anything.
const maxLateJoins = 2

// halted lets an instance give up on topics that are late, and on a join of its last life that was.
func (s *streamer) halted(err error) {
	l := s.site
	missing, late := errors.AsType[*streams.MissingTopicsError](err)
	late = late && !slices.ContainsFunc(missing.Topics, func(name string) bool { return l.plan.Topic(name).Name == "" })
	if s.fencings++; !errors.Is(err, kerr.FencedInstanceID) || s.seen.Commits > 0 {
		s.fencings = 0
	}
	late = late || errors.Is(err, kerr.FencedInstanceID) && s.fencings <= maxLateJoins
	if err != nil && !late && l.oracle.Intact() {
		l.world.Fail("stream-stopped", "%s: %v", s.computer.Name, err)
	}
	if l.winding {
		s.downtime = min(s.downtime, supervisorDelay)
	}
	s.exit(s.downtime)
}
