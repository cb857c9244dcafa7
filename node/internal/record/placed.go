package record

import (
	"math"

	"odradek/node/config"
	"odradek/node/internal/kafka"
)

// A mirror that keeps offsets sends placed batches. One names the offsets that it is to
// cover, and has records for some of them, or for none. That is the shape which compaction
// leaves, so consumers know it, and since each begins where the last one ends, nothing that
// stores, copies or recovers a log has a gap to deal with.
//
// On its way its base offset has the top bit set. Any broker that does not know of that refuses it.

const (
	// MaxPlacedSpan is the most offsets that one batch covers. An index entry reaches that far.
	MaxPlacedSpan = math.MaxInt32

	placedBit = math.MinInt64
	// placedBelow leaves the next bit clear, for a later version, and keeps offsets far from overflowing.
	placedBelow = placedBit / 2
)

// AddAt is Add for a batch that is to be placed. The deltas must rise.
func (b *Builder) AddAt(r Record, offsetDelta int32) { b.add(r, int64(offsetDelta)) }

// Place asks for the offsets from one up to another, which are at most [MaxPlacedSpan] apart.
func (b Batch) Place(from, to kafka.Offset) {
	if b.Count() == 0 {
		b.putInt64(baseTimestampAt, kafka.NoTimestamp)
		b.putInt64(maxTimestampAt, kafka.NoTimestamp)
	}
	b.SetBaseOffset(from | placedBit)
	b.putInt32(lastOffsetDeltaAt, int32(to-from-1))
	b.seal()
}

// Placed returns the offset at which a batch asks to begin, if it does.
func (b Batch) Placed() (from kafka.Offset, placed bool) {
	return b.BaseOffset() &^ placedBit, b.BaseOffset() < placedBelow
}

// admitPlaced is Admit where the topic or the batch is a mirror's. Another broker has
// accepted these records, so they keep their timestamps, and need no keys.
func (c *Codecs) admitPlaced(b Batch, settings *config.Topic) (Batch, *kafka.Error) {
	if refusal := checkPlacedEnvelope(b, settings); refusal != nil {
		return nil, refusal
	}
	latest := kafka.NoTimestamp
	if b.Count() > 0 {
		body, refusal := c.openRecords(b, settings)
		if refusal == nil {
			latest, refusal = checkPlacedRecords(b, body, settings)
		}
		if codec, level := storedCodec(b, settings); refusal == nil && codec != b.Codec() {
			b, refusal = c.repack(b, body, codec, level, settings)
		}
		if refusal != nil {
			return nil, refusal
		}
	}
	if refusal := checkFitsSegment(b, settings); refusal != nil {
		return nil, refusal
	}
	b.setMaxTimestamp(0, latest)
	return b, nil
}

func checkPlacedEnvelope(b Batch, settings *config.Topic) *kafka.Error {
	switch _, placed := b.Placed(); {
	case !placed:
		return kafka.InvalidTopic.Errorf("The topic is a mirror's copy, and read-only until odradek mirror --finish, or until %s is removed from it.", config.KeepOffsets)
	case !settings.KeepsOffsets:
		return kafka.InvalidTopic.Errorf("Only a topic with %s=true takes batches that name their offsets.", config.KeepOffsets)
	case len(b) > settings.MaxMessageBytes:
		return tooLarge(b, settings)
	case b.CheckCRC() != nil:
		return kafka.CorruptMessage.Errorf("The batch is corrupt: %v.", b.CheckCRC())
	case b.flags()&^codecMask != 0 || b.ProducerID() != kafka.NoProducer:
		return kafka.InvalidRecord.Errorf("A batch that names its offsets has no producer, and no attribute but its codec.")
	case b.Count() < 0 || b.lastOffsetDelta() < 0 || b.lastOffsetDelta() >= MaxPlacedSpan:
		return kafka.InvalidRecord.Errorf("The batch states %d records and a last offset delta of %d.", b.Count(), b.lastOffsetDelta())
	case b.Count() == 0 && (len(b) > HeaderBytes || b.Codec() != None):
		return kafka.InvalidRecord.Errorf("A batch without records is a header alone, and is not compressed.")
	}
	return nil
}

func checkPlacedRecords(b Batch, body []byte, settings *config.Topic) (latest int64, _ *kafka.Error) {
	var l layout
	latest, before := kafka.NoTimestamp, int64(-1)
	for i := range b.Count() {
		switch {
		case !l.parse(body):
			return 0, kafka.InvalidRecord.Errorf("Record %d of %d is malformed.", i, b.Count())
		case b.Codec() != None && l.end-l.start > settings.MaxDecompressedMessageBytes:
			return 0, recordTooLarge(settings)
		case l.offsetDelta <= before || l.offsetDelta > int64(b.lastOffsetDelta()):
			return 0, kafka.InvalidRecord.Errorf("Record %d has the offset delta %d, after %d and in a batch that ends at %d.", i, l.offsetDelta, before, b.lastOffsetDelta())
		}
		body, before, latest = body[l.end:], l.offsetDelta, max(latest, b.baseTimestamp()+l.timestampDelta)
	}
	if len(body) > 0 {
		return 0, kafka.InvalidRecord.Errorf("%d bytes follow the last of %d records.", len(body), b.Count())
	}
	return latest, nil
}
