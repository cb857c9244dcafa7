// Package envoy lets a machine ask the cluster's brokers in the name of a user who has logged in over HTTP.
//
// It connects as a node, says whom it speaks for, and from then on is an ordinary client: each
// broker judges its requests by that user's ACLs and quotas, so there is no second set of rules.
// Every callback runs exactly once, and nothing is tried again.
//
// It imports env, kafka, acl, peer, metadata and journal.
package envoy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/acl"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
)

const (
	// Patience is how long a broker may take over a request.
	Patience = 4 * time.Second
	idleTime = 30 * time.Second
)

// An Envoy is a part of a machine, which gives it all its events and includes its Deadline.
type Envoy struct {
	env    *env.Env
	dialer *peer.Dialer
	lines  []*line
}

// A line goes to one broker for one user.
type line struct {
	user     acl.Subject
	broker   kafka.BrokerID
	link     *peer.Link
	waiting  []func(body []byte, err error)
	deadline env.Time // for the next reply, or for being idle
}

// New returns one that gets in with a node's pass.
func New(e *env.Env, pass peer.Pass) *Envoy { return &Envoy{env: e, dialer: pass.Dialer(e)} }

// A Mission is an envoy in the service of one user.
type Mission struct {
	*Envoy
	user  acl.Subject
	Image *metadata.Image
}

// For returns the mission of a request that has just come.
func (e *Envoy) For(user acl.Subject) Mission {
	return Mission{e, user, e.env.Mail.Posted().(*metadata.Image)}
}

// Ask sends a request at the version that is set in it.
func Ask[Response kmsg.Response](m Mission, to kafka.BrokerID, request kmsg.Request, done func(Response, error)) {
	var none Response
	if !m.Image.Live(to) {
		done(none, errors.New("no broker is there to ask"))
		return
	}
	l := m.line(to)
	if l.link.Request(request); len(l.waiting) == 0 {
		l.deadline = m.env.Clock.Now().Add(Patience)
	}
	l.waiting = append(l.waiting, func(body []byte, err error) {
		response := request.ResponseKind()
		if request.IsFlexible() && len(body) > 0 { // the header's tags, of which there are none
			body = body[1:]
		}
		if err == nil {
			err = response.ReadFrom(bytes.Clone(body))
		}
		if err != nil {
			done(none, fmt.Errorf("broker %d: %w", to, err))
		} else {
			done(response.(Response), nil)
		}
	})
}

func (m Mission) line(to kafka.BrokerID) *line {
	if i := slices.IndexFunc(m.lines, func(l *line) bool { return l.user == m.user && l.broker == to }); i >= 0 {
		return m.lines[i]
	}
	l := &line{user: m.user, broker: to, link: m.dialer.Dial(m.Image.Broker(to).AddressFor(m.Image.Local.Cluster.InterBrokerListener))}
	l.link.Send(peer.Behalf, kbin.AppendCompactString(kbin.AppendCompactString(nil, m.user.Principal), m.user.Host))
	m.lines = append(m.lines, l)
	return l
}

// Step takes any event of the machine.
func (e *Envoy) Step(event *env.Event) {
	for _, l := range slices.Clone(e.lines) {
		if event.Kind == env.Readable && l.link.Owns(event.Conn) {
			e.read(l)
		} else if e.env.Clock.Now() >= l.deadline {
			e.hangUp(l, fmt.Errorf("no answer within %v", Patience))
		}
	}
}

func (e *Envoy) read(l *line) {
	for {
		body, err := l.link.Receive()
		if body != nil && len(l.waiting) == 0 {
			err = errors.New("a reply to no request")
		}
		if err != nil {
			e.hangUp(l, err)
		}
		if body == nil || err != nil {
			return
		}
		done, wait := l.waiting[0], Patience
		if l.waiting = l.waiting[1:]; len(l.waiting) == 0 {
			wait = idleTime
		}
		l.deadline = e.env.Clock.Now().Add(wait)
		done(body, nil)
	}
}

func (e *Envoy) hangUp(l *line, why error) {
	l.link.Close()
	e.lines = slices.DeleteFunc(e.lines, func(other *line) bool { return other == l })
	for _, done := range l.waiting {
		done(nil, why)
	}
}

// Deadline is when it next wants a Step.
func (e *Envoy) Deadline() env.Time {
	deadline := env.Never
	for _, l := range e.lines {
		deadline = min(deadline, l.deadline)
	}
	return deadline
}

// Brokers lists those that are not fenced.
func (m Mission) Brokers() (live []kafka.BrokerID) {
	for _, b := range m.Image.Brokers {
		if !b.Fenced {
			live = append(live, b.ID)
		}
	}
	return live
}

// Nearest is this node if it can answer, or else any broker.
func (m Mission) Nearest() kafka.BrokerID {
	if self, live := kafka.BrokerID(m.Image.Local.NodeID), m.Brokers(); slices.Contains(live, self) || live == nil {
		return self
	}
	return m.Brokers()[0]
}

// Leader is a partition's, or NoBroker.
func (m Mission) Leader(p kafka.TopicPartition) kafka.BrokerID {
	if t := m.Image.Topic(p.Topic); t != nil && t.Has(p.Partition) {
		return t.Partitions[p.Partition].Leader
	}
	return kafka.NoBroker
}

// All starts a job for each item, and calls done when each has called its finish. The error is the first of theirs.
func All[T any](items []T, start func(item T, finish func(error)), done func(error)) {
	open, first := len(items)+1, error(nil)
	finish := func(err error) {
		if first == nil {
			first = err
		}
		if open--; open == 0 {
			done(first)
		}
	}
	for _, item := range items {
		start(item, finish)
	}
	finish(nil)
}

// Refusal is the error of a code in a reply, or nil.
func Refusal(code int16, message *string) error {
	switch {
	case code == 0:
		return nil
	case message != nil:
		return &kafka.Error{Code: kafka.Code(code), Message: *message}
	}
	return &kafka.Error{Code: kafka.Code(code), Message: kerr.TypedErrorForCode(code).Description}
}
