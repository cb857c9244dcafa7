package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Need skips a test whose peer is missing, or fails it when CI is set.
func Need(t testing.TB, peer Peer) {
	t.Helper()
	if err := peer.Missing(); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// Node returns an Odradek node that is not started yet. If it is running when
// the test ends it must stop cleanly, and its log is shown if the test failed.
func Node(t testing.TB, properties ...string) *Broker {
	t.Helper()
	b, err := NewNode(t.TempDir(), properties...)
	return adopt(t, b, err)
}

// StartNode is [Node], serving.
func StartNode(t testing.TB, properties ...string) *Broker {
	t.Helper()
	b := Node(t, properties...)
	Must(t, b.Start())
	return b
}

// StartKafka is [StartNode] for Apache Kafka.
func StartKafka(t testing.TB, properties ...string) *Broker {
	t.Helper()
	Need(t, ApacheKafka)
	b, err := NewKafka(t.TempDir(), nil, properties...)
	Must(t, adopt(t, b, err).Start())
	return b
}

// StartCluster returns a cluster that serves, and is treated at the end of the test as [Node] is.
func StartCluster(t testing.TB, layout Layout) *Cluster {
	t.Helper()
	if layout.Kafka {
		Need(t, ApacheKafka)
	}
	c, err := NewCluster(t.TempDir(), layout)
	Must(t, err)
	t.Cleanup(func() {
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
		for _, b := range c.Nodes {
			if t.Failed() {
				t.Logf("the log of node %d:\n%s", b.ID, b.Log())
			}
		}
	})
	Must(t, c.Start())
	return c
}

// StartEnsemble returns ZooKeeper servers that serve until the test ends.
func StartEnsemble(t testing.TB, servers int, properties ...string) *Ensemble {
	t.Helper()
	Need(t, ZooKeeper)
	e, err := NewEnsemble(t.TempDir(), servers, properties...)
	Must(t, err)
	t.Cleanup(e.Kill)
	Must(t, e.Start())
	return e
}

func adopt(t testing.TB, b *Broker, err error) *Broker {
	t.Helper()
	Must(t, err)
	t.Cleanup(func() {
		if err := b.Stop(); err != nil {
			t.Error(err)
		} else if t.Failed() {
			t.Logf("the log of the broker at %s:\n%s", b.Address, b.Log())
		}
	})
	return b
}

// Client returns a franz-go client of the brokers at a list of addresses, for the rest of the test.
func Client(t testing.TB, addresses string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(addresses, ",")...))...)
	Must(t, err)
	t.Cleanup(client.Close)
	return client
}

// Odradek returns the command that runs the binary.
func Odradek(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := Binary()
	Must(t, err)
	return exec.Command(binary, args...)
}

// Run is [Output] for a command that must succeed.
func Run(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	output, err := Output(command)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return output
}

// Background runs a command that must not end by itself. The end of the test kills it,
// if nothing has before, and shows the last of its standard error if the test failed.
func Background(t testing.TB, command *exec.Cmd) (kill func()) {
	var stderr strings.Builder
	var running sync.WaitGroup
	command.Stderr = &stderr
	ctx, cancel := context.WithCancel(context.Background())
	running.Go(func() {
		if err := RunUntil(ctx, command, nil); err != nil {
			t.Error(err)
		}
	})
	kill = func() { cancel(); running.Wait() }
	t.Cleanup(func() {
		if kill(); t.Failed() {
			t.Logf("the log of %s:\n%s", command, stderr.String()[max(0, stderr.Len()-20_000):])
		}
	})
	return kill
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// AwaitLog waits until a broker has logged a text.
func AwaitLog(t testing.TB, b *Broker, text string) {
	t.Helper()
	Must(t, Await(func() error {
		if !strings.Contains(b.Log(), text) {
			return fmt.Errorf("the log lacks %q:\n%s", text, b.Log())
		}
		return nil
	}))
}
