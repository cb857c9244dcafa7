package config

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func overrides(pairs ...string) []Override {
	var all []Override
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		all = append(all, Override{name, value})
	}
	return all
}

func TestATopicIsItsOverridesOverTheServers(t *testing.T) {
	server := mustLoad(t, "log.roll.hours=2", "log.roll.jitter.ms=5", "log.flush.interval.messages=1", "compression.type=gzip")
	got := server.Topic(overrides("compression.type= ZSTD", "cleanup.policy=compact", "internal.segment.bytes=500",
		"message.timestamp.type=logappendtime", "flush.messages=0", "no.such=1"))
	want := &Topic{
		Compact: true, Compression: CompressionZstd, GzipLevel: -1, LZ4Level: 9, ZstdLevel: 3,
		RetentionMs: 604_800_000, RetentionBytes: -1, DeleteRetentionMs: 86_400_000, MaxCompactionLagMs: math.MaxInt64, MinDirtyMillionths: 500_000,
		MaxMessageBytes: 1048588, MaxDecompressedMessageBytes: 64 << 20,
		LogAppendTime: true, TimestampBeforeMaxMs: math.MaxInt64, TimestampAfterMaxMs: 3_600_000,
		FlushMessages: 1, FlushMs: math.MaxInt64,
		SegmentBytes: 500, SegmentMs: 7_200_000, SegmentJitterMs: 5, SegmentIndexBytes: 10 << 20, IndexIntervalBytes: 4096,
		MinISR: 1,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if server.Topic(nil) != server.Topic([]Override{}) {
		t.Error("topics with no overrides do not share their settings")
	}
}

func TestCheckTopicNamesWhatIsWrong(t *testing.T) {
	for _, test := range []struct{ overrides, want string }{
		{"cleanup.policy= retention.ms=-1 leader.replication.throttled.replicas=0:1,1:2 follower.replication.throttled.replicas=*", ""},
		{"retension.ms=1", "Unknown topic config name: retension.ms; did you mean retention.ms?"},
		{"log.retention.hours=1", "Unknown topic config name: log.retention.hours; did you mean retention.ms?"},
		{"segment.bytes=100 retention.ms=-2", "segment.bytes: 100 is too small: the least is 1048576; retention.ms: -2 is too small: the least is -1"},
		{"min.cleanable.dirty.ratio=1e999999", `min.cleanable.dirty.ratio: "1e999999" is not a number`},
		{"leader.replication.throttled.replicas=*,1:2", `leader.replication.throttled.replicas: "*,1:2" is neither * nor a list of partition:broker`},
		{"min.compaction.lag.ms=10 max.compaction.lag.ms=5", "min.compaction.lag.ms: 10 is more than max.compaction.lag.ms, which is 5"},
		{"remote.storage.enable=true", "remote.storage.enable: this release has no tiered storage"},
	} {
		got := ""
		if err := CheckTopic(overrides(strings.Fields(test.overrides)...)); err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.overrides, got, test.want)
		}
	}
}

func TestTheAnswerToHugeOverridesIsShort(t *testing.T) {
	huge := slices.Repeat(overrides(strings.Repeat("x", 30_000)+"=1"), 1000)
	if err := CheckTopic(huge); err == nil || len(err.Error()) > 2000 {
		t.Errorf("got %.100v", err)
	}
}

func TestInertTopicSettingsAreNamed(t *testing.T) {
	got := InertTopicSettings(overrides("preallocate=true", "segment.ms=1", "local.retention.ms=1", "preallocate=false"))
	if diff := cmp.Diff([]string{"local.retention.ms", "preallocate"}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
