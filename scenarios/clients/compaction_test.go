//go:build peers

package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

func TestKafkasToolsAndConsumerReadACompactedAndShortenedLog(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	node := rig.StartNode(t, "log.cleaner.backoff.ms=20", "log.cleaner.dedupe.buffer.size=4096")
	createTopic(t, node.Address, "table", 1, "cleanup.policy=compact,delete", "internal.segment.bytes=3000", "index.interval.bytes=200", "max.compaction.lag.ms=100")
	const count, keys, deleted = 1500, 100, 10
	var records []*kgo.Record
	var want []string
	for i := range count {
		r := &kgo.Record{Key: fmt.Append(nil, "key-", i%keys), Value: fmt.Append(nil, "value-", i)}
		if i%7 == 0 && i%60 < 40 {
			r.Key = fmt.Append(nil, "once-", i)
		} else if i%11 == 0 {
			r.Value = nil
		}
		records = append(records, r)
	}
	for i, r := range records {
		replaced := slices.ContainsFunc(records[i+1:], func(later *kgo.Record) bool { return string(later.Key) == string(r.Key) })
		if !replaced && i >= deleted {
			want = append(want, fmt.Sprintf("Offset:%d\t%s\t%s\n", i, r.Key, cmp.Or(string(r.Value), "null")))
		}
		if i%20 == 19 {
			produceWithFranz(t, trip{node.Address, "table", codecs[i/20%len(codecs)], "all", records[i-19 : i+1]})
		}
	}
	rig.Must(t, rig.Await(func() error {
		if !strings.Contains(node.Log(), fmt.Sprint("end_offset=", count, " read_bytes")) {
			return fmt.Errorf("the log is not compacted to its end")
		}
		return nil
	}))

	offsets := filepath.Join(t.TempDir(), "offsets.json")
	write(t, offsets, fmt.Sprintf(`{"version":1,"partitions":[{"topic":"table","partition":0,"offset":%d}]}`, deleted))
	if out := rig.Run(t, rig.Java(tools+"DeleteRecordsCommand", "--bootstrap-server", node.Address, "--offset-json-file", offsets)); !strings.Contains(out, "low_watermark: 10") {
		t.Errorf("kafka-delete-records printed %s", out)
	}
	same(t, "the console consumer", strings.Join(want, ""), rig.Run(t, rig.Java(tools+"consumer.ConsoleConsumer", "--bootstrap-server", node.Address,
		"--topic", "table", "--partition", "0", "--offset", "earliest", "--max-messages", fmt.Sprint(len(want)),
		"--formatter-property", "print.key=true", "--formatter-property", "print.offset=true")))

	rig.Must(t, node.Stop())
	files, _ := filepath.Glob(filepath.Join(node.DataDir, "table-0", "0*"))
	args := []string{"--print-data-log", "--files", strings.Join(files, ",")}
	var complaints strings.Builder
	kafkas := rig.Java(tools+"DumpLogSegments", args...)
	kafkas.Stderr = &complaints
	dump := rig.Run(t, kafkas)
	for line := range strings.Lines(complaints.String()) { // it remarks on every gap, also in Kafka's own logs
		if !strings.HasPrefix(line, "Non-consecutive offsets in ") && !strings.Contains(line, " is followed by ") {
			t.Errorf("DumpLogSegments complains: %s", line)
		}
	}
	for _, part := range []string{"count: 0 ", "deleteHorizonMs: OptionalLong[", "compresscodec: zstd", "\noffset: ", "\ntimestamp: "} {
		if !strings.Contains(dump, part) || strings.Contains(dump, "isvalid: false") {
			t.Errorf("the dump lacks %q, or has an invalid batch", part)
		}
	}
	same(t, "dump-log", dump, rig.Run(t, rig.Odradek(t, append([]string{"dump-log"}, args...)...)))
}
