package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"odradek/node/env"
)

var clauses = slices.Concat(znodeClauses, sessionClauses)

var znodeClauses = []clause{
	{"a znode has data, a version, a birth and sorted children", func(v *visit, c *client) {
		c.write(create("/b", "one"), create("/a", ""))
		c.write(create("/10", ""))
		born := c.get("/b").Created
		c.show("/b", "/a", "/none")
		c.write(set("/b", "two"))
		c.write(at(1, set("/b", "two")))
		c.show("/b")
		z := c.read(env.ZnodeRead{Path: root, Children: true}, env.ZnodeRead{Path: root + "/none", Children: true}, env.ZnodeRead{Path: root + "/b", Children: true})
		v.tell("%v %v, %v, %v %d at version %d", z[0].Exists, z[0].Children, z[1].Exists, z[2].Exists, len(z[2].Children), z[2].Version)
		v.tell("born: once %v, together %v, later %v", c.get("/b").Created == born, c.get("/a").Created == born, c.get("/10").Created > born)
		c.write(remove("/b"), create("/b", "anew"))
		c.show("/b")
		v.tell("born again %v, owner %d", c.get("/b").Created > born, c.get("/b").Owner)
	}, []string{
		`/b is "one" at version 0`, `/a is "" at version 0`, "/none is missing", `/b is "two" at version 2`, "true [10 a b], false, true 0 at version 2",
		"born: once true, together true, later true", `/b is "anew" at version 0`, "born again true, owner 0",
	}},

	{"a refused write is named and undoes its multi", func(_ *visit, c *client) {
		c.write(create("/a", "old"), create("/a/child", ""), ephemeral("/e"))
		for _, refused := range []env.ZnodeWrite{
			create("/a", ""), ephemeral("/a"), create("/none/child", ""), create("/e/child", ""),
			set("/none", ""), at(0, set("/a", "")),
			remove("/none"), at(7, remove("/a/child")), remove("/a"),
			guard("/none", env.AnyVersion), guard("/a", 0),
		} {
			c.try(refused.Path[len(root):], create("/new", ""), set("/a", "new"), refused, remove("/none"))
		}
		c.show("/a", "/new")
		c.try("first", guard("/a", 1), set("/a", "new"))
		c.try("in order", guard("/a", 0), at(0, set("/a", "new")), guard("/a", 1), guard("/a", env.AnyVersion), at(0, remove("/a/child")), at(1, remove("/a")))
		c.show("/a")
	}, []string{
		"/a, write 2: the znode exists", "/a, write 2: the znode exists", "/none/child, write 2: no such znode", "/e/child, write 2: fails",
		"/none, write 2: no such znode", "/a, write 2: the znode has another version",
		"/none, write 2: no such znode", "/a/child, write 2: the znode has another version", "/a, write 2: the znode has children",
		"/none, write 2: no such znode", "/a, write 2: the znode has another version",
		`/a is "old" at version 0`, "/new is missing", "first, write 0: the znode has another version", "in order: ok", "/a is missing",
	}},

	{"requests are carried out one after another", func(v *visit, c *client) {
		const rounds = 20
		c.write(create("/a", ""))
		for i := range int32(rounds) {
			c.Write(env.Token(1000+2*i), at(i, set("/a", "")))
			c.Read(env.Token(1001+2*i), env.ZnodeRead{Path: root + "/a"})
		}
		for i := range 2 * rounds {
			reply := await(v, func(*env.ZooKeeperReply) bool { return true })
			if reply.Token != env.Token(1000+i) || reply.Err != nil || i%2 == 1 && int(reply.Znodes[0].Version) != i/2+1 {
				v.tell("reply %d is %+v", i, reply)
			}
		}
		v.tell("%d znodes for no read", len(c.read()))
		c.show("/a")
	}, []string{"0 znodes for no read", `/a is "" at version 20`}},

	{"many reads are answered in their places, and by a newer session too", func(v *visit, c *client) {
		var writes []env.ZnodeWrite
		var reads []env.ZnodeRead
		for i := range 600 {
			writes = append(writes, create(fmt.Sprint("/", i), fmt.Sprint(root, "/", i)))
			reads = append(reads, env.ZnodeRead{Path: writes[i].Path})
		}
		c.write(writes...)
		v.tell("%v", slices.EqualFunc(reads, v.open(longest).read(reads...), func(r env.ZnodeRead, z env.Znode) bool { return r.Path == string(z.Data) }))
	}, []string{"true"}},

	{"a watch fires once, when what was read is outdated", func(v *visit, c *client) {
		other := v.open(longest)
		c.write(create("/set", ""), create("/gone", ""), create("/grows", ""), create("/shrinks", ""), create("/shrinks/a", ""), create("/empty", ""),
			create("/data", ""), create("/list", ""), create("/list/a", ""), create("/unwatched", ""))
		c.read(watchData("/set"), watchData("/gone"), watchData("/born"), watchChildren("/grows"), watchChildren("/shrinks"), watchChildren("/empty"),
			watchData("/data"), watchChildren("/list"), watchChildren("/late"), env.ZnodeRead{Path: root + "/unwatched"})
		c.read(watchData("/set")) // two watches are one
		other.try("refused", set("/set", ""), remove("/none"))
		other.write(create("/data/a", ""), set("/list", ""), set("/list/a", ""), create("/list/a/b", ""), guard("/data", 0),
			create("/late", ""), create("/late/a", ""), set("/unwatched", ""))
		c.changes(0)
		other.write(set("/set", ""), remove("/gone"), create("/born", ""), ephemeral("/grows/a"), remove("/shrinks/a"), remove("/empty"))
		c.changes(6)
		other.write(set("/set", ""), create("/gone", ""), remove("/born"), remove("/grows/a"))
		c.changes(0)
		c.write(set("/data", "its own"))
		c.changes(1)
		other.changes(0)
	}, []string{
		"refused, write 1: no such znode", "changed: []", "changed: [/born /empty /gone /grows /set /shrinks]", "changed: []", "changed: [/data]", "changed: []",
	}},

	{"a request that is too long loses the connection and not the session", func(v *visit, c *client) {
		c.write(ephemeral("/a"))
		c.try("just below", set("/a", strings.Repeat("x", env.MaxZooKeeperRequestBytes-200)))
		for _, size := range []int{env.MaxZooKeeperRequestBytes, 3 * env.MaxZooKeeperRequestBytes} {
			half := strings.Repeat("y", size/2)
			c.try("above", set("/a", half), set("/a", half))
			c.becomes(env.SessionDisconnected)
			v.tell("the same session: %v", c.becomes(env.SessionConnected).ID == c.id)
		}
		z := c.get("/a")
		v.tell("%d bytes short at version %d", env.MaxZooKeeperRequestBytes-len(z.Data), z.Version)
	}, []string{
		"just below: ok", "above: no connection to ZooKeeper", "the same session: true", "above: no connection to ZooKeeper", "the same session: true",
		"200 bytes short at version 1",
	}},
}

