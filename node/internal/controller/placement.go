package controller

import (
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// maxNewPartitions bounds the partitions that one request may add, as in Kafka.
const maxNewPartitions = 10_000

func checkNewPartitions(count int64) *kafka.Error {
	if count > maxNewPartitions {
		return kafka.PolicyViolation.Errorf("The request adds %d partitions, and the limit for one request is %d.", count, maxNewPartitions)
	}
	return nil
}

// place spreads new partitions round robin, from a random broker on.
func (d *Decision) place(partitions, replicationFactor int) ([][]kafka.BrokerID, *kafka.Error) {
	if replicationFactor > len(d.Brokers) {
		return nil, kafka.InvalidReplicationFactor.Errorf(
			"The replication factor is %d, but only %d broker(s) are registered.", replicationFactor, len(d.Brokers))
	}
	start := int(d.random.Uint64() % uint64(len(d.Brokers)))
	placed := make([][]kafka.BrokerID, partitions)
	for p := range placed {
		for r := range replicationFactor {
			placed[p] = append(placed[p], d.Brokers[(start+p+r)%len(d.Brokers)].ID)
		}
	}
	return placed, nil
}

// checkReplicas checks the brokers that a user chose for one partition.
func (d *Decision) checkReplicas(chosen []int32, replicationFactor int) ([]kafka.BrokerID, *kafka.Error) {
	if len(chosen) == 0 {
		return nil, kafka.InvalidReplicaAssignment.Errorf("The assignment has a partition without replicas.")
	}
	var replicas []kafka.BrokerID
	for _, number := range chosen {
		id := kafka.BrokerID(number)
		if d.Broker(id) == nil {
			return nil, kafka.InvalidReplicaAssignment.Errorf("The assignment names broker %d, which is not registered.", id)
		}
		if slices.Contains(replicas, id) {
			return nil, kafka.InvalidReplicaAssignment.Errorf("The assignment names broker %d twice for one partition.", id)
		}
		replicas = append(replicas, id)
	}
	if len(replicas) != replicationFactor {
		return nil, kafka.InvalidReplicaAssignment.Errorf(
			"The assignment gives a partition %d replica(s), but the others have %d.", len(replicas), replicationFactor)
	}
	return replicas, nil
}

// setTopic records a topic, and a first leader for each partition from firstNew on.
func (d *Decision) setTopic(topic *metadata.TopicRecord, firstNew int) {
	d.record(metadata.Record{Topic: topic})
	for index := firstNew; index < len(topic.Replicas); index++ {
		replicas := topic.Replicas[index]
		d.setPartition(topic.ID, index, metadata.Partition{Leader: replicas[0], ISR: replicas})
	}
}
