package config

import (
	"strconv"
	"strings"
)

const oneNode = "this release runs one node, as broker and controller at once"

// refuseClusters stops a file that was written for what this release is not.
// Ignoring it would make each node of a cluster the head of its own, or open to
// everyone a broker that was meant to be guarded.
func (l *loader) refuseClusters() {
	if roles := l.get.list("process.roles"); len(roles) == 1 {
		l.fail("process.roles", "is only %s, but %s: set broker,controller", roles[0], oneNode)
	}
	if l.server.given["zookeeper.connect"] != "" {
		l.fail("zookeeper.connect", "this release keeps its metadata itself and cannot use ZooKeeper: remove the key")
	}
	if l.get.text("authorizer.class.name") != "" {
		l.fail("authorizer.class.name", "this release has no authorizer, and would let every client do everything: remove the key to accept that")
	}
	l.checkVoters()
	l.checkBootstrapControllers()
}

func (l *loader) checkVoters() {
	const key = "controller.quorum.voters"
	voters := l.get.list(key)
	if len(voters) > 1 {
		l.fail(key, "names %d voters, but %s", len(voters), oneNode)
		return
	}
	for _, voter := range voters {
		id, address, _ := strings.Cut(voter, "@")
		number, err := strconv.Atoi(id)
		if _, _, ok := splitAddress(address); !ok || err != nil {
			l.fail(key, "%s is not id@host:port", quote(voter))
		} else if l.sound("node.id", "broker.id") && number != l.get.integer("node.id") {
			l.fail(key, "the voter is node %d and this is node %s, but %s", number, l.get("node.id"), oneNode)
		}
	}
}

func (l *loader) checkBootstrapControllers() {
	const key = "controller.quorum.bootstrap.servers"
	controllers := l.get.list(key)
	if len(controllers) > 1 {
		l.fail(key, "names %d controllers, but %s", len(controllers), oneNode)
		return
	}
	for _, address := range controllers {
		if _, _, ok := splitAddress(address); !ok {
			l.fail(key, "%s is not host:port", quote(address))
		}
	}
}
