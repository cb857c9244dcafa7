// Package monitor is the machine that knows how a node is doing. It gathers the others' tallies,
// notices when the process stands still or a broker drops out of sync, and serves /metrics, /healthz and /readyz.
//
// It imports env, config, health, kafka, acl, peer, metadata, space, vitals, http1, web and envoy.
package monitor

import (
	"maps"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/health"
	"odradek/node/internal/envoy"
	"odradek/node/internal/http1"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
	"odradek/node/internal/vitals"
	"odradek/node/internal/web"
)

// A timing is a histogram whose quantiles are those of the last minute or two.
type timing struct {
	vitals.Histogram
	marks [2]vitals.Histogram
}

const markInterval = time.Minute

func (t *timing) mark() { t.marks = [2]vitals.Histogram{t.marks[1], t.Histogram} }

type machine struct {
	env      *env.Env
	envoy    *envoy.Envoy
	image    *metadata.Image
	standing vitals.Standing
	shards   vitals.Shards

	watch
	requests            map[string]*timing
	syncs               timing
	markAt, syncsMarkAt env.Time
	traffic             health.Traffic
	topics              map[kafka.UUID]*health.Traffic
	scrapes             []*scrape
}

// New returns a node's monitor, which asks brokers with a pass. It wants each image by mail.
func New(first *metadata.Image, pass peer.Pass) env.Program {
	return func(e *env.Env) env.Machine {
		return &machine{
			env: e, envoy: envoy.New(e, pass), image: first, standing: vitals.Standing{Controller: kafka.NoBroker},
			requests: map[string]*timing{}, topics: map[kafka.UUID]*health.Traffic{}, watch: newWatch(),
		}
	}
}

// Routes are a monitor's. The probes say nothing that needs a login.
func Routes(monitor env.Address) []web.Route {
	return []web.Route{{Roots: []string{"healthz", "readyz"}, Public: true, Handler: monitor}, {Roots: []string{"metrics"}, Handler: monitor}}
}

func (m *machine) Step(event *env.Event) {
	now := m.env.Clock.Now()
	m.tick(now, event.Kind == env.Start)
	m.envoy.Step(event)
	switch mail := event.Message.(type) {
	case *metadata.Image:
		m.adopt(mail, now)
	case vitals.Standing:
		m.standing = mail
	case vitals.Shards:
		m.shards = mail
	case *vitals.Tally:
		m.add(mail)
	case *vitals.Inquiry:
		mail.Vitals = m.vitals()
		m.env.Mail.Send(mail.From, mail)
	case *vitals.Census:
		m.counted(mail)
	case *web.Call:
		m.serve(mail)
	}
	if now >= m.markAt {
		m.markAt = now.Add(markInterval)
		for _, name := range slices.Sorted(maps.Keys(m.requests)) {
			m.requests[name].mark()
		}
	}
	if event.Kind == env.Timer {
		m.answerScrapes()
	}
}

func (*machine) Flush() {}

// Deadline leaves a scrape's writing to the timer, so that it never runs on a thread that a shard's mail has borrowed.
func (m *machine) Deadline() env.Time {
	if slices.ContainsFunc(m.scrapes, (*scrape).whole) {
		return 0
	}
	return min(m.tickAt, m.envoy.Deadline())
}

func (m *machine) add(tally *vitals.Tally) {
	for i := range tally.Requests {
		r := &tally.Requests[i]
		if m.requests[r.Name] == nil {
			m.requests[r.Name] = &timing{}
		}
		m.requests[r.Name].Add(&r.Times)
	}
	for _, t := range tally.Topics {
		if m.topics[t.ID] == nil && m.image.TopicByID(t.ID) != nil {
			m.topics[t.ID] = &health.Traffic{}
		}
		for _, sum := range []*health.Traffic{&m.traffic, m.topics[t.ID]} {
			if sum != nil {
				sum.BytesIn, sum.BytesOut, sum.RecordsIn = sum.BytesIn+t.BytesIn, sum.BytesOut+t.BytesOut, sum.RecordsIn+t.RecordsIn
			}
		}
	}
}

func (m *machine) vitals() health.Vitals {
	v := health.Vitals{Controller: int32(m.standing.Controller), Adrift: m.standing.Adrift, Departures: map[int32]int{}}
	for _, p := range m.pauses {
		v.PausesMs = append(v.PausesMs, p.length.Milliseconds())
	}
	for _, d := range m.departures {
		v.Departures[int32(d.broker)]++
	}
	if m.image.Local.HTTP.Used() {
		v.Traffic = new(m.traffic)
	}
	return v
}

func (m *machine) self() kafka.BrokerID { return kafka.BrokerID(m.image.Local.NodeID) }

func (m *machine) serve(call *web.Call) {
	switch r := call.Request; {
	case len(r.Path) > 1:
		call.Answer(m.env.Mail, http1.Errorf(404, "This node has no such path.").Response())
	case r.Method != http1.MethodGet:
		call.Answer(m.env.Mail, http1.Errorf(405, "This path takes only GET.").Response())
	case r.Path[0] == "metrics":
		m.beginScrape(call)
	case r.Path[0] == "readyz" && m.unready() != "":
		call.Answer(m.env.Mail, plain(503, []byte(m.unready()+"\n")))
	default:
		call.Answer(m.env.Mail, plain(200, []byte("ok\n")))
	}
}

// unready leaves out the loss of the controller: leaders go on serving without one.
func (m *machine) unready() string {
	switch {
	case !m.standing.Serving:
		return "the node is starting or stopping"
	case m.image.Local.IsBroker && !m.image.Live(m.self()):
		return "the controller has fenced this broker"
	}
	return ""
}

func plain(status int, body []byte) http1.Response {
	return http1.Response{Status: status, Header: http1.Header{{Name: "Content-Type", Value: "text/plain; version=0.0.4; charset=utf-8"}}, Body: body}
}
