package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// initProducerID gives an idempotent producer a new id, whatever it had before.
func (c *connection) initProducerID(req *kmsg.InitProducerIDRequest) {
	var code kafka.Code
	switch {
	case (req.ProducerID == int64(kafka.NoProducer)) != (req.ProducerEpoch == -1):
		code = kafka.InvalidRequest
	case req.TransactionalID == nil:
		c.propose(req)
		return
	case *req.TransactionalID == "":
		code = kafka.InvalidRequest
	default:
		code = kafka.CoordinatorNotAvailable
	}
	c.reply(&kmsg.InitProducerIDResponse{ErrorCode: int16(code), ProducerID: int64(kafka.NoProducer), ProducerEpoch: -1})
}
