package txn

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// maxPartitions bounds a transaction. Each of its records lists them all.
const maxPartitions = 100_000

func (c *Coordinator) exists(tp kafka.TopicPartition) bool {
	topic := c.image.Topic(tp.Topic)
	return topic != nil && topic.Has(tp.Partition)
}

// has reports whether a partition is in the ongoing transaction.
func (t *transaction) has(tp kafka.TopicPartition) bool { return t.state == ongoing && t.unmarked[tp] }

// add begins a transaction, if there is none, and puts partitions into it.
func (t *transaction) add(p Producer, partitions ...kafka.TopicPartition) *kafka.Error {
	partitions = slices.DeleteFunc(partitions, t.has)
	if err := t.check(p); err != nil || len(partitions) == 0 {
		return err
	}
	slices.SortFunc(partitions, kafka.TopicPartition.Compare)
	if partitions = slices.Compact(partitions); len(t.partitions)+len(partitions) > maxPartitions {
		return refusal(kafka.InvalidRequest)
	}
	if t.state != ongoing {
		t.latest.Serial++
		t.stamp, t.last, t.startedMs, t.dueAt = t.latest, nobody, t.env.Clock.WallMs(), t.env.Clock.Now().Add(t.timeout)
		t.wake(t.dueAt)
	}
	t.include(partitions)
	t.become(ongoing)
	return nil
}

func (t *transaction) include(partitions []kafka.TopicPartition) {
	if t.unmarked == nil {
		t.unmarked = map[kafka.TopicPartition]bool{}
	}
	for _, tp := range partitions {
		t.partitions, t.unmarked[tp] = append(t.partitions, tp), true
	}
}

// addPartitions adds all or none.
func (t *transaction) addPartitions(call *Call, req *kmsg.AddPartitionsToTxnRequest) (err *kafka.Error) {
	if t.ending() {
		return t.hold(call)
	}
	asked := &req.Transactions[0]
	var partitions []kafka.TopicPartition
	for _, topic := range asked.Topics {
		for _, index := range topic.Partitions {
			partitions = append(partitions, kafka.TopicPartition{Topic: topic.Topic, Partition: index})
		}
	}
	otherwise := kafka.TransactionAbortable
	switch p := producerOf(asked.ProducerID, asked.ProducerEpoch); {
	case slices.ContainsFunc(partitions, func(tp kafka.TopicPartition) bool { return !t.exists(tp) }):
		otherwise = kafka.OperationNotAttempted
	case asked.VerifyOnly:
		err = t.check(p)
	default:
		err = t.add(p, partitions...)
	}
	if err == nil {
		t.reply(call, addResponse(req, func(tp kafka.TopicPartition) kafka.Code {
			switch {
			case !t.exists(tp):
				return kafka.UnknownTopicOrPartition
			case t.has(tp) && otherwise != kafka.OperationNotAttempted:
				return kafka.None
			}
			return otherwise
		}))
	}
	return err
}

func (t *transaction) addOffsets(call *Call, req *kmsg.AddOffsetsToTxnRequest) *kafka.Error {
	offsets := t.image.Topic(metadata.OffsetsTopic)
	switch {
	case t.ending():
		return t.hold(call)
	case offsets == nil:
		return refusal(kafka.CoordinatorNotAvailable)
	}
	err := t.add(producerOf(req.ProducerID, req.ProducerEpoch), kafka.TopicPartition{Topic: offsets.Name, Partition: journal.PartitionFor(req.Group, len(offsets.Partitions))})
	if err == nil {
		t.reply(call, &kmsg.AddOffsetsToTxnResponse{})
	}
	return err
}

// claim promises a leader that its partition will get a marker (KIP-890).
func (t *transaction) claim(n *Note) (err *kafka.Error) {
	switch topic := t.image.TopicByID(n.TopicID); {
	case t.ending():
		return t.hold(n)
	case topic == nil || !t.exists(n.Partition): // or it would pass for deleted, and get none
		return refusal(kafka.CoordinatorNotAvailable)
	case n.Version2:
		err = t.add(n.Producer, n.Partition)
	default:
		err = t.check(n.Producer)
	}
	switch {
	case err != nil:
		return err
	case !t.has(n.Partition):
		return refusal(kafka.TransactionAbortable)
	}
	n.Answered, n.Stamp = true, t.stamp
	t.send(t.id, n)
	return nil
}
