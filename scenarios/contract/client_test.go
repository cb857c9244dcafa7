package contract

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"odradek/node/env"
)

// A client is a session that a visit waits for.
type client struct {
	env.Session
	visit   *visit
	id      int64
	granted time.Duration
}

func (v *visit) open(timeout time.Duration) *client {
	c := &client{Session: v.env.ZooKeeper.Open(v.servers, timeout), visit: v}
	connected := c.becomes(env.SessionConnected)
	c.id, c.granted = connected.ID, connected.Timeout
	return c
}

func (c *client) becomes(state env.SessionState) *env.SessionChange {
	return await(c.visit, func(m *env.SessionChange) bool { return m.Session == c.Session && m.State == state })
}

func (c *client) reply(token env.Token) *env.ZooKeeperReply {
	return await(c.visit, func(m *env.ZooKeeperReply) bool { return m.Session == c.Session && m.Token == token })
}

// submit does not wait.
func (c *client) submit(writes ...env.ZnodeWrite) env.Token {
	c.visit.token++
	c.Write(c.visit.token, writes...)
	return c.visit.token
}

func (c *client) write(writes ...env.ZnodeWrite) { check(c.reply(c.submit(writes...)).Err) }

// try tells how a multi ends.
func (c *client) try(what string, writes ...env.ZnodeWrite) {
	reply := c.reply(c.submit(writes...))
	if reply.Err != nil && !errors.Is(reply.Err, env.ErrConnectionLoss) {
		what = fmt.Sprintf("%s, write %d", what, reply.Culprit)
	}
	c.visit.outcome(what, reply.Err)
}

func (c *client) read(reads ...env.ZnodeRead) []env.Znode {
	c.visit.token++
	c.Read(c.visit.token, reads...)
	reply := c.reply(c.visit.token)
	return must(reply.Znodes, reply.Err)
}

// catchUp writes, as a read alone may be out of date.
func (c *client) catchUp() { c.write(set("", "")) }

func (c *client) get(name string) env.Znode { return c.read(env.ZnodeRead{Path: root + name})[0] }

func (c *client) show(names ...string) {
	for _, name := range names {
		if z := c.get(name); z.Exists {
			c.visit.tell("%s is %q at version %d", name, z.Data, z.Version)
		} else {
			c.visit.tell("%s is missing", name)
		}
	}
}

// changes tells the watches that have fired: as many as are due, and any that follow soon.
func (c *client) changes(due int) {
	var names []string
	take := func() {
		change := await(c.visit, func(m *env.ZnodeChange) bool { return m.Session == c.Session })
		names = append(names, change.Path[len(root):])
	}
	for range due {
		take()
	}
	c.catchUp()
	c.visit.sleep(10 * tick)
	for slices.ContainsFunc(c.visit.inbox, func(m env.Message) bool {
		change, ok := m.(*env.ZnodeChange)
		return ok && change.Session == c.Session
	}) {
		take()
	}
	slices.Sort(names)
	c.visit.tell("changed: %v", names)
}

func create(name, data string) env.ZnodeWrite {
	return env.ZnodeWrite{Op: env.CreateZnode, Path: root + name, Data: []byte(data)}
}

func ephemeral(name string) env.ZnodeWrite {
	return env.ZnodeWrite{Op: env.CreateEphemeral, Path: root + name}
}

func set(name, data string) env.ZnodeWrite {
	return env.ZnodeWrite{Op: env.SetZnode, Path: root + name, Data: []byte(data), Version: env.AnyVersion}
}

func remove(name string) env.ZnodeWrite {
	return env.ZnodeWrite{Op: env.DeleteZnode, Path: root + name, Version: env.AnyVersion}
}

func guard(name string, version int32) env.ZnodeWrite {
	return env.ZnodeWrite{Op: env.CheckZnode, Path: root + name, Version: version}
}

func at(version int32, w env.ZnodeWrite) env.ZnodeWrite {
	w.Version = version
	return w
}

func watchData(name string) env.ZnodeRead { return env.ZnodeRead{Path: root + name, Watch: true} }

func watchChildren(name string) env.ZnodeRead {
	return env.ZnodeRead{Path: root + name, Children: true, Watch: true}
}
