package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// offsetForLeaderEpoch lets a consumer learn, after a restart, whether records
// that it has read were lost to a power cut (KIP-320).
func (c *connection) offsetForLeaderEpoch(req *kmsg.OffsetForLeaderEpochRequest) {
	resp, lookups := kmsg.NewPtrOffsetForLeaderEpochResponse(), c.newLookups()
	for _, t := range req.Topics {
		rows := make([]kmsg.OffsetForLeaderEpochResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.OffsetForLeaderEpochResponseTopic{Topic: t.Topic, Partitions: rows})
		for i, p := range t.Partitions {
			rows[i].Default()
			rows[i].Partition = p.Partition
			lookups.add(t.Topic, p.Partition, p.CurrentLeaderEpoch, epochEnd{kafka.LeaderEpoch(p.LeaderEpoch), &rows[i]})
		}
	}
	lookups.answer(filledReply{resp})
}

type epochEnd struct {
	epoch kafka.LeaderEpoch
	row   *kmsg.OffsetForLeaderEpochResponseTopicPartition
}

func (q epochEnd) fail(code kafka.Code) { q.row.ErrorCode = int16(code) }

func (q epochEnd) ask(p *partition) error {
	epoch, end := p.replica.EndOfEpoch(q.epoch)
	q.row.LeaderEpoch, q.row.EndOffset = int32(epoch), int64(end)
	return nil
}
