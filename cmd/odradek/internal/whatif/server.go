package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/multierr"

	"odradek/node/config"
)

const (
	factorKey  = "default.replication.factor"
	minISRKey  = "min.insync.replicas"
	uncleanKey = "unclean.leader.election.enable"
	flushKey   = "log.flush.interval.messages"
	rackKey    = "broker.rack"
	zooKey     = "zookeeper.connect"
	rolesKey   = "process.roles"
	votersKey  = "controller.quorum.voters"
	serversKey = "controller.quorum.bootstrap.servers"
)

var serverReasons = []reason{
	{"each simulated node has its own id, addresses and disk", `node.id broker.id listeners advertised.listeners listener.security.protocol.map
		controller.listener.names inter.broker.listener.name log.dir log.dirs metadata.log.dir`},
	{"security is not simulated", "ssl. sasl. security. authorizer.class.name listener.name. super.users allow.everyone.if.no.acl.found zookeeper.ssl. zookeeper.set.acl"},
}

// These are in effect on a node, but not in a trial.
var idleReasons = []reason{
	{"they size a real machine's threads and sockets", "num.io.threads num.network.threads socket.send.buffer.bytes socket.receive.buffer.bytes"},
	{"they remove records on purpose", "log.retention. log.cleanup.policy log.cleaner."},
	{"the workload has no groups or transactions", "group. offsets. offset. transaction. transactional."},
	{"the workload makes one topic, with a partition for each broker", "num.partitions auto.create.topics.enable delete.topic.enable"},
}

// A cluster is what server.properties makes of the simulated nodes.
type cluster struct {
	settings []config.Property // for the plan, in canonical form
	loaded   *config.Server

	zooKeepers, voters int
	dedicated          bool // the voters are no brokers
	rackAware          bool
}

func (u *subject) readServer() error {
	given := lastOfEach(u.Server)
	if p := lookUp(given, acksKey); p.Key != "" {
		return fmt.Errorf("%s: %s is a setting of the producer; give it with --producer or --producer-property", p.Origin, acksKey)
	}
	if len(given) > 0 && !slices.ContainsFunc(given, func(p config.Property) bool { return !strings.HasPrefix(config.WhyIdle(p.Key), "unknown") }) {
		return fmt.Errorf("%s: %.80q is no setting of a broker, nor is any other key; give a server.properties, with lines such as %s=2", given[0].Origin, given[0].Key, minISRKey)
	}
	u.zooKeepers = quorumOf(lookUp(given, zooKey))
	var kept []config.Property
	for _, p := range given {
		why := cmp.Or(reasonFor(serverReasons, p.Key), config.WhyIdle(p.Key), reasonFor(idleReasons, p.Key), u.otherStore(p.Key))
		switch {
		case why != "":
			u.skipped.add("server", why, p.Key)
		case !slices.Contains([]string{rackKey, zooKey, rolesKey, votersKey, serversKey}, p.Key): // which shape the cluster instead
			kept = append(kept, p)
		}
	}
	var err error
	if u.loaded, _, err = config.Load(config.Host{Cores: 1}, kept); err != nil {
		return errors.Join(multierr.Errors(err)...)
	}
	for _, entry := range u.loaded.Describe() {
		if p := lookUp(kept, entry.Name); p.Key != "" && p.Key != factorKey && entry.Value != nil {
			u.settings = append(u.settings, config.Property{Key: p.Key, Value: *entry.Value})
		}
	}
	u.rackAware = strings.TrimSpace(lookUp(given, rackKey).Value) != ""
	return errors.Join(u.chooseFactor(lookUp(given, factorKey)), u.chooseControllers(given))
}

// otherStore says why a key does nothing with the metadata store that is in use, if it does not.
func (c *cluster) otherStore(key string) string {
	switch {
	case c.zooKeepers == 0 && strings.HasPrefix(key, "zookeeper."):
		return "unused without " + zooKey
	case c.zooKeepers > 0 && (key == "broker.session.timeout.ms" || key == "controller.quorum.election.timeout.ms" || strings.HasPrefix(key, "metadata.log.")):
		return "unused with ZooKeeper"
	}
	return ""
}

