package broker

import (
	"log/slog"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/group"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// groupKeys is the kind of coordinator that groups have.
const groupKeys = 0

// A findCall is a FindCoordinator that may be waiting for the offsets topic to be created.
type findCall struct {
	request  *kmsg.FindCoordinatorRequest
	creation *Proposal
}

func (c *connection) findCoordinator(req *kmsg.FindCoordinatorRequest) {
	call := &findCall{request: req}
	if req.CoordinatorType == groupKeys && c.image().Topic(metadata.OffsetsTopic) == nil {
		call.creation = c.submit(c.withDefaults(&kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: autoCreateTimeoutMs, Topics: []kmsg.CreateTopicsRequestTopic{
			{Topic: metadata.OffsetsTopic, NumPartitions: -1, ReplicationFactor: -1},
		}}))
	}
	c.await(call)
}

func (call *findCall) finish(c *connection) {
	req, image, resp := call.request, c.image(), kmsg.NewPtrFindCoordinatorResponse()
	if req.Version < 4 {
		req.CoordinatorKeys = []string{req.CoordinatorKey}
	}
	refusal := call.obstacle(image)
	if refusal != nil {
		c.complain(&c.header, slog.Any("error", refusal)) // clients retry this without a word
	}
	for _, key := range req.CoordinatorKeys {
		row, err := kmsg.FindCoordinatorResponseCoordinator{Key: key, NodeID: int32(kafka.NoBroker), Port: -1}, refusal
		if err == nil {
			err = c.locate(image, &row)
		}
		row.ErrorCode, row.ErrorMessage = err.Wire()
		resp.Coordinators = append(resp.Coordinators, row)
		resp.ErrorCode, resp.ErrorMessage, resp.NodeID, resp.Host, resp.Port = row.ErrorCode, row.ErrorMessage, row.NodeID, row.Host, row.Port
	}
	c.reply(resp)
}

// obstacle says why no key has a coordinator.
func (call *findCall) obstacle(image *metadata.Image) *kafka.Error {
	unavailable := kafka.CoordinatorNotAvailable.Errorf
	switch {
	case call.request.CoordinatorType != groupKeys:
		return unavailable("This release has no transactions and no share groups.")
	case image.Topic(metadata.OffsetsTopic) != nil:
		return nil
	case call.creation != nil && call.creation.Err == nil:
		for _, row := range call.creation.Response.(*kmsg.CreateTopicsResponse).Topics {
			if row.ErrorMessage != nil {
				return unavailable("%s cannot be created; check the settings offsets.topic.*. %s", metadata.OffsetsTopic, *row.ErrorMessage)
			}
		}
	}
	return unavailable("%s has not been created yet.", metadata.OffsetsTopic)
}

func (c *connection) locate(image *metadata.Image, row *kmsg.FindCoordinatorResponseCoordinator) *kafka.Error {
	t := image.Topic(metadata.OffsetsTopic)
	index := group.PartitionFor(row.Key, len(t.Partitions))
	if leader := image.Broker(t.Partitions[index].Leader); leader != nil {
		if at, ok := c.reach(leader); ok {
			row.NodeID, row.Host, row.Port = at.NodeID, at.Host, at.Port
			return nil
		}
	}
	return kafka.CoordinatorNotAvailable.Errorf("%s-%d has no leader.", t.Name, index)
}
