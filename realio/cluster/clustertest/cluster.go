package clustertest

import (
	"context"
	"testing"

	"odradek/realio/cluster"
)

// A Cluster is the nodes of one test. A method that cannot do its job ends that
// test, so call those that strike or wait from the test's own goroutine.
type Cluster struct {
	t     testing.TB
	nodes *cluster.Cluster
}

// Addresses returns each node's host:port for clients, node 1's first. They outlast restarts.
func (c *Cluster) Addresses() []string { return c.nodes.Addresses() }

// Bootstrap is the addresses as a value of bootstrap.servers.
func (c *Cluster) Bootstrap() string { return c.nodes.Bootstrap() }

// URLs returns where each node speaks HTTP, node 1's first.
func (c *Cluster) URLs() []string { return c.nodes.URLs() }

// Registry is the URLs as a value of schema.registry.url.
func (c *Cluster) Registry() string { return c.nodes.Registry() }

// Kill ends a node as kill -9 does.
func (c *Cluster) Kill(id int) {
	c.t.Helper()
	c.must(c.nodes.Kill(id))
}

// Stop shuts a node down cleanly.
func (c *Cluster) Stop(id int) {
	c.t.Helper()
	c.must(c.nodes.StopNode(id))
}

// Restart starts a node on its data, after a kill if it still runs, and waits until
// it serves. That needs most of the voters, so name together the nodes that make them up.
func (c *Cluster) Restart(ids ...int) {
	c.t.Helper()
	c.await(func(ctx context.Context) error { return c.nodes.RestartAll(ctx, ids...) })
}

// Pause freezes a node as a long garbage collection does, until [Cluster.Resume].
func (c *Cluster) Pause(id int) {
	c.t.Helper()
	c.must(c.nodes.Pause(id))
}

// Resume lets a paused node go on.
func (c *Cluster) Resume(id int) {
	c.t.Helper()
	c.must(c.nodes.Resume(id))
}

// Isolate leaves these nodes only each other and the clients, until [Cluster.Heal].
func (c *Cluster) Isolate(ids ...int) {
	c.t.Helper()
	c.must(c.nodes.Isolate(ids...))
}

// Heal ends every isolation.
func (c *Cluster) Heal() { c.nodes.Heal() }

// Settle waits until exactly the nodes that are well are brokers and in sync. That needs most of the voters.
func (c *Cluster) Settle() {
	c.t.Helper()
	c.await(c.nodes.Settle)
}

// await does not use the test's context, which has ended by the time of its cleanups.
func (c *Cluster) await(wait func(context.Context) error) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	c.must(wait(ctx))
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("clustertest: %v", err)
	}
}
