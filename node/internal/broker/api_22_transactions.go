package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/txn"
)

// initProducerID gives an idempotent producer a new id, whatever it had before.
func (c *connection) initProducerID(req *kmsg.InitProducerIDRequest) {
	switch {
	case (req.ProducerID == int64(kafka.NoProducer)) != (req.ProducerEpoch == -1), req.TransactionalID != nil && *req.TransactionalID == "":
		c.reply(&kmsg.InitProducerIDResponse{ErrorCode: int16(kafka.InvalidRequest), ProducerID: int64(kafka.NoProducer), ProducerEpoch: -1})
	case req.TransactionalID == nil:
		c.propose(req)
	default:
		c.callTxnCoordinators(req)
	}
}

// addOffsets may come before anyone has looked for a group's coordinator.
func (c *connection) addOffsets(req *kmsg.AddOffsetsToTxnRequest) {
	c.ensureTopic(metadata.OffsetsTopic)
	c.await(delayedCall{req})
}

// A delayedCall starts once the controller has answered for a topic that it needs.
type delayedCall struct{ request kmsg.Request }

func (d delayedCall) finish(c *connection) { c.callTxnCoordinators(d.request) }

// txnCalls is a request of any of the transaction coordinator's APIs, in parts that each go to one partition.
type txnCalls struct {
	request kmsg.Request
	calls   []*txn.Call
	spare   *Proposal // for a producer id, if the only call has asked for one
}

func (c *connection) callTxnCoordinators(req kmsg.Request) {
	image, calls := c.image(), txn.Split(req)
	if t := image.Topic(metadata.TransactionsTopic); t != nil {
		for _, call := range calls {
			call.Partition = journal.PartitionFor(call.ID, len(t.Partitions))
		}
		if req.Key() == kmsg.ListTransactions.Int16() {
			for _, index := range c.broker.led(t) {
				calls = append(calls, &txn.Call{Request: req, Partition: index})
			}
		}
	}
	for _, call := range calls {
		if call.From, call.Image = c.env.Mail.Self(), image; req.Key() == kmsg.ListTransactions.Int16() || c.mayTransact(call.ID) {
			c.callOffice(image, metadata.TransactionsTopic, call.Partition, call)
		} else {
			call.Refuse(c.denied(c.rule.transactions, acl.TransactionalID))
		}
	}
	c.await(&txnCalls{request: req, calls: calls})
}

func (t *txnCalls) finish(c *connection) {
	switch {
	case len(t.calls) == 0 || t.calls[0].Response != nil:
		c.reply(txn.Merge(t.request, t.calls))
		return
	case t.spare == nil:
		t.spare = c.submit(kmsg.NewPtrInitProducerIDRequest())
	case t.spare.Err != nil:
		t.calls[0].Refuse(kafka.CoordinatorLoadInProgress.Errorf("The controller has not given out producer ids."))
	default:
		call := t.calls[0]
		call.Spare = new(kafka.ProducerID(t.spare.Response.(*kmsg.InitProducerIDResponse).ProducerID))
		c.callOffice(call.Image, metadata.TransactionsTopic, call.Partition, call)
	}
	c.await(t)
}
