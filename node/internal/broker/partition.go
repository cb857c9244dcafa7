package broker

import (
	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/datadir"
	"odradek/node/internal/isr"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/replica"
)

// A partition is a replica with its role, and with those who wait for it.
type partition struct {
	key     partitionKey
	place   datadir.Found
	dir     string // its path
	logDir  *logDir
	topic   *metadata.Topic
	replica *replica.Partition // nil until it is opened, and once it is closed
	// unavailable says why it cannot serve, or is nil.
	unavailable *kafka.Error
	loading     bool
	fresh       bool // its directory is yet to be made

	roleEpoch kafka.LeaderEpoch // that in which it leads or follows
	leader    *isr.Leader       // nil unless it leads
	office    *office           // nil unless it leads a coordinator's partition
	transacting
	following
	tidying
	hosting  hosting
	aging    aging
	flaws    []kafka.Offset // the batches that no replica could repair
	reported bool           // the end of its log, in this leader epoch

	end           kafka.Offset // of a leader's log, as its watches know it
	waiters       []waiter
	watches       []*watch
	nextComplaint env.Time

	alarmAt                [alarmKinds]env.Time // 0 for none
	syncing, checkpointing bool
	syncBegan              env.Time
	touched, unchecked     bool // whether it is in the shard's list of that name
}

func (p *partition) state() *metadata.Partition { return p.topic.Partitions[p.key.index] }
func (p *partition) replicas() []kafka.BrokerID { return p.topic.Replicas[p.key.index] }
func (p *partition) epoch() kafka.LeaderEpoch   { return p.state().LeaderEpoch }
func (p *partition) name() call.Partition {
	return call.Partition{Topic: p.key.topic, Index: p.key.index}
}
