package process

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

func batchOf(values ...string) *rawclient.Batch {
	return rawclient.NewBatch(time.Now().UnixMilli(), values...)
}

func produce(t *testing.T, conn *rawclient.Conn, topic rawclient.Topic, partition int32, batch *rawclient.Batch) kmsg.ProduceResponseTopicPartition {
	t.Helper()
	resp, err := rawclient.Call[*kmsg.ProduceResponse](conn, topic.Produce(9, partition, batch.Bytes()))
	rig.Must(t, err)
	return resp.Topics[0].Partitions[0]
}

func TestRetriesAreKnownAndProducerIDsStayUniqueAfterARestart(t *testing.T) {
	node := rig.StartNode(t)
	topic, err := dial(t, node.Address).Create(rawclient.NewTopic("orders", 1))
	rig.Must(t, err)
	ids := map[int64]bool{}
	for life, end := range []func(){node.Kill, func() { rig.Must(t, node.Stop()) }, node.Kill} {
		conn := dial(t, node.Address)
		init, err := rawclient.Call[*kmsg.InitProducerIDResponse](conn, kmsg.NewPtrInitProducerIDRequest())
		rig.Must(t, err)
		ids[init.ProducerID] = true
		for _, attempt := range []string{"first", "retry"} {
			for sequence := range int32(5) {
				row := produce(t, conn, topic, 0, batchOf("a").From(init.ProducerID, 0, sequence))
				if want := int64(5*life) + int64(sequence); row.ErrorCode != 0 || row.BaseOffset != want {
					t.Fatalf("life %d, %s: got %+v, want offset %d", life, attempt, row, want)
				}
			}
			end()
			rig.Must(t, node.Start())
			conn = dial(t, node.Address)
		}
	}
	if len(ids) != 3 {
		t.Errorf("three lives gave the ids %v", ids)
	}
}

func TestATornTailIsCutButDamageInSyncedDataIsOnlyReported(t *testing.T) {
	node := rig.StartNode(t)
	conn := dial(t, node.Address)
	topic, err := conn.Create(rawclient.NewTopic("orders", 2, "flush.messages", "1"))
	rig.Must(t, err)
	produce(t, conn, topic, 0, batchOf("torn behind this"))
	produce(t, conn, topic, 1, batchOf("damaged"))
	node.Kill()

	rewrite := func(partition string, edit func(string) string) (path, content string) {
		path = filepath.Join(node.DataDir, partition, "00000000000000000000.log")
		data, err := os.ReadFile(path)
		rig.Must(t, err)
		content = edit(string(data))
		rig.Must(t, os.WriteFile(path, []byte(content), 0o644))
		return path, content
	}
	torn, _ := rewrite("orders-0", func(log string) string { return log + log[:40] })
	damaged, content := rewrite("orders-1", func(log string) string { return strings.Replace(log, "damaged", "dAmaged", 1) })
	rig.Must(t, node.Start())

	conn = dial(t, node.Address)
	if row := produce(t, conn, topic, 0, batchOf("next")); row.ErrorCode != 0 || row.BaseOffset != 1 {
		t.Errorf("behind the cut: %+v", row)
	}
	if row := produce(t, conn, topic, 1, batchOf("next")); row.ErrorCode != kerr.KafkaStorageError.Code {
		t.Errorf("behind the damage: %+v", row)
	}
	for leader, tries := int32(1), 0; leader != -1; tries++ {
		described, err := rawclient.Call[*kmsg.MetadataResponse](conn, &kmsg.MetadataRequest{Version: 12})
		rig.Must(t, err)
		if leader = described.Topics[0].Partitions[1].Leader; tries == 10_000 {
			t.Fatal("the damaged partition keeps its leader")
		}
		time.Sleep(time.Millisecond)
	}
	if _, err := rig.Output(rig.Odradek(t, "consume", "--bootstrap-server", node.Address, "--topic", "orders", "--timeout-ms", "1")); err == nil || !strings.Contains(err.Error(), "is offline") {
		t.Errorf("consume: %v", err)
	}
	rig.Must(t, node.Stop())
	if after, err := os.ReadFile(damaged); err != nil || string(after) != content {
		t.Errorf("the damaged segment was changed: %v", err)
	}
	if log := node.Log(); !strings.Contains(log, torn) || !strings.Contains(log, damaged) {
		t.Error("the log does not name both files")
	}

	rewrite("orders-1", func(log string) string { return strings.Replace(log, "dAmaged", "damaged", 1) })
	rig.Must(t, node.Start())
	if row := produce(t, dial(t, node.Address), topic, 1, batchOf("next")); row.ErrorCode != 0 || row.BaseOffset != 1 {
		t.Errorf("after the repair: %+v", row)
	}
}

func TestALostLogDirectoryStopsTheStartUntilItIsBackOrGivenUp(t *testing.T) {
	first, second := t.TempDir(), filepath.Join(t.TempDir(), "disk")
	node := rig.StartNode(t, "log.dirs="+first+","+second, "num.io.threads=1")
	topic, err := dial(t, node.Address).Create(rawclient.NewTopic("orders", 2))
	rig.Must(t, err)
	nextOffset := func() int64 {
		defer func() { rig.Must(t, node.Stop()) }()
		return produce(t, dial(t, node.Address), topic, 1, batchOf("a")).BaseOffset
	}
	nextOffset()

	rig.Must(t, os.Rename(second, second+".unmounted"))
	if err := node.Start(); err == nil || !strings.Contains(err.Error(), "such as orders-1, are missing") {
		t.Fatalf("without the disk: %v", err)
	}
	rig.Must(t, errors.Join(os.RemoveAll(second), os.Rename(second+".unmounted", second), node.Start()))
	if offset := nextOffset(); offset != 1 {
		t.Errorf("with the disk back, the next offset is %d", offset)
	}

	rig.Must(t, os.RemoveAll(second))
	_, consent, _ := strings.Cut(node.Log(), "create the file ")
	rig.Must(t, errors.Join(os.WriteFile(strings.Fields(consent)[0], nil, 0o644), node.Start()))
	if offset := nextOffset(); offset != 0 {
		t.Errorf("with the disk given up, the next offset is %d", offset)
	}
}

func TestRecordsWithoutTheirMetadataStopEveryStart(t *testing.T) {
	node := rig.StartNode(t)
	conn := dial(t, node.Address)
	topic, err := conn.Create(rawclient.NewTopic("orders", 1))
	rig.Must(t, err)
	produce(t, conn, topic, 0, batchOf("a"))
	rig.Must(t, errors.Join(node.Stop(), os.Remove(filepath.Join(node.DataDir, "__odradek_metadata", "raft.wal"))))
	for range 2 {
		if err := node.Start(); err == nil || !strings.Contains(err.Error(), "orders-0 has records, but the cluster's metadata") {
			t.Fatal(err)
		}
	}
}
