package zookeeper

import (
	"slices"
	"strings"
	"time"

	"odradek/node/env"
	"odradek/sim/internal/world"
)

// Crash kills a server, which forgets nothing, until Start.
func (e *Ensemble) Crash(number int32) {
	s := e.servers[number-1]
	s.down = true
	if s.leave(); e.leader != nil && (s == e.leader || !e.majority(func(s *server) bool { return s.serving })) {
		e.resign()
	}
}

// Start lets a server join at the next tick.
func (e *Ensemble) Start(number int32) { e.servers[number-1].down = false }

// Refuse breaks every connection and refuses new ones, or ends that.
func (e *Ensemble) Refuse(refusing bool) {
	if e.refusing = refusing; refusing {
		e.reset(func(*session) bool { return true })
	}
}

// Reset breaks each of a host's connections with the given chance, and counts them.
func (e *Ensemble) Reset(host *world.Host, percent int) int {
	return e.reset(func(s *session) bool { return s.library.Host() == host && e.random.IntN(100) < percent })
}

func (e *Ensemble) reset(chosen func(*session) bool) (broken int) {
	for _, s := range e.clients {
		if s.connection != nil && chosen(s) {
			s.connection.reset()
			broken++
		}
	}
	return broken
}

// Expire ends a host's sessions as if their time were up, and counts them. That takes a majority.
func (e *Ensemble) Expire(host *world.Host) (expired int) {
	for _, l := range slices.Clone(e.leases) {
		if l.host == host && e.Quorate() {
			e.endSession(l, true)
			expired++
		}
	}
	return expired
}

// Delete is an operator's, and reports whether there was a majority and a znode.
func (e *Ensemble) Delete(name string) bool {
	if !e.Quorate() || e.Tree.Get(name) == nil {
		return false
	}
	writes := []env.ZnodeWrite{{Op: env.DeleteZnode, Path: name, Version: env.AnyVersion}}
	record := e.recordCall(writes)
	commit := e.write(&lease{}, writes)
	e.recordReturn(record, commit.Err, 0)
	return commit.Err == nil
}

// A Fate is what becomes of a write whose connection is lost.
type Fate string

// The fates.
const (
	Landed Fate = "landed"
	Lost   Fate = "lost"
	Late   Fate = "late"
)

// A Trap breaks the connection of a host's next write to a path that contains Path.
type Trap struct {
	Host *world.Host
	Path string
	Fate Fate
	// Delay is how long a Late write is held.
	Delay time.Duration
	// Sprung is called when the connection breaks.
	Sprung func()
}

// sabotage reports whether a trap has taken a write that has reached its server.
func (e *Ensemble) sabotage(c *connection, r *request) bool {
	at := slices.IndexFunc(e.Traps, func(t Trap) bool {
		return t.Host == c.lease.host && slices.ContainsFunc(r.writes, func(w env.ZnodeWrite) bool { return strings.Contains(w.Path, t.Path) })
	})
	if at < 0 {
		return false
	}
	t := e.Traps[at]
	e.Traps = slices.Delete(e.Traps, at, at+1)
	spring := func() {
		c.reset()
		t.Sprung()
	}
	switch t.Fate {
	case Landed:
		c.write(r, spring)
	case Late:
		e.world.After(t.Delay, func() { c.write(r, func() {}) })
		spring()
	case Lost:
		spring()
	}
	return true
}
