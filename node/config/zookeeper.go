package config

import (
	"path"
	"slices"
	"strings"
	"time"
)

const (
	connectKey           = "zookeeper.connect"
	zooKeeperSessionKey  = "zookeeper.session.timeout.ms"
	zooKeeperPatienceKey = "zookeeper.connection.timeout.ms"
	multiBytesKey        = "zookeeper.multi.max.bytes"
	zooKeeperPort        = 2181
)

// zooKeeperSettings are Kafka 3.9's, but for the last, which is Odradek's own.
var zooKeeperSettings = marked(inEffect,
	text(connectKey, null).unlisted().
		means("Keeps the metadata in ZooKeeper instead of Raft: host:port of each server, and then an optional /chroot."),
	integer(zooKeeperSessionKey, "18000").atLeast(1).unlisted().
		means("A broker that ZooKeeper has not heard from for this long is fenced. The server grants 2 to 20 of its ticks."),
	integer(zooKeeperPatienceKey, null).atLeast(1).unlisted().
		means("How long a starting node tries to reach ZooKeeper. By default the session timeout."),
	integer(multiBytesKey, "524288").between(1, 900_000).unlisted().
		means("A larger change is written to ZooKeeper in several parts. Keep it under the servers' jute.maxbuffer."),
)

// ZooKeeper is the settings of that metadata store.
type ZooKeeper struct {
	Servers []string // host:port
	Chroot  string   // empty, or a clean path that starts with a slash

	SessionTimeout    time.Duration // zookeeper.session.timeout.ms
	ConnectionTimeout time.Duration // zookeeper.connection.timeout.ms
	MultiBytes        int           // zookeeper.multi.max.bytes
}

// Used reports whether zookeeper.connect is set.
func (z *ZooKeeper) Used() bool { return len(z.Servers) > 0 }

// String is the form of zookeeper.connect.
func (z *ZooKeeper) String() string { return strings.Join(z.Servers, ",") + z.Chroot }

// Controls reports whether other nodes call the controller at this listener.
func (s *Server) Controls(l Listener) bool {
	return l.Controller || s.ZooKeeper.Used() && l.Name == s.Cluster.InterBrokerListener
}

func (l *loader) zooKeeper() {
	l.server.IsBroker = true
	z := &l.server.ZooKeeper
	z.SessionTimeout, z.MultiBytes = l.get.duration(zooKeeperSessionKey), l.get.integer(multiBytesKey)
	if z.ConnectionTimeout = z.SessionTimeout; l.get(zooKeeperPatienceKey) != null {
		z.ConnectionTimeout = l.get.duration(zooKeeperPatienceKey)
	}
	l.ensemble(l.get.text(connectKey))

	given := l.server.given
	for _, key := range []string{rolesKey, votersKey, bootstrapKey, controllersKey} {
		if given[key] != "" {
			l.fail(key, "is for a cluster on Raft, but %s is set (%s); remove one of the two", connectKey, l.origins[connectKey])
		}
	}
	for _, key := range []string{"zookeeper.set.acl", "zookeeper.ssl.client.enable"} {
		if strings.EqualFold(given[key], "true") {
			l.fail(key, "this release talks to ZooKeeper in plain text and leaves its znodes open to all: remove the key to accept that")
		}
	}
	if given["node.id"] == "" {
		l.warn("broker.id is not set, so it is %s: ids are not generated, and each broker needs its own", l.get("node.id"))
	}
	l.note("unused with ZooKeeper", slices.DeleteFunc([]string{
		"broker.session.timeout.ms", "controller.quorum.election.timeout.ms", "metadata.log.dir", "metadata.log.max.record.bytes.between.snapshots",
	}, func(key string) bool { return given[key] == "" }))
}

func (l *loader) ensemble(connect string) {
	z := &l.server.ZooKeeper
	servers, chroot, _ := strings.Cut(connect, "/")
	for _, item := range items(servers) {
		host, port, ok := splitAddress(item)
		if !ok && isName(item) {
			host, port, ok = item, zooKeeperPort, true
		}
		if !ok || host == "" || port == 0 {
			l.fail(connectKey, "%s is not host:port", quote(item))
			return
		}
		z.Servers = append(z.Servers, JoinAddress(host, port))
	}
	z.Chroot = strings.TrimSuffix("/"+chroot, "/")
	switch {
	case !z.Used():
		l.fail(connectKey, "names no server")
	case strings.Contains(chroot, ","):
		l.fail(connectKey, "has the chroot %s; write the chroot once, after the last server", quote(z.Chroot))
	case strings.ContainsFunc(chroot, func(c rune) bool { return c <= ' ' || c > '~' }):
		l.fail(connectKey, "the chroot %s has a space, or a character that is not ASCII", quote(z.Chroot))
	case z.Chroot != "" && (path.Clean(z.Chroot) != z.Chroot || z.Chroot == "/") || strings.HasPrefix(chroot+"/", "zookeeper/"):
		l.fail(connectKey, "ZooKeeper does not allow the path %s", quote(z.Chroot))
	}
}
