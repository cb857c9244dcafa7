package registrar

import (
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/broker"
	"odradek/node/internal/http1"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/record"
	"odradek/node/internal/registry"
	"odradek/node/internal/web"
)

const (
	// retryPause follows a visit that has failed.
	retryPause = 100 * time.Millisecond
	// courtesyPause follows a probe, and a write that has outdated another broker's. It lets that one have its turn.
	courtesyPause = 10 * time.Millisecond
	// leaderPatience is how long a request for the schema of an id waits for the leader.
	leaderPatience = 250 * time.Millisecond
	// maxComplaints bounds what one reading of the log says of records that it passes over.
	maxComplaints = 20
)

// Route spawns the machine, for the calling control machine.
func Route(e *env.Env) web.Route {
	control := e.Mail.Self()
	handler := e.Process.Spawn("registrar", func(e *env.Env) env.Machine {
		return &machine{env: e, control: control, state: registry.New(), obstacle: "The node is starting.", wakeAt: env.Never}
	})
	return web.Route{Roots: registry.Roots(), MaxBodyBytes: registry.MaxRequestBytes, Handler: handler}
}

// A freshness says what the state is known to have, of all that was committed before a request arrived.
type freshness int

const (
	unknown  freshness = iota
	reported           // all that a leader knew of
	proven             // all
)

// A task is a request until it is answered.
type task struct {
	call       *web.Call
	has, needs freshness
	// gains is what the visit that is away will give it. One that left before it arrived gives nothing.
	gains freshness
	// impatientAt is when to try the state as it is, or Never.
	impatientAt env.Time
	// writes says that it has come to records before, and decision holds while the state stays.
	writes   bool
	decision *registry.Decision
}

type machine struct {
	env     *env.Env
	control env.Address
	visitor *broker.Visitor // nil until the node serves

	state      *registry.State
	cursor     broker.Cursor
	complaints int

	tasks    []*task // oldest first
	away     bool    // a visit is
	back     *broker.Visit
	writer   *task  // whose records that has
	obstacle string // why the last has failed

	wakeAt, visitAt, writeAt env.Time // the last two are the earliest
}

// Step leaves all work to the timer, so that a large schema is never parsed on a thread that a shard's mail has borrowed.
func (m *machine) Step(event *env.Event) {
	if event.Kind == env.Start {
		m.env.Mail.Send(m.control, broker.Knock{From: m.env.Mail.Self()})
	}
	if m.visitor != nil {
		if v := m.visitor.Step(event); v != nil {
			m.back = v
		}
	}
	switch mail := event.Message.(type) {
	case *broker.Broker:
		m.visitor = mail.Visitor(m.env)
	case *web.Call:
		t := &task{call: mail, needs: reported, impatientAt: env.Never}
		if m.tasks = append(m.tasks, t); registry.Timeless(mail.Request) {
			t.impatientAt = m.env.Clock.Now().Add(leaderPatience)
		}
	}
	if m.wakeAt = 0; event.Kind == env.Timer {
		m.wakeAt = m.work(m.env.Clock.Now())
	}
}

func (*machine) Flush() {}

func (m *machine) Deadline() env.Time {
	if m.visitor == nil {
		return m.wakeAt
	}
	return min(m.wakeAt, m.visitor.Deadline())
}

// work does one thing that may take long, and returns when there is more to do.
func (m *machine) work(now env.Time) env.Time {
	if v := m.back; v != nil {
		m.back, m.away = nil, false
		m.receive(v, now)
		return now
	}
	next, queued := env.Never, false // only the first of the writes is worth deciding again
	for _, t := range m.tasks {
		switch {
		case now >= t.call.Deadline:
			m.expire(t)
		case t.has >= t.needs && t.decision == nil && (!t.writes || !queued):
			m.decide(t)
		case now >= t.impatientAt:
			m.decideAlone(t)
		default:
			next, queued = min(next, t.call.Deadline, t.impatientAt), queued || t.decision != nil
			continue
		}
		return now
	}
	return min(next, m.visit(now))
}

func (m *machine) answer(t *task, response http1.Response) {
	t.call.Answer(m.env.Mail, response)
	if m.tasks = slices.DeleteFunc(m.tasks, func(other *task) bool { return other == t }); m.writer == t {
		m.writer = nil
	}
}

func (m *machine) expire(t *task) {
	why := m.obstacle
	if why == "" {
		why = "The leader of " + metadata.SchemasTopic + " is slow, or others are writing."
	}
	if t.call.Request.Method != http1.MethodGet {
		why += " The request may still take effect."
	}
	m.answer(t, http1.Errorf(registry.TimedOut, "The registry has timed out. %s", why).Response())
}

