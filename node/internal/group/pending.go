package group

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// firstExplicitTxnCommit is the version of TxnOffsetCommit that names topics by id,
// and whose callers know the errors of the consumer protocol.
const firstExplicitTxnCommit = 6

// A book is a group's offsets. Under each key the latest record that counts wins, and
// not the latest to come to count, because that is the one that compaction keeps.
type book struct {
	offsets map[kafka.TopicPartition]offset
	// pending is those of open transactions that come after the committed one, in the order of the log.
	pending map[kafka.TopicPartition][]pendingOffset
}

type pendingOffset struct {
	producer kafka.ProducerID
	offset
}

// A pledge is a key under which a transaction has an offset.
type pledge struct {
	group string
	kafka.TopicPartition
}

func newBook() book {
	return book{map[kafka.TopicPartition]offset{}, map[kafka.TopicPartition][]pendingOffset{}}
}

func (b book) blank() bool { return len(b.offsets)+len(b.pending) == 0 }

// keys returns those with an offset of either kind, in order.
func (b book) keys() []kafka.TopicPartition {
	all := slices.Concat(slices.SortedFunc(maps.Keys(b.offsets), kafka.TopicPartition.Compare), slices.SortedFunc(maps.Keys(b.pending), kafka.TopicPartition.Compare))
	slices.SortFunc(all, kafka.TopicPartition.Compare)
	return slices.Compact(all)
}

// enter notes an offset that counts at once, or with a producer when that commits.
func (c *Coordinator) enter(b book, key pledge, o offset, producer kafka.ProducerID) {
	tp := key.TopicPartition
	if producer == kafka.NoProducer {
		b.offsets[tp] = o
		delete(b.pending, tp)
		return
	}
	others := slices.DeleteFunc(b.pending[tp], func(p pendingOffset) bool { return p.producer == producer })
	if len(others) == len(b.pending[tp]) {
		c.pledges[producer] = append(c.pledges[producer], key)
	}
	b.pending[tp] = append(others, pendingOffset{producer, o})
}

func (b book) strike(tp kafka.TopicPartition) {
	delete(b.offsets, tp)
	delete(b.pending, tp)
}

// End takes a marker that is in the log, and returns the groups that it concerns.
func (c *Coordinator) End(m record.Marker) (groups []string) {
	for _, key := range c.pledges[m.Producer] {
		if s := c.loading[key.group]; s != nil {
			s.settle(key.TopicPartition, m)
		} else if g, ok := c.groups.Get(key.group); ok {
			g.settle(key.TopicPartition, m)
		}
		groups = append(groups, key.group)
	}
	delete(c.pledges, m.Producer)
	return slices.Compact(groups)
}

func (b book) settle(tp kafka.TopicPartition, m record.Marker) {
	pending := b.pending[tp]
	switch at := slices.IndexFunc(pending, func(p pendingOffset) bool { return p.producer == m.Producer }); {
	case at < 0:
	case m.Commit:
		b.offsets[tp], pending = pending[at].offset, pending[at+1:]
	default:
		pending = slices.Delete(pending, at, at+1)
	}
	update(b.pending, tp, pending, len(pending) == 0)
}

// commitInTransaction takes a call that the producer's coordinator has vouched for. A
// producer that does not say which member it works for is fenced by its epoch alone (KIP-447).
func (c *Coordinator) commitInTransaction(g *group, call *Call, req *kmsg.TxnOffsetCommitRequest) *kafka.Error {
	plain := asCommit(req)
	anonymous := req.Generation < 0 && req.MemberID == "" && req.InstanceID == nil
	err := checkCommitSize(plain)
	if err == nil && !anonymous {
		err = checkCommitter(g, plain)
	}
	switch {
	case err == nil || err.Code == kafka.RebalanceInProgress: // the generation is the member's, and the next owner waits for the marker
	case req.Version < firstExplicitTxnCommit && (err.Code == kafka.StaleMemberEpoch || err.Code == kafka.GroupIDNotFound):
		return refusal(kafka.IllegalGeneration)
	default:
		return err
	}
	c.outcome.Pending = &journal.Producer{ID: kafka.ProducerID(req.ProducerID), Epoch: kafka.ProducerEpoch(req.ProducerEpoch)}
	c.reply(call, inTransaction(c.store(g, plain, c.outcome.Pending.ID)))
	return nil
}

// asCommit returns the OffsetCommit that says the same.
func asCommit(req *kmsg.TxnOffsetCommitRequest) *kmsg.OffsetCommitRequest {
	plain := &kmsg.OffsetCommitRequest{Version: 9, Group: req.Group, Generation: req.Generation, MemberID: req.MemberID, InstanceID: req.InstanceID, RetentionTimeMillis: -1}
	if req.Version >= firstExplicitTxnCommit {
		plain.Version = 10
	}
	for _, t := range req.Topics {
		rows := kmsg.OffsetCommitRequestTopic{Topic: t.Topic, TopicID: t.TopicID}
		for _, p := range t.Partitions {
			rows.Partitions = append(rows.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: p.Partition, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: p.Metadata})
		}
		plain.Topics = append(plain.Topics, rows)
	}
	return plain
}

func inTransaction(plain *kmsg.OffsetCommitResponse) *kmsg.TxnOffsetCommitResponse {
	resp := &kmsg.TxnOffsetCommitResponse{}
	for _, t := range plain.Topics {
		rows := kmsg.TxnOffsetCommitResponseTopic{Topic: t.Topic, TopicID: t.TopicID}
		for _, p := range t.Partitions {
			rows.Partitions = append(rows.Partitions, kmsg.TxnOffsetCommitResponseTopicPartition(p))
		}
		resp.Topics = append(resp.Topics, rows)
	}
	return resp
}
