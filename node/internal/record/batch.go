package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/klauspost/crc32"

	"odradek/node/internal/kafka"
)

// Where the fields of a batch's header lie. The CRC covers everything from the
// attributes on, so offset and leader epoch can be stamped without redoing it.
const (
	baseOffsetAt      = 0
	lengthAt          = 8
	leaderEpochAt     = 12
	magicAt           = 16
	crcAt             = 17
	attributesAt      = 21
	lastOffsetDeltaAt = 23
	baseTimestampAt   = 27
	maxTimestampAt    = 35
	producerIDAt      = 43
	producerEpochAt   = 51
	baseSequenceAt    = 53
	countAt           = 57

	// HeaderBytes is the size of a batch without its records.
	HeaderBytes = 61
	// ChecksumStart is the first byte that the CRC covers.
	ChecksumStart = attributesAt
	// magic is the only version of the format that is stored.
	magic = 2
)

// The bits of a batch's attributes.
const (
	codecMask         = 0x07
	logAppendTimeFlag = 0x08
	transactionalFlag = 0x10
	controlFlag       = 0x20
	deleteHorizonFlag = 0x40
)

// Batch is one whole batch. The methods that read a single field need only its
// first [HeaderBytes], so they also serve a header that was read on its own.
type Batch []byte

// BaseOffset is the offset of the first record.
func (b Batch) BaseOffset() kafka.Offset { return kafka.Offset(b.int64At(baseOffsetAt)) }

// LastOffset is the offset of the last record, even if compaction removed it.
func (b Batch) LastOffset() kafka.Offset { return b.BaseOffset() + kafka.Offset(b.lastOffsetDelta()) }

// Size is the length of the whole batch, as its header states it.
func (b Batch) Size() int64 { return leaderEpochAt + int64(b.int32At(lengthAt)) }

// LeaderEpoch is the epoch of the leader that appended the batch.
func (b Batch) LeaderEpoch() kafka.LeaderEpoch { return kafka.LeaderEpoch(b.int32At(leaderEpochAt)) }

// CRC is the checksum that the header states.
func (b Batch) CRC() uint32 { return binary.BigEndian.Uint32(b[crcAt:]) }

// Codec says how the records are compressed.
func (b Batch) Codec() Codec { return Codec(b.flags() & codecMask) }

// LogAppendTime says that MaxTimestamp is the broker's and stands for every record.
func (b Batch) LogAppendTime() bool { return b.flags()&logAppendTimeFlag != 0 }

// Transactional says that the batch is part of a transaction.
func (b Batch) Transactional() bool { return b.flags()&transactionalFlag != 0 }

// Control says that the batch holds a marker and no data.
func (b Batch) Control() bool { return b.flags()&controlFlag != 0 }

// DeleteHorizon is when compaction may drop the batch's tombstones, if it has set that.
func (b Batch) DeleteHorizon() (timestampMs int64, set bool) {
	return b.baseTimestamp(), b.flags()&deleteHorizonFlag != 0
}

// MaxTimestamp is the largest timestamp of a record.
func (b Batch) MaxTimestamp() int64 { return b.int64At(maxTimestampAt) }

// ProducerID is negative unless the producer is idempotent.
func (b Batch) ProducerID() kafka.ProducerID { return kafka.ProducerID(b.int64At(producerIDAt)) }

// ProducerEpoch is the epoch of ProducerID.
func (b Batch) ProducerEpoch() kafka.ProducerEpoch {
	return kafka.ProducerEpoch(binary.BigEndian.Uint16(b[producerEpochAt:]))
}

// BaseSequence is the producer's number for the first record, or -1.
func (b Batch) BaseSequence() int32 { return b.int32At(baseSequenceAt) }

// LastSequence is the producer's number for the last record, or -1.
func (b Batch) LastSequence() int32 { return b.SequenceAt(b.LastOffset()) }

// SequenceAt is the producer's number for the record at offset, or -1.
func (b Batch) SequenceAt(offset kafka.Offset) int32 {
	if b.BaseSequence() < 0 {
		return -1
	}
	return AddSequence(b.BaseSequence(), int32(offset-b.BaseOffset()))
}

