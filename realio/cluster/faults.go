package cluster

import (
	"context"
	"fmt"
	"slices"
)

// Kill ends a node as kill -9 does, even a paused one. It hands nothing over,
// and writes and syncs nothing more. What it had written stays, as it would in
// the page cache. Kill returns when its ports and its directory are free.
func (c *Cluster) Kill(id int) error {
	n, err := c.running(id)
	if err != nil {
		return err
	}
	n.process.Kill()
	return n.end()
}

// Restart is [Cluster.StartNode], after a [Cluster.Kill] if the node still runs.
func (c *Cluster) Restart(ctx context.Context, id int) error { return c.RestartAll(ctx, id) }

// RestartAll is [Cluster.Restart] for nodes that are to be down together, or that
// must come back together because none can serve without most of the voters.
func (c *Cluster) RestartAll(ctx context.Context, ids ...int) error {
	if err := c.check("restart", ids); err != nil {
		return err
	}
	for _, id := range ids {
		if _, err := c.running(id); err == nil {
			if err := c.Kill(id); err != nil {
				return err
			}
		}
	}
	for _, n := range c.nodes {
		if slices.Contains(ids, n.id) {
			c.run(n, maxAttempts)
		}
	}
	return c.await(ctx)
}

// Pause freezes a node as a long garbage collection does. Its clock runs on, and
// its sockets take connections and bytes, but it does nothing until [Cluster.Resume].
func (c *Cluster) Pause(id int) error {
	n, err := c.running(id)
	if err == nil {
		n.process.Pause()
	}
	return err
}

// Resume lets a node go on from where it was paused. It does nothing to one that is not.
func (c *Cluster) Resume(id int) error {
	n, err := c.running(id)
	if err == nil {
		n.process.Resume()
	}
	return err
}

// Isolate partitions the network until [Cluster.Heal]: these nodes reach each
// other, but no other node and no ZooKeeper, whether or not they restart.
// Connections across the partition fall silent, and none is refused or reset.
// Clients still reach every node, so they meet leaders that have been deposed.
func (c *Cluster) Isolate(ids ...int) error {
	if err := c.check("isolate", ids); err != nil {
		return err
	}
	c.network.Isolate(ids...)
	return nil
}

// Heal ends every partition. What was sent across one arrives now.
func (c *Cluster) Heal() { c.network.Heal() }

func (c *Cluster) check(purpose string, ids []int) error {
	if len(ids) == 0 {
		return fmt.Errorf("no node to %s was named", purpose)
	}
	for _, id := range ids {
		if _, err := c.node(id); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) node(id int) (*node, error) {
	if id < 1 || id > len(c.nodes) {
		return nil, fmt.Errorf("there is no node %d", id)
	}
	return c.nodes[id-1], nil
}

func (c *Cluster) running(id int) (*node, error) {
	n, err := c.node(id)
	if err == nil && n.stop == nil {
		return nil, fmt.Errorf("node %d does not run", id)
	}
	return n, err
}