func (m *machine) decide(t *task) {
	d := m.state.Decide(t.call.Request, t.call)
	switch {
	case d.Size() > broker.MaxVisitBytes:
		m.answer(t, http1.Errorf(registry.TooLarge, "The request would write more than %d bytes. Delete fewer versions at once.", broker.MaxVisitBytes).Response())
	case len(d.Records) > 0:
		t.writes, t.decision = true, &d
	case d.NotFound && t.has < proven:
		t.needs, t.impatientAt = proven, env.Never
	default:
		m.answer(t, d.Response)
	}
}

func (m *machine) decideAlone(t *task) {
	if t.impatientAt = env.Never; m.cursor.Reads(m.env.Mail.Posted().(*metadata.Image)) {
		if d := m.state.Decide(t.call.Request, t.call); d.Response.Status == 200 {
			m.answer(t, d.Response)
		}
	}
}

// visit sends one if a task needs it. Otherwise it returns when it could.
func (m *machine) visit(now env.Time) env.Time {
	v, gains := &broker.Visit{Cursor: m.cursor}, proven
	writer := slices.IndexFunc(m.tasks, func(t *task) bool { return t.decision != nil })
	switch {
	case m.away || m.visitor == nil || len(m.tasks) == 0:
		return env.Never
	case now < m.visitAt:
		return m.visitAt
	case now < m.writeAt || writer < 0 && !slices.ContainsFunc(m.tasks, func(t *task) bool { return t.needs == proven }):
		if gains = reported; !slices.ContainsFunc(m.tasks, func(t *task) bool { return t.has == unknown }) {
			return m.writeAt
		}
	case writer < 0:
		v.Probe = true
	default:
		m.writer = m.tasks[writer]
		for _, r := range m.writer.decision.Records {
			v.Records = append(v.Records, record.Record{Key: r.Key, Value: r.Value})
		}
	}
	for _, t := range m.tasks {
		t.gains = gains
	}
	if v.Err = m.visitor.Send(v); v.Err != nil {
		m.writer = nil
		m.fail(v, now)
		return now
	}
	m.away = true
	return env.Never
}

func (m *machine) receive(v *broker.Visit, now env.Time) {
	if v.Err != nil {
		m.fail(v, now)
		return
	}
	if v.Stored && m.writer != nil {
		m.answer(m.writer, m.writer.decision.Response)
	}
	if v.Probe || v.Contended {
		m.writeAt = now.Add(courtesyPause)
	}
	moved := m.cursor != v.Cursor || v.Afresh
	m.writer, m.obstacle = nil, ""
	m.apply(v)
	for _, t := range m.tasks {
		if moved {
			t.decision = nil
		}
		switch {
		case v.More:
			t.has = unknown
		case v.Stored:
			t.has = max(t.has, t.gains)
		default:
			t.has = max(t.has, min(t.gains, reported))
		}
	}
}

// fail has the requests wait for another try, unless that could not help.
func (m *machine) fail(v *broker.Visit, now env.Time) {
	refusal := http1.Errorf(registry.StoreFailed, "%s", v.Err.Message)
	switch code, t := v.Err.Code, m.writer; {
	case code == kafka.InvalidConfig:
		for len(m.tasks) > 0 {
			m.answer(m.tasks[0], refusal.Response())
		}
	case t == nil:
	case code == kafka.RecordListTooLarge:
		m.answer(t, refusal.Response())
	case t.call.Request.Method == http1.MethodDelete && code != kafka.NotEnoughReplicas:
		refusal.Message += " The request may still take effect."
		m.answer(t, refusal.Response())
	}
	// Reads go on while nothing can be written.
	m.writer, m.obstacle, m.visitAt, m.writeAt = nil, v.Err.Message, now.Add(retryPause), now.Add(2*retryPause)
}

// apply passes over what it cannot read, as every other copy does.
func (m *machine) apply(v *broker.Visit) {
	if m.cursor = v.Cursor; v.Afresh {
		m.state, m.complaints = registry.New(), 0
	}
	codecs := record.BorrowCodecs(m.env.Memory)
	defer m.env.Memory.PutScratch(codecs)
	for batch := range record.Batches(v.Batches) {
		for r, err := range codecs.Records(batch) {
			if err == nil {
				err = m.state.Apply(registry.Record{Key: r.Key, Value: r.Value})
			}
			if err != nil && m.complaints < maxComplaints {
				m.complaints++
				m.env.Log.Warn("the schema registry passes over a record, or a part of it", "offset", max(r.Offset, batch.BaseOffset()), "error", err)
			}
		}
	}
}
