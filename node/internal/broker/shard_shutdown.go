package broker

import (
	"slices"

	"go.uber.org/multierr"

	"odradek/node/internal/datadir"
	"odradek/node/internal/kafka"
)

// beginShutdown refuses new requests, and moves every recovery point to its
// log's end, so that the next start reads no batch.
func (s *shard) beginShutdown() {
	s.state, s.syncs.due = max(s.state, closing), slices.Clone(s.sortedPartitions())
	for _, p := range s.syncs.due {
		s.unfollow(p)
		s.stopCleaning(p)
	}
}

func (s *shard) finishShutdown() (closed Closed) {
	s.state, closed.Unsound = stopped, slices.ContainsFunc(s.dirs, func(d *logDir) bool { return d.failure != nil })
	gone := kafka.NotLeaderOrFollower.Errorf("The node is shutting down.")
	for _, p := range s.sortedPartitions() {
		if p.unavailable == nil {
			closed.Err = multierr.Append(closed.Err, p.replica.Close())
			closed.Ends = append(closed.Ends, datadir.LogEnd{Topic: p.key.topic, Index: p.key.index, End: p.replica.EndOffset()})
		}
		s.withdraw(p, gone)
	}
	for _, place := range s.doomed {
		closed.Err = multierr.Append(closed.Err, datadir.Delete(s.env, place))
	}
	return closed
}
