package workload

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"time"

	"odradek/node/client"
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/mirror"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

const (
	// lookInterval is how often the copies are judged while the faults last.
	lookInterval = 100 * time.Millisecond
	// finishKills is how often a mirror that finishes is killed at most, each time within finishTime of its start.
	finishKills, finishTime = 2, 4 * time.Second
)

// A flow is the mirrors that copy into a cluster.
type flow struct {
	*Workload
	plan.Flow
	source  *Workload
	copiers []*copier
	random  *rand.Rand

	finishing, finished bool
}

// A copier is the processes of one mirror, one after the other. They are the program of odradek mirror.
type copier struct {
	*process
	flow     *flow
	program  mirror.Mirror
	stopping bool
	downtime time.Duration // after it has stopped
}

// StartMirrors starts those that copy another cluster into this one.
func (l *Workload) StartMirrors(source *Workload) {
	if len(l.plan.Mirrors) == 0 {
		return
	}
	l.flow = &flow{Workload: l, Flow: l.plan.Mirrors[0].Flow, source: source, random: world.Random(l.plan.Seed, l.plan.Label("flow"))}
	l.oracle.Source = source.oracle
	for i, settings := range l.plan.Mirrors {
		l.flow.start("mirror"+strconv.Itoa(i+1), settings)
	}
	l.flow.watch()
}

func (f *flow) start(name string, settings plan.Mirror) {
	program, _, err := mirror.Load(f.properties(settings), nil, func(options client.Options, route config.Route) (client.Options, error) {
		options.Login = route.Login
		return options, nil
	})
	if err != nil {
		f.world.Fail("bad-plan", "%s: %v", name, err)
		return
	}
	site, host := f.Workload, f.world.AddHost(f.plan.Label(name), clientHardware())
	if settings.Remote {
		site = f.source
	}
	c := &copier{flow: f, program: program}
	c.process = f.addProcess(plan.Mirrors, &process{computer: host, boot: c.begin, stop: c.terminate, forget: func() { c.stopping = false }, quits: f.Finishes})
	site.hosts, f.copiers = append(site.hosts, host), append(f.copiers, c)
	c.begin()
}

// properties is the mirror's file. It knows nothing of a flow the other way.
func (f *flow) properties(m plan.Mirror) (properties []config.Property) {
	set := func(key, value string) {
		properties = append(properties, config.Property{Key: key, Value: value, Origin: "the plan"})
	}
	millis := func(key string, d time.Duration) { set(key, strconv.FormatInt(d.Milliseconds(), 10)) }
	from, to := f.source.plan, f.plan
	set("clusters", from.Alias()+","+to.Alias())
	set(from.Alias()+"->"+to.Alias()+".enabled", "true")
	for _, p := range []*plan.Plan{from, to} {
		var addresses []string
		for _, id := range p.Brokers() {
			addresses = append(addresses, p.Address(id))
		}
		if set(p.Alias()+".bootstrap.servers", strings.Join(addresses, ",")); p.Secured() {
			set(p.Alias()+".security.protocol", "SASL_PLAINTEXT")
			set(p.Alias()+".sasl.mechanism", string(plan.Root.Mechanism))
			set(p.Alias()+".sasl.jaas.config", fmt.Sprintf("org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;", plan.Root.User, plan.Root.Password))
		}
	}
	set("topics.exclude", f.exclusions())
	if !m.Prefixed {
		set("replication.policy.class", "IdentityReplicationPolicy")
	}
	set("keep.offsets", strconv.FormatBool(m.KeepsOffsets))
	set("schemas.topic", plan.CatalogTopic)
	set("sync.schemas.enabled", strconv.FormatBool(to.Copy(plan.CatalogTopic).Of != ""))
	set("sync.group.offsets.enabled", "true")
	set("sync.topic.acls.enabled", strconv.FormatBool(len(from.Tenants) == 0)) // whose rights the oracle would take for the target's own
	set("replication.factor", strconv.Itoa(min(len(to.Brokers()), 3)))
	for _, key := range []string{"refresh.topics", "sync.group.offsets", "sync.topic.configs", "sync.topic.acls"} {
		set(key+".interval.seconds", fmt.Sprintf("%d.%03d", m.Every/time.Second, m.Every.Milliseconds()%1000))
	}
	millis("request.timeout.ms", m.Timeout)
	millis("delivery.timeout.ms", 2*m.Timeout)
	millis("retry.backoff.ms", m.Backoff)
	millis("linger.ms", m.Linger)
	millis("transaction.timeout.ms", m.Expiry)
	set("buffer.memory", strconv.Itoa(m.BufferBytes))
	set("fetch.max.bytes", strconv.Itoa(m.FetchBytes))
	return properties
}

