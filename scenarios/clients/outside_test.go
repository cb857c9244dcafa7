//go:build peers

package clients

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// The short tier uses lz4, the codec that clients most readily give up on.
const shortCodec = "lz4"

// outside drives a program of testdata. It takes the trip as arguments and the records on its input.
func outside(program func(args ...string) *exec.Cmd) driver {
	return func(t *testing.T, trip trip) string {
		command := program(trip.address, trip.topic, trip.codec, trip.acks)
		command.Stdin = strings.NewReader(lines(trip.records))
		return rig.Run(t, command)
	}
}

func python(packages rig.Peer, script string) driver {
	return outside(func(args ...string) *exec.Cmd { return rig.Python(packages, "testdata/"+script, args...) })
}

func TestTheJavaClientProducesAndReadsBack(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	roundTrips(t, sample, outside(func(args ...string) *exec.Cmd { return rig.Java("testdata/RoundTrip.java", args...) }), shortCodec)
}

func TestConfluentKafkaProducesAndReadsBack(t *testing.T) {
	rig.Need(t, rig.PythonClients)
	roundTrips(t, sample, python(rig.PythonClients, "with_confluent_kafka.py"), shortCodec)
}

func TestKafkaPythonProducesAndReadsBack(t *testing.T) {
	rig.Need(t, rig.PythonClients)
	roundTrips(t, sample, python(rig.PythonClients, "with_kafka_python.py"), shortCodec)
}

func TestOldKafkaPythonProducesAndReadsBack(t *testing.T) {
	if !rig.Long {
		t.Skip("runs in the long tier")
	}
	rig.Need(t, rig.OldKafkaPython)
	roundTrips(t, sample, python(rig.OldKafkaPython, "with_kafka_python.py"), shortCodec)
}

// kcatSample is what kcat can say: lines of text, with the same headers on all.
func kcatSample() []*kgo.Record {
	padding := strings.Repeat("odradek ", 50)
	records := []*kgo.Record{{Value: []byte(padding)}, {Key: []byte(padding)}}
	for i := range 500 {
		records = append(records, &kgo.Record{Key: fmt.Append(nil, i), Value: fmt.Append(nil, padding, i)})
	}
	for _, r := range records {
		r.Headers = []kgo.RecordHeader{{Key: "from", Value: []byte("kcat")}, {Key: "null"}}
	}
	return records
}

// kcat cannot create a topic, so this is the test of auto-creation too.
func TestKcatProducesAndReadsBack(t *testing.T) {
	rig.Need(t, rig.Kcat)
	roundTrips(t, kcatSample, func(t *testing.T, trip trip) string {
		kcat := func(args ...string) *exec.Cmd {
			return exec.Command("kcat", append([]string{"-b", trip.address, "-t", trip.topic, "-p", "0"}, args...)...)
		}
		var input strings.Builder
		for _, r := range trip.records {
			fmt.Fprintf(&input, "%s|%s\n", r.Key, r.Value)
		}
		// Without idempotence a retry may reorder, so only one request is in flight.
		produce := kcat("-P", "-K", "|", "-Z", "-H", "from=kcat", "-H", "null", "-z", trip.codec, "-X", "acks="+trip.acks, "-X", "max.in.flight=1")
		produce.Stdin = strings.NewReader(input.String())
		rig.Run(t, produce)
		return lines(parseKcat(t, rig.Run(t, kcat("-C", "-J", "-o", "beginning", "-c", strconv.Itoa(len(trip.records))))))
	}, shortCodec)
}

func parseKcat(t *testing.T, output string) []*kgo.Record {
	field := func(text *string) []byte {
		if text == nil {
			return nil
		}
		return []byte(*text)
	}
	var records []*kgo.Record
	for line := range strings.Lines(output) {
		var message struct {
			Key, Payload *string
			Headers      []*string // names and values in turn
		}
		rig.Must(t, json.Unmarshal([]byte(line), &message))
		record := &kgo.Record{Key: field(message.Key), Value: field(message.Payload)}
		for i := 0; i < len(message.Headers); i += 2 {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: *message.Headers[i], Value: field(message.Headers[i+1])})
		}
		records = append(records, record)
	}
	return records
}
