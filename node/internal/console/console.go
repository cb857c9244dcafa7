// Package console is the web page at /console, and the machine that answers its calls.
//
// Invariants:
//   - It learns and changes nothing but by Kafka's requests in the user's name, so it grants no right of its own.
//   - The page loads nothing from elsewhere, and what users have written reaches it only as text.
//   - An answer's size is bounded by the metadata's, or by the limits in messages.go.
//
// It imports env, health, transcode, kafka, record, peer, metadata, http1, web and envoy.
package console

import (
	"embed"
	"encoding/json"
	"errors"
	"path"
	"strings"

	"odradek/node/env"
	"odradek/node/internal/envoy"
	"odradek/node/internal/http1"
	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
	"odradek/node/internal/web"
)

//go:embed assets
var assets embed.FS

// Root is the first segment of its paths.
const Root = "console"

const (
	maxBodyBytes = 2 << 20
	policy       = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

// Route spawns the machine. It asks brokers with a pass, and for schemas the handler of the registry, if that is not nil.
func Route(e *env.Env, pass peer.Pass, registry env.Address) web.Route {
	handler := e.Process.Spawn("console", func(e *env.Env) env.Machine {
		return &machine{env: e, envoy: envoy.New(e, pass), registry: registry, relayed: map[*web.Call]func(http1.Response){}}
	})
	return web.Route{Roots: []string{Root}, MaxBodyBytes: maxBodyBytes, Handler: handler}
}

type machine struct {
	env      *env.Env
	envoy    *envoy.Envoy
	registry env.Address
	relayed  map[*web.Call]func(http1.Response)
}

// A job is a call of the page's, until it is answered.
type job struct {
	*machine
	envoy.Mission
	call *web.Call
}

func (m *machine) Step(event *env.Event) {
	m.envoy.Step(event)
	call, _ := event.Message.(*web.Call)
	if done := m.relayed[call]; done != nil {
		delete(m.relayed, call)
		done(call.Response())
	} else if call != nil {
		(&job{m, m.envoy.For(call.User()), call}).serve()
	}
}

func (*machine) Flush() {}

func (m *machine) Deadline() env.Time { return m.envoy.Deadline() }

func (j *job) serve() {
	switch r := j.call.Request; r.Method + " " + strings.Join(r.Path[1:], "/") {
	case "GET ":
		j.asset("index.html")
	case "GET api/cluster":
		j.cluster()
	case "GET api/topic":
		j.topic(r.Query.Get("name"))
	case "POST api/topic":
		withBody(j, j.createTopic)
	case "GET api/messages":
		j.messages()
	case "POST api/messages":
		withBody(j, j.produce)
	case "GET api/groups":
		j.groups()
	case "GET api/group":
		j.group(r.Query.Get("id"), func(g *envoy.Group) { reply(j, g, nil) })
	case "POST api/reset":
		withBody(j, j.reset)
	default:
		j.asset(strings.Join(r.Path[1:], "/"))
	}
}

func (j *job) asset(name string) {
	body, err := assets.ReadFile("assets/" + name)
	if err != nil || j.call.Request.Method != http1.MethodGet {
		j.fail(http1.Errorf(404, "The console has no such path."))
		return
	}
	kind := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript"}[path.Ext(name)]
	j.answer(kind, body)
}

func (j *job) answer(kind string, body []byte) {
	j.call.Answer(j.env.Mail, http1.Response{Status: 200, Body: body, Header: http1.Header{
		{Name: "Content-Type", Value: kind + "; charset=utf-8"}, {Name: "Content-Security-Policy", Value: policy},
	}})
}

// fail takes a broker's refusal for the user's fault, and any other error for the cluster's.
func (j *job) fail(err error) {
	refusal, ok := errors.AsType[*http1.Error](err)
	if told, refused := errors.AsType[*kafka.Error](err); refused {
		status := 400
		if told.Code == kafka.TopicAuthorizationFailed || told.Code == kafka.GroupAuthorizationFailed || told.Code == kafka.ClusterAuthorizationFailed {
			status = 403
		}
		refusal = http1.Errorf(status, "%s", told.Message)
	} else if !ok {
		refusal = http1.Errorf(503, "The cluster has not answered: %v.", err)
	}
	j.call.Answer(j.env.Mail, refusal.Response())
}

func reply[T any](j *job, value T, err error) {
	if err != nil {
		j.fail(err)
	} else {
		j.answer("application/json", http1.Marshal(value))
	}
}

func withBody[T any](j *job, serve func(T)) {
	var body T
	if err := json.Unmarshal(j.call.Request.Body, &body); err != nil {
		j.fail(http1.Errorf(400, "The request is malformed: %v.", err))
	} else {
		serve(body)
	}
}

// tooLong refuses a name that no request could carry to a topic or a group.
func (j *job) tooLong(name string) bool {
	const maxBytes = 32767
	if len(name) > maxBytes {
		j.fail(http1.Errorf(400, "A name has at most %d bytes.", maxBytes))
	}
	return len(name) > maxBytes
}
