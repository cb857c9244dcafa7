package process

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

func TestLeadersKeepServingWithoutAQuorum(t *testing.T) {
	t.Parallel()
	c := startTrial(t, rig.Layout{Brokers: 3, Controllers: 3})
	c.heal()
	for _, controller := range c.Controllers {
		controller.Kill()
	}
	time.Sleep(session + session/2)
	c.awaitProgress()

	c.heal()
	c.kill(c.leader())
	c.heal()
	c.conclude()
}

func TestVotersKnownByAddressAloneFoundFailOverAndRejoin(t *testing.T) {
	t.Parallel()
	c := startTrial(t, rig.Layout{Brokers: 3, Bootstrap: true})
	c.heal()
	rig.Must(t, c.controller().Wipe())
	c.heal()
	c.kill(c.controller())
	c.heal()
	c.conclude()
}

func TestASecondNodeWithALiveOnesIDIsRefused(t *testing.T) {
	t.Parallel()
	for name, layout := range map[string]rig.Layout{"a broker": {Brokers: 2, Controllers: 1}, "a voter": {Brokers: 3}} {
		t.Run(name, func(t *testing.T) {
			layout.Properties = shortSessions
			c := rig.StartCluster(t, layout)
			twin, err := c.Twin(t.TempDir(), c.Brokers[1])
			rig.Must(t, err)
			defer twin.Kill()
			var exit *exec.ExitError
			if err := twin.Start(); !errors.As(err, &exit) || exit.ExitCode() != 1 {
				t.Fatalf("got %v, want exit status 1", err)
			}
			lines := strings.Split(strings.TrimSpace(twin.Log()), "\n")
			if last := lines[len(lines)-1]; !strings.Contains(last, "node.id") || !strings.Contains(last, "another") {
				t.Errorf("it ended with %q", last)
			}
			_, _, err = c.Create("orders", 3) // the first is still there
			rig.Must(t, err)
		})
	}
}

// source notes the broker that a client last read a batch from.
type source struct{ atomic.Int32 }

func (s *source) OnFetchBatchRead(broker kgo.BrokerMetadata, _ string, _ int32, _ kgo.FetchBatchMetrics) {
	s.Store(broker.NodeID)
}

func TestAConsumerReadsFromTheFollowerInItsRack(t *testing.T) {
	t.Parallel()
	c := rig.StartCluster(t, rig.Layout{Brokers: 3, Properties: []string{"replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector"}})
	topic, leaders, err := c.Create("orders", 1)
	rig.Must(t, err)
	follower, from := c.Brokers[int(leaders[0].ID)%len(c.Brokers)], &source{}
	consumer := rig.Client(t, c.Addresses(), kgo.ConsumeTopics(topic.Name), kgo.Rack(follower.Rack()), kgo.WithHooks(from))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for conn := dial(t, leaders[0].Address); from.Load() != follower.ID; {
		row := produce(t, conn, topic, 0, batchOf("a"))
		fetches := consumer.PollFetches(ctx)
		rig.Must(t, fetches.Err())
		if records := fetches.Records(); len(records) != 1 || records[0].Offset != row.BaseOffset {
			t.Fatalf("read %d records after %+v", len(records), row)
		}
	}
}

func TestABrokerThatListsOneControllerOutlivesIt(t *testing.T) {
	t.Parallel()
	c, err := rig.NewCluster(t.TempDir(), rig.Layout{Brokers: 1, Controllers: 3, Bootstrap: true})
	rig.Must(t, err)
	defer c.Kill()
	listed := c.Controllers[0]
	c.Brokers[0].Command = append(c.Brokers[0].Command, "--override", "controller.quorum.bootstrap.servers="+listed.ControllerAddress)
	rig.Must(t, c.Start())
	listed.Kill()
	// A second election makes the broker repeat the request. Either answer is a controller's.
	if _, _, err = c.Create("orders", 1); !errors.Is(err, kerr.TopicAlreadyExists) {
		rig.Must(t, err)
	}
}

func TestNewVotersDoNotJoinANodeThatHasFoundedAlone(t *testing.T) {
	t.Parallel()
	c, err := rig.NewCluster(t.TempDir(), rig.Layout{Brokers: 3, Properties: []string{"controller.quorum.election.timeout.ms=100"}})
	rig.Must(t, err)
	defer c.Kill()
	loner, command := c.Nodes[0], c.Nodes[0].Command
	loner.Command = append(slices.Clone(command), "--override", "controller.quorum.voters=")
	rig.Must(t, errors.Join(loner.Start(), c.Launch()))
	rig.Must(t, rig.Await(func() error {
		if log := c.Nodes[1].Log(); !strings.Contains(log, "no active controller") || strings.Contains(log, "serving") {
			return errors.New(log)
		}
		return nil
	}))
	loner.Command = command
	rig.Must(t, errors.Join(loner.Wipe(), loner.Start()))
}
