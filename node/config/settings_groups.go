package config

// coordinatorSettings become the fields of [Groups].
var coordinatorSettings = marked(inEffect,
	integer("group.initial.rebalance.delay.ms", "3000").
		means("The first rebalance of an empty classic group waits this long for a further member."),
	integer("group.min.session.timeout.ms", "6000").
		means("The shortest session that a classic member may ask for."),
	integer("group.max.session.timeout.ms", "1800000").
		means("The longest."),
	integer("group.max.size", maxInt).atLeast(1).
		means("The most members of a classic group."),
	list("group.coordinator.rebalance.protocols", "classic,consumer,streams").oneOf("consumer", "classic", "share", "streams").
		means("Without consumer, only the classic protocol is served. Streams and share groups never are."),
	integer("group.consumer.max.size", maxInt).atLeast(1).
		means("The most members of a group of the consumer protocol."),
	list("group.consumer.assignors", "uniform,range").checked(knownAssignors).
		means("The assignors that its members may ask for. The first is the default."),
	text("group.consumer.migration.policy", "bidirectional").oneOf("disabled", "downgrade", "upgrade", "bidirectional").
		means("Whether a live group may upgrade to the consumer protocol, and downgrade from it."),
	integer("group.consumer.session.timeout.ms", "45000").atLeast(1).
		means("A member of the consumer protocol that is silent for this long is removed."),
	integer("group.consumer.min.session.timeout.ms", "45000").atLeast(1).
		means("The least that a group may set for itself."),
	integer("group.consumer.max.session.timeout.ms", "60000").atLeast(1).
		means("The most."),
	integer("group.consumer.heartbeat.interval.ms", "5000").atLeast(1).
		means("How often such a member calls. One that waits for partitions calls at least every 500 ms."),
	integer("group.consumer.min.heartbeat.interval.ms", "5000").atLeast(1).
		means("The least that a group may set for itself."),
	integer("group.consumer.max.heartbeat.interval.ms", "15000").atLeast(1).
		means("The most."),
	integer("group.consumer.assignment.interval.ms", "1000").atLeast(0).
		means("The shortest time between two target assignments of a group."),
	integer("group.consumer.min.assignment.interval.ms", "0").atLeast(0).
		means("The least that a group may set for itself."),
	integer("group.consumer.max.assignment.interval.ms", "15000").atLeast(0).
		means("The most."),
	integer("offset.metadata.max.bytes", "4096").
		means("The longest metadata of a committed offset. Above 32767 it counts as that."),
	integer("offsets.commit.timeout.ms", "5000").atLeast(1).
		means("How long a coordinator's reply waits for the followers."),
	integer("offsets.load.buffer.size", "5242880").atLeast(1).
		means("How much of its log a new coordinator reads at a time. Above 1 MiB it counts as that."),
	integer("offsets.retention.minutes", "10080").atLeast(1).
		means("How long an offset is kept once no member reads its topic."),
	long("offsets.retention.check.interval.ms", "600000").atLeast(1).
		means("How often expired offsets and empty groups are removed."),
	integer("offsets.topic.num.partitions", "50").atLeast(1).
		means("The partitions that __consumer_offsets is created with."),
	short("offsets.topic.replication.factor", "3").atLeast(1).
		means("Its replication factor. If this is not set, it fits the cluster and grows to 3."),
	integer("offsets.topic.segment.bytes", "104857600").atLeast(1).
		means("Its segment.bytes."),
)

// ownGroupSettings become the fields of [Group]. Their defaults are the broker's.
var ownGroupSettings = marked(inEffect,
	integer(groupSessionKey, null).atLeast(1).means("A member that is silent for this long is removed."),
	integer(groupHeartbeatKey, null).atLeast(1).means("How often a member calls."),
	integer(groupIntervalKey, null).atLeast(0).means("The shortest time between two target assignments."),
)

