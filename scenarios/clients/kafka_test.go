//go:build peers

package clients

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rig"
)

// fillSegments writes small batches of every codec to a topic that rolls often,
// stops the broker, and returns the partition's directory and its count of records.
func fillSegments(t *testing.T, broker *rig.Broker) (dir string, count int) {
	createTopic(t, broker.Address, "rolled", 1, "internal.segment.bytes=30000", "index.interval.bytes=500")
	for _, codec := range codecs {
		// One does not fit in such a segment, and the other cannot be printed.
		records := slices.DeleteFunc(sample(), func(r *kgo.Record) bool { return string(r.Key) == "large" || string(r.Key) == "binary" })
		for batch := range slices.Chunk(records, 25) {
			produceWithFranz(t, trip{broker.Address, "rolled", codec, "all", batch})
		}
		count += len(records)
	}
	// A running Kafka keeps zeros at the end of its newest indexes.
	rig.Must(t, broker.Stop())
	return filepath.Join(broker.DataDir, "rolled-0"), count
}

// dumpWithBoth prints a partition's segments and indexes with Kafka's tool and
// with ours, and checks that they agree and that neither complains.
func dumpWithBoth(t *testing.T, dir string, count int) {
	files, _ := filepath.Glob(filepath.Join(dir, "*[gx]")) // .log, .index and .timeindex
	if len(files) < 3*5 {
		t.Fatalf("too few segments were rolled: %v", files)
	}
	args := []string{"--print-data-log", "--files", strings.Join(files, ",")}
	var complaints strings.Builder
	kafkas := rig.Java(tools+"DumpLogSegments", args...)
	kafkas.Stderr = &complaints
	dump := rig.Run(t, kafkas)
	// The tool says this of Kafka's own segments too: it finds a gap before a file's first record.
	spurious := regexp.MustCompile(`Non-consecutive offsets in .*\n  -1 is followed by \d+\n`)
	if spurious.ReplaceAllString(complaints.String(), "") != "" || strings.Contains(dump, "isvalid: false") || strings.Contains(dump, "invalid bytes") {
		t.Errorf("DumpLogSegments found damage:\n%s", complaints.String())
	}
	if got := strings.Count(dump, "\n| offset: "); got != count {
		t.Errorf("DumpLogSegments printed %d records, want %d", got, count)
	}
	for _, entry := range []string{"\noffset: ", "\ntimestamp: "} {
		if strings.Count(dump, entry) <= len(files)/3 {
			t.Errorf("the indexes have hardly any %q entries", entry)
		}
	}
	same(t, "dump-log", dump, rig.Run(t, rig.Odradek(t, append([]string{"dump-log"}, args...)...)))
}

func TestKafkasToolVerifiesOurSegments(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	dir, count := fillSegments(t, rig.StartNode(t))
	dumpWithBoth(t, dir, count)

	indexes, _ := filepath.Glob(filepath.Join(dir, "*index"))
	report := rig.Run(t, rig.Java(tools+"DumpLogSegments", "--index-sanity-check", "--files", strings.Join(indexes, ",")))
	if strings.Count(report, "passed sanity check") != len(indexes) {
		t.Errorf("not every index passed:\n%s", report)
	}
}

// These share one Kafka, which takes seconds to start.
func TestBesideApacheKafka(t *testing.T) {
	t.Parallel()
	properties := []string{
		"log.retention.hours=100", "log.roll.ms=99999999", "log.roll.jitter.hours=1", "message.max.bytes=2000000",
		"ssl.key.password=secret", "plugin.token=secret", "offsets.topic.replication.factor=1",
	}
	kafka := rig.StartKafka(t, properties...)
	t.Run("settings are described alike", func(t *testing.T) {
		node := rig.StartNode(t, properties...)
		same(t, "DescribeConfigs", describeSettings(t, kafka), describeSettings(t, node))
	})
	t.Run("dump-log reads its segments", func(t *testing.T) {
		dir, count := fillSegments(t, kafka)
		dumpWithBoth(t, dir, count)
	})
	t.Run("its directory is refused", func(t *testing.T) {
		rig.Must(t, kafka.Stop())
		refuses(t, rig.Node(t, "log.dirs="+kafka.DataDir), "belongs to Apache Kafka")
	})
}

// ownValues are the settings whose values or sources are not meant to be Kafka's.
var ownValues = []string{
	// The rig sets these for each broker.
	"listeners", "log.dirs", "controller.listener.names", "controller.quorum.bootstrap.servers", "process.roles",
	// These have other defaults, listed in docs/configuration.md.
	"node.id", "log.dir", "num.io.threads", "num.network.threads",
	"socket.receive.buffer.bytes", "socket.send.buffer.bytes", "max.decompressed.message.bytes",
	// Kafka's controller makes this a dynamic default when it is formatted.
	"min.insync.replicas",
}

// describeSettings returns a line for each setting of the broker and of a new topic.
func describeSettings(t *testing.T, broker *rig.Broker) string {
	createTopic(t, broker.Address, "described", 1, "segment.ms= 05000", "cleanup.policy=compact , delete", "preallocate=TRUE", "min.cleanable.dirty.ratio=.10")
	produceWithFranz(t, trip{broker.Address, "described", "none", "all", []*kgo.Record{{Key: []byte("wait until the broker has the topic")}}})
	request := kmsg.DescribeConfigsRequest{IncludeSynonyms: true, Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "described"},
		{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "1"},
	}}
	response, err := request.RequestWith(bounded(t), rig.Client(t, broker.Address))
	rig.Must(t, err)

	show := func(value *string, source kmsg.ConfigSource) string {
		if value == nil {
			return fmt.Sprintf("null from %v", source)
		}
		return fmt.Sprintf("%q from %v", *value, source)
	}
	var described []string
	for _, resource := range response.Resources {
		for _, c := range resource.Configs {
			line := fmt.Sprintf("%v %s %v sensitive=%t", resource.ResourceType, c.Name, c.ConfigType, c.IsSensitive)
			if !slices.Contains(ownValues, c.Name) {
				line += " " + show(c.Value, c.Source)
				for _, synonym := range c.ConfigSynonyms {
					line += ", " + synonym.Name + " " + show(synonym.Value, synonym.Source)
				}
			}
			described = append(described, line)
		}
	}
	if len(described) < 300 {
		t.Fatalf("only %d settings were described", len(described))
	}
	slices.Sort(described)
	return strings.Join(described, "\n")
}