// exclusions names the registry's topic, those that churn, and the source's copies if no prefix tells them from its own.
func (f *flow) exclusions() string {
	names := []string{plan.SchemasTopic}
	for _, t := range f.source.plan.Topics {
		if t.Churn > 0 {
			names = append(names, regexp.QuoteMeta(t.Name))
		}
	}
	for _, c := range f.source.plan.Copies {
		if c.Name == c.Of {
			names = append(names, regexp.QuoteMeta(c.Name))
		}
	}
	return strings.Join(names, ",")
}

func (c *copier) begin() { c.run(c.program.Copy(), c.halted) }

func (c *copier) run(program env.Program, halted func(error)) {
	c.computer.Start(program, world.Hooks{Halted: halted, Excuses: func(string) bool { return c.flow.excused() }})
}

// excused reports whether a cluster has lost or damaged records, which a mirror must then complain of.
func (f *flow) excused() bool {
	return !f.oracle.Intact() || !f.source.oracle.Intact() || f.oracle.EverDamaged() || f.source.oracle.EverDamaged()
}

func (c *copier) terminate(downtime time.Duration) {
	c.stopping, c.downtime = true, downtime
	c.computer.Stop()
}

// halted leaves a mirror that has been replaced down, until a step or the end of the faults starts it.
func (c *copier) halted(err error) {
	switch f := c.flow; {
	case errors.Is(err, mirror.ErrFenced) && len(f.copiers) > 1:
		c.lives++
		c.forget()
		f.oracle.Note(plan.MirrorFenced, 0)
	case (err != nil || !c.stopping) && !f.excused():
		f.world.Fail("halt", "%s has ended by itself: %v", c.computer.Name, err)
	case f.winding:
		c.exit(0)
	default:
		c.exit(c.downtime)
	}
}

func (f *flow) watch() {
	if !f.winding {
		f.oracle.CheckCopies()
		f.world.After(lookInterval, f.watch)
	}
}

// Lagging says what the mirrors into the cluster have yet to do, or is empty. It is for
// when all that is to be copied has been written, and its first call begins a finish.
func (l *Workload) Lagging() string {
	f := l.flow
	switch {
	case f == nil:
		return ""
	case f.Finishes && !f.finishing:
		f.finishing = true
		for _, m := range f.source.members {
			m.quits = true
			m.exit(0)
		}
		f.finish(f.random.IntN(finishKills + 1))
	}
	switch lacking := l.oracle.CheckCopies(); {
	case f.Finishes && f.excused():
	case f.Finishes && !f.finished:
		return "the mirror does not finish"
	case lacking != "":
		return "the mirror has not copied " + lacking
	}
	return ""
}

// finish runs a mirror that must end by itself, when all is copied.
func (f *flow) finish(kills int) {
	c := f.copiers[0]
	c.lives++
	c.run(c.program.Finish(), func(err error) {
		c.lives++
		switch lacking := f.oracle.CheckCopies(); {
		case f.excused():
		case err != nil:
			f.world.Fail("halt", "%s has not finished: %v", c.computer.Name, err)
		case lacking != "":
			f.world.Fail("unfinished-mirror", "%s has finished without %s", c.computer.Name, lacking)
		default:
			f.finished = true
			f.oracle.Note(plan.MirrorFinished, 0)
		}
	})
	if kills > 0 {
		c.later(time.Duration(f.random.Int64N(int64(finishTime))), func() {
			if c.computer.Kill(); !f.stopped {
				f.finish(kills - 1)
			}
		})
	}
}
