package zookeeper

import (
	"errors"
	"fmt"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/metadata"
	"odradek/node/view"
)

const (
	// lossPause is between a lost connection and the next request.
	lossPause = 20 * time.Millisecond
	// troublePause is between two attempts at what an operator has to mend.
	troublePause = 5 * time.Second
	// warningInterval limits the warnings about one unreachable ensemble.
	warningInterval = 10 * time.Second
	// maxClose bounds a shutdown's wait for the session's end.
	maxClose = 2 * time.Second
)

// Options says who joins.
type Options struct {
	// ClusterID is that of meta.properties, or empty.
	ClusterID string
	Self      metadata.Broker
	// Features is what a new cluster gets.
	Features []metadata.Feature
}

// State is what the tree holds, as its controller knows it.
type State interface {
	// Reset starts a term with what was loaded.
	Reset(*metadata.Image)
	// Apply takes the next decision that is written whole.
	Apply(metadata.Position, []byte) error
}

// A Store is this node's part in ZooKeeper.
type Store struct {
	env      *env.Env
	settings *config.Server
	options  Options
	state    State
	*session

	joined      bool     // it has found the tree to be its cluster's
	giveUpAt    env.Time // until its first connection
	closeBy     env.Time // once it has resigned
	lastLoss    error
	nextWarning env.Time
	elections   int // the changes of /controller that it has seen
}

// A session is all that ends with one.
type session struct {
	link      env.Session
	id        int64
	connected bool
	request   *request // under way, or to be sent again
	token     env.Token
	resumeAt  env.Time // Never unless it is pausing

	verified bool
	presence
	election
	term *term // nil unless it holds /controller
}

// Open starts to connect.
func Open(e *env.Env, settings *config.Server, options Options, state State) *Store {
	s := &Store{
		env: e, settings: settings, options: options, state: state,
		giveUpAt: e.Clock.Now().Add(settings.ZooKeeper.ConnectionTimeout), closeBy: env.Never,
	}
	s.openSession()
	return s
}

func (s *Store) openSession() {
	z := &s.settings.ZooKeeper
	s.session = &session{link: s.env.ZooKeeper.Open(z.Servers, z.SessionTimeout), resumeAt: env.Never, election: election{shyUntil: env.Never}}
}

// Step takes the mail of its session, and ignores any other event. An error halts the node.
func (s *Store) Step(event *env.Event) error {
	switch mail := event.Message.(type) {
	case *env.SessionChange:
		if mail.Session == s.link {
			s.changed(mail)
		}
	case *env.ZnodeChange:
		if mail.Session == s.link {
			s.outdate(mail.Path[len(s.settings.ZooKeeper.Chroot):])
		}
	case *env.ZooKeeperReply:
		if mail.Session == s.link && !s.resigning() {
			return s.cope(s.answered(mail))
		}
	}
	return nil
}

func (s *Store) changed(change *env.SessionChange) {
	now, wasConnected := s.env.Clock.Now(), s.connected
	switch s.connected = change.State == env.SessionConnected; {
	case s.resigning():
		if change.State == env.SessionEnded {
			s.closeBy = now
		}
	case change.State == env.SessionConnected:
		s.id, s.giveUpAt, s.nextWarning = change.ID, env.Never, 0
		s.env.Log.Info("connected to ZooKeeper", "session", sessionName(s.id), "timeout_ms", change.Timeout.Milliseconds())
	case change.State == env.SessionEnded:
		s.env.Log.Warn("the ZooKeeper session has expired; opening another", "session", sessionName(s.id))
		s.elections++
		s.openSession()
	default:
		if s.lastLoss = change.Err; wasConnected || now >= s.nextWarning {
			s.nextWarning = now.Add(warningInterval)
			s.env.Log.Warn("cannot reach ZooKeeper; trying again", "zookeeper.connect", s.settings.ZooKeeper.String(), "error", change.Err)
		}
	}
}

func sessionName(id int64) string { return fmt.Sprintf("%#x", uint64(id)) }

// outdate takes a watch that has fired.
func (s *Store) outdate(path string) {
	switch {
	case path == s.ownPath():
		s.presenceKnown = false
	case path == controllerPath:
		s.controllerKnown = false
	case path == presentPath && s.term != nil:
		s.term.listed = false
	}
}

// cope stops a node that is starting. One that serves goes on doing so, since
// the same trouble would stop every broker.
func (s *Store) cope(err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("ZooKeeper at %s: %w", &s.settings.ZooKeeper, err)
	if !s.joined {
		return err
	}
	s.env.Log.Error("the metadata cannot change until this is mended", "error", err)
	if later := s.env.Clock.Now().Add(troublePause); s.term != nil {
		s.abdicate()
		s.shyUntil = later
	} else {
		s.presenceKnown, s.controllerKnown, s.resumeAt = false, false, later
	}
	return nil
}

// Advance sends the most urgent request, unless one is under way. An error halts the node.
func (s *Store) Advance() error {
	now := s.env.Clock.Now()
	if now >= s.giveUpAt {
		return s.unreachable()
	}
	if now >= s.resumeAt {
		s.resumeAt = env.Never
	}
	if now >= s.shyUntil {
		s.shyUntil = env.Never
	}
	if s.connected && s.resumeAt == env.Never && !s.resigning() {
		if s.request == nil {
			s.request = s.next()
		}
		s.send()
	}
	return nil
}

func (s *Store) unreachable() error {
	z, why := &s.settings.ZooKeeper, s.lastLoss
	if why == nil {
		why = errors.New("no server has answered")
	}
	return fmt.Errorf("%w at %s within zookeeper.connection.timeout.ms (%v): %w; check zookeeper.connect, and that most of the ensemble is up",
		env.ErrConnectionLoss, z, z.ConnectionTimeout, why)
}

func (s *Store) next() *request {
	switch {
	case !s.verified:
		return s.inspect()
	case !s.presenceKnown:
		return s.readPresence()
	case !s.controllerKnown:
		return s.readController()
	case s.term != nil:
		return s.govern()
	case s.vacant && s.present && s.shyUntil == env.Never:
		return s.bid()
	}
	return nil
}

// Deadline is when Advance is next due, or [env.Never].
func (s *Store) Deadline() env.Time {
	if s.Resigned() {
		return env.Never
	} else if s.resigning() {
		return s.closeBy
	}
	return min(s.giveUpAt, s.resumeAt, s.shyUntil)
}

// ClusterID is empty until the node has joined one.
func (s *Store) ClusterID() string { return s.options.ClusterID }

// Resign is for shutdown. It closes the session, so that nobody waits for its expiry.
func (s *Store) Resign() {
	if !s.resigning() {
		s.term, s.giveUpAt, s.closeBy = nil, env.Never, s.env.Clock.Now().Add(maxClose)
		s.link.Close()
	}
}

func (s *Store) resigning() bool { return s.closeBy != env.Never }

// Resigned reports whether the session is closed, or has had its time.
func (s *Store) Resigned() bool { return s.env.Clock.Now() >= s.closeBy }

// View returns what the node believes.
func (s *Store) View() view.Contender {
	v := view.Contender{Session: s.id, Connected: s.connected, Present: s.present, Obstructed: s.obstructed}
	if t := s.term; t != nil {
		_, v.Leading = s.Leadership()
		v.Epoch, v.Pending, v.Unsure = t.Epoch, len(t.queue) > 0, t.losses > 0
	}
	return v
}
