package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// stoppedWithARecord returns three brokers that hold one, and were stopped one by
// one. The first, which is the preferred leader, went last.
func stoppedWithARecord(t *testing.T) (*rig.Cluster, rawclient.Topic) {
	t.Helper()
	c := rig.StartCluster(t, rig.Layout{Brokers: 3, Controllers: 1})
	topic, leaders, err := c.Create("orders", 1, "min.insync.replicas", "2")
	rig.Must(t, err)
	rig.Must(t, kerr.ErrorForCode(produce(t, dial(t, leaders[0].Address), topic, 0, batchOf("the record")).ErrorCode))
	for _, b := range slices.Backward(c.Brokers) {
		rig.Must(t, b.Stop())
	}
	return c, topic
}

func segmentOf(b *rig.Broker) string {
	return filepath.Join(b.DataDir, "orders-0", "00000000000000000000.log")
}

func awaitTheRecord(t *testing.T, brokers ...*rig.Broker) {
	t.Helper()
	rig.Must(t, rig.Await(func() error {
		for _, b := range brokers {
			if data, err := os.ReadFile(segmentOf(b)); !strings.Contains(string(data), "the record") {
				return errors.Join(fmt.Errorf("broker %d has %q", b.ID, data), err)
			}
		}
		return nil
	}))
}

func TestALogThatIsGoneAfterACleanStopIsRefilledAndErasesNoOther(t *testing.T) {
	t.Parallel()
	c, topic := stoppedWithARecord(t)
	files, _ := filepath.Glob(filepath.Join(c.Brokers[0].DataDir, "orders-0", "*"))
	for _, file := range files {
		rig.Must(t, os.Remove(file))
	}
	rig.Must(t, errors.Join(c.Brokers[0].Start(), c.Start()))
	_, err := c.AwaitInSync(topic)
	rig.Must(t, err)
	awaitTheRecord(t, c.Brokers...)
}

func TestALeaderWhoseBatchIsDamagedMakesWayForAGoodCopy(t *testing.T) {
	t.Parallel()
	c, _ := stoppedWithARecord(t)
	damaged, replaced := c.Brokers[0], c.Brokers[2]
	data, err := os.ReadFile(segmentOf(damaged))
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(segmentOf(damaged), []byte(strings.Replace(string(data), "record", "recorb", 1)), 0o644))
	rig.Must(t, errors.Join(replaced.Wipe(), damaged.Start(), c.Start()))
	awaitTheRecord(t, replaced)
	if !strings.Contains(damaged.Log(), "a replica is offline") {
		t.Error("the damaged broker has not said so")
	}
}

func TestAFetchInTheNameOfALifeToComeCountsForNothing(t *testing.T) {
	t.Parallel()
	c := rig.StartCluster(t, rig.Layout{Brokers: 3})
	topic, leaders, err := c.Create("orders", 1, "min.insync.replicas", "3")
	rig.Must(t, err)
	conn, fetch := dial(t, leaders[0].Address), topic.Fetch(15, 0)
	fetch.ReplicaState.ID, fetch.ReplicaState.Epoch, fetch.Topics[0].Partitions[0].CurrentLeaderEpoch = 2, 1<<40, 0
	resp, err := rawclient.Call[*kmsg.FetchResponse](conn, fetch)
	if err != nil || resp.Topics[0].Partitions[0].ErrorCode != kerr.NotLeaderForPartition.Code {
		t.Errorf("got %+v, %v", resp, err)
	}
	rig.Must(t, kerr.ErrorForCode(produce(t, conn, topic, 0, batchOf("a")).ErrorCode))
}

func TestTheLimitOnClientsRequestsDoesNotHoldUpTheQuorum(t *testing.T) {
	t.Parallel()
	c := rig.StartCluster(t, rig.Layout{Brokers: 3, Properties: []string{"socket.request.max.bytes=3000"}})
	resp, err := rawclient.Call[*kmsg.CreateTopicsResponse](dial(t, c.Brokers[0].Address), rawclient.CreateTopics(7, rawclient.NewTopic("wide", 100)))
	rig.Must(t, err)
	rig.Must(t, kerr.ErrorForCode(resp.Topics[0].ErrorCode))
}