// outage cuts the connections for a time.
func (c *client) outage(d time.Duration) {
	c.visit.cut(true)
	c.becomes(env.SessionDisconnected)
	c.visit.sleep(d)
	c.visit.cut(false)
}

// settle waits for the answer to a request that may have met an outage.
func (c *client) settle(token env.Token) (acknowledged bool) {
	err := c.reply(token).Err
	if !errors.Is(err, env.ErrConnectionLoss) {
		check(err)
	}
	return err == nil
}

var sessionClauses = []clause{
	{"the server bounds the timeout, and an idle session lives", func(v *visit, c *client) {
		brief := v.open(time.Millisecond)
		v.tell("%v %v %v", brief.granted, v.open(time.Hour).granted, v.open(time.Second).granted)
		v.tell("distinct: %v %v", brief.id != c.id && brief.id != 0 && c.id != 0, brief.Session != c.Session)
		idle := v.open(longest / 2)
		v.sleep(longest * 2 / 3)
		idle.try("later", ephemeral("/a"))
	}, []string{"400ms 4s 1s", "distinct: true true", "later: ok"}},

	{"closing takes the ephemeral znodes along", func(v *visit, c *client) {
		other := v.open(longest)
		other.write(ephemeral("/a"), create("/b", ""))
		c.catchUp()
		v.tell("owned: %v", c.read(watchData("/a"))[0].Owner == other.id)
		other.read(watchData("/b"))
		other.Close()
		other.becomes(env.SessionEnded)
		other.submit(create("/late", ""))
		other.Close()
		c.write(set("/b", ""))
		c.show("/a", "/b")
		c.changes(1)
		c.show("/late")
	}, []string{"owned: true", "/a is missing", `/b is "" at version 1`, "changed: [/a]", "/late is missing"}},

	{"closing without a connection leaves them to expire", func(v *visit, c *client) {
		c.write(ephemeral("/a"))
		v.cut(true)
		c.becomes(env.SessionDisconnected)
		began := v.env.Clock.Now()
		c.Close()
		c.becomes(env.SessionEnded)
		v.tell("soon: %v", v.env.Clock.Now().Sub(began) <= 2*time.Second)
		v.cut(false)
		other := v.open(longest)
		v.tell("left: %v", other.read(watchData("/a"))[0].Exists)
		other.changes(1)
	}, []string{"soon: true", "left: true", "changed: [/a]"}},

	{"a session is tried for as long as it takes", func(v *visit, _ *client) {
		v.cut(true)
		c := &client{Session: v.env.ZooKeeper.Open(v.servers, longest), visit: v}
		early := c.submit(create("/a", ""))
		for range 3 {
			v.tell("a cause: %v", c.becomes(env.SessionDisconnected).Err != nil)
		}
		v.cut(false)
		c.becomes(env.SessionConnected)
		acknowledged := c.settle(early)
		v.tell("true to its word: %v", c.get("/a").Exists || !acknowledged)
	}, []string{"a cause: true", "a cause: true", "a cause: true", "true to its word: true"}},

	{"a write that loses its connection happens whole or not at all, and once", func(v *visit, c *client) {
		c.write(create("/a", ""), create("/b", ""), ephemeral("/e"))
		for round := range 8 {
			before := c.get("/a").Version
			token := c.submit(set("/a", ""), set("/b", ""))
			v.sleep(time.Duration(round*round) * 50 * time.Microsecond)
			c.outage(0)
			acknowledged := c.settle(token)
			same := c.becomes(env.SessionConnected).ID == c.id
			c.catchUp()
			a, b := c.get("/a").Version, c.get("/b").Version
			if !same || a != b || a != before+1 && (acknowledged || a != before) {
				v.tell("the same session %v, acknowledged %v: from %d to %d and %d", same, acknowledged, before, a, b)
			}
			v.inbox = nil // of attempts that failed
		}
		c.show("/e")
	}, []string{`/e is "" at version 0`}},

	{"a watch outlives a lost connection, and tells what it has missed", func(v *visit, c *client) {
		c.write(create("/later", ""), create("/list", ""), create("/quiet", ""))
		brief := v.open(shortest)
		brief.write(ephemeral("/list/e"))
		c.catchUp()
		c.read(watchData("/later"), watchData("/unborn"), watchData("/quiet"), watchChildren("/list"), watchData("/list/e"))
		v.cut(true)
		c.becomes(env.SessionDisconnected)
		waiting := c.submit(set("", "")) // its answer is newer than what was missed
		v.sleep(3 * shortest)
		v.cut(false)
		c.becomes(env.SessionConnected)
		c.settle(waiting)
		c.changes(2)
		c.write(set("/later", ""), create("/unborn", ""))
		c.changes(2)
	}, []string{"changed: [/list /list/e]", "changed: [/later /unborn]"}},

	{"only a server tells of an expiry, and the session has no successor", func(v *visit, c *client) {
		brief := v.open(shortest)
		brief.write(ephemeral("/a"))
		v.cut(true)
		brief.becomes(env.SessionDisconnected)
		v.sleep(3 * shortest)
		brief.submit(create("/queued", ""))
		v.tell("ended in the dark: %d", len(v.ended))
		v.cut(false)
		brief.becomes(env.SessionEnded)
		brief.submit(create("/late", ""))
		c.becomes(env.SessionConnected)
		v.sleep(shortest)
		c.catchUp()
		c.show("/a", "/queued", "/late")
	}, []string{"ended in the dark: 0", "/a is missing", "/queued is missing", "/late is missing"}},
}
