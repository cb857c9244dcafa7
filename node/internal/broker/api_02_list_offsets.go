package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/replica"
)

// The timestamps that name a place instead of a time.
const (
	latest                = -1
	earliest              = -2
	maxTimestamp          = -3 // KIP-734
	earliestLocal         = -4 // KIP-405
	latestTiered          = -5 // KIP-1005
	earliestPendingUpload = -6 // KIP-1023
)

// knowsTimestamp reports whether a version of the request has this timestamp.
func knowsTimestamp(version int16, timestamp int64) bool {
	switch timestamp {
	case maxTimestamp:
		return version >= 7
	case earliestLocal:
		return version >= 8
	case latestTiered:
		return version >= 9
	case earliestPendingUpload:
		return version >= 11
	}
	return timestamp >= earliest
}

func (c *connection) listOffsets(req *kmsg.ListOffsetsRequest) {
	mentions := map[string]map[int32]int{}
	for _, t := range req.Topics {
		counts := mentions[t.Topic]
		if counts == nil {
			counts = map[int32]int{}
			mentions[t.Topic] = counts
		}
		for _, p := range t.Partitions {
			counts[p.Partition]++
		}
	}
	resp, lookups := kmsg.NewPtrListOffsetsResponse(), c.newLookups()
	for _, t := range req.Topics {
		rows := make([]kmsg.ListOffsetsResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.ListOffsetsResponseTopic{Topic: t.Topic, Partitions: rows})
		counts := mentions[t.Topic]
		for i, p := range t.Partitions {
			rows[i].Default()
			rows[i].Partition = p.Partition
			switch q := (offsetAt{p.Timestamp, req.Version, req.IsolationLevel == 1, &rows[i]}); {
			case counts[p.Partition] > 1:
				q.fail(kafka.InvalidRequest)
			case !knowsTimestamp(req.Version, p.Timestamp):
				q.fail(kafka.UnsupportedVersion)
			default:
				lookups.add(t.Topic, p.Partition, p.CurrentLeaderEpoch, q)
			}
		}
	}
	lookups.answer(filledReply{resp})
}

type offsetAt struct {
	timestamp int64
	version   int16
	stable    bool // read_committed
	row       *kmsg.ListOffsetsResponseTopicPartition
}

func (q offsetAt) fail(code kafka.Code) { q.row.ErrorCode = int16(code) }

func (q offsetAt) ask(p *partition) (err error) {
	none := replica.Found{Offset: kafka.NoOffset, Timestamp: kafka.NoTimestamp, Epoch: kafka.NoLeaderEpoch}
	found := none
	end, ofMaxTimestamp := p.replica.HighWatermark(), p.replica.OffsetOfMaxTimestamp
	if q.stable {
		end, ofMaxTimestamp = p.replica.LastStableOffset(), p.replica.StableOffsetOfMaxTimestamp
	}
	switch q.timestamp {
	case latest:
		found.Offset, found.Epoch = end, p.epoch()
	case earliest, earliestLocal:
		found.Offset, found.Epoch = p.replica.StartOffset(), p.replica.EpochAt(p.replica.StartOffset())
	case latestTiered, earliestPendingUpload: // nothing is tiered
	case maxTimestamp:
		found, err = ofMaxTimestamp()
	default:
		if found, err = p.replica.OffsetForTime(q.timestamp); found.Offset >= end {
			found = none
		}
	}
	if err == nil && q.premature(p, found) {
		code := kafka.OffsetNotAvailable
		if q.version < 5 { // older clients do not know that code
			code = kafka.LeaderNotAvailable
		}
		return code.Errorf("The new leader does not know the high watermark yet.")
	}
	if err == nil {
		q.row.Offset, q.row.Timestamp, q.row.LeaderEpoch = int64(found.Offset), found.Timestamp, int32(found.Epoch)
	}
	return err
}

// premature reports whether an answer depends on a high watermark that may be
// lower than the last leader's (KIP-207).
func (q offsetAt) premature(p *partition, found replica.Found) bool {
	fromTheEnd := q.timestamp == latest || q.timestamp == maxTimestamp || q.timestamp >= 0 && found.Offset == kafka.NoOffset
	return fromTheEnd && !p.leader.Settled(p.replica.HighWatermark())
}
