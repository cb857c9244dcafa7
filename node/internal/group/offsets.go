package group

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// maxCommitBytes bounds the records of one commit, each of which repeats the group's id.
const maxCommitBytes = 16 << 20

// maxTombstoneBytes is where a batch of them ends. A group may lose its offsets in parts.
const maxTombstoneBytes = 512 << 10

// An offset is a committed one, as it is stored.
type offset = kmsg.OffsetCommitValue

// topicIn finds a topic as a version of OffsetCommit or OffsetFetch names it.
func topicIn(image *metadata.Image, version int16, name string, id kafka.UUID) (_ *metadata.Topic, missing kafka.Code) {
	if version >= 10 {
		return image.TopicByID(id), kafka.UnknownTopicID
	}
	return image.Topic(name), kafka.UnknownTopicOrPartition
}

func (c *Coordinator) commit(g *group, call *Call, req *kmsg.OffsetCommitRequest) *kafka.Error {
	err := checkCommitSize(req)
	if err == nil {
		err = checkCommitter(g, req)
	}
	if err == nil {
		c.reply(call, c.store(g, req, kafka.NoProducer))
	}
	return err
}

// store writes the offsets that are valid. With a producer they are pending.
func (c *Coordinator) store(g *group, req *kmsg.OffsetCommitRequest, producer kafka.ProducerID) *kmsg.OffsetCommitResponse {
	nowMs := c.env.Clock.WallMs()
	return commitResponse(req, func(asked *kmsg.OffsetCommitRequestTopic, p *kmsg.OffsetCommitRequestTopicPartition) kafka.Code {
		t, missing := topicIn(c.image, req.Version, asked.Topic, asked.TopicID)
		switch {
		case t == nil:
			return missing
		case !t.Has(p.Partition):
			return kafka.UnknownTopicOrPartition
		case len(value(p.Metadata)) > c.settings.MaxMetadataBytes:
			return kafka.OffsetMetadataTooLarge
		case g == nil:
			g = c.newGroup(req.Group)
		}
		o := offset{
			Version: offsetValueVersion, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: value(p.Metadata),
			CommitTimestamp: nowMs, ExpireTimestamp: kafka.NoTimestamp, TopicID: t.ID,
		}
		if req.RetentionTimeMillis >= 0 { // only an old client can ask for this, and only an old record can say it
			o.Version, o.ExpireTimestamp = 1, max(nowMs, nowMs+min(req.RetentionTimeMillis, 1<<62))
		}
		tp := kafka.TopicPartition{Topic: t.Name, Partition: p.Partition}
		c.enter(g.book, pledge{g.id, tp}, o, producer)
		c.write(offsetKey(g.id, tp), o.AppendTo(nil))
		return kafka.None
	})
}

func commitResponse(req *kmsg.OffsetCommitRequest, decide func(*kmsg.OffsetCommitRequestTopic, *kmsg.OffsetCommitRequestTopicPartition) kafka.Code) *kmsg.OffsetCommitResponse {
	resp := &kmsg.OffsetCommitResponse{}
	for _, t := range req.Topics {
		rows := kmsg.OffsetCommitResponseTopic{Topic: t.Topic, TopicID: t.TopicID}
		for _, p := range t.Partitions {
			rows.Partitions = append(rows.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: int16(decide(&t, &p))})
		}
		resp.Topics = append(resp.Topics, rows)
	}
	return resp
}

func checkCommitSize(req *kmsg.OffsetCommitRequest) *kafka.Error {
	const recordOverhead = 320 // with the longest name of a topic
	size := 0
	for _, t := range req.Topics {
		size += len(t.Partitions) * (len(req.Group) + recordOverhead)
	}
	if size > maxCommitBytes {
		return refusal(kafka.InvalidCommitOffsetSize)
	}
	return nil
}

func checkCommitter(g *group, req *kmsg.OffsetCommitRequest) *kafka.Error {
	switch {
	case req.Generation < 0 && (g == nil || g.empty()): // a consumer that picks its own partitions, or an operator
		return nil
	case g == nil && req.Version >= 9:
		return refusal(kafka.GroupIDNotFound)
	case g == nil:
		return refusal(kafka.IllegalGeneration)
	case g.consumer != nil:
		return g.consumer.checkCommit(req)
	}
	m, err := g.classic.current(req.MemberID, req.InstanceID, req.Generation)
	switch {
	case err != nil:
		return err
	case g.classic.state == completingRebalance: // it does not know its partitions yet
		return refusal(kafka.RebalanceInProgress)
	}
	g.classic.heard(m)
	return nil
}

