package config

// clusterSettings become the fields of [Cluster].
var clusterSettings = marked(inEffect,
	integer("controller.quorum.election.timeout.ms", "1000").atLeast(10).
		means("A voter that hears nothing from its leader stands for election after about this long."),
	integer("controller.quorum.request.timeout.ms", "2000").atLeast(1).
		means("How long past its due a broker waits for the controller's answer, before it tries another voter."),
	long("metadata.log.max.record.bytes.between.snapshots", "20971520").atLeast(1).
		means("After this many bytes a voter takes a snapshot and trims its log."),

	integer("broker.heartbeat.interval.ms", "2000").atLeast(1).
		means("The longest between two of a broker's calls to the controller."),
	integer("broker.session.timeout.ms", "9000").atLeast(1).
		means("On a controller: a broker that is silent for this long is fenced."),
	boolean("controlled.shutdown.enable", "true").
		means("Whether a broker that is asked to stop hands over its leaderships first."),
	boolean("auto.leader.rebalance.enable", "true").
		means("On a controller: whether leadership returns to each partition's first replica."),
	long("leader.imbalance.check.interval.seconds", "300").between(1, 1<<31-1).
		means("How often it does."),

	long("replica.lag.time.max.ms", "30000").atLeast(1).
		means("A follower that has been behind its leader for this long leaves the ISR."),
	integer("replica.fetch.wait.max.ms", "500").atLeast(1).
		means("How long a follower's fetch waits for records."),
	integer("replica.fetch.min.bytes", "1").atLeast(1).
		means("How many bytes it waits for."),
	integer("replica.fetch.max.bytes", "1048576").atLeast(0).
		means("The most bytes of one partition in its reply, unless the first batch alone is larger."),
	integer("replica.fetch.response.max.bytes", "10485760").atLeast(0).
		means("The same for all partitions together."),
	integer("replica.fetch.backoff.ms", "1000").atLeast(0).
		means("The longest pause before a failed fetch is tried again. The first is 5 ms, and they double."),
	integer("replica.socket.timeout.ms", "30000").atLeast(1).
		means("How long past its due a follower waits for a reply, before it connects again."),
	// Kafka's default is the leader's selector, with which client.rack does nothing.
	text("replica.selector.class", null).checked(knownSelector).
		means("Unset, or Kafka's RackAwareReplicaSelector: a consumer is sent to an in-sync replica in its client.rack. Kafka's LeaderSelector turns that off."),

	integer("max.request.partition.size.limit", "2000").atLeast(1).
		means("The most partitions in one reply to DescribeTopicPartitions."),
)

// inertClusterSettings tune what Odradek's quorum and replication do in another way.
var inertClusterSettings = marked(inert,
	integer("controller.quorum.append.linger.ms", "25").atLeast(0),
	boolean("controller.quorum.auto.join.enable", "false"),
	integer("controller.quorum.election.backoff.max.ms", "1000").atLeast(0),
	integer("controller.quorum.fetch.max.bytes", "1048576").atLeast(1),
	integer("controller.quorum.fetch.snapshot.max.bytes", "1048576").atLeast(1),
	integer("controller.quorum.fetch.timeout.ms", "2000").atLeast(0),
	integer("controller.quorum.retry.backoff.ms", "20").atLeast(0),
	integer("controller.quota.window.num", "11").atLeast(1),
	integer("controller.quota.window.size.seconds", "1").atLeast(1),
	integer("controller.socket.timeout.ms", "30000"),
	integer("initial.broker.registration.timeout.ms", "60000"),
	long("internal.metadata.delete.delay.millis", "60000").unlisted(),
	integer("internal.metadata.log.segment.bytes", null).unlisted(),
	integer("internal.metadata.max.batch.size.in.bytes", "8388608").unlisted(),
	long("metadata.log.max.snapshot.interval.ms", "3600000").atLeast(0),
	integer("metadata.log.segment.bytes", "1073741824").atLeast(8388608),
	long("metadata.log.segment.ms", "604800000"),
	integer("metadata.max.idle.interval.ms", "500").atLeast(0),
	long("metadata.max.retention.bytes", "104857600"),
	long("metadata.max.retention.ms", "604800000"),
	integer("num.replica.fetchers", "1").atLeast(1),
	long("replica.high.watermark.checkpoint.interval.ms", "5000"),
	integer("replica.socket.receive.buffer.bytes", "65536"),
	integer("replication.quota.window.num", "11").atLeast(1),
	long("unclean.leader.election.interval.ms", "300000").atLeast(1).unlisted(),
)

