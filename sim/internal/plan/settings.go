package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"odradek/node/config"
)

const port = "9092"

// HostName is the name of a node's host.
func HostName(id int) string { return "node" + strconv.Itoa(id) }

// Bootstrap is the address of every node.
func (p *Plan) Bootstrap() (addresses []string) {
	for i := range p.Nodes {
		addresses = append(addresses, HostName(i+1)+":"+port)
	}
	return addresses
}

// Config returns a node's settings.
func (p *Plan) Config(id int) (*config.Server, error) {
	node := p.Nodes[id-1]
	var dirs []string
	for i := range node.Dirs {
		dirs = append(dirs, "/disk"+strconv.Itoa(i+1)+"/data")
	}
	fixed := []config.Property{
		{Key: "node.id", Value: strconv.Itoa(id)},
		{Key: "listeners", Value: "PLAINTEXT://:" + port},
		{Key: "log.dirs", Value: strings.Join(dirs, ",")},
		{Key: "num.io.threads", Value: strconv.Itoa(node.Shards)},
		// Old versions of Metadata cannot opt out, and would create topics without their settings.
		{Key: "auto.create.topics.enable", Value: "false"},
	}
	for _, s := range p.Settings {
		if s.Key == "log.dir" || s.Key == "broker.id" || slices.ContainsFunc(fixed, func(f config.Property) bool { return f.Key == s.Key }) {
			return nil, fmt.Errorf("%s: the simulator sets %s itself; the directive node takes shards and dirs", s.Origin, s.Key)
		}
	}
	settings, _, err := config.Load(config.Host{Cores: node.Shards, Name: HostName(id)}, slices.Concat(p.Settings, fixed))
	return settings, err
}

// Durable reports whether a topic promises that a power cut loses nothing acknowledged.
func (p *Plan) Durable(topic string) bool {
	messages := ""
	for _, s := range p.Settings {
		if s.Key == "log.flush.interval.messages" {
			messages = s.Value
		}
	}
	if own, ok := p.Topic(topic).Settings["flush.messages"]; ok {
		messages = own
	}
	return messages == "1"
}

// Topic returns the topic with a name, or the zero Topic.
func (p *Plan) Topic(name string) Topic {
	if i := slices.IndexFunc(p.Topics, func(t Topic) bool { return t.Name == name }); i >= 0 {
		return p.Topics[i]
	}
	return Topic{}
}
