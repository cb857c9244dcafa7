package control

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/broker"
	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
)

// A request that names no timeout gets the first, and none gets more than the second.
const (
	defaultForwardTimeout = 30 * time.Second
	maxForwardTimeout     = 10 * time.Minute
)

// A forward is a client's request on its way to the controller and back.
type forward struct {
	*broker.Proposal
	encoded  *call.Forward // nil for InitProducerId, which needs only an id
	deadline env.Time
	reply    *call.Reply
	answered bool
}

func (m *Machine) accept(p *broker.Proposal) {
	timeout := defaultForwardTimeout
	if timed, ok := p.Request.(kmsg.TimeoutRequest); ok && timed.Timeout() > 0 {
		timeout = min(time.Duration(timed.Timeout())*time.Millisecond, maxForwardTimeout)
	}
	f := &forward{Proposal: p, deadline: m.env.Clock.Now().Add(timeout)}
	if p.Request.Key() != kmsg.InitProducerID.Int16() {
		f.encoded = &call.Forward{Key: p.Request.Key(), Version: p.Request.GetVersion(), Body: p.Request.AppendTo(nil)}
	}
	if p.Once {
		m.serial++
		f.encoded.Serial = m.serial
	}
	if req, ok := p.Request.(*kmsg.DeleteTopicsRequest); ok {
		f.encoded.Known = m.namedTopics(req)
	}
	m.forwards = append(m.forwards, f)
}

func (m *Machine) namedTopics(req *kmsg.DeleteTopicsRequest) (ids []kafka.UUID) {
	names := slices.Clone(req.TopicNames)
	for _, t := range req.Topics {
		if t.Topic != nil {
			names = append(names, *t.Topic)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if t := m.image.Topic(name); t != nil {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

func (m *Machine) nextForward() *forward {
	for _, f := range m.forwards {
		if f.encoded != nil && f.reply == nil {
			return f
		}
	}
	return nil
}

// releaseForwards sends back those that have a response or a reason for none.
func (m *Machine) releaseForwards(now env.Time) {
	m.forwards = slices.DeleteFunc(m.forwards, func(f *forward) bool {
		switch ids := &m.producerIDs; {
		case f.encoded == nil && ids.Next < ids.End:
			f.Response = &kmsg.InitProducerIDResponse{ProducerID: int64(ids.Next)}
			ids.Next++
		case f.reply != nil && f.reply.Position <= m.image.Position:
			f.decode()
		case m.phase >= closing:
			f.Err = kafka.NotController.Errorf("This broker is shutting down. The request may still take effect.")
		case now >= f.deadline:
			f.Err = kafka.RequestTimedOut.Errorf("No controller has answered in time. The request may still take effect.")
		default:
			return false
		}
		f.answered = true
		m.env.Mail.Send(f.From, f.Proposal)
		return true
	})
}

func (f *forward) decode() {
	if f.reply.Code != kafka.None {
		f.Err = &kafka.Error{Code: f.reply.Code, Message: f.reply.Message}
	} else if f.Response = f.Request.ResponseKind(); f.Response.ReadFrom(f.reply.Body) != nil {
		f.Err = kafka.UnknownServerError.Errorf("The controller's reply is malformed.")
	}
}
