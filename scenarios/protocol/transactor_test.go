package protocol

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

// A transactor is a transactional producer on partition 0 of a topic.
type transactor struct {
	*client
	topic    rawclient.Topic
	id       string
	producer int64
	epoch    int16
	sequence int32
}

// patiently repeats a request for as long as a client would.
func (c *client) patiently(ask func() int16) int16 {
	for tries := 0; ; tries++ {
		busy := []*kerr.Error{kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress, kerr.NotCoordinator, kerr.ConcurrentTransactions, kerr.NotEnoughReplicas}
		if code := ask(); tries == 1500 || !slices.Contains(busy, kerr.TypedErrorForCode(code)) {
			return code
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (c *client) transactor() *transactor {
	c.Helper()
	x := &transactor{client: c, topic: c.topic(2), id: newName(), producer: -1, epoch: -1}
	c.expectCode("a coordinator", c.patiently(func() int16 {
		return call[*kmsg.FindCoordinatorResponse](c, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: x.id}).ErrorCode
	}), nil)
	c.expectCode("the first epoch", x.initialize(4, time.Minute), nil)
	return x
}

// successor is a new process with the same transactional id.
func (x *transactor) successor() *transactor {
	x.Helper()
	next := &transactor{client: x.client, topic: x.topic, id: x.id, producer: -1, epoch: -1}
	x.expectCode("a successor", next.initialize(4, time.Minute), nil)
	return next
}

func (x *transactor) initialize(version int16, timeout time.Duration) int16 {
	return x.patiently(func() int16 {
		resp := call[*kmsg.InitProducerIDResponse](x.client, &kmsg.InitProducerIDRequest{
			Version: version, TransactionalID: &x.id, TransactionTimeoutMillis: int32(timeout.Milliseconds()), ProducerID: x.producer, ProducerEpoch: x.epoch,
		})
		if resp.ErrorCode == 0 {
			x.producer, x.epoch, x.sequence = resp.ProducerID, resp.ProducerEpoch, 0
		}
		return resp.ErrorCode
	})
}

// add returns the code of each partition.
func (x *transactor) add(version int16, partitions ...int32) (codes []int16) {
	x.patiently(func() int16 {
		resp := call[*kmsg.AddPartitionsToTxnResponse](x.client, &kmsg.AddPartitionsToTxnRequest{
			Version: version, TransactionalID: x.id, ProducerID: x.producer, ProducerEpoch: x.epoch,
			Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: x.topic.Name, Partitions: partitions}},
		})
		codes = make([]int16, len(partitions))
		for _, row := range resp.Topics[0].Partitions {
			codes[slices.Index(partitions, row.Partition)] = row.ErrorCode
		}
		return codes[0]
	})
	return codes
}

func (x *transactor) send(version int16, value string) int16 {
	b := batch(value).From(x.producer, x.epoch, x.sequence)
	b.Attributes = 0x10
	req := x.topic.Produce(version, 0, b.Bytes())
	req.TransactionID = &x.id
	code := x.patiently(func() int16 { return x.produce(req).ErrorCode })
	if code == 0 {
		x.sequence++
	}
	return code
}

// begin writes a record in the old protocol, or from version 5 of EndTxn on in the new.
func (x *transactor) begin(endVersion int16, value string) {
	x.Helper()
	version := int16(13)
	if endVersion < 5 {
		version = 11
		expect(x.client, "add", x.add(min(endVersion, 3), 0), []int16{0})
	}
	x.expectCode("send", x.send(version, value), nil)
}

func (x *transactor) end(version int16, commit bool) int16 {
	return x.patiently(func() int16 {
		resp := call[*kmsg.EndTxnResponse](x.client, &kmsg.EndTxnRequest{Version: version, TransactionalID: x.id, ProducerID: x.producer, ProducerEpoch: x.epoch, Commit: commit})
		if resp.ErrorCode == 0 && version >= 5 {
			x.producer, x.epoch, x.sequence = resp.ProducerID, resp.ProducerEpoch, 0
		}
		return resp.ErrorCode
	})
}

func (x *transactor) describe() kmsg.DescribeTransactionsResponseTransactionState {
	return call[*kmsg.DescribeTransactionsResponse](x.client, &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{x.id}}).TransactionStates[0]
}

// reach waits for a state, as markers are written after the reply.
func (x *transactor) reach(state string) {
	x.Helper()
	expect(x.client, "reaching "+state, x.patiently(func() int16 {
		if x.describe().State != state {
			return kerr.ConcurrentTransactions.Code
		}
		return 0
	}), 0)
}

func (x *transactor) readCommitted() kmsg.FetchResponseTopicPartition {
	req := x.topic.Fetch(12, 0)
	req.IsolationLevel = 1
	return x.fetch(req)[0]
}

func (x *transactor) pledge(version int16, group string, offset int64, generation int32, member string) int16 {
	if version < 5 {
		x.expectCode("add offsets", x.patiently(func() int16 {
			return call[*kmsg.AddOffsetsToTxnResponse](x.client, &kmsg.AddOffsetsToTxnRequest{
				Version: version, TransactionalID: x.id, ProducerID: x.producer, ProducerEpoch: x.epoch, Group: group,
			}).ErrorCode
		}), nil)
	}
	return x.patiently(func() int16 {
		return call[*kmsg.TxnOffsetCommitResponse](x.client, &kmsg.TxnOffsetCommitRequest{
			Version: version, TransactionalID: x.id, ProducerID: x.producer, ProducerEpoch: x.epoch, Group: group, Generation: generation, MemberID: member,
			Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: x.topic.Name, TopicID: x.topic.ID, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: -1}}}},
		}).Topics[0].Partitions[0].ErrorCode
	})
}

func (x *transactor) stableOffset(group string) kmsg.OffsetFetchResponseTopicPartition {
	return call[*kmsg.OffsetFetchResponse](x.client, &kmsg.OffsetFetchRequest{
		Version: 7, Group: group, RequireStable: true, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: x.topic.Name, Partitions: []int32{0}}},
	}).Topics[0].Partitions[0]
}
