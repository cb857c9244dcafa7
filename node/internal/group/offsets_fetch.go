package group

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// firstBatchedFetch is the version of OffsetFetch that names several groups (KIP-709).
// Older ones are served in its form.
const firstBatchedFetch = 8

func fetchedGroups(req *kmsg.OffsetFetchRequest) []kmsg.OffsetFetchRequestGroup {
	if req.Version >= firstBatchedFetch {
		return req.Groups
	}
	g := kmsg.OffsetFetchRequestGroup{Group: req.Group, MemberEpoch: noGeneration}
	if req.Topics != nil { // null asks for all
		g.Topics = []kmsg.OffsetFetchRequestGroupTopic{}
	}
	for _, t := range req.Topics {
		g.Topics = append(g.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: t.Topic, Partitions: t.Partitions})
	}
	return []kmsg.OffsetFetchRequestGroup{g}
}

// flatten fills in the fields of the older versions. The oldest has errors only in its rows.
func flatten(resp *kmsg.OffsetFetchResponse, req *kmsg.OffsetFetchRequest) {
	if req.Version >= firstBatchedFetch {
		return
	}
	g := resp.Groups[0]
	if resp.ErrorCode = g.ErrorCode; g.ErrorCode != 0 && req.Version < 2 {
		g.Topics = refusedTopics(req.Groups[0].Topics, kafka.Code(g.ErrorCode))
	}
	resp.Topics = Flattened(g.Topics)
}

// Flattened is a group's offsets in the form of the older versions.
func Flattened(topics []kmsg.OffsetFetchResponseGroupTopic) (flat []kmsg.OffsetFetchResponseTopic) {
	for _, t := range topics {
		rows := kmsg.OffsetFetchResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			rows.Partitions = append(rows.Partitions, kmsg.OffsetFetchResponseTopicPartition(p))
		}
		flat = append(flat, rows)
	}
	return flat
}

// NoOffset is the row of a partition that has none, or for which there is an error.
func NoOffset(index int32, code kafka.Code) kmsg.OffsetFetchResponseGroupTopicPartition {
	return kmsg.OffsetFetchResponseGroupTopicPartition{
		Partition: index, Offset: int64(kafka.NoOffset), LeaderEpoch: int32(kafka.NoLeaderEpoch), Metadata: new(""), ErrorCode: int16(code),
	}
}

func (c *Coordinator) fetch(g *group, call *Call, req *kmsg.OffsetFetchRequest) *kafka.Error {
	asked := &req.Groups[0]
	if g == nil {
		g = &group{Coordinator: c}
	}
	if g.consumer != nil && (asked.MemberID != nil || asked.MemberEpoch >= 0) {
		switch m, err := g.consumer.member(value(asked.MemberID), nil); {
		case err != nil:
			return err
		case m.epoch != asked.MemberEpoch:
			return refusal(kafka.StaleMemberEpoch)
		}
	}
	topics, row := asked.Topics, kmsg.OffsetFetchResponseGroup{Group: asked.Group}
	if topics == nil {
		topics = g.committedTopics(req)
	}
	answered := map[kafka.TopicPartition]bool{} // or a small request could repeat long metadata without end
	for _, named := range topics {
		rows := kmsg.OffsetFetchResponseGroupTopic{Topic: named.Topic, TopicID: named.TopicID}
		t, missing := topicIn(c.image, req.Version, named.Topic, named.TopicID)
		if t != nil {
			named.Topic = t.Name
		}
		for _, index := range named.Partitions {
			tp, p := kafka.TopicPartition{Topic: named.Topic, Partition: index}, NoOffset(index, kafka.None)
			switch o, known := g.offsets[tp]; {
			case t == nil && missing == kafka.UnknownTopicID:
				p.ErrorCode = int16(missing)
			case answered[tp]:
				continue
			case req.RequireStable && g.pending[tp] != nil: // or the next owner would do again what is about to be committed (KIP-447)
				p.ErrorCode = int16(kafka.UnstableOffsetCommit)
			case known && !c.outlived(tp, &o):
				p.Offset, p.LeaderEpoch, p.Metadata, answered[tp] = o.Offset, o.LeaderEpoch, new(o.Metadata), true
			}
			rows.Partitions = append(rows.Partitions, p)
		}
		row.Topics = append(row.Topics, rows)
	}
	c.outcome.Confirm = req.RequireStable // a successor may have later offsets, and a transaction would repeat their input
	c.reply(call, &kmsg.OffsetFetchResponse{Groups: []kmsg.OffsetFetchResponseGroup{row}})
	return nil
}

// refusedFetch says it as clients understand it. Java before 3.9 gives up on COORDINATOR_NOT_AVAILABLE,
// and UNSTABLE_OFFSET_COMMIT is only ever a partition's error.
func refusedFetch(asked *kmsg.OffsetFetchRequestGroup, code kafka.Code) kmsg.OffsetFetchResponseGroup {
	row := kmsg.OffsetFetchResponseGroup{Group: asked.Group}
	switch {
	case code == kafka.UnstableOffsetCommit && asked.Topics != nil:
		row.Topics = refusedTopics(asked.Topics, code)
	case code == kafka.UnstableOffsetCommit || code == kafka.CoordinatorNotAvailable:
		row.ErrorCode = int16(kafka.NotCoordinator)
	default:
		row.ErrorCode = int16(code)
	}
	return row
}

// refusedTopics gives every partition the same error.
func refusedTopics(asked []kmsg.OffsetFetchRequestGroupTopic, code kafka.Code) (topics []kmsg.OffsetFetchResponseGroupTopic) {
	for _, named := range asked {
		rows := kmsg.OffsetFetchResponseGroupTopic{Topic: named.Topic, TopicID: named.TopicID}
		for _, index := range named.Partitions {
			rows.Partitions = append(rows.Partitions, NoOffset(index, code))
		}
		topics = append(topics, rows)
	}
	return topics
}

// committedTopics is the request for all that the group has. A stable answer must not
// pass over a first offset that is pending: its transaction may have committed already.
func (g *group) committedTopics(req *kmsg.OffsetFetchRequest) (topics []kmsg.OffsetFetchRequestGroupTopic) {
	for _, tp := range g.keys() {
		o, committed := g.offsets[tp]
		t, unstable := g.image.Topic(tp.Topic), req.RequireStable && g.pending[tp] != nil
		if (!committed || g.outlived(tp, &o)) && !unstable || t == nil && req.Version >= 10 {
			continue
		}
		if n := len(topics); n == 0 || topics[n-1].Topic != tp.Topic {
			topics = append(topics, kmsg.OffsetFetchRequestGroupTopic{Topic: tp.Topic})
		}
		last := &topics[len(topics)-1]
		if last.Partitions = append(last.Partitions, tp.Partition); t != nil {
			last.TopicID = t.ID
		}
	}
	return topics
}
