package broker

import (
	"log/slog"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// findCoordinator is served although there are no coordinators, because
// librdkafka silently sends lz4 batches uncompressed to a broker without it.
func (c *connection) findCoordinator(req *kmsg.FindCoordinatorRequest) {
	refusal := kafka.CoordinatorNotAvailable.Errorf("This release has no consumer groups and no transactions.")
	c.complain(&c.header, slog.Any("error", refusal)) // clients retry this without a word
	code, message := refusal.Wire()
	resp := kmsg.NewPtrFindCoordinatorResponse()
	resp.ErrorCode, resp.ErrorMessage, resp.NodeID, resp.Port = code, message, int32(kafka.NoBroker), -1
	for _, key := range req.CoordinatorKeys {
		resp.Coordinators = append(resp.Coordinators, kmsg.FindCoordinatorResponseCoordinator{
			Key: key, NodeID: resp.NodeID, Port: resp.Port, ErrorCode: code, ErrorMessage: message,
		})
	}
	c.reply(resp)
}
