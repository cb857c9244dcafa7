package fault

import (
	"slices"
	"time"

	"odradek/node/env"
)

// retransmitInterval is how often whatever a partition holds up is tried again.
const retransmitInterval = 20 * time.Millisecond

// A machine runs another. To that one it is the env.Process, env.Network and env.ZooKeeper.
type machine struct {
	process *Process
	world   *env.Env
	inner   env.Machine
	exiting bool

	links      map[env.Conn]*link // by the world's connection
	stalled    []*link
	retransmit env.Time // counts only while some are stalled
}

type laborer struct{ *machine }

func (laborer) Labors() {}

func (m *machine) Step(event *env.Event) {
	m.process.running.RLock()
	defer m.process.running.RUnlock()
	switch l := m.links[event.Conn]; {
	case m.process.killed:
		if event.Kind == env.Stop {
			m.world.Process.Halt(nil)
		}
		m.exiting = true
	case event.Kind == env.Timer:
		m.retry()
		if !m.exiting && m.inner.Deadline() <= m.world.Clock.Now() {
			m.inner.Step(event)
		}
	case l != nil:
		l.notify(event.Kind)
	default:
		m.inner.Step(event)
	}
}

func (m *machine) Flush() {
	m.process.running.RLock()
	defer m.process.running.RUnlock()
	if !m.process.killed {
		m.inner.Flush()
	}
}

func (m *machine) Deadline() env.Time {
	switch {
	case m.exiting:
		return env.Never
	case len(m.stalled) > 0:
		return min(m.retransmit, m.inner.Deadline())
	}
	return m.inner.Deadline()
}

// retry lets those links go on that are no longer cut.
func (m *machine) retry() {
	m.retransmit = m.world.Clock.Now().Add(retransmitInterval)
	for _, l := range slices.Clone(m.stalled) {
		if !l.cut() {
			l.resume()
		}
	}
}

func (m *machine) Spawn(name string, program env.Program) env.Address {
	return m.world.Process.Spawn(name, m.process.Wrap(program))
}

func (m *machine) Exit() {
	m.exiting = true
	m.world.Process.Exit()
}

func (m *machine) Halt(err error) {
	m.exiting = true
	m.world.Process.Halt(err)
}

func (m *machine) Dial(address string) env.Conn { return m.DialTLS(address, nil) }

func (m *machine) DialTLS(address string, keys env.Keyring) env.Conn {
	l := &link{machine: m, address: address, keys: keys}
	if !l.stalls() {
		l.connect()
	}
	return l
}

func (m *machine) Listen(address string) (env.Listener, error) {
	return m.wrap(m.world.Network.Listen(address))
}

func (m *machine) ListenTLS(address string, keys env.Keyring) (env.Listener, error) {
	return m.wrap(m.world.Network.(env.SecureNetwork).ListenTLS(address, keys))
}

func (m *machine) wrap(l env.Listener, err error) (env.Listener, error) {
	if err != nil {
		return nil, err
	}
	return listener{l, m.process}, nil
}

func (m *machine) OpenKeyring(tls env.TLS) (env.Keyring, error) {
	return env.OpenKeyring(m.world.Network, tls)
}
func (m *machine) Fetch(url string) { m.world.Network.(env.Web).Fetch(url) }

type listener struct {
	env.Listener
	process *Process
}

func (l listener) Accept(serve func(*env.Env, env.Conn) env.Machine) {
	l.Listener.Accept(func(world *env.Env, conn env.Conn) env.Machine {
		return l.process.Wrap(func(e *env.Env) env.Machine { return serve(e, conn) })(world)
	})
}
