package record

import (
	"encoding/binary"

	"odradek/node/internal/kafka"
)

// A Marker ends a producer's transaction in one partition.
type Marker struct {
	Producer kafka.ProducerID
	Epoch    kafka.ProducerEpoch
	Commit   bool
	// CoordinatorEpoch is the leader epoch of the coordinator that sent it.
	CoordinatorEpoch kafka.LeaderEpoch
}

// A marker's one record has a version and a type for its key, and a version and the
// coordinator's epoch for its value.
const (
	markerKeyBytes   = 4
	markerValueBytes = 6
	abortType        = 0
	commitType       = 1

	// MaxMarkerBytes bounds the batch of a marker, also with a delete horizon.
	MaxMarkerBytes = HeaderBytes + 35
)

// Batch returns the marker as Kafka's control batch, in fresh memory.
func (m Marker) Batch(wallMs int64) Batch {
	var key [markerKeyBytes]byte
	var value [markerValueBytes]byte
	if m.Commit {
		binary.BigEndian.PutUint16(key[2:], commitType)
	}
	binary.BigEndian.PutUint32(value[2:], uint32(m.CoordinatorEpoch))

	b := make(Batch, HeaderBytes, MaxMarkerBytes)
	builder := Builder{body: b[HeaderBytes:]} // which so writes in place
	builder.Add(Record{Timestamp: wallMs, Key: key[:], Value: value[:]})
	b = b[:builder.Size()]
	builder.writeHeader(b, None)
	b.setFlags(controlFlag, controlFlag)
	b.SetTransaction(m.Producer, m.Epoch, -1)
	return b
}

// Marker returns the marker in a whole batch. A control batch that compaction has
// emptied has none.
func (b Batch) Marker() (Marker, bool) {
	var l layout
	body := b[HeaderBytes:]
	if !b.Control() || b.Codec() != None || !l.parse(body) || l.key.size < markerKeyBytes || l.value.size < markerValueBytes {
		return Marker{}, false
	}
	kind := binary.BigEndian.Uint16(l.key.in(body)[2:])
	if kind != abortType && kind != commitType {
		return Marker{}, false
	}
	coordinatorEpoch := kafka.LeaderEpoch(binary.BigEndian.Uint32(l.value.in(body)[2:]))
	return Marker{b.ProducerID(), b.ProducerEpoch(), kind == commitType, coordinatorEpoch}, true
}

// SetTransaction is [Batch.SetProducer] for a batch of a transaction. A coordinator's
// own batches have the base sequence -1.
func (b Batch) SetTransaction(id kafka.ProducerID, epoch kafka.ProducerEpoch, baseSequence int32) {
	b.setFlags(transactionalFlag, transactionalFlag)
	b.SetProducer(id, epoch, baseSequence)
}
