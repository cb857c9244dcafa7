package protocol

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var transactionBehaviours = map[string]behaviour{
	"a transaction is read only when it has ended, at each version": func(c *client) {
		for v := range c.versions(0, 5) {
			x := c.transactor()
			x.begin(v, "kept")
			open := x.readCommitted()
			expect(c, "while open", []int64{open.HighWatermark, open.LastStableOffset, int64(len(open.RecordBatches))}, []int64{1, 0, 0})
			latest := x.topic.ListOffsets(7, -1, 0)
			latest.IsolationLevel = 1
			expect(c, "latest", call[*kmsg.ListOffsetsResponse](c, latest).Topics[0].Partitions[0].Offset, 0)
			c.expectCode("commit", x.end(v, true), nil)
			x.begin(v, "dropped")
			c.expectCode("abort", x.end(v, false), nil)
			x.reach("CompleteAbort")
			row := x.readCommitted()
			expect(c, "stable", row.LastStableOffset, 4)
			expect(c, "aborted", row.AbortedTransactions, []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: x.producer, FirstOffset: 2}})
		}
	},

	"an old producer cannot write outside its transaction": func(c *client) {
		x := c.transactor()
		c.expectCode("before", x.send(10, "a"), kerr.InvalidTxnState)
		expect(c, "one is unknown", x.add(3, 0, 2), []int16{kerr.OperationNotAttempted.Code, kerr.UnknownTopicOrPartition.Code})
		expect(c, "another", x.add(3, 1), []int16{0})
		c.expectCode("beside", x.send(11, "a"), kerr.TransactionAbortable)
		x.begin(3, "a")
		c.expectCode("abort", x.end(3, false), nil)
		x.reach("CompleteAbort")
		c.expectCode("after", x.send(10, "b"), kerr.InvalidTxnState)
		x.id = ""
		c.expectCode("without an id", c.produce(x.topic.Produce(9, 0, func() []byte {
			b := batch("a").From(x.producer, x.epoch, x.sequence)
			b.Attributes = 0x10
			return b.Bytes()
		}())).ErrorCode, kerr.TransactionalIDAuthorizationFailed)
	},

	"an ending that is repeated gets the same answer": func(c *client) {
		for v := range c.versions(4, 5) {
			x := c.transactor()
			c.expectCode("nothing to commit", x.end(v, true), kerr.InvalidTxnState)
			x.begin(v, "a")
			late, contrary := *x, *x
			c.expectCode("commit", x.end(v, true), nil)
			c.expectCode("again", late.end(v, true), nil)
			expect(c, "epochs", []int16{x.epoch, late.epoch}, []int16{v - 4, v - 4})
			c.expectCode("the opposite", contrary.end(v, false), kerr.InvalidTxnState)
		}
	},

	"on the new protocol a late request does not reach the next transaction": func(c *client) {
		x := c.transactor()
		c.expectCode("an abort of nothing", x.end(5, false), nil)
		x.begin(5, "a")
		late := *x
		c.expectCode("commit", x.end(5, true), nil)
		x.begin(5, "b")
		c.expectCode("a late commit", late.end(5, true), kerr.ProducerFenced)
		c.expectCode("a late batch", late.send(13, "c"), kerr.InvalidProducerEpoch)
		expect(c, "state", x.describe().State, "Ongoing")
	},

	"a successor aborts the open transaction and fences its producer": func(c *client) {
		x := c.transactor()
		x.begin(3, "a")
		next := x.successor()
		expect(c, "the successor", []int64{next.producer, int64(next.epoch)}, []int64{x.producer, 2})
		expect(c, "stable", x.readCommitted().LastStableOffset, 2)
		c.expectCode("send", x.send(11, "b"), kerr.InvalidProducerEpoch)
		expect(c, "add", [][]int16{x.add(1, 0), x.add(2, 0)}, [][]int16{{kerr.InvalidProducerEpoch.Code}, {kerr.ProducerFenced.Code}})
		c.expectCode("end", x.end(3, true), kerr.ProducerFenced)
		c.expectCode("a new epoch", x.initialize(4, time.Minute), kerr.ProducerFenced)
		x.producer += 1000
		c.expectCode("another id", x.end(3, true), kerr.InvalidProducerIDMapping)
	},

	"a producer gets a new epoch once, however often it asks": func(c *client) {
		x := c.transactor()
		again := *x
		c.expectCode("first", x.initialize(3, time.Minute), nil)
		c.expectCode("again", again.initialize(5, time.Minute), nil)
		expect(c, "epochs", []int16{x.epoch, again.epoch}, []int16{1, 1})
		c.expectCode("too long", x.initialize(4, 16*time.Minute), kerr.InvalidTransactionTimeout)
		c.expectCode("none", x.initialize(4, 0), kerr.InvalidTransactionTimeout)
	},

	"a transaction that times out is aborted, and its producer can go on": func(c *client) {
		x := c.transactor()
		c.expectCode("a short timeout", x.initialize(4, time.Second), nil)
		x.begin(5, "a")
		x.reach("CompleteAbort")
		c.expectCode("send", x.send(13, "b"), kerr.InvalidProducerEpoch)
		c.expectCode("commit", x.end(5, true), kerr.InvalidTxnState)
		c.expectCode("abort", x.end(5, false), nil)
		x.begin(5, "c")
	},

	"offsets count when their transaction commits, at each version": func(c *client) {
		for v := range c.versions(0, 6) {
			x, group, end := c.transactor(), c.newGroup(), min(v, 5)
			c.expectCode("pledge", x.pledge(v, group, 7, -1, ""), nil)
			c.expectCode("pending", x.stableOffset(group).ErrorCode, kerr.UnstableOffsetCommit)
			expect(c, "meanwhile", c.committed(7, group, x.topic, 0)[0].Offset, -1)
			c.expectCode("commit", x.end(end, true), nil)
			c.expectCode("pledge", x.pledge(v, group, 8, -1, ""), nil)
			c.expectCode("abort", x.end(end, false), nil)
			x.reach("CompleteAbort")
			expect(c, "after", x.stableOffset(group).Offset, 7)
		}
	},

	"offsets in a transaction need the member's generation": func(c *client) {
		x, group := c.transactor(), c.newGroup()
		c.expectCode("no such group", x.pledge(4, group, 1, 1, "m"), kerr.IllegalGeneration)
		m := c.member(group, 5, "p").settle()
		c.expectCode("an old one", x.pledge(4, group, 1, m.generation-1, m.request.MemberID), kerr.IllegalGeneration)
		c.expectCode("a stranger", x.pledge(4, group, 1, m.generation, "m"), kerr.UnknownMemberID)
		c.expectCode("the member", x.pledge(4, group, 1, m.generation, m.request.MemberID), nil)
		c.expectCode("nobody", x.pledge(4, group, 1, -1, ""), nil)
		x.successor()
		c.expectCode("a fenced producer", x.pledge(5, group, 1, m.generation, m.request.MemberID), kerr.InvalidProducerEpoch)
	},

	"transactions and producers are listed and described": func(c *client) {
		x := c.transactor()
		x.begin(5, "a")
		state := x.describe()
		expect(c, "state", state, kmsg.DescribeTransactionsResponseTransactionState{
			TransactionalID: x.id, State: "Ongoing", TimeoutMillis: 60_000, StartTimestamp: max(state.StartTimestamp, now), ProducerID: x.producer,
			Topics: []kmsg.DescribeTransactionsResponseTransactionStateTopic{{Topic: x.topic.Name, Partitions: []int32{0}}},
		})
		listed := []kmsg.ListTransactionsResponseTransactionState{{TransactionalID: x.id, ProducerID: x.producer, TransactionState: "Ongoing"}}
		list := func(req kmsg.ListTransactionsRequest) *kmsg.ListTransactionsResponse {
			return call[*kmsg.ListTransactionsResponse](c, &req)
		}
		expect(c, "by producer", list(kmsg.ListTransactionsRequest{ProducerIDFilters: []int64{x.producer}, StateFilters: []string{"Ongoing", "Odd"}}),
			&kmsg.ListTransactionsResponse{TransactionStates: listed, UnknownStateFilters: []string{"Odd"}})
		expect(c, "by pattern", list(kmsg.ListTransactionsRequest{Version: 2, DurationFilterMillis: -1, TransactionalIDPattern: &x.id}).TransactionStates, listed)
		expect(c, "by age", list(kmsg.ListTransactionsRequest{Version: 2, DurationFilterMillis: 3_600_000, TransactionalIDPattern: &x.id}).TransactionStates, nil)
		c.expectCode("a bad pattern", list(kmsg.ListTransactionsRequest{Version: 2, TransactionalIDPattern: new("(")}).ErrorCode, kerr.InvalidRegularExpression)

		producers := call[*kmsg.DescribeProducersResponse](c, &kmsg.DescribeProducersRequest{
			Topics: []kmsg.DescribeProducersRequestTopic{{Topic: x.topic.Name, Partitions: []int32{0}}},
		}).Topics[0].Partitions[0].ActiveProducers
		expect(c, "producers", producers, []kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
			{ProducerID: x.producer, LastTimestamp: max(producers[0].LastTimestamp, now), CoordinatorEpoch: -1},
		})
		x.id = newName()
		c.expectCode("an unknown id", x.describe().ErrorCode, kerr.TransactionalIDNotFound)
	},

	"an operator's marker ends a transaction in one partition": func(c *client) {
		for v := range c.versions(1, 2) {
			x := c.transactor()
			x.begin(3, "a")
			codes := map[int32]int16{}
			for _, t := range call[*kmsg.WriteTxnMarkersResponse](c, &kmsg.WriteTxnMarkersRequest{Version: v, Markers: []kmsg.WriteTxnMarkersRequestMarker{{
				ProducerID: x.producer, ProducerEpoch: x.epoch, Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: x.topic.Name, Partitions: []int32{0, 2}}},
			}}}).Markers[0].Topics {
				for _, row := range t.Partitions {
					codes[row.Partition] = row.ErrorCode
				}
			}
			expect(c, "codes", codes, map[int32]int16{0: 0, 2: kerr.UnknownTopicOrPartition.Code})
			expect(c, "aborted", len(x.readCommitted().AbortedTransactions), 1)
		}
	},

	"a broker asks about several transactions at once": func(c *client) {
		for v := range c.versions(4, 5) {
			x, y, req := c.transactor(), c.transactor(), &kmsg.AddPartitionsToTxnRequest{Version: v}
			x.begin(3, "a")
			for _, z := range []*transactor{x, y} {
				req.Transactions = append(req.Transactions, kmsg.AddPartitionsToTxnRequestTransaction{
					TransactionalID: z.id, ProducerID: z.producer, VerifyOnly: z == x,
					Topics: []kmsg.AddPartitionsToTxnRequestTransactionTopic{{Topic: z.topic.Name, Partitions: []int32{0, 1}}},
				})
			}
			codes := map[string][2]int16{}
			for _, t := range call[*kmsg.AddPartitionsToTxnResponse](c, req).Transactions {
				var pair [2]int16
				for _, row := range t.Topics[0].Partitions {
					pair[row.Partition] = row.ErrorCode
				}
				codes[t.TransactionalID] = pair
			}
			expect(c, "codes", codes, map[string][2]int16{x.id: {0, kerr.TransactionAbortable.Code}, y.id: {}})
		}
	},
}
