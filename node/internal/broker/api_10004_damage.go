package broker

import (
	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
	"odradek/node/internal/wire"
)

// appendPlace is the body of Doubt and of Spare.
func appendPlace(dst []byte, key partitionKey, offset kafka.Offset) []byte {
	return kbin.AppendInt64(kbin.AppendInt32(kbin.AppendUuid(dst, key.topic), key.index), int64(offset))
}

// doubt tells a leader that its follower could not take the batch at its end. A
// fetch checks no CRC, so the leader would not notice by itself.
func (f *feed) doubt(p *partition) {
	f.link.Send(peer.Doubt, appendPlace(nil, p.key, p.replica.EndOffset()))
}

// A batchErrand asks a shard to check the batch at an offset, or for a copy of it.
type batchErrand struct {
	errand
	key    partitionKey
	offset kafka.Offset
	wanted bool
	spare  []byte
}

func (*batchErrand) Subject() string { return "batch" }

func (e *batchErrand) finish(c *connection) {
	if e.wanted { // a doubt has no reply
		c.out.ReplyBytes(&c.header, e.spare)
	}
}

func (c *connection) askOfBatch(body []byte) error {
	r, image := kbin.Reader{Src: body}, c.image()
	topic, index, offset := kafka.UUID(r.Uuid()), r.Int32(), kafka.Offset(r.Int64())
	if !r.Ok() {
		return wire.ErrMalformed
	}
	to, code := c.broker.route(image, wire.Topic{ID: topic}, true, index)
	e := &batchErrand{errand: errand{c.env.Mail.Self(), image}, key: to.key, offset: offset, wanted: c.header.Key == int16(peer.Spare)}
	if code == kafka.None {
		c.dispatch(to.shard, e)
	}
	c.await(e)
	return nil
}

func (s *shard) examine(e *batchErrand) {
	switch p, refusal := s.serving(e.key, kafka.NoLeaderEpoch); {
	case refusal != nil:
	case e.wanted:
		if spare, err := p.replica.Spare(e.offset); err == nil {
			e.spare = spare
		}
	case p.leader != nil:
		_ = s.mend(p, e.offset, byFollower)
	}
	s.env.Mail.Send(e.from, e)
}
