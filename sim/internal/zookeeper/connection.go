package zookeeper

import (
	"slices"

	"odradek/netsim"
	"odradek/node/env"
)

// A connection joins a session's client to a server. Its methods are the server's end.
type connection struct {
	client   *session
	server   *server
	up, down *netsim.Wire

	accepted bool // and not hung up since
	lease    *lease
	watches  []*watch
	unheard  int // replies on their way
}

func newConnection(client *session, s *server) *connection {
	c := &connection{client: client, server: s}
	near, random := client.library.Host().Network(), s.ensemble.random
	c.up, c.down = near.WireTo(s.host, Port, random, c.reset), s.host.WireTo(near, Port, random, c.reset)
	return c
}

// atClient acts there, unless it has moved on.
func (c *connection) atClient(act func()) {
	c.client.library.Do(func() {
		if c.client.connection == c {
			act()
		}
	})
}

// reset breaks both ends at once.
func (c *connection) reset() {
	c.forget()
	c.atClient(func() { c.client.lose(env.ErrReset) })
}

func (c *connection) forget() {
	c.accepted = false
	c.server.connections = slices.DeleteFunc(c.server.connections, func(other *connection) bool { return other == c })
}

func (c *connection) hangUp() {
	if c.accepted {
		c.forget()
		c.reply(0, func() { c.client.lose(env.ErrReset) })
	}
}

// request sends something for the server to do. Any request keeps the session alive, if the leader hears of it.
func (c *connection) request(sizeBytes int, serve func()) {
	c.up.Send(sizeBytes, func() {
		switch {
		case !c.accepted:
		case sizeBytes > env.MaxZooKeeperRequestBytes:
			c.hangUp()
		default:
			if c.server.following() {
				c.lease.touch(c.server.ensemble.world.Now())
			}
			serve()
		}
	})
}

func (c *connection) reply(sizeBytes int, take func()) {
	c.unheard++
	c.down.Send(sizeBytes, func() {
		c.atClient(func() {
			c.unheard--
			c.client.heard = c.server.ensemble.world.Now()
			take()
		})
	})
}

// answer is a reply that shows the server's state.
func (c *connection) answer(sizeBytes int, take func()) {
	if zxid := c.server.applied; c.accepted {
		c.reply(sizeBytes, func() {
			c.client.seen = max(c.client.seen, zxid)
			take()
		})
	}
}

func (c *connection) welcome(l *lease) {
	if c.lease = l; c.accepted {
		c.reply(0, func() { c.client.welcomed(l) })
	}
}

func (c *connection) fire(outdated func(*watch) bool) {
	c.watches = slices.DeleteFunc(c.watches, func(w *watch) bool {
		if !outdated(w) {
			return false
		}
		c.reply(len(w.Path), func() { c.client.fired(w) })
		return true
	})
}

// rewatch takes over the watches of a lost connection, and fires those that have missed a change.
// As in ZooKeeper, a znode that has come and gone meanwhile goes unnoticed.
func (c *connection) rewatch(watches []*watch, seen int64) {
	s := c.server
	c.watches = watches
	c.fire(func(w *watch) bool {
		if w.missing {
			return s.tree.Get(w.Path) != nil
		}
		return slices.ContainsFunc(s.ensemble.log[seen:s.applied], func(commit *Commit) bool { return slices.ContainsFunc(commit.Changes, w.outdatedBy) })
	})
}

// read answers some of a request's reads from one state.
func (c *connection) read(r *request, indexes []int, then func()) {
	znodes, sizeBytes := make([]env.Znode, len(indexes)), 0
	var watches []*watch
	for i, index := range indexes {
		read := r.reads[index]
		znodes[i] = c.server.tree.read(read)
		sizeBytes += len(znodes[i].Data) + partBytes
		watched := slices.ContainsFunc(c.watches, func(w *watch) bool { return w.ZnodeRead == read })
		if read.Watch && !watched && (znodes[i].Exists || !read.Children) {
			w := &watch{read, !znodes[i].Exists}
			watches, c.watches = append(watches, w), append(c.watches, w)
		}
	}
	c.answer(sizeBytes, func() {
		for i, index := range indexes {
			r.reply.Znodes[index] = znodes[i]
		}
		c.client.watches = append(c.client.watches, watches...)
		then()
	})
}

// write proposes a multi, and calls landed at its commit.
func (c *connection) write(r *request, landed func()) {
	c.server.propose(func() func() {
		if c.lease.over {
			return nil
		}
		commit := c.server.ensemble.write(c.lease, r.writes)
		r.record.Landed = commit.Err == nil
		landed()
		return func() {
			c.answer(0, func() { c.client.finish(commit.Err, commit.Culprit) })
		}
	})
}
