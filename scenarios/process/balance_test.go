package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

// startTrialWithSpare has the topic on three brokers, and a fourth that the cluster has never seen.
func startTrialWithSpare(t *testing.T) (c trial, spare *rig.Broker) {
	cluster, err := rig.NewCluster(t.TempDir(), rig.Layout{Brokers: 4, Controllers: 1, Properties: shortSessions})
	rig.Must(t, err)
	spare = cluster.Brokers[3]
	cluster.Brokers = cluster.Brokers[:3]
	t.Cleanup(func() {
		cluster.Kill()
		for _, b := range cluster.Nodes {
			if t.Failed() {
				t.Logf("the log of node %d:\n%s", b.ID, b.Log())
			}
		}
	})
	rig.Must(t, cluster.Controllers[0].Launch())
	for _, b := range cluster.Brokers {
		rig.Must(t, b.Start())
	}
	topic, _, err := cluster.Create("orders", partitions, "min.insync.replicas", "2", "segment.bytes", "1048576")
	rig.Must(t, err)
	c = trial{cluster, record(t, cluster.Addresses(), topic)}
	rig.Must(t, errors.Join(c.Produce(pace), c.Produce(pace), c.Consume()))
	c.awaitAcknowledged(8 * window)
	return c, spare
}

func (c trial) tool(args ...string) string {
	c.t.Helper()
	return rig.Run(c.t, rig.Odradek(c.t, append(args, "--bootstrap-server", c.Addresses())...))
}

// awaitSaying repeats a command until it has printed a text so many times.
func (c trial) awaitSaying(text string, times int, args ...string) {
	c.t.Helper()
	rig.Must(c.t, rig.Await(func() error {
		if said := c.tool(args...); strings.Count(said, text) != times {
			return fmt.Errorf("%v does not say %q %d times:\n%s", args, text, times, said)
		}
		return nil
	}))
}

func (c trial) awaitHolding(b *rig.Broker, replicas int) {
	c.t.Helper()
	rig.Must(c.t, rig.Await(func() error {
		if held, err := filepath.Glob(filepath.Join(b.DataDir, c.topic.Name+"-?")); len(held) != replicas {
			return errors.Join(fmt.Errorf("broker %d has %v, want %d replicas", b.ID, held, replicas), err)
		}
		return nil
	}))
}

func (c trial) awaitUnthrottled() {
	c.t.Helper()
	c.awaitSaying("throttled", 0, "configs", "--describe", "--entity-type", "brokers")
	c.awaitSaying("throttled", 0, "configs", "--describe", "--entity-type", "topics")
}

func TestAFourthBrokerIsBalancedInAndDrainedOutUnderLoad(t *testing.T) {
	t.Parallel()
	c, fourth := startTrialWithSpare(t)
	rig.Must(t, fourth.Start())
	c.awaitSaying("The plan moves 3 replicas", 1, "reassign", "--balance")

	c.tool("reassign", "--balance", "--execute")
	c.awaitHolding(fourth, 3)
	c.awaitSaying("Leader: 4\t", 1, "topics", "--describe", "--topic", c.topic.Name)
	c.awaitUnthrottled()
	c.settle()

	c.tool("reassign", "--drain", "4", "--execute")
	c.awaitHolding(fourth, 0)
	rig.Must(t, fourth.Stop())
	c.awaitUnthrottled()
	c.settle()
	c.conclude()
}

func TestAnInterruptedBalanceCanBeCancelledOrTakenUpAgain(t *testing.T) {
	t.Parallel()
	c, fourth := startTrialWithSpare(t)
	// More than a throttle lets through in its first fetch.
	c.awaitAcknowledged(partitions * (2 << 20) / valueBytes)
	rig.Must(t, fourth.Start())
	interrupt := func() (planFile string) {
		c.awaitSaying("The plan moves 3 replicas", 1, "reassign", "--balance")
		job := rig.StartJob(t, "reassign", "--balance", "--execute", "--throttle", "1000", "--bootstrap-server", c.Addresses())
		job.Await("Started")
		job.Interrupt()
		job.Wait(1)
		planFile = job.Await(`repeat this command\.\n.*\n  odradek reassign --cancel --reassignment-json-file (.*)\n`)[1]
		t.Cleanup(func() { rig.Must(t, os.Remove(planFile)) })
		return planFile
	}

	c.tool("reassign", "--cancel", "--reassignment-json-file", interrupt())
	c.awaitHolding(fourth, 0)
	c.awaitUnthrottled()

	interrupt()
	if said := c.tool("reassign", "--balance", "--execute", "--throttle", "100000000"); !strings.Contains(said, "under way") {
		t.Errorf("the second run has said:\n%s", said)
	}
	c.awaitHolding(fourth, 3)
	c.awaitUnthrottled()
	c.judge()
}
