package controller

import (
	"cmp"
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

// place spreads new partitions round robin, from a random broker on. A partition's
// replicas are in as many racks as there are, and on fenced brokers only if the
// live ones are too few.
func (d *Decision) place(partitions, replicationFactor int) ([][]kafka.BrokerID, *kafka.Error) {
	live, fenced := d.acrossRacks(false), d.acrossRacks(true)
	if registered := len(live) + len(fenced); replicationFactor > registered {
		return nil, kafka.InvalidReplicationFactor.Errorf(
			"The replication factor is %d, but only %d broker(s) are registered.", replicationFactor, registered)
	}
	if len(live) == 0 {
		return nil, kafka.InvalidReplicationFactor.Errorf("All brokers are fenced.")
	}
	start := int(d.random.Uint64() % uint64(len(live)*len(live)))
	placed, order := make([][]kafka.BrokerID, partitions), make([]*metadata.Broker, 0, len(live)+len(fenced))
	racks := map[string]bool{}
	for _, b := range slices.Concat(live, fenced) {
		racks[b.Rack] = true
	}
	for p := range placed {
		// Each round has other followers, so a broker's load does not all fail over to one.
		turn, round := (start+p)%len(live), (start%len(live)+p)/len(live)+start/len(live)
		order = append(append(order[:0], live[turn:]...), live[:turn]...)
		order = append(append(order[:1], rotated(order[1:], round)...), rotated(fenced, p)...)
		placed[p] = pick(order, replicationFactor, len(racks))
	}
	return placed, nil
}

// acrossRacks lists the live or the fenced brokers: each rack's first, then each one's second.
func (d *Decision) acrossRacks(fenced bool) (brokers []*metadata.Broker) {
	inRack, rank := map[string]int{}, map[kafka.BrokerID]int{}
	for i := range d.Brokers {
		if b := &d.Brokers[i]; b.Fenced == fenced && !b.Unregistered {
			brokers, rank[b.ID] = append(brokers, b), inRack[b.Rack]
			inRack[b.Rack]++
		}
	}
	slices.SortFunc(brokers, func(a, b *metadata.Broker) int {
		return cmp.Or(cmp.Compare(rank[a.ID], rank[b.ID]), cmp.Compare(a.Rack, b.Rack))
	})
	return brokers
}

func rotated(brokers []*metadata.Broker, by int) []*metadata.Broker {
	by %= max(len(brokers), 1)
	return slices.Concat(brokers[by:], brokers[:by])
}

// pick takes each time the first live broker of the racks that were used least.
func pick(order []*metadata.Broker, count, racks int) (replicas []kafka.BrokerID) {
	used := map[string]int{}
	for range count {
		best := 0
		for i, b := range order {
			if used[order[best].Rack] == 0 || racks == 1 { // none can be better
				break
			}
			if b.Fenced == order[best].Fenced && used[b.Rack] < used[order[best].Rack] {
				best = i
			}
		}
		used[order[best].Rack]++
		replicas, order = append(replicas, order[best].ID), slices.Delete(order, best, best+1)
	}
	return replicas
}

// checkNewReplicas checks the brokers that a user chose for a new partition.
func (d *Decision) checkNewReplicas(chosen []int32, replicationFactor int) ([]kafka.BrokerID, *kafka.Error) {
	replicas, err := d.checkReplicas(chosen)
	switch {
	case err != nil:
		return nil, err
	case len(replicas) != replicationFactor:
		return nil, kafka.InvalidReplicaAssignment.Errorf(
			"The assignment gives a partition %d replica(s), but the others have %d.", len(replicas), replicationFactor)
	case !slices.ContainsFunc(replicas, d.Live):
		return nil, kafka.InvalidReplicaAssignment.Errorf("The assignment gives a partition only brokers that are fenced.")
	}
	return replicas, nil
}

func (d *Decision) checkReplicas(chosen []int32) ([]kafka.BrokerID, *kafka.Error) {
	if len(chosen) == 0 {
		return nil, kafka.InvalidReplicaAssignment.Errorf("The assignment has a partition without replicas.")
	}
	var replicas []kafka.BrokerID
	for _, number := range chosen {
		id := kafka.BrokerID(number)
		if b := d.Broker(id); b == nil || b.Unregistered {
			return nil, kafka.InvalidReplicaAssignment.Errorf("The assignment names broker %d, which is not registered.", id)
		}
		if slices.Contains(replicas, id) {
			return nil, kafka.InvalidReplicaAssignment.Errorf("The assignment names broker %d twice for one partition.", id)
		}
		replicas = append(replicas, id)
	}
	return replicas, nil
}

// setTopic records a topic, and a first leader for each partition from firstNew on.
func (d *Decision) setTopic(topic *metadata.TopicRecord, firstNew int) {
	d.record(metadata.Record{Topic: topic})
	for index := int32(firstNew); int(index) < len(topic.Replicas); index++ {
		d.revise(topic.ID, index, nil)
	}
}
