package broker

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/wire"
)

// A deleteErrand asks a shard to raise log start offsets. It comes back when the
// leader and every follower that is up have them on their disks (KIP-107).
type deleteErrand struct {
	errand
	deletions []*deletion
	deadline  env.Time
	open      int
}

func (*deleteErrand) Subject() string { return "delete-records" }

type deletion struct {
	errand *deleteErrand
	key    partitionKey
	before kafka.Offset
	row    *kmsg.DeleteRecordsResponseTopicPartition
}

func (c *connection) deleteRecords(req *kmsg.DeleteRecordsRequest) {
	resp, image, errands := kmsg.NewPtrDeleteRecordsResponse(), c.image(), make([]deleteErrand, len(c.broker.shards))
	for _, t := range req.Topics {
		rows := make([]kmsg.DeleteRecordsResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.DeleteRecordsResponseTopic{Topic: t.Topic, Partitions: rows})
		for i, p := range t.Partitions {
			to, code := c.broker.route(image, wire.Topic{Name: t.Topic}, false, p.Partition)
			if !c.mayTopic(t.Topic) {
				code = kafka.TopicAuthorizationFailed
			} else if code == kafka.None && metadata.Internal(t.Topic) {
				code = kafka.InvalidTopic
			}
			if rows[i].Partition, rows[i].LowWatermark, rows[i].ErrorCode = p.Partition, -1, int16(code); code == kafka.None {
				e := &errands[to.shard]
				e.deletions = append(e.deletions, &deletion{e, to.key, kafka.Offset(p.Offset), &rows[i]})
			}
		}
	}
	deadline := c.env.Clock.Now().Add(min(time.Duration(req.TimeoutMillis)*time.Millisecond, maxFetchWait))
	for shard := range errands {
		if e := &errands[shard]; len(e.deletions) > 0 {
			e.errand, e.deadline, e.open = errand{c.env.Mail.Self(), image}, deadline, len(e.deletions)
			c.dispatch(shard, e)
		}
	}
	c.await(filledReply{resp})
}

func (s *shard) deleteRecords(e *deleteErrand) {
	for _, d := range e.deletions {
		p, refusal := s.leading(d.key, kafka.NoLeaderEpoch)
		if refusal == nil && d.before == latest {
			d.before = p.replica.HighWatermark()
		}
		switch {
		case refusal != nil:
			s.endDeletion(d, refusal.Code)
		case p.topic.Settings.Compact && !p.topic.Settings.Delete && !p.topic.Settings.KeepsOffsets: // a copy begins where its source does
			s.endDeletion(d, kafka.PolicyViolation)
		case d.before < 0 || d.before > p.replica.HighWatermark():
			s.endDeletion(d, kafka.OffsetOutOfRange)
		default:
			p.deletions = append(p.deletions, d)
			s.deleteBefore(p, d.before)
			s.touch(p)
		}
	}
}

// answerDeletions answers those that are done or out of time.
func (s *shard) answerDeletions(p *partition) {
	followers := p.leader.LowWatermark(s.image)
	p.deletions = slices.DeleteFunc(p.deletions, func(d *deletion) bool {
		d.row.LowWatermark = int64(min(followers, p.replica.DurableStart()))
		switch {
		case d.row.LowWatermark >= int64(d.before):
			s.endDeletion(d, kafka.None)
		case followers >= d.before: // only the disk is left, for which a produce also waits as long as it takes
			return false
		case s.env.Clock.Now() >= d.errand.deadline:
			s.endDeletion(d, kafka.RequestTimedOut)
		default:
			s.alarms.set(p, d.errand.deadline)
			return false
		}
		return true
	})
}

func (s *shard) endDeletion(d *deletion, code kafka.Code) {
	d.row.ErrorCode = int16(code)
	if d.errand.open--; d.errand.open == 0 {
		s.env.Mail.Send(d.errand.from, d.errand)
	}
}
