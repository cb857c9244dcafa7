package control

import (
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/broker"
	"odradek/node/internal/call"
	"odradek/node/internal/datadir"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
	"odradek/node/internal/space"
	"odradek/node/internal/vitals"
	"odradek/node/internal/voter"
	"odradek/node/view"
)

// Machine is the control machine.
type Machine struct {
	env      *env.Env
	settings *config.Server
	id       kafka.BrokerID
	phase    phase

	listeners []listener
	http      env.Listener // nil without http.listener
	keys      keyrings
	layout    *datadir.Layout
	voter     env.Address // nil unless the node can be the controller
	monitor   env.Address
	standing  vitals.Standing // as the monitor knows it
	broker    *broker.Broker
	knocks    []env.Address // the connections that wait for it to serve
	served    bool
	caller    *caller
	image     *metadata.Image

	incarnation kafka.UUID
	epoch       kafka.BrokerEpoch
	// awaited is the position that ends the phase, once the controller has named it.
	awaited metadata.Position
	// until is when to register again, or to give up handing over.
	until         env.Time
	awaitedShards int
	loaded        bool
	ends          []datadir.LogEnd // of the logs at a clean shutdown: the last until the shards start, and then this one
	closeErr      error
	unsound       bool // a directory has failed

	calling     *outgoing // until it has its reply
	report      *call.Report
	forwards    []*forward // oldest first
	serial      int64      // the last that a forward was given
	producerIDs call.ProducerIDs
	nextWarning env.Time
}

// New returns the control machine of a node with these settings.
func New(e *env.Env, settings *config.Server) *Machine {
	return &Machine{
		env: space.Cushion(e, settings), settings: settings, id: kafka.BrokerID(settings.NodeID),
		image: metadata.Empty(settings), epoch: kafka.NoBrokerEpoch, until: env.Never,
	}
}

// Step implements env.Machine.
func (m *Machine) Step(event *env.Event) {
	if m.phase == halted {
		return
	}
	switch event.Kind {
	case env.Start:
		m.check(m.start())
	case env.Readable:
		m.check(m.answered(m.caller.read(event.Conn)))
	case env.Mailed:
		m.check(m.receive(event.Message))
	case env.Stop:
		m.stop()
	case env.Timer, env.Drained, env.Synced: // Flush looks at the clock, and nothing here syncs in the background
	}
}

func (m *Machine) receive(message env.Message) error {
	switch mail := message.(type) {
	case *peer.Letter:
		return m.answered(m.caller.letter(mail))
	case *broker.Proposal:
		m.accept(mail)
	case *call.Report:
		m.tell(mail)
	case broker.Knock:
		m.knocks = append(m.knocks, mail.From)
		m.answerKnocks()
	case voter.Moved:
		m.caller.startOver()
	case broker.Loaded:
		m.shardLoaded()
	case broker.Closed:
		m.shardClosed(mail)
	case voter.Resigned:
		m.halt(m.closeErr)
	}
	return nil
}

// Flush implements env.Machine.
func (m *Machine) Flush() {
	if m.phase == halted {
		return
	}
	now := m.env.Clock.Now()
	m.caller.expire(now)
	m.advance(now)
	m.releaseForwards(now)
	if m.phase < closing {
		m.check(m.call(now))
	}
	m.tellMonitor(now)
}

func (m *Machine) tellMonitor(now env.Time) {
	c := m.caller
	is := vitals.Standing{Serving: m.phase == serving, Controller: kafka.NoBroker, Adrift: c.trouble != nil && now.Sub(c.troubledSince) >= quietTrouble}
	if c.trouble == nil && m.image.Position > 0 {
		is.Controller = c.target.Node
	}
	if is != m.standing {
		m.standing = is
		m.env.Mail.Send(m.monitor, is)
	}
}

// Deadline implements env.Machine.
func (m *Machine) Deadline() env.Time {
	if m.phase >= closing || m.caller == nil {
		return env.Never
	}
	deadline := min(m.caller.deadline(), m.until)
	for _, f := range m.forwards {
		deadline = min(deadline, f.deadline)
	}
	return deadline
}

func (m *Machine) check(err error) {
	if err != nil {
		m.halt(err)
	}
}

func (m *Machine) halt(err error) {
	m.phase = halted
	m.env.Process.Halt(err)
}

// Serving implements view.Life.
func (m *Machine) Serving() bool { return m.served }

// Position implements view.Holder.
func (m *Machine) Position() int64 { return int64(m.image.Position) }

// Cluster implements view.Holder.
func (m *Machine) Cluster() view.Cluster { return m.image.View() }
