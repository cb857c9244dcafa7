package controller

import (
	"cmp"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// fullFactor is what the fittedTopics grow to, if nobody has chosen their replication factor.
const fullFactor = 3

var fittedTopics = []string{metadata.OffsetsTopic, metadata.TransactionsTopic, metadata.SchemasTopic}

// fit gives such topics a replica on further brokers, in other racks first. A
// partition that is moving gets its next when that move has ended.
func (d *Decision) fit() {
	for _, name := range fittedTopics {
		if t := d.Topic(name); t != nil && t.Fits {
			d.fitTopic(t)
		}
	}
}

func (d *Decision) fitTopic(t *metadata.Topic) {
	a, live := newAssignment(t), d.acrossRacks(false)
	for index, replicas := range t.Replicas {
		if len(replicas) >= fullFactor || t.Move(int32(index)) != nil {
			continue
		}
		to := replicas
		for len(to) < fullFactor {
			others := slices.DeleteFunc(rotated(live, index), func(b *metadata.Broker) bool { return slices.Contains(to, b.ID) })
			if len(others) == 0 {
				break
			}
			to = metadata.With(to, slices.MinFunc(others, func(a, b *metadata.Broker) int { return cmp.Compare(d.inRack(to, a.Rack), d.inRack(to, b.Rack)) }).ID)
		}
		if len(to) > len(replicas) {
			a.moves[int32(index)], a.Replicas[index], a.changed = metadata.Move{Index: int32(index), From: replicas, To: to}, to, true
		}
	}
	d.assign(a)
}

func (d *Decision) inRack(brokers []kafka.BrokerID, rack string) int {
	return len(filter(brokers, func(id kafka.BrokerID) bool { return d.Broker(id).Rack == rack }))
}
