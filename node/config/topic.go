package config

// Topic is the settings in force for one topic. It is immutable.
type Topic struct {
	Compact bool // cleanup.policy has compact
	Delete  bool // cleanup.policy has delete

	Compression Compression // compression.type
	GzipLevel   int         // compression.gzip.level
	LZ4Level    int         // compression.lz4.level
	ZstdLevel   int         // compression.zstd.level

	MaxMessageBytes             int // max.message.bytes
	MaxDecompressedMessageBytes int // max.decompressed.message.bytes

	LogAppendTime        bool  // message.timestamp.type is LogAppendTime
	TimestampBeforeMaxMs int64 // message.timestamp.before.max.ms
	TimestampAfterMaxMs  int64 // message.timestamp.after.max.ms

	MinInSyncReplicas int   // min.insync.replicas
	FlushMessages     int64 // flush.messages
	FlushMs           int64 // flush.ms

	SegmentBytes       int64 // segment.bytes, internal.segment.bytes
	SegmentMs          int64 // segment.ms
	SegmentJitterMs    int64 // segment.jitter.ms
	SegmentIndexBytes  int   // segment.index.bytes
	IndexIntervalBytes int   // index.interval.bytes
}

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
