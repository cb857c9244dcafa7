package config

import "time"

// Transactions is the settings of the transaction coordinator.
type Transactions struct {
	MaxTimeout      time.Duration // transaction.max.timeout.ms
	Expiration      time.Duration // transactional.id.expiration.ms
	ExpirationCheck time.Duration // transaction.remove.expired.transaction.cleanup.interval.ms
	Verify          bool          // transaction.partition.verification.enable
	LoadBytes       int64         // transaction.state.log.load.buffer.size

	TopicPartitions   int32 // transaction.state.log.num.partitions
	TopicFactor       int16 // transaction.state.log.replication.factor, or -1 if that is not set
	TopicMinISR       int   // transaction.state.log.min.isr
	TopicSegmentBytes int   // transaction.state.log.segment.bytes
}

func newTransactions(s *Server) Transactions {
	get := values(s.value)
	return Transactions{
		MaxTimeout:        get.duration("transaction.max.timeout.ms"),
		Expiration:        get.duration("transactional.id.expiration.ms"),
		ExpirationCheck:   get.duration("transaction.remove.expired.transaction.cleanup.interval.ms"),
		Verify:            get.boolean("transaction.partition.verification.enable"),
		LoadBytes:         get.long("transaction.state.log.load.buffer.size"),
		TopicPartitions:   int32(get.long("transaction.state.log.num.partitions")),
		TopicFactor:       s.chosenFactor("transaction.state.log.replication.factor"),
		TopicMinISR:       get.integer("transaction.state.log.min.isr"),
		TopicSegmentBytes: get.integer("transaction.state.log.segment.bytes"),
	}
}

// chosenFactor is -1 for a coordinators' topic that is to fit the cluster.
func (s *Server) chosenFactor(key string) int16 {
	if _, given := s.given[key]; !given {
		return -1
	}
	return int16(values(s.value).long(key))
}

// transactionSettings become the fields of [Transactions].
var transactionSettings = marked(inEffect,
	integer("transaction.max.timeout.ms", "900000").atLeast(1).
		means("The longest timeout that a producer may ask for."),
	integer("transactional.id.expiration.ms", "604800000").atLeast(1).
		means("How long a transactional id is kept after its last transaction."),
	integer("transaction.remove.expired.transaction.cleanup.interval.ms", "3600000").atLeast(1).
		means("How often such ids are removed."),
	boolean("transaction.partition.verification.enable", "true").
		means("Whether a leader asks the coordinator before a producer of the old protocol begins on its partition. Offsets are always checked."),
	integer("transaction.state.log.load.buffer.size", "5242880").atLeast(1).
		means("How much of its log a new coordinator reads at a time. Above 1 MiB it counts as that."),
	integer("transaction.state.log.num.partitions", "50").atLeast(1).
		means("The partitions that __transaction_state is created with."),
	short("transaction.state.log.replication.factor", "3").atLeast(1).
		means("Its replication factor. If this is not set, it fits the cluster and grows to 3."),
	integer("transaction.state.log.min.isr", "2").atLeast(1).
		means("Its min.insync.replicas."),
	integer("transaction.state.log.segment.bytes", "104857600").atLeast(1).
		means("Its segment.bytes."),
)

// otherTransactionSettings tune what is done here at once, or not at all.
var otherTransactionSettings = marked(inert,
	integer("add.partitions.to.txn.retry.backoff.max.ms", "100").atLeast(0),
	integer("add.partitions.to.txn.retry.backoff.ms", "20").atLeast(1),
	integer("producer.id.expiration.check.interval.ms", "600000").atLeast(1).unlisted(),
	integer("transaction.abort.timed.out.transaction.cleanup.interval.ms", "10000").atLeast(1),
	boolean("transaction.two.phase.commit.enable", "false"),
)
