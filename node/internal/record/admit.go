package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"odradek/node/config"
	"odradek/node/internal/kafka"
)

const (
	// MaxDecompressedBatchBytes caps what one batch may decompress to, unless the
	// topic's max.message.bytes is larger still. Kafka has no such cap.
	MaxDecompressedBatchBytes = 64 << 20
	// frugalBytes is what a batch may decompress to before its caller has found the memory for more.
	frugalBytes = 16 << 20

	// maxRecordErrors bounds the reply to a batch of millions of bad records.
	maxRecordErrors = 1000

	firstProduceVersionWithZstd = 7
)

// Admit checks the records field of one partition of a Produce request as Kafka
// does, and returns the batch as the topic stores it. That is data itself,
// patched in place, unless the records have to be compressed or numbered anew.
func (c *Codecs) Admit(data []byte, settings *config.Topic, produceVersion int16, wallMs int64) (Batch, *kafka.Error) {
	b, refusal := onlyBatch(data)
	if refusal != nil {
		return nil, refusal
	}
	if _, placed := b.Placed(); placed || settings.KeepsOffsets {
		return c.admitPlaced(b, settings)
	}
	if refusal = checkEnvelope(b, settings, produceVersion); refusal != nil {
		return nil, refusal
	}
	body, refusal := c.openRecords(b, settings)
	if refusal != nil {
		return nil, refusal
	}
	found, refusal := checkRecords(b, body, settings, wallMs)
	if refusal != nil {
		return nil, refusal
	}

	if codec, level := storedCodec(b, settings); codec != b.Codec() || found.misnumbered {
		if found.misnumbered {
			body = renumber(b, body)
		}
		if b, refusal = c.repack(b, body, codec, level, settings); refusal != nil {
			return nil, refusal
		}
	}
	if refusal = checkFitsSegment(b, settings); refusal != nil {
		return nil, refusal
	}
	if settings.LogAppendTime {
		b.setMaxTimestamp(logAppendTimeFlag, wallMs)
	} else {
		b.setMaxTimestamp(0, found.maxTimestamp)
	}
	return b, nil
}

// onlyBatch returns the one batch in data. Like Kafka, it ignores a partial one behind it.
func onlyBatch(data []byte) (Batch, *kafka.Error) {
	b, refusal := firstBatch(data)
	switch {
	case refusal != nil:
		return nil, refusal
	case b == nil:
		return nil, kafka.InvalidRecord.Errorf("A produce request must have one whole record batch for each partition.")
	case b[magicAt] != magic:
		return nil, kafka.InvalidRecord.Errorf("The batch has magic %d, and only magic %d is accepted.", b[magicAt], magic)
	case len(b) < HeaderBytes:
		return nil, kafka.CorruptMessage.Errorf("The batch has %d bytes, which is less than its header.", len(b))
	}
	second, refusal := firstBatch(data[len(b):])
	if second != nil {
		return nil, kafka.InvalidRecord.Errorf("A produce request may have only one record batch for each partition.")
	}
	return b, refusal
}

// firstBatch frames a batch of any magic. It returns nil if data ends within it.
func firstBatch(data Batch) (Batch, *kafka.Error) {
	const smallestOfAnyMagic = 26
	switch {
	case len(data) < leaderEpochAt:
		return nil, nil
	case data.Size() < smallestOfAnyMagic:
		return nil, kafka.CorruptMessage.Errorf("The batch states a size of %d bytes, which is less than its header.", data.Size())
	case len(data) > magicAt && data[magicAt] > magic:
		return nil, kafka.CorruptMessage.Errorf("The batch has the unknown magic %d.", int8(data[magicAt]))
	case data.Size() > int64(len(data)):
		return nil, nil
	}
	return data[:data.Size()], nil
}

// checkEnvelope checks all that needs no look at the records, in Kafka's order.
func checkEnvelope(b Batch, settings *config.Topic, produceVersion int16) *kafka.Error {
	switch {
	case b.Codec() == Zstd && produceVersion < firstProduceVersionWithZstd:
		return kafka.UnsupportedCompressionType.Errorf("Produce version %d cannot carry zstd.", produceVersion)
	case b.BaseOffset() != 0:
		return kafka.InvalidRecord.Errorf("The batch's base offset must be 0, but it is %d.", b.BaseOffset())
	case len(b) > settings.MaxMessageBytes:
		return tooLarge(b, settings)
	}
	if err := b.CheckCRC(); err != nil {
		return kafka.CorruptMessage.Errorf("The batch is corrupt: %v.", err)
	}
	switch {
	case b.Count() <= 0 || b.lastOffsetDelta() != b.Count()-1:
		return kafka.InvalidRecord.Errorf("The batch states %d records with offsets 0 to %d.", b.Count(), b.LastOffset())
	case b.Control():
		return kafka.InvalidRecord.Errorf("Clients are not allowed to write control records.")
	case b.ProducerID() >= 0 && b.BaseSequence() < 0:
		return kafka.InvalidRecord.Errorf("The batch of producer %d has the invalid sequence number %d.", b.ProducerID(), b.BaseSequence())
	}
	return nil
}

func checkFitsSegment(b Batch, settings *config.Topic) *kafka.Error {
	if int64(len(b)) > settings.SegmentBytes {
		return kafka.RecordListTooLarge.Errorf("The batch has %d bytes, and segment.bytes is %d.", len(b), settings.SegmentBytes)
	}
	return nil
}

