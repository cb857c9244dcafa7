package metadata

import (
	"odradek/node/internal/kafka"
	"odradek/node/view"
)

// View returns the image as plain data.
func (img *Image) View() view.Cluster {
	c := view.Cluster{ID: img.Cluster.ID, Position: int64(img.Position)}
	for _, b := range img.Brokers {
		c.Brokers = append(c.Brokers, view.Broker{ID: int32(b.ID), Epoch: int64(b.Epoch), Fenced: b.Fenced})
	}
	for t := range img.Topics() {
		for i, p := range t.Partitions {
			adding, removing := t.Moving(int32(i))
			var reports []view.LogEnd
			for _, l := range p.Logs {
				reports = append(reports, view.LogEnd{Broker: int32(l.Broker), Offset: int64(l.Offset)})
			}
			c.Partitions = append(c.Partitions, view.Partition{
				PartitionID: view.PartitionID{Topic: t.Name, TopicID: t.ID, Index: int32(i)},
				Replicas:    kafka.Numbers(t.Replicas[i]), Adding: kafka.Numbers(adding), Removing: kafka.Numbers(removing),
				Leader: int32(p.Leader), LeaderEpoch: int32(p.LeaderEpoch), Epoch: p.Epoch, MinISR: p.MinISR,
				ISR: kafka.Numbers(p.ISR), ELR: kafka.Numbers(p.ELR), LastKnown: kafka.Numbers(p.LastKnown), Offline: kafka.Numbers(p.Offline),
				Reports: reports,
			})
		}
	}
	return c
}
