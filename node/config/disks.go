package config

import "time"

// Disks is a node's settings for disks that fill up or decay.
type Disks struct {
	ReserveBytes  int64         // log.dir.reserve.bytes
	ScrubRate     int64         // log.scrub.bytes.per.second
	ScrubInterval time.Duration // log.scrub.interval.ms
}

// diskSettings become the fields of [Disks]. Kafka has none of them.
var diskSettings = marked(inEffect,
	long("log.dir.reserve.bytes", "134217728").atLeast(0).unlisted().
		means("A directory takes no more records while less than this, or than an eighth of its file system, is free. With 0 a full disk counts as failed."),
	long("log.scrub.bytes.per.second", "4194304").atLeast(0).unlisted().
		means("How fast a broker reads its logs to find damage. 0 turns the scrub off."),
	long("log.scrub.interval.ms", "86400000").atLeast(1).unlisted().
		means("The least time from the start of one scrub to that of the next."),
)

func newDisks(get values) Disks {
	return Disks{get.long("log.dir.reserve.bytes"), get.long("log.scrub.bytes.per.second"), get.duration("log.scrub.interval.ms")}
}
