package rig

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Layout describes a cluster. Odradek and Apache Kafka get the same properties from it.
type Layout struct {
	// Brokers have the ids from 1 on, and each a rack of its own: rack-1 and so on.
	Brokers int
	// Controllers are nodes of their own, with the next ids. With none, every broker is one.
	Controllers int
	// Bootstrap lists the voters by address alone. Apache Kafka would need another format for that.
	Bootstrap bool
	// Ensemble takes the place of controllers. Its tree is then the cluster's below Chroot.
	Ensemble *Ensemble
	Chroot   string
	// Protocol is that of all listeners, and the name of the brokers'. By default it is PLAINTEXT,
	// and with any other the methods that ask the nodes something cannot get in.
	Protocol string
	// Properties, each key=value, win over the rig's.
	Properties []string

	Kafka bool
	JVM   []string // as for NewKafka
}

// A Cluster is processes that know each other.
type Cluster struct {
	Nodes                []*Broker // by id
	Brokers, Controllers []*Broker
	layout               Layout
}

// Alone makes a cluster of a node from [NewNode] or [NewKafka].
func Alone(b *Broker) *Cluster {
	return &Cluster{Nodes: []*Broker{b}, Brokers: []*Broker{b}, Controllers: []*Broker{b}}
}

// NewCluster prepares a cluster in dir.
func NewCluster(dir string, layout Layout) (*Cluster, error) {
	c := &Cluster{layout: layout}
	for id := 1; id <= layout.Brokers+layout.Controllers; id++ {
		b, err := newBroker(filepath.Join(dir, fmt.Sprint("node-", id)), int32(id))
		if err != nil {
			return nil, err
		}
		c.Nodes = append(c.Nodes, b)
	}
	c.Brokers, c.Controllers = c.Nodes[:layout.Brokers], c.Nodes[layout.Brokers:]
	if layout.Controllers == 0 {
		c.Controllers = c.Nodes
	}
	return c, atOnce(c.Nodes, func(b *Broker) error { return c.prepare(b, b) })
}

// Twin prepares, in dir, a second node with the id and the roles of one of the
// cluster's, and addresses and data of its own.
func (c *Cluster) Twin(dir string, of *Broker) (*Broker, error) {
	b, err := newBroker(dir, of.ID)
	if err != nil {
		return nil, err
	}
	return b, c.prepare(b, of)
}

func (c *Cluster) prepare(b, rolesOf *Broker) error {
	var roles, listeners, voters, properties []string
	listener := cmp.Or(c.layout.Protocol, "PLAINTEXT") + "://" + b.Address
	if p := c.layout.Protocol; p != "" {
		properties = []string{"inter.broker.listener.name=" + p, fmt.Sprintf("listener.security.protocol.map=%s:%[1]s,CONTROLLER:%[1]s", p)}
	}
	if e := c.layout.Ensemble; e != nil {
		return b.beOdradek(slices.Concat(properties, []string{
			"zookeeper.connect=" + e.Addresses() + c.layout.Chroot, "listeners=" + listener, "broker.rack=" + b.Rack(),
		}, c.layout.Properties))
	}
	if slices.Contains(c.Brokers, rolesOf) {
		roles, listeners = append(roles, "broker"), append(listeners, listener)
		properties = append(properties, "broker.rack="+b.Rack())
	}
	if slices.Contains(c.Controllers, rolesOf) {
		roles, listeners = append(roles, "controller"), append(listeners, "CONTROLLER://"+b.ControllerAddress)
	}
	key := "controller.quorum.voters="
	for _, voter := range c.Controllers {
		if c.layout.Bootstrap {
			key, voters = "controller.quorum.bootstrap.servers=", append(voters, voter.ControllerAddress)
		} else {
			voters = append(voters, fmt.Sprintf("%d@%s", voter.ID, voter.ControllerAddress))
		}
	}
	properties = slices.Concat(properties, []string{
		"process.roles=" + strings.Join(roles, ","),
		"listeners=" + strings.Join(listeners, ","),
		"controller.listener.names=CONTROLLER",
		key + strings.Join(voters, ","),
	}, c.layout.Properties)
	if c.layout.Kafka {
		return b.beKafka(c.layout.JVM, properties)
	}
	return b.beOdradek(properties)
}

// HasQuorum is false on ZooKeeper.
func (c *Cluster) HasQuorum() bool { return c.layout.Ensemble == nil }

// Rack is the broker.rack of a cluster's broker.
func (b *Broker) Rack() string { return fmt.Sprint("rack-", b.ID) }

// Addresses is the brokers' list for a client's bootstrap.servers.
func (c *Cluster) Addresses() string { return addressesOf(c.Brokers) }

func addressesOf(nodes []*Broker) string {
	var addresses []string
	for _, b := range nodes {
		addresses = append(addresses, b.Address)
	}
	return strings.Join(addresses, ",")
}

// Launch runs the nodes that do not run, and waits for nothing.
func (c *Cluster) Launch() error { return launch(c.Nodes) }

func launch(nodes []*Broker) error {
	for _, b := range nodes {
		if b.process == nil {
			if err := b.Launch(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Start is Launch, and returns when every node serves. Until then the quorum may list a voter that was wiped as caught up.
func (c *Cluster) Start() error {
	if err := c.Launch(); err != nil {
		return err
	}
	return atOnce(c.Nodes, (*Broker).AwaitServing)
}

// Stop is [Broker.Stop] for all brokers together, and then for the other nodes.
func (c *Cluster) Stop() error {
	return errors.Join(atOnce(c.Brokers, (*Broker).Stop), atOnce(c.Controllers, (*Broker).Stop))
}

// Kill is kill -9 of all nodes. They are paused first, so that none sees another die.
func (c *Cluster) Kill() {
	for _, b := range c.Nodes {
		if b.process != nil {
			b.Pause()
		}
	}
	for _, b := range c.Nodes {
		b.Kill()
	}
}

func atOnce(nodes []*Broker, do func(*Broker) error) error {
	var group sync.WaitGroup
	errs := make([]error, len(nodes))
	for i, b := range nodes {
		group.Go(func() { errs[i] = do(b) })
	}
	group.Wait()
	return errors.Join(errs...)
}
