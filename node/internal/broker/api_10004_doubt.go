package broker

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
	"odradek/node/internal/replica"
	"odradek/node/internal/wire"
)

// doubt tells a leader that its follower could not take the batch at its end. A
// fetch checks no CRC, so the leader would not notice by itself.
func (f *feed) doubt(p *partition) {
	body := kbin.AppendInt32(kbin.AppendUuid(nil, p.key.topic), p.key.index)
	f.link.Send(peer.Doubt, kbin.AppendInt64(body, int64(p.replica.EndOffset())))
}

// A doubtErrand asks a shard to check the batch at an offset.
type doubtErrand struct {
	errand
	key    partitionKey
	offset kafka.Offset
}

func (*doubtErrand) Subject() string    { return "doubt" }
func (*doubtErrand) finish(*connection) {} // it has no reply

func (c *connection) doubt(body []byte) error {
	r, image := kbin.Reader{Src: body}, c.image()
	topic, index, offset := kafka.UUID(r.Uuid()), r.Int32(), kafka.Offset(r.Int64())
	if !r.Ok() {
		return wire.ErrMalformed
	}
	if to, code := c.broker.route(image, wire.Topic{ID: topic}, true, index); code == kafka.None {
		e := &doubtErrand{errand{c.env.Mail.Self(), image}, to.key, offset}
		c.dispatch(to.shard, e)
		c.await(e)
	}
	return nil
}

// examine takes a damaged leader out of service, if another replica can lead.
// The only copy is worth more with one bad batch than offline.
func (s *shard) examine(e *doubtErrand) {
	p, refusal := s.leading(e.key, kafka.NoLeaderEpoch)
	if refusal != nil {
		return
	}
	switch damage, damaged := errors.AsType[*replica.DamageError](p.replica.Verify(e.offset)); {
	case damaged && len(p.state().ISR)+len(p.state().ELR) > 1:
		s.takeOffline(p, damage)
	case damaged:
		s.readFailure(p, damage)
	}
}
