package simulation

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node"
	"odradek/node/config"
	"odradek/node/env"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
	"odradek/sim"
)

const fuzzedNode = `
process.roles=broker,controller
listeners=PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093
controller.listener.names=CONTROLLER
controller.quorum.voters=1@localhost:9093
log.dirs=/data
offsets.topic.num.partitions=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
allow.everyone.if.no.acl.found=true
` + rig.Authorizer

// A heckler runs a node, and beside it a machine that sends it frames, each on a connection of its own. Then it stops the node.
type heckler struct {
	env.Machine
	env    *env.Env
	frames [][]byte
}

type curtain struct{}

func (curtain) Subject() string { return "curtain" }

func (h *heckler) Step(event *env.Event) {
	if event.Message == (curtain{}) {
		event = &env.Event{Kind: env.Stop}
	}
	if h.Machine.Step(event); event.Kind == env.Start {
		stage := h.env.Mail.Self()
		h.env.Process.Spawn("heckler", func(e *env.Env) env.Machine { return &sender{env: e, stage: stage, frames: h.frames} })
	}
}

type sender struct {
	env    *env.Env
	stage  env.Address
	frames [][]byte
	next   env.Time
}

func (s *sender) Flush()             {}
func (s *sender) Deadline() env.Time { return s.next }

func (s *sender) Step(event *env.Event) {
	switch {
	case event.Kind == env.Start:
		s.next = s.env.Clock.Now().Add(2 * time.Second)
	case event.Kind != env.Timer:
	case len(s.frames) == 0:
		s.env.Mail.Send(s.stage, curtain{})
		s.env.Process.Exit()
	default:
		const firstPrivateKey, lastControllerKey = 10000, 10002
		frame, address := s.frames[0], "localhost:9092"
		if len(frame) >= 2 && binary.BigEndian.Uint16(frame) >= firstPrivateKey && binary.BigEndian.Uint16(frame) <= lastControllerKey {
			address = "localhost:9093"
		}
		s.env.Network.Dial(address).Send(env.Span{Bytes: append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)})
		s.frames, s.next = s.frames[1:], s.env.Clock.Now().Add(500*time.Millisecond)
	}
}

// FuzzFrames gives a whole node two frames, once it has a topic with records, a group and a
// producer. It must not panic, spin, log an error or fail to stop.
func FuzzFrames(f *testing.F) {
	unsized := func(req kmsg.Request) []byte { return rawclient.Frame(req)[4:] }
	topic, id := rawclient.Topic{Name: "t"}, "t"
	opening := [][]byte{
		unsized(rawclient.CreateTopics(7, rawclient.NewTopic(topic.Name, 2))),
		unsized(topic.Produce(9, 0, rawclient.NewBatch(1, "a", "b").Bytes())),
		unsized(&kmsg.FindCoordinatorRequest{CoordinatorKey: id}),
		unsized(&kmsg.FindCoordinatorRequest{Version: 1, CoordinatorKey: id, CoordinatorType: 1}),
		unsized(&kmsg.InitProducerIDRequest{TransactionalID: &id, TransactionTimeoutMillis: 60_000}),
	}
	for key := range int16(kmsg.MaxKey + 1) {
		if req := kmsg.RequestForKey(key); req != nil {
			old := unsized(filled(req))
			req.SetVersion(req.MaxVersion())
			f.Add(old, unsized(req))
		}
	}
	for key, body := range []string{`{"version":0}`, "\x08\x03", `{"broker":1,"epoch":-1,"pull":{"after":0}}`, "", "t", "t", "t", "t", "t"} {
		frame := append(binary.BigEndian.AppendUint16(nil, uint16(10000+key)), "\x00\x00\x00\x00\x00\x00\x00\x00"+body...)
		f.Add(frame, opening[1])
	}
	properties, err := config.ParseProperties("node", []byte(fuzzedNode))
	rig.Must(f, err)
	settings, _, err := config.Load(config.Host{Cores: 2, Name: "localhost"}, properties)
	rig.Must(f, err)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		err := sim.RunProgram(fairWeather, func(e *env.Env) env.Machine {
			return &heckler{node.New(settings)(e), e, append(slices.Clip(opening), first, second)}
		})
		if err != nil {
			t.Error(strings.TrimSpace(err.Error()))
		}
	})
}

// fairWeather is a seed whose network and disk are quick.
const fairWeather = 1

// filled gives each list of a request one element, and each text the name of what the node has.
func filled(req kmsg.Request) kmsg.Request {
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch {
		case !v.CanSet():
		case v.Kind() == reflect.String:
			v.SetString("t")
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case v.Kind() == reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		}
	}
	fill(reflect.ValueOf(req).Elem())
	return req
}