func tooLarge(b Batch, settings *config.Topic) *kafka.Error {
	return kafka.MessageTooLarge.Errorf("The batch has %d bytes with codec %s, and max.message.bytes is %d.", len(b), b.Codec(), settings.MaxMessageBytes)
}

// openRecords decompresses the records, and gives up as soon as they are more
// than the batch may hold, or than so many records may.
func (c *Codecs) openRecords(b Batch, settings *config.Topic) ([]byte, *kafka.Error) {
	batchLimit := int64(min(max(MaxDecompressedBatchBytes, settings.MaxMessageBytes), maxStoredBytes))
	recordsLimit := int64(b.Count()) * (int64(settings.MaxDecompressedMessageBytes) + binary.MaxVarintLen32)
	limit := int(min(batchLimit, recordsLimit))
	frugal := c.Frugal && limit > frugalBytes
	if frugal {
		limit = frugalBytes
	}
	body, err := c.decompress(b.Codec(), b[HeaderBytes:], limit)
	c.Starved = frugal && errors.Is(err, errOverLimit)
	switch {
	case err == nil:
		return body, nil
	case !errors.Is(err, errOverLimit):
		return nil, kafka.InvalidRecord.Errorf("The records cannot be decompressed with %s: %v.", b.Codec(), err)
	case recordsLimit < batchLimit:
		return nil, recordTooLarge(settings)
	}
	// This code makes a producer split the batch and try again.
	return nil, kafka.MessageTooLarge.Errorf("The batch decompresses to more than %d bytes.", batchLimit)
}

func recordTooLarge(settings *config.Topic) *kafka.Error {
	return kafka.InvalidRecord.Errorf("A record decompresses to more than max.decompressed.message.bytes, which is %d.", settings.MaxDecompressedMessageBytes)
}

// findings is what a walk over acceptable records learns.
type findings struct {
	maxTimestamp int64
	misnumbered  bool // the offset deltas are not 0, 1, 2, ...
}

// checkRecords parses every record. A malformed one ends the walk, while those
// that break a rule of the topic are all named (KIP-467).
func checkRecords(b Batch, body []byte, settings *config.Topic, wallMs int64) (findings, *kafka.Error) {
	maxRecordBytes := math.MaxInt
	if b.Codec() != None {
		maxRecordBytes = settings.MaxDecompressedMessageBytes
	}
	earliest, latest := timestampBounds(settings, wallMs)
	baseTimestamp, claimsAppendTime := b.baseTimestamp(), b.LogAppendTime()

	found := findings{maxTimestamp: kafka.NoTimestamp}
	var faults recordFaults
	var l layout
	for i := range b.Count() {
		if !l.parse(body) {
			return found, kafka.InvalidRecord.Errorf("Record %d of %d is malformed.", i, b.Count())
		}
		if l.end-l.start > maxRecordBytes {
			return found, recordTooLarge(settings)
		}
		body = body[l.end:]
		timestamp := baseTimestamp + l.timestampDelta
		found.maxTimestamp = max(found.maxTimestamp, timestamp)
		found.misnumbered = found.misnumbered || l.offsetDelta != int64(i)

		switch {
		case settings.Compact && l.key.size < 0:
			faults.add(i, kafka.InvalidRecord, func() string { return "A compacted topic cannot accept a record without a key." })
		case (timestamp < earliest || timestamp > latest) && timestamp != kafka.NoTimestamp:
			faults.add(i, kafka.InvalidTimestamp, func() string {
				return fmt.Sprintf("Timestamp %d is out of range. It should be within [%d, %d].", timestamp, earliest, latest)
			})
		case claimsAppendTime && (settings.LogAppendTime || timestamp == kafka.NoTimestamp):
			faults.add(i, kafka.InvalidTimestamp, func() string { return "A producer must not set the timestamp type to LogAppendTime." })
		}
	}
	if len(body) > 0 {
		return found, kafka.InvalidRecord.Errorf("%d bytes follow the last of %d records.", len(body), b.Count())
	}
	return found, faults.refusal()
}

// timestampBounds is the range of timestamps that the topic takes now.
func timestampBounds(settings *config.Topic, wallMs int64) (earliest, latest int64) {
	earliest, latest = math.MinInt64, math.MaxInt64
	if settings.LogAppendTime {
		return earliest, latest
	}
	// The settings may be the largest int64, so the sums may overflow.
	if bound := wallMs - settings.TimestampBeforeMaxMs; bound <= wallMs {
		earliest = bound
	}
	if bound := wallMs + settings.TimestampAfterMaxMs; bound >= wallMs {
		latest = bound
	}
	return earliest, latest
}

// recordFaults gathers the records that break a rule.
type recordFaults struct {
	code  kafka.Code
	count int
	named []kafka.RecordError
}

func (f *recordFaults) add(index int32, code kafka.Code, message func() string) {
	if f.code != kafka.InvalidTimestamp { // which outranks the other, as in Kafka
		f.code = code
	}
	if f.count++; f.count <= maxRecordErrors {
		f.named = append(f.named, kafka.RecordError{Index: index, Message: message()})
	}
}

func (f *recordFaults) refusal() *kafka.Error {
	if f.count == 0 {
		return nil
	}
	refusal := f.code.Errorf("The batch was rejected for %d of its records. Record %d: %s", f.count, f.named[0].Index, f.named[0].Message)
	refusal.Records = f.named
	return refusal
}
