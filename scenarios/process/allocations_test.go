package process

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/realio"
	"odradek/realio/cluster/clustertest"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// serveHere runs a node in the test's own process, where its allocations can be counted.
func serveHere(t *testing.T) *rawclient.Conn {
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	settings, _, err := config.Load(config.Host{Cores: 2}, []config.Property{{Key: "listeners", Value: "PLAINTEXT://" + address}, {Key: "log.dirs", Value: t.TempDir()}})
	rig.Must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- realio.Serve(ctx, settings, slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() { stop(); rig.Must(t, <-ended) })
	for ; len(ended) == 0; time.Sleep(time.Millisecond) {
		if conn, err := rawclient.Dial(address); err == nil {
			t.Cleanup(func() { _ = conn.Close() })
			return conn
		}
	}
	t.Fatal("the node ended before it served")
	return nil
}

func TestSteadyProduceAndFetchAllocateNothingPerRecord(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector makes pools forget")
	}
	const requests = 300
	conn := serveHere(t)
	allocations := func(req kmsg.Request, leastReplyBytes int) float64 {
		frame := rawclient.Frame(req)
		return testing.AllocsPerRun(requests, func() {
			_, _ = conn.Write(frame) // the read reports a broken connection
			if reply, err := conn.NextFrame(); err != nil || len(reply) < leastReplyBytes {
				t.Fatalf("a reply of %d bytes, %v", len(reply), err)
			}
		})
	}
	for name, codec := range map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		for _, records := range []int{1, 500} {
			topic, err := conn.Create(rawclient.NewTopic(name+strconv.Itoa(records), 1))
			rig.Must(t, err)
			batch := batchOf(slices.Repeat([]string{strings.Repeat("value", 20)}, records)...).Compressed(codec)
			// A fetch allocates its pin, and the writer that sends a large range.
			produced, fetched := allocations(topic.Produce(9, 0, batch.Bytes()), 0), allocations(topic.Fetch(12, 0), len(batch.Bytes()))
			if produced > 0 || fetched > 10 {
				t.Errorf("%s, %d records in a batch: %v allocations for a produce, %v for a fetch", name, records, produced, fetched)
			}
			if row := produce(t, conn, topic, 0, batch); row.BaseOffset != int64(records*(requests+1)) {
				t.Errorf("%s: the produces were not stored: %+v", name, row)
			}
		}
	}
}

// The count is that of all three nodes, for the produce, both followers' fetches and a waiting consumer's.
func TestAReplicatedProduceAllocatesLittle(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector makes pools forget")
	}
	addresses := strings.Split(clustertest.Start(t, 3).Bootstrap(), ",")
	dial := func() *rawclient.Conn {
		conn, err := rawclient.Dial(addresses[0])
		rig.Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	producer, consumer, spec := dial(), dial(), rawclient.NewTopic("orders", -1, "min.insync.replicas", "3")
	spec.ReplicationFactor, spec.ReplicaAssignment = -1, []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: []int32{1, 2, 3}}}
	topic, err := producer.Submit(spec)
	rig.Must(t, errors.Join(err, producer.AwaitLeading(topic, 0)))

	const requests = 500
	write, reads := rawclient.Frame(topic.Produce(9, 0, batchOf("value").Bytes())), [][]byte{}
	for offset := range int64(requests + 1) {
		fetch := topic.Fetch(12, offset)
		fetch.MaxWaitMillis = 30_000
		reads = append(reads, rawclient.Frame(fetch))
	}
	allocations := testing.AllocsPerRun(requests, func() {
		_, _ = consumer.Write(reads[0]) // the reads report a broken connection
		_, _ = producer.Write(write)
		_, errProduce := producer.NextFrame()
		_, errFetch := consumer.NextFrame()
		rig.Must(t, cmp.Or(errProduce, errFetch))
		reads = reads[1:]
	})
	if row := produce(t, producer, topic, 0, batchOf("last")); allocations > 14 || row.BaseOffset != requests+1 {
		t.Errorf("%v allocations for each of %d records", allocations, row.BaseOffset)
	}
}
