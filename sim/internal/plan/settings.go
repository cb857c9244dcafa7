package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"odradek/node/config"
)

// The ports of every node.
const (
	ClientPortNumber     = 9092
	ControllerPortNumber = 9093
)

// HostName is the name of a node's host.
func (p *Plan) HostName(id int32) string { return p.Label("node" + strconv.Itoa(int(id))) }

// Address is where clients find a broker.
func (p *Plan) Address(id int32) string { return p.HostName(id) + ":" + strconv.Itoa(ClientPortNumber) }

// Brokers lists the nodes that hold replicas.
func (p *Plan) Brokers() []int32 { return p.nodesBut(ControllerOnly) }

// Voters lists the nodes of the metadata quorum, which a cluster on ZooKeeper lacks.
func (p *Plan) Voters() []int32 {
	if p.OnZooKeeper() {
		return nil
	}
	return p.Contenders()
}

// Contenders lists the nodes that may be the controller.
func (p *Plan) Contenders() []int32 { return p.nodesBut(BrokerOnly) }

func (p *Plan) nodesBut(roles Roles) (ids []int32) {
	for i, n := range p.Nodes {
		if n.Roles != roles {
			ids = append(ids, int32(i+1))
		}
	}
	return ids
}

// Config returns a node's settings.
func (p *Plan) Config(id int32) (*config.Server, error) {
	settings, _, err := p.load(id)
	return settings, err
}

// FillsDisks reports whether some step needs disks that have a size.
func (p *Plan) FillsDisks() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Kind == FillDisk })
}

func (p *Plan) load(id int32) (*config.Server, []config.Notice, error) {
	node := p.Nodes[id-1]
	var dirs []string
	for i := range node.Dirs {
		dirs = append(dirs, "/disk"+strconv.Itoa(i+1)+"/data")
	}
	fixed := append(slices.Concat(p.wiring(node), p.Security.wiring()),
		config.Property{Key: "node.id", Value: strconv.Itoa(int(id))},
		config.Property{Key: "log.dirs", Value: strings.Join(dirs, ",")},
		config.Property{Key: "num.io.threads", Value: strconv.Itoa(node.Shards)},
		// Old versions of Metadata cannot opt out, and would create topics without their settings.
		config.Property{Key: "auto.create.topics.enable", Value: "false"})
	if node.Rack != "" {
		fixed = append(fixed, config.Property{Key: "broker.rack", Value: node.Rack})
	}
	for _, s := range p.Settings {
		if s.Key == "log.dir" || s.Key == "broker.id" || s.Key == "zookeeper.connect" || slices.ContainsFunc(fixed, func(f config.Property) bool { return f.Key == s.Key }) {
			return nil, nil, fmt.Errorf("%s: the simulator sets %s itself; what differs between nodes is the directive node's to say", s.Origin, s.Key)
		}
	}
	// A member's default session is shorter than Kafka allows. The plan's own settings come later, and win.
	var lenient []config.Property
	if len(p.Members)+len(p.Streamers) > 0 {
		lenient = []config.Property{{Key: "group.min.session.timeout.ms", Value: "100"}}
	}
	if len(p.Authors) > 0 {
		lenient = append(lenient, config.Property{Key: httpKey, Value: ":8081"})
	}
	if p.FillsDisks() { // disks are kept in memory, and their ballast too
		lenient = append(lenient, config.Property{Key: "log.dir.reserve.bytes", Value: "4194304"})
	}
	return config.Load(config.Host{Cores: node.Shards, Name: p.HostName(id)}, slices.Concat(lenient, p.Settings, fixed))
}

// wiring is the settings that join a node to the others. A lone node needs none but its listener.
func (p *Plan) wiring(node Node) []config.Property {
	if p.OnZooKeeper() {
		return p.zooKeeperWiring()
	}
	var listeners, voters []string
	if node.Roles != ControllerOnly {
		listeners = append(listeners, "PLAINTEXT://:"+strconv.Itoa(ClientPortNumber))
	}
	if len(p.Nodes) == 1 {
		return []config.Property{{Key: "listeners", Value: listeners[0]}}
	}
	if node.Roles != BrokerOnly {
		listeners = append(listeners, "CONTROLLER://:"+strconv.Itoa(ControllerPortNumber))
	}
	for _, id := range p.Voters() {
		voter := p.HostName(id) + ":" + strconv.Itoa(ControllerPortNumber)
		if p.Quorum == byVoters {
			voter = strconv.Itoa(int(id)) + "@" + voter
		}
		voters = append(voters, voter)
	}
	return []config.Property{
		{Key: "process.roles", Value: string(node.Roles)},
		{Key: "listeners", Value: strings.Join(listeners, ",")},
		{Key: "controller.listener.names", Value: "CONTROLLER"},
		{Key: "controller.quorum." + p.Quorum, Value: strings.Join(voters, ",")},
	}
}

// Durable reports whether a topic promises that a power cut loses nothing acknowledged.
func (p *Plan) Durable(topic string) bool {
	return topic == SchemasTopic || p.topicSetting(topic, "flush.messages", "log.flush.interval.messages") == "1"
}

// ElectsUncleanly reports whether a topic would rather lose records than wait for a replica that has them.
func (p *Plan) ElectsUncleanly(topic string) bool {
	const key = "unclean.leader.election.enable"
	return topic != SchemasTopic && p.topicSetting(topic, key, key) == "true"
}

func (p *Plan) topicSetting(topic, key, brokerKey string) (value string) {
	if own, ok := p.Topic(topic).Settings[key]; ok {
		return own
	}
	for _, s := range p.Settings {
		if s.Key == brokerKey {
			value = s.Value
		}
	}
	return value
}

// Topic returns the topic or the copy with a name, or the zero Topic.
func (p *Plan) Topic(name string) Topic {
	if i := slices.IndexFunc(p.Topics, func(t Topic) bool { return t.Name == name }); i >= 0 {
		return p.Topics[i]
	}
	return p.Copy(name).Topic
}
