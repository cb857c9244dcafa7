package txn

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// firstBatchedAdd is the version of AddPartitionsToTxn that names several transactions.
// Older ones are served in its form.
const firstBatchedAdd = 4

// A Call is a request about one transactional id. It is mailed to a shard, and back with its Response.
type Call struct {
	// ID is empty for ListTransactions.
	ID       string
	Request  kmsg.Request
	Response kmsg.Response
	// A call that comes back without a response needs a producer id that nobody has. Send it again with one in Spare.
	Spare *kafka.ProducerID

	// These are for the mail: who waits, and how the call was routed.
	From      env.Address
	Image     *metadata.Image
	Partition int32
}

// Subject implements env.Message.
func (*Call) Subject() string { return "transaction call" }

// Writes reports whether the call may change anything.
func (call *Call) Writes() bool {
	key := kmsg.Key(call.Request.Key())
	return key != kmsg.DescribeTransactions && key != kmsg.ListTransactions
}

// Split returns a call for each id that a request names. ListTransactions names none.
func Split(request kmsg.Request) (calls []*Call) {
	named := map[string]bool{}
	add := func(id string, part kmsg.Request) {
		if !named[id] {
			named[id], calls = true, append(calls, &Call{ID: id, Request: part})
		}
	}
	switch req := request.(type) {
	case *kmsg.InitProducerIDRequest:
		add(*req.TransactionalID, req)
	case *kmsg.AddOffsetsToTxnRequest:
		add(req.TransactionalID, req)
	case *kmsg.EndTxnRequest:
		add(req.TransactionalID, req)
	case *kmsg.AddPartitionsToTxnRequest:
		all := addedTransactions(req)
		for i, t := range all {
			add(t.TransactionalID, &kmsg.AddPartitionsToTxnRequest{Version: req.Version, Transactions: all[i : i+1]})
		}
	case *kmsg.DescribeTransactionsRequest:
		for _, id := range req.TransactionalIDs {
			add(id, req)
		}
	}
	return calls
}

func addedTransactions(req *kmsg.AddPartitionsToTxnRequest) []kmsg.AddPartitionsToTxnRequestTransaction {
	if req.Version >= firstBatchedAdd {
		return req.Transactions
	}
	only := kmsg.AddPartitionsToTxnRequestTransaction{TransactionalID: req.TransactionalID, ProducerID: req.ProducerID, ProducerEpoch: req.ProducerEpoch}
	for _, t := range req.Topics {
		only.Topics = append(only.Topics, kmsg.AddPartitionsToTxnRequestTransactionTopic(t))
	}
	return []kmsg.AddPartitionsToTxnRequestTransaction{only}
}

// Merge returns the response to a request, from those of its calls.
func Merge(request kmsg.Request, calls []*Call) kmsg.Response {
	whole := request.ResponseKind()
	for _, call := range calls {
		switch resp := whole.(type) {
		case *kmsg.AddPartitionsToTxnResponse:
			part := call.Response.(*kmsg.AddPartitionsToTxnResponse)
			resp.Transactions, resp.Topics = append(resp.Transactions, part.Transactions...), part.Topics
		case *kmsg.DescribeTransactionsResponse:
			resp.TransactionStates = append(resp.TransactionStates, call.Response.(*kmsg.DescribeTransactionsResponse).TransactionStates...)
		case *kmsg.ListTransactionsResponse:
			part := call.Response.(*kmsg.ListTransactionsResponse)
			if part.ErrorCode != 0 {
				return part
			}
			resp.TransactionStates = append(resp.TransactionStates, part.TransactionStates...)
		default:
			return call.Response
		}
	}
	if req, ok := request.(*kmsg.ListTransactionsRequest); ok {
		whole.(*kmsg.ListTransactionsResponse).UnknownStateFilters = unknownStates(req.StateFilters)
	}
	return whole
}

// Refuse sets the response that gives all that the call names the same error.
func (call *Call) Refuse(err *kafka.Error) {
	code := int16(err.Code)
	if err.Code == kafka.ProducerFenced && !knowsFencing(call.Request) {
		code = int16(kafka.InvalidProducerEpoch)
	}
	switch req := call.Request.(type) {
	case *kmsg.InitProducerIDRequest:
		call.Response = &kmsg.InitProducerIDResponse{ErrorCode: code, ProducerID: int64(nobody.ID), ProducerEpoch: int16(nobody.Epoch)}
	case *kmsg.EndTxnRequest:
		call.Response = &kmsg.EndTxnResponse{ErrorCode: code, ProducerID: int64(nobody.ID), ProducerEpoch: int16(nobody.Epoch)}
	case *kmsg.AddOffsetsToTxnRequest:
		call.Response = &kmsg.AddOffsetsToTxnResponse{ErrorCode: code}
	case *kmsg.AddPartitionsToTxnRequest:
		call.Response = addResponse(req, func(kafka.TopicPartition) kafka.Code { return kafka.Code(code) })
	case *kmsg.DescribeTransactionsRequest:
		call.Response = &kmsg.DescribeTransactionsResponse{TransactionStates: []kmsg.DescribeTransactionsResponseTransactionState{{TransactionalID: call.ID, ErrorCode: code}}}
	case *kmsg.ListTransactionsRequest:
		call.Response = &kmsg.ListTransactionsResponse{ErrorCode: int16(journal.ForListing(err.Code))}
	}
}

// knowsFencing is true from the version of each API that came with PRODUCER_FENCED (KIP-588).
func knowsFencing(req kmsg.Request) bool {
	if req.Key() == kmsg.InitProducerID.Int16() {
		return req.GetVersion() >= 4
	}
	return req.GetVersion() >= 2
}

// addResponse fills in the form of the request's version.
func addResponse(req *kmsg.AddPartitionsToTxnRequest, decide func(kafka.TopicPartition) kafka.Code) *kmsg.AddPartitionsToTxnResponse {
	asked, resp := &req.Transactions[0], &kmsg.AddPartitionsToTxnResponse{}
	batched := kmsg.AddPartitionsToTxnResponseTransaction{TransactionalID: asked.TransactionalID}
	for _, t := range asked.Topics {
		rows, oldRows := kmsg.AddPartitionsToTxnResponseTransactionTopic{Topic: t.Topic}, kmsg.AddPartitionsToTxnResponseTopic{Topic: t.Topic}
		for _, index := range t.Partitions {
			row := kmsg.AddPartitionsToTxnResponseTopicPartition{Partition: index, ErrorCode: int16(decide(kafka.TopicPartition{Topic: t.Topic, Partition: index}))}
			if req.Version >= firstBatchedAdd {
				rows.Partitions = append(rows.Partitions, kmsg.AddPartitionsToTxnResponseTransactionTopicPartition(row))
			} else {
				oldRows.Partitions = append(oldRows.Partitions, row)
			}
		}
		batched.Topics, resp.Topics = append(batched.Topics, rows), append(resp.Topics, oldRows)
	}
	resp.Transactions = append(resp.Transactions, batched)
	return resp
}

func refusal(code kafka.Code) *kafka.Error { return &kafka.Error{Code: code} }
