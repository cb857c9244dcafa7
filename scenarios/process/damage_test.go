package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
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

func TestALeaderWhoseBatchIsDamagedGivesANewReplicaAGoodCopy(t *testing.T) {
	t.Parallel()
	c, _ := stoppedWithARecord(t)
	damaged, replaced := c.Brokers[0], c.Brokers[2]
	data, err := os.ReadFile(segmentOf(damaged))
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(segmentOf(damaged), []byte(strings.Replace(string(data), "record", "recorb", 1)), 0o644))
	rig.Must(t, errors.Join(replaced.Wipe(), damaged.Start(), replaced.Start()))
	rig.AwaitLog(t, damaged, "no other replica has given its like") // the one that has it is the last to start
	rig.Must(t, c.Start())
	awaitTheRecord(t, replaced, damaged)
	rig.AwaitLog(t, damaged, "repaired a damaged batch")
}

// flipInClosedSegment returns a cluster whose leader has a wrong byte in the midst of its first segment, and what that held.
func flipInClosedSegment(t *testing.T, properties ...string) (c *rig.Cluster, leader *rig.Broker, sound []byte) {
	t.Helper()
	c = rig.StartCluster(t, rig.Layout{Brokers: 3, Properties: properties})
	topic, leaders, err := c.Create("orders", 1, "min.insync.replicas", "3", "segment.bytes", "1048576")
	rig.Must(t, err)
	conn := dial(t, leaders[0].Address)
	for range flippedLogRecords {
		rig.Must(t, kerr.ErrorForCode(produce(t, conn, topic, 0, batchOf(strings.Repeat("x", 50_000))).ErrorCode))
	}
	sound, err = os.ReadFile(segmentOf(leaders[0]))
	rig.Must(t, err)
	file, err := os.OpenFile(segmentOf(leaders[0]), os.O_WRONLY, 0)
	rig.Must(t, err)
	_, err = file.WriteAt([]byte("y"), int64(len(sound)/2+1000))
	rig.Must(t, errors.Join(err, file.Close()))
	return c, leaders[0], sound
}

const flippedLogRecords = 30

func awaitRepair(t *testing.T, b *rig.Broker, sound []byte) {
	t.Helper()
	rig.AwaitLog(t, b, "repaired a damaged batch")
	if now, err := os.ReadFile(segmentOf(b)); !bytes.Equal(now, sound) {
		t.Errorf("the segment is not what it was: %v", err)
	}
}

func TestTheScrubRepairsAByteOfAClosedSegment(t *testing.T) {
	t.Parallel()
	_, leader, sound := flipInClosedSegment(t, "log.scrub.interval.ms=200")
	awaitRepair(t, leader, sound)
}

func TestAConsumerThatStartsOverEachTimeGetsPastAFlippedByte(t *testing.T) {
	t.Parallel()
	c, leader, sound := flipInClosedSegment(t, "log.scrub.bytes.per.second=0")
	rig.Must(t, rig.Await(func() error {
		_, err := rig.Output(rig.Odradek(t, "consume", "--bootstrap-server", c.Addresses(), "--topic", "orders", "--partition", "0", "--from-beginning",
			"--max-messages", fmt.Sprint(flippedLogRecords), "--consumer-property", "max.partition.fetch.bytes=200000"))
		return err
	}))
	awaitRepair(t, leader, sound)
}

func TestAConsumerThatMeetsAFlippedByteReadsOn(t *testing.T) {
	t.Parallel()
	c, leader, sound := flipInClosedSegment(t, "log.scrub.bytes.per.second=0")
	consumer, read := rig.Client(t, c.Addresses(), kgo.ConsumeTopics("orders"), kgo.FetchMaxPartitionBytes(200_000)), 0
	rig.Must(t, rig.Await(func() error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		fetches := consumer.PollFetches(ctx)
		if read += fetches.NumRecords(); read != flippedLogRecords {
			return errors.Join(fmt.Errorf("it has read %d records", read), fetches.Err())
		}
		return nil
	}))
	awaitRepair(t, leader, sound)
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