// upkeepSettings govern details of Kafka's cleaner, and the upkeep of directories.
var upkeepSettings = marked(inert,
	integer("alter.log.dirs.replication.quota.window.num", "11").atLeast(1),
	integer("alter.log.dirs.replication.quota.window.size.seconds", "1").atLeast(1),
	list("cordoned.log.dirs", ""),
	double("log.cleaner.io.buffer.load.factor", "0.9"),
	long("log.dir.failure.timeout.ms", "30000").atLeast(1),
	integer("log.flush.start.offset.checkpoint.interval.ms", "60000").atLeast(0),
	long("log.initial.task.delay.ms", "30000").atLeast(0).unlisted(),
	boolean("log.preallocate", "false"),
	long("log.segment.delete.delay.ms", "60000").atLeast(0),
	long(moveRateKey, maxLong).atLeast(0).unlisted(),
)

// tieredSettings govern tiered storage.
var tieredSettings = marked(inert,
	boolean("follower.fetch.last.tiered.offset.enable", "false"),
	long("log.local.retention.bytes", "-2").atLeast(-2),
	long("log.local.retention.ms", "-2").atLeast(-2),
	long("log.remote.copy.lag.bytes", "-1").atLeast(-1),
	long("log.remote.copy.lag.ms", "0").atLeast(-1),
	integer("remote.fetch.max.wait.ms", "500").atLeast(1),
	long("remote.list.offsets.request.timeout.ms", "30000").atLeast(1),
	long("remote.log.index.file.cache.total.size.bytes", "1073741824").atLeast(1),
	long("remote.log.index.file.cache.ttl.ms", "900000").atLeast(-1).unlisted(),
	long("remote.log.manager.copy.max.bytes.per.second", maxLong).atLeast(1),
	integer("remote.log.manager.copy.quota.window.num", "11").atLeast(1),
	integer("remote.log.manager.copy.quota.window.size.seconds", "1").atLeast(1),
	long("remote.log.manager.fetch.max.bytes.per.second", maxLong).atLeast(1),
	integer("remote.log.manager.fetch.quota.window.num", "11").atLeast(1),
	integer("remote.log.manager.fetch.quota.window.size.seconds", "1").atLeast(1),
	long("remote.log.manager.task.interval.ms", "30000").atLeast(1),
	long("remote.log.manager.task.retry.backoff.max.ms", "30000").atLeast(1).unlisted(),
	long("remote.log.manager.task.retry.backoff.ms", "500").atLeast(1).unlisted(),
	double("remote.log.manager.task.retry.jitter", "0.2").checked(fractionUpTo("0.5")).unlisted(),
	integer("remote.log.metadata.custom.metadata.max.bytes", "128").atLeast(0),
	text("remote.log.metadata.manager.listener.name", null),
	integer("remote.log.reader.max.pending.tasks", "100").atLeast(1),
	boolean("remote.log.storage.system.enable", "false"),
)

// limitSettings govern limits on clients that Odradek sets in another way.
var limitSettings = marked(inert,
	list("early.start.listeners", null),
	integer("max.incremental.fetch.session.cache.slots", "1000").atLeast(0),
	integer("quota.window.num", "11").atLeast(1),
	integer("request.timeout.ms", "30000"),
	long("server.max.startup.time.ms", maxLong).atLeast(0).unlisted(),
	long("socket.connection.setup.timeout.max.ms", "30000"),
	long("socket.connection.setup.timeout.ms", "10000"),
	integer("socket.listen.backlog.size", "50").atLeast(1),
	integer("telemetry.max.bytes", "1048576").atLeast(1),
	boolean("unstable.api.versions.enable", "false").unlisted(),
	boolean("unstable.feature.versions.enable", "false").unlisted(),
)
