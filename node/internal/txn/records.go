package txn

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/record"
)

const (
	keyVersion, valueVersion = 0, 1
	bumpingVersion           = 2 // Kafka's transaction.version
	// lastEpochTag holds what Kafka keeps only in memory, and so fences a healthy
	// producer when a reply is lost with its coordinator. Kafka's tools pass over it.
	lastEpochTag = 10000
)

func (t *transaction) writeTo(o *journal.Outcome) {
	key := kmsg.TxnMetadataKey{Version: keyVersion, TransactionalID: t.id}
	r := record.Record{Timestamp: t.env.Clock.WallMs(), Key: key.AppendTo(nil)}
	if t.state != dead {
		r.Value = t.encode()
	}
	o.Records.Add(r)
}

func (s *stored) encode() []byte {
	v := kmsg.NewTxnMetadataValue()
	v.Version, v.State, v.Topics = valueVersion, s.state, s.topics()
	v.ProducerID, v.ProducerEpoch, v.NextProducerID = int64(s.producer.ID), int16(s.producer.Epoch), int64(s.next)
	v.TimeoutMillis, v.StartTimestamp, v.LastUpdateTimestamp = int32(s.timeout.Milliseconds()), s.startedMs, s.updatedMs
	if s.bumped {
		v.ClientTransactionVersion = bumpingVersion
	}
	if s.last != nobody {
		v.UnknownTags.Set(lastEpochTag, kbin.AppendInt16(nil, int16(s.last.Epoch)))
	}
	if s.last.ID != s.producer.ID {
		v.PreviousProducerID = int64(s.last.ID)
	}
	return v.AppendTo(nil)
}

func (s *stored) topics() (topics []kmsg.TxnMetadataValueTopic) {
	slices.SortFunc(s.partitions, kafka.TopicPartition.Compare)
	for i, tp := range s.partitions {
		if i == 0 || s.partitions[i-1].Topic != tp.Topic {
			topics = append(topics, kmsg.TxnMetadataValueTopic{Topic: tp.Topic})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, tp.Partition)
	}
	return topics
}

func decode(value []byte) (s stored, ok bool) {
	v := kmsg.NewTxnMetadataValue()
	if v.ReadFrom(value) != nil || v.Version > valueVersion || v.State < empty || v.State >= dead {
		return s, false
	}
	s = stored{
		producer: producerOf(v.ProducerID, v.ProducerEpoch), last: nobody, next: kafka.ProducerID(v.NextProducerID),
		state: v.State, bumped: v.ClientTransactionVersion >= bumpingVersion,
		timeout: time.Duration(v.TimeoutMillis) * time.Millisecond, startedMs: v.StartTimestamp, updatedMs: v.LastUpdateTimestamp,
	}
	v.UnknownTags.Each(func(tag uint32, field []byte) {
		if r := (kbin.Reader{Src: field}); tag == lastEpochTag {
			s.last = producerOf(v.PreviousProducerID, r.Int16())
			if s.last.ID == kafka.NoProducer {
				s.last.ID = s.producer.ID
			}
		}
	})
	for _, t := range v.Topics {
		for _, index := range t.Partitions {
			s.partitions = append(s.partitions, kafka.TopicPartition{Topic: t.Topic, Partition: index})
		}
	}
	return s, true
}

// Replay takes the next record of the log. It passes over kinds that it does not know.
func (c *Coordinator) Replay(_ record.Batch, r record.Record) error {
	var key kmsg.TxnMetadataKey
	if key.ReadFrom(r.Key) != nil || key.Version != keyVersion {
		return nil
	}
	if r.Value == nil {
		c.ids.Delete(key.TransactionalID)
		return nil
	}
	s, ok := decode(r.Value)
	if !ok {
		return fmt.Errorf("the record at offset %d, of transactional id %q, is malformed or of a later release", r.Offset, key.TransactionalID)
	}
	t := &transaction{Coordinator: c, id: key.TransactionalID, stored: s, stamp: c.latest}
	if t.partitions = nil; len(s.partitions) > 0 {
		t.include(s.partitions)
	}
	c.ids.Set(t.id, t)
	return nil
}

// End implements journal.Reader. No record of this log is part of a transaction.
func (*Coordinator) End(record.Marker) []string { return nil }

// Activate ends the load, and finishes what its predecessors have prepared.
func (c *Coordinator) Activate(image *metadata.Image) {
	now := c.env.Clock.Now()
	c.image, c.sweepAt = image, now.Add(c.settings.ExpirationCheck)
	for _, t := range c.ids.Values() {
		if t.ending() {
			t.sendMarks()
		} else if t.state == ongoing { // it began by another clock, which must not give it more than its timeout
			spentMs := min(max(c.env.Clock.WallMs()-t.startedMs, 0), t.timeout.Milliseconds())
			t.dueAt = now.Add(t.timeout - time.Duration(spentMs)*time.Millisecond)
			t.wake(t.dueAt)
		}
	}
}
