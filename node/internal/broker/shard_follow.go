package broker

import (
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/wire"
)

// firstBackoff is short because the usual error is a leader that hears of its
// election a moment after its follower.
const firstBackoff = 5 * time.Millisecond

// following is a replica's state as a follower in one leader epoch.
type following struct {
	feed *feed // nil unless it follows
	// asked says that the leader's session has it at the end of its log, and in
	// this epoch. Any other row of a reply answers a question that is out of date.
	asked  bool
	listed bool // in the feed's changed
	// reconciled says that its log is known to be a prefix of the leader's.
	reconciled          bool
	leaderHighWatermark kafka.Offset
	leaderStart         kafka.Offset
	// What the leader was last told of this log:
	toldStart kafka.Offset
	toldCopy  wire.Copy

	retryAt env.Time // after an error, or else 0
	backoff time.Duration
}

// follow starts to fetch a partition, if it has a leader and is not fetched already.
func (s *shard) follow(p *partition) {
	leader := p.state().Leader
	if p.feed != nil || leader == kafka.NoBroker || leader == s.broker.id {
		return
	}
	at := slices.IndexFunc(s.feeds, func(f *feed) bool { return f.leader == leader })
	if at < 0 {
		at, s.feeds = len(s.feeds), append(s.feeds, newFeed(leader))
	}
	p.replica.ChangeLeader()
	p.feed = s.feeds[at]
	p.feed.partitions[p.key] = p
	p.feed.list(p)
}

func (s *shard) unfollow(p *partition) {
	if f := p.feed; f != nil {
		delete(f.partitions, p.key)
		f.forgotten = append(f.forgotten, p.key)
	}
	p.following = following{}
}

// keepFollowing acts on what a run has done to a partition that the shard does not lead.
func (s *shard) keepFollowing(p *partition) {
	s.commit(p, p.leaderHighWatermark)
	if min(p.leaderStart, p.replica.HighWatermark()) > p.replica.StartOffset() {
		s.deleteBefore(p, p.leaderStart)
	}
	switch {
	case p.asked && (p.toldStart != p.replica.DurableStart() || p.toldCopy != p.copy()):
		p.feed.remind(p)
	case p.retryAt == 0:
	case s.env.Clock.Now() >= p.retryAt && !s.holdBack(p):
		p.retryAt = 0
		p.feed.list(p)
	default:
		s.alarms.set(p, p.retryAt)
	}
}

// replicate takes a partition's row of the leader's reply.
func (s *shard) replicate(p *partition, row *kmsg.FetchResponseTopicPartition) {
	end := p.replica.EndOffset()
	compaction, origin := wire.LeadersWord(row)
	var err error
	switch diverging := row.DivergingEpoch; {
	case origin != nil:
		err, end = p.replica.Restart(origin), kafka.NoOffset
	case row.ErrorCode != 0:
		err = &kafka.Error{Code: kafka.Code(row.ErrorCode), Message: "the leader refuses the fetch"}
	case row.HighWatermark < 0 && diverging.EndOffset < 0: // the reply had no room for an origin
	case diverging.EndOffset >= 0:
		err = p.replica.Reconcile(kafka.LeaderEpoch(diverging.Epoch), kafka.Offset(diverging.EndOffset))
	case len(row.RecordBatches) > 0 && !p.hasRoom():
		// It goes on asking, as only the leader's start offset lets it delete anything.
		p.reconciled, p.leaderHighWatermark = true, max(p.leaderHighWatermark, kafka.Offset(row.HighWatermark))
		p.leaderStart, p.backoff = kafka.Offset(row.LogStartOffset), s.settings.Cluster.FetchBackoff
		err = p.noRoom(kafka.ReplicaNotAvailable)
	default:
		if err = p.replica.AllowGaps(compaction.Sparse); err == nil {
			err = p.replica.Replicate(row.RecordBatches)
		}
		if failure := p.replica.Write(); failure != nil { // the batches are in the link's buffer
			err = failure
		}
		p.reconciled, p.leaderHighWatermark = true, max(p.leaderHighWatermark, kafka.Offset(row.HighWatermark))
		p.leaderStart, p.replicated = kafka.Offset(row.LogStartOffset), compaction.Replicated
		s.syncs.uncheckedBytes += int64(len(row.RecordBatches))
		p.logDir.Spend(len(row.RecordBatches))
		if p.topic.Settings.ThrottledFollowers.Has(p.key.index, int32(s.broker.id)) {
			s.throttle.owed += int64(len(row.RecordBatches))
		}
	}
	refusal, refused := errors.AsType[*kafka.Error](err)
	switch {
	case refused:
		s.backOff(p, refusal)
	case err != nil:
		s.halt(p, err)
	case p.replica.EndOffset() != end && s.holdBack(p):
		p.feed.drop(p)
	case p.replica.EndOffset() != end:
		p.backoff = 0
		p.feed.list(p)
	}
	s.touch(p)
}

// backOff leaves a partition out of the fetches for a while, so that the others go on.
func (s *shard) backOff(p *partition, why *kafka.Error) {
	now := s.env.Clock.Now()
	p.feed.drop(p)
	p.backoff = s.nextBackoff(p.backoff)
	p.retryAt = now.Add(p.backoff)
	switch why.Code {
	case kafka.NotLeaderOrFollower, kafka.FencedLeaderEpoch, kafka.UnknownLeaderEpoch, kafka.UnknownTopicID, kafka.UnknownTopicOrPartition:
		// One of the two has newer metadata, which the other is about to get.
	case kafka.CorruptMessage, kafka.StorageError:
		p.feed.doubt(p)
		fallthrough
	default:
		if now >= p.nextComplaint {
			p.nextComplaint = now.Add(feedComplaintInterval)
			s.env.Log.Warn("cannot replicate a partition", "partition", p.place.String(), "leader", p.feed.leader, "error", why)
		}
	}
}

func (s *shard) nextBackoff(last time.Duration) time.Duration {
	return max(min(2*last, s.settings.Cluster.FetchBackoff), firstBackoff)
}
