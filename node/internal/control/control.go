package control

import (
	"fmt"

	"go.uber.org/multierr"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/broker"
	"odradek/node/internal/datadir"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quorum"
)

// A phase is a stage of a node's life. They come in this order.
type phase int

const (
	electing    phase = iota // until the store leads and has replayed its log
	registering              // until this life of the broker is committed
	loading                  // until the shards have recovered their logs
	serving
	stopping // until the shards have closed their logs
	halted
)

// Machine is the control machine.
type Machine struct {
	env      *env.Env
	settings *config.Server
	phase    phase

	listeners []listener
	layout    *datadir.Layout
	store     *quorum.Quorum
	broker    *broker.Broker

	committed *metadata.Image
	decided   *metadata.Image // committed, with what is on its way there
	held      []heldReply     // by position
	// The ids that this life of the broker may still give to producers:
	nextProducerID, endProducerID kafka.ProducerID

	awaitedShards int
	closeErr      error
}

// New returns the control machine of a node with these settings.
func New(e *env.Env, settings *config.Server) *Machine {
	return &Machine{env: e, settings: settings, committed: metadata.Empty(settings)}
}

// Step implements env.Machine.
func (m *Machine) Step(event *env.Event) {
	if m.phase == halted {
		return
	}
	switch event.Kind {
	case env.Start:
		m.check(m.start())
	case env.Synced:
		m.check(m.store.Synced(event.Err))
	case env.Mailed:
		m.receive(event.Message)
	case env.Stop:
		m.stop()
	case env.Timer, env.Readable, env.Drained: // it has no deadline and no connection
	}
}

func (m *Machine) receive(message env.Message) {
	switch mail := message.(type) {
	case *broker.Proposal:
		m.check(m.decide(mail))
	case broker.Offline:
		d := m.newDecision()
		d.TakeOffline(mail.Topic, mail.Partition)
		m.check(m.propose(d))
	case broker.Loaded:
		if m.phase == loading && m.shardReported() {
			m.serve()
		}
	case broker.Closed:
		if m.closeErr = multierr.Append(m.closeErr, mail.Err); m.shardReported() {
			m.halt(m.closeErr)
		}
	}
}

// shardReported counts one shard's answer, and reports whether it was the last.
func (m *Machine) shardReported() bool {
	m.awaitedShards--
	return m.awaitedShards == 0
}

// Flush implements env.Machine.
func (m *Machine) Flush() {
	if m.phase != halted {
		m.check(m.advance())
	}
}

// Deadline implements env.Machine.
func (*Machine) Deadline() env.Time { return env.Never }

// start binds before it touches the disk, so that a second node that was started
// by mistake leaves nothing behind.
func (m *Machine) start() (err error) {
	if m.listeners, err = bind(m.env.Network, m.settings.Listeners); err != nil {
		return err
	}
	if m.layout, err = datadir.Claim(m.env, m.settings); err != nil {
		return err
	}
	m.store, err = quorum.Open(m.env, m.layout.MetadataDir, kafka.BrokerID(m.settings.NodeID), m.layout.MetadataDirectoryID)
	return err
}

func (m *Machine) advance() error {
	before := m.committed
	if err := m.store.Advance(m.apply); err != nil {
		return err
	}
	switch {
	case m.phase == electing && m.store.Leading():
		m.phase = registering
		if err := m.register(); err != nil {
			return err
		}
		return m.advance()
	case m.phase == registering && m.committed.Position == m.decided.Position:
		m.env.Mail.Post(m.committed)
		m.phase, m.awaitedShards = loading, m.settings.IOThreads
		m.broker = broker.Start(m.env, m.settings, m.committed, m.layout.Partitions)
		m.layout = nil
	case m.phase > registering && m.committed != before:
		m.env.Mail.Post(m.committed)
		m.broker.Tell(m.env.Mail, m.committed)
	}
	m.releaseReplies()
	return nil
}

func (m *Machine) register() error {
	m.decided = m.committed
	d := m.newDecision()
	switch id := d.Cluster.ID; id {
	case "":
		d.Found(m.layout.ClusterID)
	case m.layout.ClusterID:
	default:
		return fmt.Errorf("%s is the metadata of cluster %s, but meta.properties names cluster %s", m.layout.MetadataDir, id, m.layout.ClusterID)
	}
	self := kafka.BrokerID(m.settings.NodeID)
	if err := m.layout.CheckNoneLost(m.env.Disk, m.committed, self); err != nil {
		return err
	}
	d.Register(metadata.Broker{ID: self, Rack: m.settings.Rack, Endpoints: endpoints(m.listeners), LogDirs: m.layout.LogDirs})
	return m.propose(d)
}

// serve lets in the clients that have waited in the backlog.
func (m *Machine) serve() {
	m.phase = serving
	for _, l := range m.listeners {
		l.bound.Accept(m.broker.Serve(l.Listener))
	}
	m.env.Log.Info("serving", "node_id", m.settings.NodeID, "cluster_id", m.committed.Cluster.ID, "listeners", describe(m.listeners))
}

func (m *Machine) stop() {
	switch {
	case m.phase < loading:
		m.halt(nil)
	case m.phase < stopping:
		m.env.Log.Info("shutting down")
		m.phase, m.awaitedShards = stopping, m.settings.IOThreads
		for _, l := range m.listeners {
			l.bound.Close()
		}
		m.broker.Tell(m.env.Mail, broker.Shutdown{})
	}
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
