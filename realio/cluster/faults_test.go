package cluster_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/realio/cluster"
)

// Under load, these faults are tested by odradek verify in scenarios/process.

type trial struct {
	*testing.T
	*cluster.Cluster
	ctx context.Context
	dir string
}

func (t trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns a cluster that has a topic with a replica on each node.
func start(test *testing.T, nodes int) trial {
	test.Parallel()
	ctx, cancel := context.WithTimeout(test.Context(), 2*time.Minute)
	test.Cleanup(cancel)
	t := trial{T: test, ctx: ctx, dir: test.TempDir()}
	var err error
	t.Cluster, err = cluster.Start(ctx, cluster.Options{Nodes: nodes, Dir: t.dir, Overrides: []config.Property{
		{Key: "broker.session.timeout.ms", Value: "1500"}, {Key: "broker.heartbeat.interval.ms", Value: "100"},
	}})
	t.must(err)
	t.Cleanup(func() { t.must(t.Close()) })
	_, err = kadm.NewClient(t.client(1)).CreateTopic(ctx, int32(nodes), int16(nodes), nil, "orders")
	t.must(err)
	t.must(t.Settle(ctx))
	return t
}

func (t trial) client(id int) *kgo.Client {
	client, err := kgo.NewClient(kgo.SeedBrokers(t.Addresses()[id-1]), kgo.ConsumeTopics("orders"), kgo.DefaultProduceTopic("orders"))
	t.must(err)
	t.Cleanup(client.Close)
	return client
}

func (t trial) lists(id, broker int) bool {
	response, err := new(kmsg.MetadataRequest).RequestWith(t.ctx, t.client(id).SeedBrokers()[0])
	t.must(err)
	for _, b := range response.Brokers {
		if int(b.NodeID) == broker {
			return true
		}
	}
	return false
}

func TestAKillIsNoCleanShutdownAndKeepsWhatWasWritten(test *testing.T) {
	t := start(test, 1)
	stoppedCleanly := func() bool {
		_, err := os.Stat(filepath.Join(t.dir, "node-1", "clean-shutdown"))
		return err == nil
	}
	t.must(t.client(1).ProduceSync(t.ctx, kgo.StringRecord("kept")).FirstErr())
	t.must(t.Pause(1))
	t.must(t.Kill(1))
	if stoppedCleanly() {
		t.Error("it has left the mark of a clean shutdown")
	}
	t.must(t.Restart(t.ctx, 1))
	t.must(t.Restart(t.ctx, 1))
	fetches := t.client(1).PollFetches(t.ctx)
	if records := fetches.Records(); len(records) != 1 || string(records[0].Value) != "kept" {
		t.Errorf("read %v, %v", records, fetches.Err())
	}
	t.must(t.Pause(1))
	if t.must(t.StopNode(1)); !stoppedCleanly() {
		t.Error("a stop has not left the mark")
	}
}

func TestAPausedNodeTakesRequestsAndAnswersThemLater(test *testing.T) {
	t := start(test, 3)
	t.must(t.Pause(2))
	conn, err := net.Dial("tcp", t.Addresses()[1])
	t.must(err)
	defer conn.Close() //nolint:errcheck // it has served
	_, err = conn.Write(new(kmsg.RequestFormatter).AppendRequest(nil, &kmsg.ApiVersionsRequest{}, 1))
	t.must(err)
	if t.must(t.Settle(t.ctx)); t.lists(1, 2) {
		t.Error("it is not fenced")
	}
	t.must(conn.SetReadDeadline(time.Now().Add(50 * time.Millisecond)))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a read gives %v, want silence", err)
	}
	t.must(errors.Join(t.Resume(2), conn.SetReadDeadline(time.Now().Add(time.Minute))))
	_, err = io.ReadFull(conn, make([]byte, 8))
	t.must(errors.Join(err, t.Settle(t.ctx)))
}

func TestAnIsolatedNodeServesClientsWhatItLastKnew(test *testing.T) {
	t := start(test, 3)
	for id := 1; id <= 3; id++ { // one of them is the controller
		t.must(t.Isolate(id))
		if t.must(t.Settle(t.ctx)); t.lists(id%3+1, id) || !t.lists(id, id) {
			t.Errorf("node %d is not fenced, or has heard of it", id)
		}
		t.Heal()
		t.must(t.Settle(t.ctx))
	}
}

func TestAnIsolationOutlastsARestart(test *testing.T) {
	t := start(test, 3)
	t.must(errors.Join(t.Isolate(3), t.Restart(t.ctx, 3), t.Settle(t.ctx)))
	t.Heal()
	t.must(t.Settle(t.ctx))
}

func TestCloseEndsNodesInEveryState(test *testing.T) {
	t := start(test, 3)
	t.must(errors.Join(t.Kill(1), t.Pause(2), t.Isolate(3)))
	for _, err := range []error{t.Kill(1), t.Pause(1), t.Resume(4), t.Isolate(), t.Isolate(2, 0), t.Restart(t.ctx, 4)} {
		if err == nil {
			t.Error("a fault of a node that is not there is accepted")
		}
	}
	t.must(t.Close())
}