// groupSettings govern streams groups, or tune what the coordinator does in another way.
var groupSettings = marked(inert,
	integer("group.consumer.regex.refresh.interval.ms", "600000").atLeast(10000).unlisted(),
	integer("group.coordinator.append.linger.ms", "-1").atLeast(-1),
	integer("group.coordinator.cached.buffer.max.bytes", "1048588").atLeast(524288),
	long("group.streams.acceptable.recovery.lag", "10000").atLeast(0).unlisted(),
	integer("group.streams.assignment.interval.ms", "1000").atLeast(0),
	list("group.streams.assignors", "sticky"),
	integer("group.streams.heartbeat.interval.ms", "5000").atLeast(1),
	integer("group.streams.initial.rebalance.delay.ms", "3000").atLeast(0),
	integer("group.streams.max.assignment.interval.ms", "15000").atLeast(0),
	integer("group.streams.max.heartbeat.interval.ms", "15000").atLeast(1),
	integer("group.streams.max.session.timeout.ms", "60000").atLeast(1),
	integer("group.streams.max.size", maxInt).atLeast(1),
	integer("group.streams.max.standby.replicas", "2").atLeast(0),
	integer("group.streams.max.warmup.replicas", "20").atLeast(0).unlisted(),
	integer("group.streams.min.assignment.interval.ms", "0").atLeast(0),
	integer("group.streams.min.heartbeat.interval.ms", "5000").atLeast(1),
	integer("group.streams.min.session.timeout.ms", "45000").atLeast(1),
	integer("group.streams.min.task.offset.interval.ms", "15000").atLeast(1).unlisted(),
	integer("group.streams.num.standby.replicas", "0").atLeast(0),
	integer("group.streams.num.warmup.replicas", "2").atLeast(0).unlisted(),
	list("group.streams.rack.aware.assignment.tags", ""),
	integer("group.streams.session.timeout.ms", "45000").atLeast(1),
	integer("group.streams.task.offset.interval.ms", "60000").atLeast(1).unlisted(),
	integer("offsets.topic.compression.codec", "0"),
)

// shareSettings govern share groups.
var shareSettings = marked(inert,
	boolean("errors.deadletterqueue.auto.create.topics.enable", "false"),
	text("errors.deadletterqueue.topic.name.prefix", "dlq."),
	integer("group.share.assignment.interval.ms", "1000").atLeast(0),
	list("group.share.assignors", "simple"),
	integer("group.share.delivery.count.limit", "5").between(2, 10),
	integer("group.share.heartbeat.interval.ms", "5000").atLeast(1),
	integer("group.share.initialize.retry.interval.ms", "30000").atLeast(1).unlisted(),
	integer("group.share.max.assignment.interval.ms", "15000").atLeast(0),
	integer("group.share.max.delivery.count.limit", "10").between(5, 25),
	integer("group.share.max.heartbeat.interval.ms", "15000").atLeast(1),
	integer("group.share.max.partition.max.record.locks", "4000").between(2000, 10000),
	integer("group.share.max.record.lock.duration.ms", "60000").between(30000, 3600000),
	integer("group.share.max.session.timeout.ms", "60000").atLeast(1),
	integer("group.share.max.share.sessions", "2000").atLeast(1),
	integer("group.share.max.size", "200").between(1, 1000),
	integer("group.share.min.assignment.interval.ms", "0").atLeast(0),
	integer("group.share.min.delivery.count.limit", "2").between(2, 5),
	integer("group.share.min.heartbeat.interval.ms", "5000").atLeast(1),
	integer("group.share.min.partition.max.record.locks", "100").between(100, 2000),
	integer("group.share.min.record.lock.duration.ms", "15000").between(1000, 30000),
	integer("group.share.min.session.timeout.ms", "45000").atLeast(1),
	integer("group.share.partition.max.record.locks", "2000").between(100, 10000),
	integer("group.share.record.lock.duration.ms", "30000").between(1000, 3600000),
	integer("group.share.session.timeout.ms", "45000").atLeast(1),
	integer("share.coordinator.append.linger.ms", "-1").atLeast(-1),
	integer("share.coordinator.cached.buffer.max.bytes", "1048588").atLeast(524288),
	integer("share.coordinator.cold.partition.snapshot.interval.ms", "300000").atLeast(1).unlisted(),
	integer("share.coordinator.load.buffer.size", "5242880").atLeast(1),
	integer("share.coordinator.snapshot.update.records.per.snapshot", "500").between(0, 500),
	integer("share.coordinator.state.topic.compression.codec", "0"),
	short("share.coordinator.state.topic.min.isr", "2").atLeast(1),
	integer("share.coordinator.state.topic.num.partitions", "50").atLeast(1),
	integer("share.coordinator.state.topic.prune.interval.ms", "300000").atLeast(1).unlisted(),
	short("share.coordinator.state.topic.replication.factor", "3").atLeast(1),
	integer("share.coordinator.state.topic.segment.bytes", "104857600").atLeast(1),
	integer("share.coordinator.write.timeout.ms", "5000").atLeast(1),
)
