package control

import (
	"slices"
	"time"

	"go.uber.org/multierr"

	"odradek/node/env"
	"odradek/node/internal/broker"
	"odradek/node/internal/call"
	"odradek/node/internal/datadir"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/monitor"
	"odradek/node/internal/peer"
	"odradek/node/internal/quorum"
	"odradek/node/internal/voter"
	"odradek/node/internal/zookeeper"
)

// A phase is a stage of a node's life. They come in this order, and a node that
// is no broker skips those that concern one.
type phase int

const (
	joining     phase = iota // until the first metadata has come
	registering              // until the metadata shows this life of the broker
	loading                  // until the shards have recovered their logs
	unfencing                // until the metadata shows that it may serve
	serving
	handingOver // until the metadata shows that it leads nothing
	closing     // until the shards have closed their logs
	resigning   // until its voter leads no more
	halted
)

const (
	// registrationPause is between two attempts to register.
	registrationPause = 200 * time.Millisecond
	// maxHandover bounds a shutdown's wait for a controller.
	maxHandover = 5 * time.Second
)

// start binds before it touches the disk, so that a second node that was started
// by mistake leaves nothing behind.
func (m *Machine) start() (err error) {
	if m.keys, err = openKeyrings(m.env.Network, m.settings); err != nil {
		return err
	}
	if m.listeners, err = bind(m.env.Network, m.settings.Listeners, m.keys); err != nil {
		return err
	}
	if err = m.bindHTTP(); err != nil {
		return err
	}
	if m.layout, err = datadir.Claim(m.env, m.settings); err != nil {
		return err
	}
	m.env.Mail.Post(m.image)
	m.incarnation = kafka.NewUUID(m.env.Random)
	toControllers := m.keys.pass(m.settings.Security.ToControllers)
	m.spawnVoter(toControllers)
	m.caller = newCaller(m.env, m.settings, toControllers, m.voter, m.layout.ClusterID == "")
	toBrokers := m.keys.pass(m.settings.Security.ToBrokers)
	m.monitor = m.env.Process.Spawn("monitor", monitor.New(m.image, toBrokers))
	m.broker = broker.New(m.env, m.settings, m.incarnation, m.voter, m.monitor, toBrokers)
	m.listen(true)
	m.serveHTTP(toBrokers)
	return nil
}

func (m *Machine) spawnVoter(pass peer.Pass) {
	switch settings := m.settings; {
	case settings.ZooKeeper.Used():
		options := zookeeper.Options{ClusterID: m.layout.ClusterID, Self: m.self()}
		m.voter = m.env.Process.Spawn("controller", voter.OnZooKeeper(settings, options, m.env.Mail.Self()))
	case settings.IsController:
		options := quorum.Options{Dir: m.layout.MetadataDir, ClusterID: m.layout.ClusterID, Directory: m.layout.MetadataDirectoryID, Pass: pass}
		m.voter = m.env.Process.Spawn("controller", voter.OnRaft(settings, options))
	}
}

// listen lets in the callers of the controller, or the clients, that have waited in the backlog.
func (m *Machine) listen(controllers bool) {
	for _, l := range m.listeners {
		if m.settings.Controls(l.Listener) == controllers {
			l.bound.Accept(m.broker.Serve(l.Listener))
		}
	}
}

func (m *Machine) answerKnocks() {
	if m.served {
		for _, from := range m.knocks {
			m.env.Mail.Send(from, m.broker)
		}
		m.knocks = nil
	}
}

// join takes the first image, before the broker has a part in it.
func (m *Machine) join() error {
	if err := m.layout.Join(m.env, m.image.Cluster.ID); err != nil {
		return err
	}
	if !m.settings.IsBroker {
		m.serve()
		return nil
	}
	m.phase = registering
	return m.layout.CheckNoneLost(m.env.Disk, m.image)
}

func (m *Machine) self() metadata.Broker {
	return metadata.Broker{
		ID: m.id, Incarnation: m.incarnation, Protocol: peer.Version, Level: metadata.NewestLevel, Rack: m.settings.Rack, MinISR: m.settings.Topic(nil).MinISR,
		Endpoints: endpoints(m.listeners), InterBroker: m.settings.Cluster.InterBrokerListener, LogDirs: m.layout.LogDirs,
	}
}