// quorumOf counts the servers in a list, down to the next size that a quorum has. A fourth adds nothing to three.
func quorumOf(list config.Property) int {
	servers, _, _ := strings.Cut(list.Value, "/")
	count := min(len(strings.Fields(strings.ReplaceAll(servers, ",", " "))), 5)
	return max(count-1+count%2, 0)
}

func (u *subject) chooseFactor(given config.Property) error {
	origin := "--replication-factor"
	switch {
	case u.Factor != 0 && given.Key != "":
		u.skipped.add("server", "--replication-factor is given", factorKey)
	case given.Key != "":
		u.Factor, origin = int(u.loaded.DefaultReplicationFactor), given.Origin+": "+factorKey
	case u.Factor == 0:
		u.Factor = min(u.Brokers, 3)
	}
	if u.Factor < 1 || u.Factor > u.Brokers {
		return fmt.Errorf("%s is %d, but must be from 1 to --brokers, which is %d", origin, u.Factor, u.Brokers)
	}
	return nil
}

func (u *subject) chooseControllers(given []config.Property) error {
	roles := lookUp(given, rolesKey)
	listed := cmp.Or(quorumOf(lookUp(given, votersKey)), quorumOf(lookUp(given, serversKey)))
	named := strings.Fields(strings.ReplaceAll(strings.ToLower(roles.Value), ",", " "))
	switch {
	case slices.ContainsFunc(named, func(role string) bool { return role != "broker" && role != "controller" }):
		return fmt.Errorf("%s: %s: %q is not broker, or broker,controller", roles.Origin, rolesKey, roles.Value)
	case u.zooKeepers > 0 && (len(named) > 0 || listed > 0):
		return fmt.Errorf("%s: %s is set, and so are the roles or the voters of a cluster on Raft; remove one of the two", lookUp(given, zooKey).Origin, zooKey)
	case u.zooKeepers > 0:
		return nil
	case len(named) > 0 && !slices.Contains(named, "broker"):
		return fmt.Errorf("%s: %s: this is the file of a controller; give that of a broker", roles.Origin, rolesKey)
	}
	u.dedicated = len(named) > 0 && !slices.Contains(named, "controller")
	u.voters = cmp.Or(listed, 3)
	if !u.dedicated && u.voters > u.Brokers {
		u.voters = u.Brokers - 1 + u.Brokers%2
	}
	if u.nodes() > MaxNodes {
		return fmt.Errorf("%s: %d brokers and %d controllers of their own are more than the %d nodes that whatif runs; give --brokers %d",
			roles.Origin, u.Brokers, u.voters, MaxNodes, MaxNodes-u.voters)
	}
	return nil
}

func (u *subject) nodes() int {
	if u.dedicated {
		return u.Brokers + u.voters
	}
	return u.Brokers
}

// value is that of a broker setting, given or not.
func (c *cluster) value(key string) string {
	entries := c.loaded.Describe()
	return *entries[slices.IndexFunc(entries, func(e config.Entry) bool { return e.Name == key })].Value
}

func (u *subject) describeCluster() string {
	text := plural(u.Brokers, "broker") + " in " + plural(u.Racks, "rack")
	if u.Racks > 1 && !u.rackAware {
		text += " (" + rackKey + " is not set)"
	}
	switch {
	case u.zooKeepers > 0:
		return text + ", on " + plural(u.zooKeepers, "ZooKeeper server")
	case u.dedicated:
		return text + ", and " + plural(u.voters, "separate controller")
	}
	return fmt.Sprintf("%s, %d of them in the controllers' quorum", text, u.voters)
}

func (u *subject) describeTopic() string {
	text := fmt.Sprintf("replication factor %d, %s=%s, %s=%s", u.Factor, minISRKey, u.value(minISRKey), uncleanKey, u.value(uncleanKey))
	if flush := lookUp(u.settings, flushKey); flush.Key != "" {
		text += ", " + flushKey + "=" + flush.Value
	}
	return text
}
