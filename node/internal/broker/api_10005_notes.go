package broker

import (
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/txn"
)

// A noteErrand brings a shard notes. One from a connection comes back at once, so
// that another broker cannot send them faster than they are read.
type noteErrand struct {
	errand
	notes []*txn.Note
}

func (*noteErrand) Subject() string { return "notes" }

// receipt tells a courier that its link works. The answers to its notes come by another.
type receipt struct{}

func (receipt) finish(c *connection) { c.out.ReplyBytes(&c.header, nil) }

func (c *connection) notes(body []byte) error {
	notes, err := txn.ReadNotes(body)
	image, byShard := c.image(), make([][]*txn.Note, len(c.broker.shards))
	for _, n := range notes {
		shard := c.broker.shardOf(addressee(image, n))
		byShard[shard] = append(byShard[shard], n)
	}
	for shard, share := range byShard {
		if share != nil {
			c.dispatch(shard, &noteErrand{errand{c.env.Mail.Self(), image}, share})
		}
	}
	if err == nil {
		c.await(receipt{})
	}
	return err
}

// addressee returns the partition whose leader a note is for.
func addressee(image *metadata.Image, n *txn.Note) kafka.TopicPartition {
	if !n.ForCoordinator() {
		return n.Partition
	}
	to := kafka.TopicPartition{Topic: metadata.TransactionsTopic}
	if t := image.Topic(to.Topic); t != nil {
		to.Partition = journal.PartitionFor(n.ID, len(t.Partitions))
	}
	return to
}

func (b *Broker) shardOf(tp kafka.TopicPartition) int {
	return shardIndex(tp.Topic, tp.Partition, b.settings.IOThreads)
}
