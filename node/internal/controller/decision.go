package controller

import (
	"math/rand/v2"
	"slices"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A Decision gathers the records that answer one request.
type Decision struct {
	*metadata.Draft
	settings *config.Server
	random   rand.Source
}

// Decide starts a decision over an image, which must hold all that was decided
// before, committed or not.
func Decide(image *metadata.Image, settings *config.Server, random rand.Source) *Decision {
	return &Decision{Draft: image.Draft(), settings: settings, random: random}
}

// record applies what the decision has already checked against the image.
func (d *Decision) record(r metadata.Record) {
	if err := d.Apply(r); err != nil {
		panic("controller: decided on a record that does not fit the image: " + err.Error())
	}
}

// metadataVersion is Kafka 4.4's. Tools read it to learn what a cluster can do.
const metadataVersion = 33

// Features returns the levels that this release supports, and gives to a new cluster.
func Features() []metadata.Feature {
	return []metadata.Feature{{Name: "metadata.version", Level: metadataVersion}}
}

// Found gives a new cluster its identity.
func (d *Decision) Found(clusterID string) {
	d.record(metadata.Record{Cluster: &metadata.Cluster{ID: clusterID, Features: Features()}})
}

// Register starts a new life of a broker. Each partition that it led, or that
// waited for it, gets a new leader epoch: a power cut may have taken the end of its
// log, and the epoch is how a consumer learns that offsets were given out again (KIP-320).
func (d *Decision) Register(broker metadata.Broker) {
	broker.Epoch = 0
	for _, b := range d.Brokers {
		broker.Epoch = max(broker.Epoch, b.Epoch+1)
	}
	d.record(metadata.Record{Broker: &broker})
	for _, t := range slices.Collect(d.Topics()) {
		for index, p := range t.Partitions {
			if p.Leader == broker.ID || p.Leader == kafka.NoBroker && slices.Contains(p.ISR, broker.ID) {
				p.Leader = broker.ID
				p.LeaderEpoch++
				d.setPartition(t.ID, index, p)
			}
		}
	}
}

// TakeOffline leaves a partition whose only replica has failed without a leader,
// which is how clients and operators learn of it.
func (d *Decision) TakeOffline(topic kafka.UUID, index int32) {
	if t := d.TopicByID(topic); t != nil {
		p := t.Partitions[index]
		d.setPartition(topic, int(index), metadata.Partition{Leader: kafka.NoBroker, LeaderEpoch: p.LeaderEpoch + 1, ISR: p.ISR})
	}
}

func (d *Decision) setPartition(topic kafka.UUID, index int, p metadata.Partition) {
	d.record(metadata.Record{Partition: &metadata.PartitionRecord{Topic: topic, Index: int32(index), Partition: p}})
}

// producerIDBlock is how many ids a broker can hand out for one record.
const producerIDBlock = 1000

// AllocateProducerIDs sets aside ids from first up to end that nobody else gets.
func (d *Decision) AllocateProducerIDs() (first, end kafka.ProducerID) {
	first, end = d.NextProducerID, d.NextProducerID+producerIDBlock
	d.record(metadata.Record{NextProducerID: &end})
	return first, end
}

// distinct returns the first item of each key in order, and the keys that repeat.
func distinct[T any, K comparable](items []T, key func(T) K) (first []T, repeated map[K]bool) {
	repeated = make(map[K]bool, len(items))
	for _, item := range items {
		_, seen := repeated[key(item)]
		if repeated[key(item)] = seen; !seen {
			first = append(first, item)
		}
	}
	return first, repeated
}
