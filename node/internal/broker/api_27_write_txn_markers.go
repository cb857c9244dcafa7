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

func (c *connection) writeTxnMarkers(req *kmsg.WriteTxnMarkersRequest) {
	image := c.image()
	c.await(filledReply{markersResponse(req, func(m *kmsg.WriteTxnMarkersRequestMarker, tp kafka.TopicPartition, row *int16) {
		to, code := c.broker.route(image, wire.Topic{Name: tp.Topic}, false, tp.Partition)
		if *row = int16(code); code != kafka.None {
			return
		}
		c.dispatch(to.shard, &markErrand{errand{c.env.Mail.Self(), image}, txn.Note{
			Kind: txn.Mark, Producer: txn.Producer{ID: kafka.ProducerID(m.ProducerID), Epoch: kafka.ProducerEpoch(m.ProducerEpoch)},
			Partition: tp, TopicID: to.key.topic, LeaderEpoch: kafka.NoLeaderEpoch,
			Stamp:  txn.Stamp{Coordinator: kafka.LeaderEpoch(m.CoordinatorEpoch), Serial: math.MaxInt64},
			Commit: m.Committed, Version2: m.TransactionVersion >= 2,
		}, row})
	})})
}

// markersResponse shows visit where each partition's code goes.
func markersResponse(req *kmsg.WriteTxnMarkersRequest, visit func(*kmsg.WriteTxnMarkersRequestMarker, kafka.TopicPartition, *int16)) kmsg.Response {
	resp := kmsg.NewPtrWriteTxnMarkersResponse()
	for _, m := range req.Markers {
		marker := kmsg.WriteTxnMarkersResponseMarker{ProducerID: m.ProducerID}
		for _, t := range m.Topics {
			rows := make([]kmsg.WriteTxnMarkersResponseMarkerTopicPartition, len(t.Partitions))
			for i, index := range t.Partitions {
				rows[i].Partition = index
				visit(&m, kafka.TopicPartition{Topic: t.Topic, Partition: index}, &rows[i].ErrorCode)
			}
			marker.Topics = append(marker.Topics, kmsg.WriteTxnMarkersResponseMarkerTopic{Topic: t.Topic, Partitions: rows})
		}
		resp.Markers = append(resp.Markers, marker)
	}
	return resp
}