func (g *consumerGroup) checkCommit(req *kmsg.OffsetCommitRequest) *kafka.Error {
	switch m, err := g.member(req.MemberID, req.InstanceID); {
	case err != nil:
		return err
	case m.classic == nil && req.Version < 9:
		return refusal(kafka.UnsupportedVersion)
	case req.Generation == m.epoch && m.epoch >= 0:
		return nil
	case m.classic != nil:
		return refusal(kafka.IllegalGeneration)
	case req.Generation < m.epoch && g.heldThroughout(m, req):
		return nil
	}
	return refusal(kafka.StaleMemberEpoch)
}

// heldThroughout lets a commit pass that has only crossed the member's new epoch (KIP-1251).
func (g *consumerGroup) heldThroughout(m *member, req *kmsg.OffsetCommitRequest) bool {
	held := newShare(slices.Concat(m.assigned, m.revoking))
	for _, asked := range req.Topics {
		t, _ := topicIn(g.image, req.Version, asked.Topic, asked.TopicID)
		for i := 0; t != nil && i < len(asked.Partitions); i++ {
			if h, ok := held.find(partition{t.ID, asked.Partitions[i].Partition}); !ok || req.Generation < h.since {
				return false
			}
		}
	}
	return true
}

// outlived reports whether an offset is that of a deleted topic. A new topic of the same name starts without one.
func (c *Coordinator) outlived(tp kafka.TopicPartition, o *offset) bool {
	t := c.image.Topic(tp.Topic)
	return o.TopicID != kafka.UUID{} && (t != nil && t.ID != o.TopicID || t == nil && c.image.Deleted(o.TopicID))
}

func (g *group) forget(tp kafka.TopicPartition) {
	if _, known := g.offsets[tp]; known || g.pending[tp] != nil {
		if g.outcome.Records.Size() > maxTombstoneBytes {
			g.begin(g.image, g.id)
		}
		g.strike(tp)
		g.write(offsetKey(g.id, tp), nil)
	}
}

// subscriptions returns what tells whether the members read a topic, or nil if they are no consumers.
func (g *group) subscriptions() func(topic string) bool {
	if g.consumer != nil {
		return g.consumer.covers
	}
	if !g.empty() && g.classic.protocolType != consumerType {
		return nil
	}
	topics, unknown := map[string]bool{}, false
	for _, m := range g.classic.members.Values() {
		s, ok := subscriptionIn(m.protocols[0].Metadata)
		for _, name := range s.Topics {
			topics[name] = true
		}
		unknown = unknown || !ok
	}
	return func(topic string) bool { return unknown || topics[topic] }
}

func (c *Coordinator) deleteOffsets(g *group, call *Call, req *kmsg.OffsetDeleteRequest) *kafka.Error {
	switch {
	case req.Group == "":
		return refusal(kafka.InvalidGroupID)
	case g == nil:
		return refusal(kafka.GroupIDNotFound)
	}
	subscribed, resp := g.subscriptions(), &kmsg.OffsetDeleteResponse{}
	if subscribed == nil {
		return refusal(kafka.NonEmptyGroup)
	}
	for _, asked := range req.Topics {
		rows, t := kmsg.OffsetDeleteResponseTopic{Topic: asked.Topic}, c.image.Topic(asked.Topic)
		inUse := t != nil && subscribed(t.Name)
		for _, p := range asked.Partitions {
			code := kafka.None
			switch {
			case t == nil || !t.Has(p.Partition):
				code = kafka.UnknownTopicOrPartition
			case inUse:
				code = kafka.GroupSubscribedToTopic
			default:
				g.forget(kafka.TopicPartition{Topic: t.Name, Partition: p.Partition})
			}
			rows.Partitions = append(rows.Partitions, kmsg.OffsetDeleteResponseTopicPartition{Partition: p.Partition, ErrorCode: int16(code)})
		}
		resp.Topics = append(resp.Topics, rows)
	}
	c.reply(call, resp)
	return nil
}
