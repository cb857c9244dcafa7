package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/wire"
)

// describeProducers is answered by any replica (KIP-664). A partition is described
// once, or a small request could ask for the same large answer thousands of times.
func (c *connection) describeProducers(req *kmsg.DescribeProducersRequest) {
	resp, lookups, asked := kmsg.NewPtrDescribeProducersResponse(), c.newLookups(), map[wire.FetchKey]bool{}
	lookups.anyReplica = true
	for _, t := range req.Topics {
		rows := make([]kmsg.DescribeProducersResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.DescribeProducersResponseTopic{Topic: t.Topic, Partitions: rows})
		for i, index := range t.Partitions {
			rows[i].Partition = index
			if q, key := (producersOf{&rows[i]}), (wire.FetchKey{Topic: wire.Topic{Name: t.Topic}, Partition: index}); asked[key] {
				q.fail(kafka.InvalidRequest)
			} else if kafka.CheckTopicName(t.Topic) != nil {
				q.fail(kafka.InvalidTopic)
			} else {
				asked[key] = true
				lookups.add(t.Topic, index, int32(kafka.NoLeaderEpoch), q)
			}
		}
	}
	lookups.answer(filledReply{resp})
}

type producersOf struct {
	row *kmsg.DescribeProducersResponseTopicPartition
}

func (q producersOf) fail(code kafka.Code) { q.row.ErrorCode = int16(code) }

func (q producersOf) ask(p *partition) error {
	for _, known := range p.replica.DescribeProducers() {
		q.row.ActiveProducers = append(q.row.ActiveProducers, kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
			ProducerID: int64(known.ID), ProducerEpoch: int32(known.Epoch), LastSequence: known.LastSequence, LastTimestamp: known.LastSeenMs,
			CoordinatorEpoch: int32(known.CoordinatorEpoch), CurrentTxnStartOffset: int64(known.OpenSince),
		})
	}
	return nil
}
