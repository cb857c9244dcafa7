package clustertest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"odradek/node/config"
	"odradek/realio/cluster"
)

// patience bounds every wait for the cluster. Only a failing test waits it out.
const patience = time.Minute

// quick spares a test the waits that suit production.
var quick = []string{
	"group.initial.rebalance.delay.ms=0",
	"broker.session.timeout.ms=2000",
	"broker.heartbeat.interval.ms=200",
}

// Start returns a cluster that serves until the test ends. Each setting is a
// key=value of server.properties, for every node. A node that halts by itself
// fails the test, and a test that fails shows the end of the nodes' log.
func Start(t testing.TB, nodes int, settings ...string) *Cluster {
	t.Helper()
	c, log := &Cluster{t: t}, new(tail)
	defaults, err := parse(quick)
	c.must(err)
	overrides, err := parse(settings)
	c.must(err)
	options := cluster.Options{Nodes: nodes, Dir: c.tempDir(), Overrides: append(defaults, overrides...), Log: slog.New(slog.NewTextHandler(log, nil))}
	t.Cleanup(func() {
		if c.nodes != nil {
			if err := c.nodes.Close(); err != nil {
				t.Errorf("clustertest: %v", err)
			}
		}
		if text := log.String(); t.Failed() && text != "" {
			t.Logf("the cluster's log:\n%s", text)
		}
	})
	c.await(func(ctx context.Context) (err error) {
		c.nodes, err = cluster.Start(ctx, options)
		return err
	})
	return c
}

// parse refuses an unknown key, as nobody would read the warning of a test that passes.
func parse(settings []string) (properties []config.Property, err error) {
	for i, setting := range settings {
		origin := fmt.Sprint("setting ", i+1)
		key, value, ok := strings.Cut(setting, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("%s is not key=value", origin)
		}
		if config.Nearest(key) != key {
			return nil, fmt.Errorf("%s: %q is %s", origin, key, config.WhyIdle(key))
		}
		properties = append(properties, config.Property{Key: key, Value: value, Origin: origin})
	}
	return properties, nil
}

// tempDir is the test's own, unless the test's name has put into that what log.dirs cannot hold.
func (c *Cluster) tempDir() string {
	c.t.Helper()
	if !strings.ContainsAny(c.t.Name(), ",$") {
		return c.t.TempDir()
	}
	dir, err := os.MkdirTemp("", "clustertest")
	c.must(err)
	c.t.Cleanup(func() { c.must(os.RemoveAll(dir)) })
	return dir
}
