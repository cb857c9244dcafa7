package voter

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
	"odradek/node/view"
)

// The mail between a voter and the node's control machine.
type (
	// Resign asks the voter to hand over the lead, if it has it, before the node stops.
	Resign struct{ From env.Address }
	// Resigned answers Resign.
	Resigned struct{}
	// Moved says that ZooKeeper has another controller, or none.
	Moved struct{}
)

// Subject implements env.Message.
func (Resign) Subject() string { return "resign" }

// Subject implements env.Message.
func (Resigned) Subject() string { return "resigned" }

// Subject implements env.Message.
func (Moved) Subject() string { return "moved" }

// A store keeps the metadata, and elects the controller.
type store interface {
	// Step ignores the events that are not its own.
	Step(*env.Event) error
	// Advance does all that is due. What is committed reaches the decision log from here or from Step.
	Advance() error
	Deadline() env.Time
	ClusterID() string
	// Leadership is ok while the node may decide, over a log that has all that was committed before.
	Leadership() (term uint64, ok bool)
	Resign()
	Resigned() bool
	// Receive takes what another voter has sent.
	Receive(key peer.Key, body []byte) (reply []byte, err error)

	// elsewhere returns the controller, if that is known to be another node.
	elsewhere() *call.Voter
	// propose returns the position that records will have, or refuses them with a *kafka.Error.
	propose([]metadata.Record) (metadata.Position, error)
	// watch returns how a new reign knows who is alive.
	watch(*reign) liveness
	// serve answers a request about the store, and returns nil to anything else.
	serve(_ *reign, _ *controller.Decision, _ kmsg.Request, repeated bool) kmsg.Response
	// roster returns the voters, if an operator has changed them.
	roster() []call.Voter
	// behind lists the controllers, beside brokers, that are not known to support a level of odradek.version.
	behind(level int16) []kafka.BrokerID
}

// A machine is the part of a voter that is the same over any store.
type machine struct {
	env      *env.Env
	settings *config.Server
	halted   bool

	open  func() (store, error)
	store store
	log   *decisionLog
	reign *reign // nil unless it is the active controller
	// lastTerm has had its reign. A second would not know what the first has proposed.
	lastTerm uint64

	unrouted []*pending  // calls that wait for an election's outcome
	resignee env.Address // who waits for Resigned
}

func newMachine(e *env.Env, settings *config.Server) *machine {
	return &machine{env: e, settings: settings, log: newDecisionLog(settings)}
}

// Step implements env.Machine.
func (m *machine) Step(event *env.Event) {
	if m.halted {
		return
	}
	var err error
	switch event.Kind {
	case env.Start:
		m.store, err = m.open()
	case env.Mailed:
		err = m.receive(event)
	case env.Readable, env.Drained, env.Synced, env.Timer:
		if err = m.store.Step(event); event.Kind == env.Readable && m.reign != nil {
			m.reign.liveness.readable(event.Conn)
		}
	case env.Stop: // never sent to a voter
	}
	m.check(err)
}

func (m *machine) receive(event *env.Event) error {
	switch mail := event.Message.(type) {
	case *peer.Letter:
		if mail.Key == peer.Controller {
			return m.called(mail)
		}
		mail.Reply, mail.Err = m.store.Receive(mail.Key, mail.Body)
		m.env.Mail.Send(mail.From, mail)
	case peer.Hangup:
		if m.reign != nil {
			m.reign.hungUp(mail.From)
		}
	case Resign:
		m.resignee = mail.From
		m.store.Resign()
	default:
		return m.store.Step(event)
	}
	return nil
}

// Flush implements env.Machine.
func (m *machine) Flush() {
	if !m.halted {
		m.check(m.advance())
	}
}

func (m *machine) advance() error {
	if err := m.store.Advance(); err != nil {
		return err
	}
	if m.followLeadership(); m.reign != nil {
		if err := m.reign.govern(); err != nil {
			return err
		}
	}
	if err := m.routeWaiting(); err != nil {
		return err
	}
	if err := m.store.Advance(); err != nil {
		return err
	}
	before := m.reign
	if m.followLeadership(); m.reign != before {
		return m.advance()
	}
	if m.reign != nil {
		if err := m.reign.answer(); err != nil {
			return err
		}
	}
	if m.resignee != nil && m.store.Resigned() {
		m.env.Mail.Send(m.resignee, Resigned{})
		m.resignee = nil
	}
	return nil
}

// followLeadership ends and begins reigns as the store's leadership moves.
func (m *machine) followLeadership() {
	term, leading := m.store.Leadership()
	if m.reign != nil && (!leading || term != m.reign.term) {
		m.env.Log.Info("no longer the active controller", "term", m.reign.term)
		m.reign.end()
		m.reign = nil
	}
	if leading && term != m.lastTerm {
		if len(m.settings.Voters) > 1 || !m.settings.IsBroker || m.settings.ZooKeeper.Used() {
			m.env.Log.Info("became the active controller", "term", term)
		}
		m.reign, m.lastTerm = newReign(m, term), term
	}
}

// Deadline implements env.Machine.
func (m *machine) Deadline() env.Time {
	if m.halted || m.store == nil {
		return env.Never
	}
	deadline := m.store.Deadline()
	if len(m.unrouted) > 0 {
		deadline = min(deadline, m.unrouted[0].until)
	}
	if m.reign != nil {
		deadline = min(deadline, m.reign.due)
	}
	return deadline
}

func (m *machine) check(err error) {
	if err != nil {
		m.halted = true
		m.env.Process.Halt(err)
	}
}

// Position implements view.Holder.
func (m *machine) Position() int64 { return int64(m.log.image.Position) }

// Cluster implements view.Holder.
func (m *machine) Cluster() view.Cluster { return m.log.image.View() }
