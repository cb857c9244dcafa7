package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"go.uber.org/multierr"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/realio/internal/fault"
)

// Options says which cluster to start.
type Options struct {
	// Nodes is how many there are, at least 1.
	Nodes int
	// FirstPort is node 1's port for clients, which the others' follow. Zero takes free ones.
	FirstPort int
	// FirstHTTPPort is the same for HTTP, where each node serves the schema registry.
	FirstHTTPPort int
	// Dir gets a directory for each node. If it has them, the cluster starts on their data.
	Dir string
	// Overrides are settings of every node. Those that tell nodes apart are refused.
	Overrides []config.Property
	// Log gets what the nodes log. Nil discards it.
	Log *slog.Logger
}

// A Cluster is running nodes. Call the methods that start, stop, strike or await them from one goroutine at a time.
type Cluster struct {
	nodes    []*node
	network  fault.Network
	failed   chan struct{}
	failOnce sync.Once
}

// Start returns once every node serves and knows all the others. The context
// bounds only that wait. A port that is taken gives [env.ErrAddressInUse].
func Start(ctx context.Context, o Options) (*Cluster, error) {
	if o.Nodes < 1 || o.Dir == "" {
		return nil, errors.New("a cluster needs at least one node, and a directory")
	}
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	for attempt := 1; ; attempt++ {
		nodes, err := plan(o)
		if err != nil {
			return nil, err
		}
		// A port that was free a moment ago may be another's by now, or still be
		// held by a child that this process has just forked.
		if c, err := launch(ctx, nodes); !errors.Is(err, env.ErrAddressInUse) || attempt == maxAttempts {
			return c, err
		}
	}
}

const maxAttempts = 5

func launch(ctx context.Context, nodes []*node) (*Cluster, error) {
	c := &Cluster{nodes: nodes, failed: make(chan struct{})}
	for _, n := range nodes {
		c.network.Add(n.id, n.address, n.voter)
	}
	for _, n := range nodes {
		c.run(n, 1)
	}
	if err := c.await(ctx); err != nil {
		return nil, cmp.Or(c.Close(), err)
	}
	return c, nil
}

// Addresses returns each node's host:port for clients, node 1's first.
func (c *Cluster) Addresses() []string {
	addresses := make([]string, len(c.nodes))
	for i, n := range c.nodes {
		addresses[i] = n.address
	}
	return addresses
}

// Bootstrap is the addresses as a value of bootstrap.servers.
func (c *Cluster) Bootstrap() string { return strings.Join(c.Addresses(), ",") }

// URLs returns where each node speaks HTTP, node 1's first.
func (c *Cluster) URLs() []string {
	urls := make([]string, len(c.nodes))
	for i, n := range c.nodes {
		urls[i] = "http://" + config.JoinAddress(n.settings.HTTP.Host, n.settings.HTTP.Port)
	}
	return urls
}

// Registry is the URLs as a value of schema.registry.url.
func (c *Cluster) Registry() string { return strings.Join(c.URLs(), ",") }

// Failed is closed when a node has halted by itself. [Cluster.Close] then says why.
func (c *Cluster) Failed() <-chan struct{} { return c.failed }

// StopNode shuts one node down. Unless controlled.shutdown.enable is overridden
// it hands nothing over first, so the others see it die.
func (c *Cluster) StopNode(id int) error {
	n, err := c.node(id)
	if err != nil {
		return err
	}
	return n.end()
}

// StartNode starts a stopped node again, and waits as [Start] does for those that
// run and are neither paused nor isolated.
func (c *Cluster) StartNode(ctx context.Context, id int) error {
	if id < 1 || id > len(c.nodes) || c.nodes[id-1].stop != nil {
		return fmt.Errorf("there is no stopped node %d", id)
	}
	c.run(c.nodes[id-1], maxAttempts)
	return c.await(ctx)
}

// Close shuts all nodes down together, paused and isolated ones too, and leaves their directories.
func (c *Cluster) Close() (err error) {
	c.Heal()
	for _, n := range c.nodes {
		n.beginToStop()
	}
	for _, n := range c.nodes {
		err = multierr.Append(err, n.end())
	}
	return err
}