// AddSequence counts on from a sequence number. After the largest int32 comes 0.
func AddSequence(sequence, n int32) int32 { return (sequence + n) & math.MaxInt32 }

// Count is the number of records.
func (b Batch) Count() int32 { return b.int32At(countAt) }

// SetBaseOffset moves the batch to an offset.
func (b Batch) SetBaseOffset(offset kafka.Offset) { b.putInt64(baseOffsetAt, int64(offset)) }

// SetLeaderEpoch stamps the batch with its leader's epoch.
func (b Batch) SetLeaderEpoch(epoch kafka.LeaderEpoch) { b.putInt32(leaderEpochAt, int32(epoch)) }

// SetProducer makes the batch an idempotent producer's, and renews the CRC.
func (b Batch) SetProducer(id kafka.ProducerID, epoch kafka.ProducerEpoch, baseSequence int32) {
	b.putProducer(id, epoch, baseSequence)
	b.seal()
}

// CheckHeader says whether the first [HeaderBytes] can be those of a batch.
func (b Batch) CheckHeader() error {
	switch {
	case len(b) < HeaderBytes:
		return errors.New("the batch's header is cut short")
	case b.Size() < HeaderBytes:
		return fmt.Errorf("the batch's size of %d bytes is less than a header", b.Size())
	case b[magicAt] != magic:
		return fmt.Errorf("the batch has magic %d, not %d", int8(b[magicAt]), magic)
	case b.BaseOffset() < 0 || b.LastOffset() < b.BaseOffset():
		return fmt.Errorf("the batch's offsets run from %d to %d", b.BaseOffset(), b.LastOffset())
	}
	return nil
}

// CheckCRC says whether the batch's bytes are those that its checksum was made from.
func (b Batch) CheckCRC() error { return b.MatchCRC(Checksum(0, b[ChecksumStart:])) }

// MatchCRC is CheckCRC for a batch that was summed piece by piece.
func (b Batch) MatchCRC(sum uint32) error {
	if sum != b.CRC() {
		return fmt.Errorf("the batch states CRC %d, but its bytes give %d", b.CRC(), sum)
	}
	return nil
}

// Checksum extends a CRC-32C, which starts at 0, by data.
func Checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// Batches yields the whole batches at the start of data. It stops at a partial
// one, with which a fetch may end, or at one whose header is bad. It checks no CRC.
func Batches(data []byte) iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		for rest := Batch(data); len(rest) >= HeaderBytes && rest.CheckHeader() == nil; {
			size := rest.Size()
			if size > int64(len(rest)) || !yield(rest[:size:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// flags is the low byte of the attributes. The high one is unused.
func (b Batch) flags() byte            { return b[attributesAt+1] }
func (b Batch) lastOffsetDelta() int32 { return b.int32At(lastOffsetDeltaAt) }
func (b Batch) baseTimestamp() int64   { return b.int64At(baseTimestampAt) }

func (b Batch) setFlags(mask, value byte) { b[attributesAt+1] = b.flags()&^mask | value }

func (b Batch) putProducer(id kafka.ProducerID, epoch kafka.ProducerEpoch, baseSequence int32) {
	b.putInt64(producerIDAt, int64(id))
	binary.BigEndian.PutUint16(b[producerEpochAt:], uint16(epoch))
	b.putInt32(baseSequenceAt, baseSequence)
}

// seal makes the header's length and CRC true of the bytes.
func (b Batch) seal() {
	b.putInt32(lengthAt, int32(len(b)-leaderEpochAt))
	binary.BigEndian.PutUint32(b[crcAt:], Checksum(0, b[ChecksumStart:]))
}

func (b Batch) int32At(at int) int32     { return int32(binary.BigEndian.Uint32(b[at:])) }
func (b Batch) int64At(at int) int64     { return int64(binary.BigEndian.Uint64(b[at:])) }
func (b Batch) putInt32(at int, v int32) { binary.BigEndian.PutUint32(b[at:], uint32(v)) }
func (b Batch) putInt64(at int, v int64) { binary.BigEndian.PutUint64(b[at:], uint64(v)) }
