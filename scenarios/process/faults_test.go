package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

const (
	session = 1500 * time.Millisecond
	// pace leaves a small machine time for the brokers.
	pace = 2 * time.Millisecond
)

// shortSessions keep a test from waiting for a silent broker.
var shortSessions = []string{fmt.Sprint("broker.session.timeout.ms=", session.Milliseconds()), "broker.heartbeat.interval.ms=250"}

// A trial is a cluster with a replicated topic under recorded load.
type trial struct {
	*rig.Cluster
	*recording
}

func startTrial(t *testing.T, layout rig.Layout) trial {
	t.Helper()
	layout.Properties = slices.Concat(shortSessions, layout.Properties)
	c := rig.StartCluster(t, layout)
	topic, _, err := c.Create("orders", partitions, "min.insync.replicas", "2", "segment.bytes", "1048576")
	rig.Must(t, err)
	r := record(t, c.Addresses(), topic)
	for range 2 {
		rig.Must(t, r.Produce(pace))
	}
	rig.Must(t, r.Consume())
	return trial{c, r}
}

// settle waits until the partitions have done with the brokers that are down or
// back, and take writes. It returns the leaders.
func (c trial) settle() []*rig.Broker {
	c.t.Helper()
	leaders, err := c.AwaitInSync(c.topic)
	rig.Must(c.t, err)
	c.awaitProgress()
	c.awaitAcknowledged(window) // so that the next fault meets a steady stream
	return leaders
}

// heal starts what is down, and waits until the cluster can take the next fault.
func (c trial) heal() {
	c.t.Helper()
	rig.Must(c.t, c.Start())
	c.settle()
	c.controller()
}

func (c trial) controller() *rig.Broker {
	c.t.Helper()
	active, err := c.AwaitQuorum()
	rig.Must(c.t, err)
	return active
}

// leader returns one that is not the controller, unless that leads all.
func (c trial) leader() *rig.Broker {
	c.t.Helper()
	leaders, active := c.settle(), c.controller()
	return leaders[max(0, slices.IndexFunc(leaders, func(b *rig.Broker) bool { return b != active }))]
}

// conclude judges the history, and compares the replicas.
func (c trial) conclude() {
	c.t.Helper()
	c.judge()
	// A follower that a busy machine has cost its session may still be behind.
	rig.Must(c.t, rig.Await(func() error { return equalReplicas(c.Brokers, c.topic) }))
}

// equalReplicas compares the bytes of whole logs, as each replica rolls its segments by itself.
func equalReplicas(brokers []*rig.Broker, topic rawclient.Topic) error {
	for p := range partitions {
		var first []byte
		for i, b := range brokers {
			var log []byte
			segments, _ := filepath.Glob(filepath.Join(b.DataDir, fmt.Sprint(topic.Name, "-", p), "*.log"))
			for _, segment := range segments {
				data, err := os.ReadFile(segment)
				if err != nil {
					return err
				}
				log = append(log, data...)
			}
			if i == 0 {
				first = log
			}
			if len(log) == 0 || !bytes.Equal(log, first) {
				return fmt.Errorf("partition %d: the %d bytes on broker %d are not the %d on broker %d", p, len(log), b.ID, len(first), brokers[0].ID)
			}
		}
	}
	return nil
}

func (c trial) kill(b *rig.Broker) {
	b.Kill()
	c.settle()
}

func (c trial) pause(b *rig.Broker) {
	b.Pause()
	_, err := c.AwaitInSync(c.topic) // only the end of its session takes it out of the ISR
	rig.Must(c.t, err)
	// One producer that has moved on is enough. Another may wait out a timeout at
	// the paused broker for each request that it had queued.
	c.awaitAcknowledged(3 * window)
	b.Resume()
}

// faults each leave to heal what they have ended.
var faults = []struct {
	name   string
	strike func(trial)
}{
	{"kill -9 of a leader", func(c trial) { c.kill(c.leader()) }},
	{"kill -9 of the controller", func(c trial) { c.kill(c.controller()) }},
	{"kill -9 and an instant restart", func(c trial) { c.leader().Kill() }},
	{"kill -9 of all", func(c trial) { c.Kill() }},
	{"SIGSTOP of a leader", func(c trial) { c.pause(c.leader()) }},
	{"SIGSTOP of the controller", func(c trial) { c.pause(c.controller()) }},
	{"every disk wiped in turn", func(c trial) {
		for _, b := range c.Nodes {
			rig.Must(c.t, b.Wipe())
			c.heal()
		}
	}},
	{"a rolling restart", func(c trial) {
		for _, b := range c.Nodes {
			rig.Must(c.t, b.Stop())
			c.awaitProgress()
			c.heal()
		}
	}},
}

// endure strikes with every fault: once, or in the long tier several times.
func (c trial) endure() {
	rounds := 1
	if rig.Long {
		rounds = 4
	}
	c.heal()
	for range rounds {
		for _, fault := range faults {
			c.t.Log(fault.name)
			fault.strike(c)
			c.heal()
		}
	}
	c.conclude()
}

func TestThreeNodesLoseNothingAndShowNoErrorThroughEveryFault(t *testing.T) {
	t.Parallel()
	startTrial(t, rig.Layout{Brokers: 3}).endure()
}

func TestOtherLayoutsDoLikewise(t *testing.T) {
	if !rig.Long {
		t.Skip("it is in the long tier")
	}
	for name, layout := range map[string]rig.Layout{
		"dedicated controllers": {Brokers: 3, Controllers: 3, Bootstrap: true},
		"five nodes":            {Brokers: 5},
		"synced appends":        {Brokers: 3, Properties: []string{"log.flush.interval.messages=1"}},
	} {
		t.Run(name, func(t *testing.T) { startTrial(t, layout).endure() })
	}
}