func (m *Machine) registration() *call.Registration {
	r := &call.Registration{Follows: kafka.NoBrokerEpoch, Broker: m.self()}
	if last := m.image.Broker(m.id); last != nil {
		r.Follows = last.Epoch
		// The ends stay if it is not: an earlier attempt, whose reply was lost, may have registered it as clean.
		if ends, clean := m.layout.Clean(m.env.Disk, last.Epoch); clean {
			m.ends, r.Clean = ends, true
		}
	}
	return r
}

func (m *Machine) registered(reply *call.Reply) {
	if reply.Code != kafka.None {
		m.warn("waiting to register", "reason", reply.Message)
		m.until = m.env.Clock.Now().Add(registrationPause)
		return
	}
	m.epoch, m.awaited, m.producerIDs = reply.Epoch, reply.Position, reply.ProducerIDs
}

// advance ends the phase, if what it waits for has happened.
func (m *Machine) advance(now env.Time) {
	arrived := m.awaited != 0 && m.image.Position >= m.awaited
	switch {
	// An earlier image would have this process act as its last life, with a log that may be shorter.
	case m.phase == registering && arrived:
		m.phase, m.awaited, m.awaitedShards = loading, 0, m.settings.IOThreads
		m.broker = m.broker.Start(m.env, m.image, m.layout.Partitions, m.ends)
		m.layout.Partitions, m.ends = nil, nil
	case m.phase == registering && now >= m.until:
		m.until = env.Never
	case m.phase == unfencing && m.image.Live(m.id):
		m.serve()
	case m.phase == handingOver && arrived:
		m.close()
	case m.phase == handingOver && (now >= m.until || m.caller.quorumIsDown()):
		m.env.Log.Warn("stopping without a handover, as no controller answers")
		m.close()
	}
}

// shardReported counts one shard's answer, and reports whether it was the last.
func (m *Machine) shardReported() bool {
	m.awaitedShards--
	return m.awaitedShards == 0
}

func (m *Machine) shardLoaded() {
	if m.phase == loading && m.shardReported() {
		m.phase, m.loaded = unfencing, true
		m.tell(&call.Report{}) // any call says that it is ready, and the pull may be waiting
	}
}

func (m *Machine) serve() {
	m.phase, m.served = serving, true
	m.listen(false)
	m.answerKnocks()
	m.env.Log.Info("serving", "node_id", m.id, "cluster_id", m.image.Cluster.ID, "advertised", describe(endpoints(m.listeners)), "listeners", describe(bindings(m.listeners)))
	for _, other := range m.image.Brokers {
		if self := m.image.Broker(m.id); self != nil && other.ID != m.id && !other.Fenced && other.Address() == self.Address() {
			m.env.Log.Warn("another broker advertises this one's address; check advertised.listeners", "broker", other.ID, "address", other.Address())
		}
	}
}

func (m *Machine) stop() {
	if m.phase >= handingOver {
		return
	}
	m.env.Log.Info("shutting down")
	hasHeir := slices.ContainsFunc(m.image.Brokers, func(b metadata.Broker) bool { return b.ID != m.id && !b.Fenced })
	switch {
	case m.phase < loading || !m.settings.IsBroker:
		m.resign()
	case m.phase >= unfencing && hasHeir && m.settings.Cluster.ControlledShutdown:
		m.phase, m.until = handingOver, m.env.Clock.Now().Add(maxHandover)
	default:
		m.close()
	}
}

func (m *Machine) close() {
	m.phase, m.awaitedShards = closing, m.settings.IOThreads
	for _, l := range m.listeners {
		if !l.Controller {
			l.bound.Close()
		}
	}
	if m.http != nil {
		m.http.Close()
	}
	m.caller.hangUp()
	m.broker.Tell(m.env.Mail, broker.Shutdown{})
}

func (m *Machine) shardClosed(closed broker.Closed) {
	m.unsound = m.unsound || closed.Unsound
	if m.ends, m.closeErr = append(m.ends, closed.Ends...), multierr.Append(m.closeErr, closed.Err); !m.shardReported() {
		return
	}
	if m.closeErr == nil && !m.unsound && m.trustworthy() {
		m.closeErr = m.layout.MarkClean(m.env.Disk, m.epoch, m.ends)
	}
	m.resign()
}

func (m *Machine) resign() {
	if m.voter == nil {
		m.halt(m.closeErr)
		return
	}
	m.phase = resigning
	m.caller.hangUp()
	m.env.Mail.Send(m.voter, voter.Resign{From: m.env.Mail.Self()})
}
