package clients

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// codecs are in the order of their numbers in a batch's attributes.
var codecs = []string{"none", "gzip", "snappy", "lz4", "zstd"}

// A trip is one case of a client's matrix. It uses partition 0 of a new topic.
type trip struct {
	address, topic string
	codec, acks    string
	records        []*kgo.Record
}

// A driver makes a trip with one client, and returns the [lines] of what it read back.
type driver func(*testing.T, trip) string

// roundTrips runs a client with the given codecs, or in the long tier with every codec at every acks.
func roundTrips(t *testing.T, records func() []*kgo.Record, drive driver, shortCodecs ...string) {
	t.Parallel()
	node := rig.StartNode(t)
	someCodecs, someAcks := shortCodecs, []string{"all"}
	if rig.Long {
		someCodecs, someAcks = codecs, []string{"all", "1", "0"}
	}
	for _, codec := range someCodecs {
		for _, acks := range someAcks {
			t.Run(codec+",acks="+acks, func(t *testing.T) {
				topic, want := codec+"-"+acks, lines(records())
				same(t, "what the client read", want, drive(t, trip{node.Address, topic, codec, acks, records()}))
				same(t, "what franz-go read", want, lines(readAll(t, node.Address, topic)))
				checkStoredCodec(t, node, topic, codec)
			})
		}
	}
}

// sample has null and empty fields, every byte, and a record larger than most
// clients' batches. Each record would shrink even alone in its batch, as clients
// do not compress what would not.
func sample() []*kgo.Record {
	padding := bytes.Repeat([]byte("odradek "), 50)
	everyByte := make([]byte, 1024)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	records := []*kgo.Record{
		{Key: nil, Value: padding},
		{Key: []byte{}, Value: padding},
		{Key: padding, Value: nil},
		{Key: padding, Value: []byte{}},
		{Key: []byte("binary"), Value: everyByte},
		{Key: []byte("large"), Value: bytes.Repeat(padding, 500)},
		{Key: []byte("headers"), Value: padding, Headers: []kgo.RecordHeader{
			{Key: "twice", Value: []byte("1")}, {Key: "twice", Value: []byte("2")}, {Key: "empty", Value: []byte{}},
		}},
	}
	for i := range 500 {
		records = append(records, &kgo.Record{Key: fmt.Append(nil, i), Value: fmt.Appendf(nil, "%s%d", padding, i)})
	}
	return records
}

// lines writes records as the drivers in testdata read and print them: key, value
// and the two parts of each header, each as "null" or as "x" and hexadecimal.
func lines(records []*kgo.Record) string {
	field := func(b []byte) string {
		if b == nil {
			return "null"
		}
		return "x" + hex.EncodeToString(b)
	}
	var text strings.Builder
	for _, r := range records {
		fields := []string{field(r.Key), field(r.Value)}
		for _, header := range r.Headers {
			fields = append(fields, field([]byte(header.Key)), field(header.Value))
		}
		text.WriteString(strings.Join(fields, " ") + "\n")
	}
	return text.String()
}

func same(t *testing.T, what, want, got string) {
	t.Helper()
	if want != got {
		t.Errorf("%s, -want +got:\n%.3000s", what, cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")))
	}
}

// bounded ends a wait that would otherwise hang the test.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func createTopic(t *testing.T, address, topic string, partitions int32, settings ...string) {
	t.Helper()
	configs := map[string]*string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		configs[name] = &value
	}
	_, err := kadm.NewClient(rig.Client(t, address)).CreateTopic(bounded(t), partitions, 1, configs, topic)
	rig.Must(t, err)
}

// read returns at least the first count records of partition 0.
func read(t *testing.T, address, topic string, count int) []*kgo.Record {
	t.Helper()
	consumer := rig.Client(t, address, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().AtStart()}}))
	var records []*kgo.Record
	for ctx := bounded(t); len(records) < count; {
		fetches := consumer.PollFetches(ctx)
		rig.Must(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

// readAll reads partition 0 up to its end, so it would see a record that was stored twice.
func readAll(t *testing.T, address, topic string) []*kgo.Record {
	t.Helper()
	ends, err := kadm.NewClient(rig.Client(t, address)).ListEndOffsets(bounded(t), topic)
	rig.Must(t, err)
	rig.Must(t, ends.Error())
	return read(t, address, topic, int(ends[topic][0].Offset))
}

// checkStoredCodec walks a segment by the format's description, with no code of the broker's.
func checkStoredCodec(t *testing.T, node *rig.Broker, topic, codec string) {
	t.Helper()
	segment, err := os.ReadFile(filepath.Join(node.DataDir, topic+"-0", "00000000000000000000.log"))
	rig.Must(t, err)
	if len(segment) == 0 {
		t.Fatal("the segment is empty")
	}
	const lengthAt, lengthEnd, attributesAt = 8, 12, 21
	for ; len(segment) > 0; segment = segment[lengthEnd+binary.BigEndian.Uint32(segment[lengthAt:]):] {
		if stored := codecs[binary.BigEndian.Uint16(segment[attributesAt:])&7]; stored != codec {
			t.Fatalf("the batch at offset %d is stored as %s, want %s", binary.BigEndian.Uint64(segment), stored, codec)
		}
	}
}
