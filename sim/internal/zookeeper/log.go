package zookeeper

import (
	"slices"
	"time"

	"odradek/node/env"
	"odradek/sim/internal/world"
)

// A Commit is an entry of the log: a multi, or the start or the end of a session.
type Commit struct {
	Session int64
	// Host is the session's, and nil for an operator.
	Host    *world.Host
	Writes  []env.ZnodeWrite
	Changes []Change
	// Err says that the write at Culprit was refused, and nothing has changed.
	Err     error
	Culprit int
	// Ends says that the session is over, and Expired that its client has not asked for that.
	Ends, Expired bool
}

// A lease is a session as the leader knows it.
type lease struct {
	id         int64
	host       *world.Host
	timeout    time.Duration
	deadline   env.Time
	ephemerals []string // that it has ever created
	over       bool
}

func (l *lease) touch(now env.Time) { l.deadline = now.Add(l.timeout) }

// A proposal is on its way from a server into the log.
type proposal struct {
	origin *server
	commit func()
}

func (e *Ensemble) zxid() int64 { return int64(len(e.log)) }

// commitProposals commits what can be. The rest waits, unless its server has left the leader meanwhile.
func (e *Ensemble) commitProposals() {
	if len(e.proposals) == 0 || !e.Quorate() {
		return
	}
	proposals := e.proposals
	e.proposals = nil
	for _, p := range proposals {
		if p.origin.following() {
			p.commit()
		} else if p.origin.serving {
			e.proposals = append(e.proposals, p)
		}
	}
}

func (e *Ensemble) append(c *Commit) {
	e.log = append(e.log, c)
	if e.world.Tracing() {
		e.trace(c)
	}
	for _, s := range e.servers {
		s.learn(e.zxid())
	}
	if e.OnCommit != nil {
		e.OnCommit(c)
	}
}

func (e *Ensemble) trace(c *Commit) {
	switch {
	case c.Err != nil:
		e.world.Tracef("zookeeper", "session %d is refused at %s: %v", c.Session, c.Writes[c.Culprit].Path, c.Err)
	case c.Ends:
		e.world.Tracef("zookeeper", "session %d of %s ends, expired: %v", c.Session, c.Host.Name, c.Expired)
	case c.Writes == nil:
		e.world.Tracef("zookeeper", "session %d of %s starts", c.Session, c.Host.Name)
	}
	for _, change := range c.Changes {
		if change.After == nil {
			e.world.Tracef("zookeeper", "session %d deletes %s", c.Session, change.Path)
		} else {
			e.world.Tracef("zookeeper", "session %d writes %s v%d %s", c.Session, change.Path, change.After.Version, change.After.Data)
		}
	}
}

func (e *Ensemble) startSession(host *world.Host, timeout time.Duration) *lease {
	l := &lease{id: e.zxid() + 1, host: host, timeout: min(max(timeout, leastTicks*e.Tick), mostTicks*e.Tick)}
	l.touch(e.world.Now())
	e.leases = append(e.leases, l)
	e.append(&Commit{Session: l.id, Host: host})
	return l
}

func (e *Ensemble) endSession(l *lease, expired bool) {
	if l.over {
		return
	}
	l.over, e.leases = true, slices.DeleteFunc(e.leases, func(other *lease) bool { return other == l })
	c := &Commit{Session: l.id, Host: l.host, Ends: true, Expired: expired}
	for _, name := range l.ephemerals {
		if z := e.Tree.Get(name); z != nil && z.Owner == l.id {
			e.Tree.put(name, nil)
			c.Changes = append(c.Changes, Change{Path: name, Before: z})
			e.recordReaping(l.id, name)
		}
	}
	e.append(c)
}

func (e *Ensemble) write(l *lease, writes []env.ZnodeWrite) *Commit {
	c := &Commit{Session: l.id, Host: l.host, Writes: writes}
	c.Changes, c.Culprit, c.Err = e.Tree.multi(writes, l.id, e.zxid()+1)
	for _, change := range c.Changes {
		if change.Before == nil && change.After.Owner != 0 {
			l.ephemerals = append(l.ephemerals, change.Path)
		}
	}
	e.append(c)
	return c
}
