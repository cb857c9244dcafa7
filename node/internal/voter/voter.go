package voter

import (
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
	"odradek/node/internal/quorum"
	"odradek/node/view"
)

// The mail between a voter and the node's control machine.
type (
	// Resign asks the voter to hand over the lead, if it has it, before the node stops.
	Resign struct{ From env.Address }
	// Resigned answers Resign.
	Resigned struct{}
)

// Subject implements env.Message.
func (Resign) Subject() string { return "resign" }

// Subject implements env.Message.
func (Resigned) Subject() string { return "resigned" }

// Machine is a voter.
type Machine struct {
	env      *env.Env
	settings *config.Server
	options  quorum.Options
	halted   bool

	store *quorum.Quorum
	log   *decisionLog
	reign *reign // nil unless it is the active controller
	// lastTerm has had its reign. A second would not know what the first has proposed.
	lastTerm uint64

	unrouted []*pending  // calls that wait for an election's outcome
	resignee env.Address // who waits for Resigned
}

// New returns the voter of a node. The options say where its files are, and whose.
func New(e *env.Env, settings *config.Server, options quorum.Options) *Machine {
	options.Node = kafka.BrokerID(settings.NodeID)
	options.ElectionTimeout, options.SnapshotBytes = settings.Cluster.ElectionTimeout, settings.Cluster.SnapshotBytes
	for _, v := range settings.Voters {
		options.Voters = append(options.Voters, quorum.Voter{Node: kafka.BrokerID(v.ID), Address: v.Address})
	}
	return &Machine{env: e, settings: settings, options: options, log: newDecisionLog(settings)}
}

// Step implements env.Machine.
func (m *Machine) Step(event *env.Event) {
	if m.halted {
		return
	}
	var err error
	switch event.Kind {
	case env.Start:
		m.store, err = quorum.Open(m.env, m.options, m.log)
	case env.Mailed:
		err = m.receive(event.Message)
	case env.Readable, env.Drained, env.Synced, env.Timer:
		if err = m.store.Step(event); event.Kind == env.Readable && m.reign != nil {
			m.reign.probed(event.Conn)
		}
	case env.Stop: // never sent to a voter
	}
	m.check(err)
}

func (m *Machine) receive(message env.Message) error {
	switch mail := message.(type) {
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
	}
	return nil
}

// Flush implements env.Machine.
func (m *Machine) Flush() {
	if !m.halted {
		m.check(m.advance())
	}
}

func (m *Machine) advance() error {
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

// followLeadership ends and begins reigns as the quorum's leadership moves.
func (m *Machine) followLeadership() {
	term, leading := m.store.Leadership()
	if m.reign != nil && (!leading || term != m.reign.term) {
		m.env.Log.Info("no longer the active controller", "term", m.reign.term)
		m.reign.end()
		m.reign = nil
	}
	if leading && term != m.lastTerm {
		if len(m.settings.Voters) > 1 || !m.settings.IsBroker {
			m.env.Log.Info("became the active controller", "term", term)
		}
		m.reign, m.lastTerm = newReign(m, term), term
	}
}

// Deadline implements env.Machine.
func (m *Machine) Deadline() env.Time {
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

func (m *Machine) check(err error) {
	if err != nil {
		m.halted = true
		m.env.Process.Halt(err)
	}
}

// Position implements view.Holder.
func (m *Machine) Position() int64 { return int64(m.log.image.Position) }

// Cluster implements view.Holder.
func (m *Machine) Cluster() view.Cluster { return m.log.image.View() }

// Voter implements view.Voting.
func (m *Machine) Voter() view.Voter {
	if m.store == nil {
		return view.Voter{}
	}
	return m.store.View()
}
