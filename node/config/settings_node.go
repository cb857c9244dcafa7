package config

import "errors"

// maxThreads keeps a slip of the finger from spawning a billion shards.
const maxThreads = 1024

// nodeSettings become the fields of [Server]. Unlike Kafka's, their defaults
// make a working node that only this host can reach.
var nodeSettings = marked(inEffect,
	integer("node.id", "1").atLeast(0).
		means("This node's id. It is written into each data directory, and cannot change afterwards."),
	integer("broker.id", "-1").atLeast(-1).
		means("The older name of node.id."),
	text("broker.rack", null).
		means("The rack that this node is in. Replicas alternate between racks, and consumers can read from their own."),
	list("process.roles", "broker,controller").oneOf("broker", "controller").
		means("What the node is: a broker, a voter of the controllers' quorum, or both."),
	list("controller.quorum.voters", "").
		means("The voters, usually 3 or 5, each id@host:port of its controller listener. With none, the node is its own cluster."),
	list("controller.quorum.bootstrap.servers", "").
		means("The same without ids, each host:port. A controller lists every voter, and a broker learns the rest from the first that answers."),

	list("listeners", "PLAINTEXT://localhost:9092").
		means("The addresses to bind, each NAME://host:port."),
	list("advertised.listeners", null).
		means("The address that clients are given for each listener, where it is not the bound one."),
	text("listener.security.protocol.map", "SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT").
		means("The protocol of each listener, as NAME:PROTOCOL."),
	list("controller.listener.names", "").
		means("The listeners at which other nodes reach this node's controller."),
	text("inter.broker.listener.name", null).
		means("The listener from which followers fetch. By default it is the one named like security.inter.broker.protocol, or else the first for clients."),

	list("log.dirs", null).
		means("The directories that hold partitions. Each partition lives in one."),
	list("log.dir", "data").
		means("Used when log.dirs is not set."),
	text("metadata.log.dir", null).
		means("The directory of the metadata log. By default it is the first data directory."),

	// The defaults of these two grow with the host: see hostDefaults.
	integer("num.network.threads", "3").between(1, maxThreads).
		means("How many connections may be decoding and validating at once."),
	integer("num.io.threads", "1").between(1, maxThreads).
		means("How many shards the partitions are spread over."),

	integer("socket.request.max.bytes", "104857600").atLeast(1).
		means("The largest request. A larger one closes its connection."),
	long("queued.max.request.bytes", "-1").
		means("The memory that all clients' requests and unsent replies [share](limits.md#memory). -1 stands for 128 MiB, where Kafka has no limit."),
	// A fixed buffer, like Kafka's 100 KiB, turns the kernel's own tuning off.
	integer("socket.send.buffer.bytes", "-1").atLeast(-1).
		means("SO_SNDBUF of each connection, or -1 to let the system tune it."),
	integer("socket.receive.buffer.bytes", "-1").atLeast(-1).
		means("SO_RCVBUF of each connection, or -1 to let the system tune it."),
	long("connections.max.idle.ms", "600000").
		means("A connection that is silent for this long is closed. Zero or less is for ever."),
	integer("fetch.max.bytes", "57671680").atLeast(1024).
		means("The most record bytes in one fetch reply, unless its first batch alone is larger."),

	boolean("auto.create.topics.enable", "true").
		means("Whether a client may create a topic by asking for its metadata."),
	boolean("delete.topic.enable", "true").
		means("Whether topics may be deleted."),
	integer("num.partitions", "1").atLeast(1).
		means("The partitions of a topic that is created without a count."),
	integer("default.replication.factor", "1").between(1, 32767).
		means("The replicas of a topic that is created without a factor."),

	integer("log.flush.offset.checkpoint.interval.ms", "60000").atLeast(0).
		means("How often recovery points are written. After a crash only what lies past them is checked. A shard writes at most 1,000 each time that are under 64 KiB behind."),
	integer("producer.id.expiration.ms", "86400000").atLeast(1).
		means("How long a partition remembers an idempotent producer that has gone quiet."),
)

// logSettings are the defaults of the topic settings that are in effect.
var logSettings = marked(inEffect,
	text("compression.type", "producer").oneOf("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"),
	integer("compression.gzip.level", "-1").between(-1, 9).checked(gzipLevel),
	integer("compression.lz4.level", "9").between(1, 17),
	integer("compression.zstd.level", "3").between(-131072, 22),

	integer("message.max.bytes", "1048588").atLeast(0),
	// Kafka's default of 2 GiB lets a small batch take that much memory.
	integer("max.decompressed.message.bytes", "67108864").between(1, 2147483639),

	text("log.message.timestamp.type", "CreateTime").oneOf("CreateTime", "LogAppendTime"),
	long("log.message.timestamp.before.max.ms", maxLong).atLeast(0),
	long("log.message.timestamp.after.max.ms", "3600000").atLeast(0),

	long("log.flush.interval.messages", maxLong).atLeast(1),
	long("log.flush.interval.ms", null).atLeast(0),
	long("log.flush.scheduler.interval.ms", maxLong).atLeast(0),

	integer("log.segment.bytes", "1073741824").atLeast(1048576),
	long("log.roll.ms", null).atLeast(1),
	integer("log.roll.hours", "168").atLeast(1),
	long("log.roll.jitter.ms", null).atLeast(0),
	integer("log.roll.jitter.hours", "0").atLeast(0),
	integer("log.index.size.max.bytes", "10485760").atLeast(4),
	integer("log.index.interval.bytes", "4096").atLeast(0),

	integer("min.insync.replicas", "1").atLeast(1),
	boolean("unclean.leader.election.enable", "false"),
)

func gzipLevel(value string) error {
	if value == "0" {
		return errors.New("0 is not a level: use 1 to 9, or -1 for gzip's default")
	}
	return nil
}
