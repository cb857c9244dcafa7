package broker

import (
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/txn"
	"odradek/node/internal/wire"
)

// A markErrand takes an operator's marker to its shard. Coordinators send theirs as notes.
type markErrand struct {
	errand
	note txn.Note
	code *int16 // in the reply
}

func (*markErrand) Subject() string { return "mark" }

type markersCall struct{ response *kmsg.WriteTxnMarkersResponse }

func (m markersCall) finish(c *connection) { c.reply(m.response) }

func (c *connection) writeTxnMarkers(req *kmsg.WriteTxnMarkersRequest) {
	image, resp := c.image(), kmsg.NewPtrWriteTxnMarkersResponse()
	for _, m := range req.Markers {
		marker := kmsg.WriteTxnMarkersResponseMarker{ProducerID: m.ProducerID}
		for _, t := range m.Topics {
			rows := make([]kmsg.WriteTxnMarkersResponseMarkerTopicPartition, len(t.Partitions))
			for i, index := range t.Partitions {
				to, code := c.broker.route(image, wire.Topic{Name: t.Topic}, false, index)
				if rows[i].Partition, rows[i].ErrorCode = index, int16(code); code != kafka.None {
					continue
				}
				c.dispatch(to.shard, &markErrand{errand{c.env.Mail.Self(), image}, txn.Note{
					Kind: txn.Mark, Producer: txn.Producer{ID: kafka.ProducerID(m.ProducerID), Epoch: kafka.ProducerEpoch(m.ProducerEpoch)},
					Partition: kafka.TopicPartition{Topic: t.Topic, Partition: index}, TopicID: to.key.topic, LeaderEpoch: kafka.NoLeaderEpoch,
					Stamp:  txn.Stamp{Coordinator: kafka.LeaderEpoch(m.CoordinatorEpoch), Serial: math.MaxInt64},
					Commit: m.Committed, Version2: m.TransactionVersion >= 2,
				}, &rows[i].ErrorCode})
			}
			marker.Topics = append(marker.Topics, kmsg.WriteTxnMarkersResponseMarkerTopic{Topic: t.Topic, Partitions: rows})
		}
		resp.Markers = append(resp.Markers, marker)
	}
	c.await(markersCall{resp})
}
