package config

import "slices"

// Topic is the settings in force for one topic. It is immutable.
type Topic struct {
	Compact bool // cleanup.policy has compact
	Delete  bool // cleanup.policy has delete

	RetentionMs    int64 // retention.ms; negative for no limit
	RetentionBytes int64 // retention.bytes; likewise

	DeleteRetentionMs  int64 // delete.retention.ms
	MinCompactionLagMs int64 // min.compaction.lag.ms
	MaxCompactionLagMs int64 // max.compaction.lag.ms
	MinDirtyMillionths int64 // min.cleanable.dirty.ratio

	Compression Compression // compression.type
	GzipLevel   int         // compression.gzip.level
	LZ4Level    int         // compression.lz4.level
	ZstdLevel   int         // compression.zstd.level

	MaxMessageBytes             int // max.message.bytes
	MaxDecompressedMessageBytes int // max.decompressed.message.bytes

	LogAppendTime        bool  // message.timestamp.type is LogAppendTime
	TimestampBeforeMaxMs int64 // message.timestamp.before.max.ms
	TimestampAfterMaxMs  int64 // message.timestamp.after.max.ms

	FlushMessages int64 // flush.messages
	FlushMs       int64 // flush.ms

	SegmentBytes       int64 // segment.bytes, internal.segment.bytes
	SegmentMs          int64 // segment.ms
	SegmentJitterMs    int64 // segment.jitter.ms
	SegmentIndexBytes  int   // segment.index.bytes
	IndexIntervalBytes int   // index.interval.bytes

	MinISR          int  // min.insync.replicas
	UncleanElection bool // unclean.leader.election.enable

	KeepsOffsets bool // mirror.keep.offsets

	// The *.replication.throttled.replicas, or nil for none.
	ThrottledLeaders, ThrottledFollowers *Throttled
}

// KeepOffsets is the setting that reserves a topic for a mirror, which chooses its offsets.
const KeepOffsets = "mirror.keep.offsets"

// Compression is a value of compression.type.
type Compression string

// The values of compression.type.
const (
	CompressionProducer Compression = "producer"
	CompressionNone     Compression = "uncompressed"
	CompressionGzip     Compression = "gzip"
	CompressionSnappy   Compression = "snappy"
	CompressionLZ4      Compression = "lz4"
	CompressionZstd     Compression = "zstd"
)

func newTopic(get values) *Topic {
	segmentBytes := "segment.bytes"
	if get("internal.segment.bytes") != null {
		segmentBytes = "internal.segment.bytes"
	}
	policy := get.list("cleanup.policy")
	return &Topic{
		Compact:                     slices.Contains(policy, "compact"),
		Delete:                      slices.Contains(policy, "delete"),
		RetentionMs:                 get.long("retention.ms"),
		RetentionBytes:              get.long("retention.bytes"),
		DeleteRetentionMs:           get.long("delete.retention.ms"),
		MinCompactionLagMs:          get.long("min.compaction.lag.ms"),
		MaxCompactionLagMs:          get.long("max.compaction.lag.ms"),
		MinDirtyMillionths:          get.scaled("min.cleanable.dirty.ratio", 1_000_000),
		Compression:                 Compression(get("compression.type")),
		GzipLevel:                   get.integer("compression.gzip.level"),
		LZ4Level:                    get.integer("compression.lz4.level"),
		ZstdLevel:                   get.integer("compression.zstd.level"),
		MaxMessageBytes:             get.integer("max.message.bytes"),
		MaxDecompressedMessageBytes: get.integer("max.decompressed.message.bytes"),
		LogAppendTime:               get("message.timestamp.type") == "LogAppendTime",
		TimestampBeforeMaxMs:        get.long("message.timestamp.before.max.ms"),
		TimestampAfterMaxMs:         get.long("message.timestamp.after.max.ms"),
		FlushMessages:               get.long("flush.messages"),
		FlushMs:                     get.long("flush.ms"),
		SegmentBytes:                get.long(segmentBytes),
		SegmentMs:                   get.long("segment.ms"),
		SegmentJitterMs:             get.long("segment.jitter.ms"),
		SegmentIndexBytes:           get.integer("segment.index.bytes"),
		IndexIntervalBytes:          get.integer("index.interval.bytes"),
		ThrottledLeaders:            newThrottled(get.list("leader.replication.throttled.replicas")),
		ThrottledFollowers:          newThrottled(get.list("follower.replication.throttled.replicas")),
		KeepsOffsets:                get.boolean(KeepOffsets),
		MinISR:                      get.integer("min.insync.replicas"),
		UncleanElection:             get.boolean("unclean.leader.election.enable"),
	}
}
