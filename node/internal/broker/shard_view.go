package broker

import (
	"math"

	"odradek/node/view"
)

// AppendReplicas implements view.Shard.
func (s *shard) AppendReplicas(views []view.Replica) []view.Replica {
	for _, p := range s.sortedPartitions() {
		if p.unavailable != nil {
			continue
		}
		v := view.Replica{
			PartitionID: view.PartitionID{Topic: p.topic.Name, TopicID: p.key.topic, Index: p.key.index}, Dir: p.dir,
			Leader: int32(p.state().Leader), LeaderEpoch: int32(p.epoch()), PartitionEpoch: p.state().Epoch,
			HighWatermark: int64(p.replica.HighWatermark()), Synced: int64(p.replica.SyncedOffset()), End: int64(p.replica.EndOffset()),
			Base: int64(p.replica.BaseOffset()), Start: int64(p.replica.StartOffset()), BaseEpoch: int32(p.replica.EpochAt(p.replica.BaseOffset() - 1)),
			EndEpoch: int32(p.replica.EpochAt(p.replica.EndOffset() - 1)), LatestEpoch: int32(p.replica.EpochAt(math.MaxInt64)),
			Producers: p.replica.Producers(), LastStable: int64(p.replica.LastStableOffset()), Purged: int64(p.replica.Compacted().Purged),
			AbortsEnd: int64(p.replica.AbortsEnd()),
		}
		if p.leader != nil {
			maximal, proposing := p.leader.Maximal()
			if v.Proposing = proposing; len(views) < cap(views) {
				v.MaximalISR = views[:len(views)+1][len(views)].MaximalISR[:0]
			}
			for _, id := range maximal {
				v.MaximalISR = append(v.MaximalISR, int32(id))
			}
		}
		views = append(views, v)
	}
	return views
}
