package config

import (
	"fmt"
	"math"
	"math/big"
	"time"
)

// Cleanup is a node's settings for retention and compaction.
type Cleanup struct {
	RetentionCheck time.Duration // log.retention.check.interval.ms
	Cleaner        bool          // log.cleaner.enable
	CleanerBackoff time.Duration // log.cleaner.backoff.ms
	DedupeBytes    int64         // log.cleaner.dedupe.buffer.size
	SliceBytes     int           // log.cleaner.io.buffer.size
	BytesPerSecond int64         // log.cleaner.io.max.bytes.per.second
}

// cleanupSettings become the fields of [Cleanup], or the defaults of topics.
var cleanupSettings = marked(inEffect,
	long("log.retention.check.interval.ms", "300000").atLeast(1).
		means("The longest that a partition stays over its retention before segments are deleted."),
	boolean("log.cleaner.enable", "true").
		means("Whether this broker compacts its replicas."),
	long("log.cleaner.backoff.ms", "15000").atLeast(0).
		means("How often a compacted partition that changes is checked for work."),
	long("log.cleaner.dedupe.buffer.size", "134217728").
		means("The memory in which the cleaner sorts keys. What does not fit is sorted on the disk."),
	integer("log.cleaner.io.buffer.size", "524288").atLeast(0).
		means("How much the cleaner reads in one go, and so the most that a shard writes for it between two requests."),
	double("log.cleaner.io.max.bytes.per.second", "1.7976931348623157E308").checked(positive).
		means("Limits the sum of the cleaner's reads and writes of segments."),

	long("log.cleaner.delete.retention.ms", "86400000").atLeast(0),
	long("log.cleaner.max.compaction.lag.ms", maxLong).atLeast(1),
	double("log.cleaner.min.cleanable.ratio", "0.5").checked(fractionUpTo("1")),
	long("log.cleaner.min.compaction.lag.ms", "0").atLeast(0),
	list("log.cleanup.policy", "delete").oneOf("compact", "delete"),
	long("log.retention.bytes", "-1"),
	integer("log.retention.hours", "168"),
	integer("log.retention.minutes", null),
	long("log.retention.ms", null),
)

func newCleanup(get values) Cleanup {
	return Cleanup{
		RetentionCheck: get.duration("log.retention.check.interval.ms"),
		Cleaner:        get.boolean("log.cleaner.enable"),
		CleanerBackoff: get.duration("log.cleaner.backoff.ms"),
		DedupeBytes:    get.long("log.cleaner.dedupe.buffer.size"),
		SliceBytes:     get.integer("log.cleaner.io.buffer.size"),
		BytesPerSecond: max(get.scaled("log.cleaner.io.max.bytes.per.second", 1), 1),
	}
}

// scaled reads a double that is not negative as a whole number of 1/scale.
func (v values) scaled(name string, scale int64) int64 {
	number, _ := decimal(v(name))
	number.Mul(number, big.NewRat(scale, 1))
	if whole := new(big.Int).Quo(number.Num(), number.Denom()); whole.IsInt64() {
		return whole.Int64()
	}
	return math.MaxInt64
}

func positive(value string) error {
	if number, _ := decimal(value); number.Sign() <= 0 {
		return fmt.Errorf("%s is not above 0", value)
	}
	return nil
}
