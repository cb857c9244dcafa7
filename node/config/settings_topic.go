package config

import (
	"fmt"
	"strings"
)

// inherited makes a topic setting with the type and range of the broker
// settings that are its default.
func inherited(name string, from ...string) setting {
	s := *brokerTable.find(from[0])
	s.name, s.inherits = name, from
	return s
}

// topicSettings become the fields of [Topic].
var topicSettings = marked(inEffect,
	inherited("cleanup.policy", "log.cleanup.policy").
		means("With delete, old segments go by retention.ms and retention.bytes. With compact, only the latest record of each key stays, and a record needs a key. It may be both, or empty."),
	inherited("retention.ms", "log.retention.ms", "log.retention.minutes", "log.retention.hours").atLeast(-1).
		means("A segment is deleted when its latest timestamp is older than this. -1 is for ever."),
	inherited("retention.bytes", "log.retention.bytes").
		means("A partition's oldest segment is deleted if the others hold at least this much. -1 is no limit."),

	inherited("delete.retention.ms", "log.cleaner.delete.retention.ms").
		means("How long a tombstone stays after it was first cleaned. It also stays until every replica has synced it."),
	inherited("min.compaction.lag.ms", "log.cleaner.min.compaction.lag.ms").
		means("A segment is not compacted before its latest timestamp is this old."),
	inherited("max.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms").
		means("A segment is rolled and compacted when its first batch is this old, however little is dirty."),
	inherited("min.cleanable.dirty.ratio", "log.cleaner.min.cleanable.ratio").
		means("A partition is compacted when more than this share of its bytes has not been yet."),

	inherited("compression.type", "compression.type").
		means("The codec of stored batches: gzip, snappy, lz4, zstd, uncompressed, or producer to keep what arrives."),
	inherited("compression.gzip.level", "compression.gzip.level").
		means("The level at which the broker compresses with gzip."),
	inherited("compression.lz4.level", "compression.lz4.level").
		means("The level at which the broker compresses with lz4."),
	inherited("compression.zstd.level", "compression.zstd.level").
		means("The level at which the broker compresses with zstd."),

	inherited("max.message.bytes", "message.max.bytes").
		means("The largest batch, after compression."),
	inherited("max.decompressed.message.bytes", "max.decompressed.message.bytes").
		means("The largest record of a compressed batch, after decompression. A whole batch may come to 64 MiB, or to max.message.bytes if that is more."),

	inherited("message.timestamp.type", "log.message.timestamp.type").
		means("CreateTime keeps the producer's timestamps, and LogAppendTime puts the broker's in their place."),
	inherited("message.timestamp.before.max.ms", "log.message.timestamp.before.max.ms").
		means("How far a producer's timestamp may lie behind the broker's clock."),
	inherited("message.timestamp.after.max.ms", "log.message.timestamp.after.max.ms").
		means("How far a producer's timestamp may lie ahead of the broker's clock."),

	inherited("flush.messages", "log.flush.interval.messages").
		means("A partition is synced after this many records. At 1 every reply waits for its sync."),
	inherited("flush.ms", "log.flush.interval.ms", "log.flush.scheduler.interval.ms").
		means("The longest that a record stays unsynced."),

	inherited("segment.bytes", "log.segment.bytes").
		means("The size at which a segment is rolled."),
	integer("internal.segment.bytes", null).atLeast(1).unlisted().
		means("Replaces segment.bytes and may be under 1 MiB. It is meant for tests."),
	inherited("segment.ms", "log.roll.ms", "log.roll.hours").
		means("The age at which a segment is rolled."),
	inherited("segment.jitter.ms", "log.roll.jitter.ms", "log.roll.jitter.hours").
		means("Up to this much is taken off segment.ms at random, so that partitions do not all roll at once."),
	inherited("segment.index.bytes", "log.index.size.max.bytes").
		means("The size of an index at which its segment is rolled."),
	inherited("index.interval.bytes", "log.index.interval.bytes").
		means("The log bytes between two index entries."),

	inherited("min.insync.replicas", "min.insync.replicas").
		means("With fewer replicas in sync, acks=all is refused and the high watermark stands still. It is capped at the replication factor."),
	inherited("unclean.leader.election.enable", "unclean.leader.election.enable").
		means("Whether a replica that may lack acknowledged records leads when no other can."),

	boolean(KeepOffsets, "false").unlisted().
		means("Odradek's own. The topic refuses producers, and takes a [mirror's](mirror.md#keeping-offsets) records at their original offsets."),

	list("leader.replication.throttled.replicas", "").checked(throttledReplicas).
		means("The replicas that leader.replication.throttled.rate covers while they lead: * or each as partition:broker."),
	list("follower.replication.throttled.replicas", "").checked(throttledReplicas).
		means("The same for follower.replication.throttled.rate, while they follow."),
)

// inertTopicSettings are stored and described, so that tools which set them keep working.
var inertTopicSettings = marked(inert,
	inherited("file.delete.delay.ms", "log.segment.delete.delay.ms").
		means("Unused: a deleted segment goes at once, and stays readable for the fetches that are sending it."),
	inherited("preallocate", "log.preallocate"),

	inherited("local.retention.bytes", "log.local.retention.bytes"),
	inherited("local.retention.ms", "log.local.retention.ms"),
	inherited("remote.copy.lag.bytes", "log.remote.copy.lag.bytes"),
	inherited("remote.copy.lag.ms", "log.remote.copy.lag.ms"),
	boolean("remote.log.copy.disable", "false"),
	boolean("remote.log.delete.on.disable", "false"),
	boolean("remote.storage.enable", "false"),

	boolean("errors.deadletterqueue.group.enable", "false"),
)

func throttledReplicas(value string) error {
	if value == "*" {
		return nil
	}
	for _, item := range items(value) {
		if partition, broker, _ := strings.Cut(item, ":"); !madeOf(partition, digits) || !madeOf(broker, digits) {
			return fmt.Errorf("%s is neither * nor a list of partition:broker", quote(value))
		}
	}
	return nil
}
