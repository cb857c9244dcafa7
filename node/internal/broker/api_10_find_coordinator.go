package broker

import (
	"cmp"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// The kinds of key that have coordinators.
const (
	groupKeys = iota
	transactionKeys
)

// A findCall is a FindCoordinator that may be waiting for its coordinators' topic to be created.
type findCall struct {
	request         *kmsg.FindCoordinatorRequest
	topic, settings string
	creation        *Proposal
	denied          map[string]*kafka.Error
}

func (c *connection) findCoordinator(req *kmsg.FindCoordinatorRequest) {
	call, kind, op := &findCall{request: req, denied: map[string]*kafka.Error{}}, acl.Cluster, acl.ClusterAction
	switch req.CoordinatorType {
	case groupKeys:
		call.topic, call.settings, kind, op = metadata.OffsetsTopic, "offsets.topic.*", acl.Group, c.rule.groups
	case transactionKeys:
		call.topic, call.settings, kind, op = metadata.TransactionsTopic, "transaction.state.log.*", acl.TransactionalID, c.rule.transactions
	}
	if req.Version < 4 {
		req.CoordinatorKeys = []string{req.CoordinatorKey}
	}
	for _, key := range req.CoordinatorKeys {
		if kind == acl.Cluster && !c.mayOnCluster(op) || kind != acl.Cluster && !c.may(op, kind, key) {
			call.denied[key] = c.denied(op, kind)
		}
	}
	if call.topic != "" && (len(call.denied) == 0 || len(call.denied) < len(req.CoordinatorKeys)) {
		call.creation = c.ensureTopic(call.topic)
	}
	c.await(call)
}

// ensureTopic has a coordinators' topic created, unless it is there.
func (c *connection) ensureTopic(name string) *Proposal {
	if c.image().Topic(name) != nil {
		return nil
	}
	return c.submit(c.broker.creationOf(name))
}

func (call *findCall) finish(c *connection) {
	req, image, resp := call.request, c.image(), kmsg.NewPtrFindCoordinatorResponse()
	refusal := call.obstacle(image)
	if refusal != nil && len(call.denied) == 0 {
		c.complain(&c.header, slog.Any("error", refusal)) // clients retry this without a word
	}
	for _, key := range req.CoordinatorKeys {
		row, err := kmsg.FindCoordinatorResponseCoordinator{Key: key, NodeID: int32(kafka.NoBroker), Port: -1}, cmp.Or(call.denied[key], refusal)
		if err == nil {
			err = c.locate(image, image.Topic(call.topic), &row)
		}
		row.ErrorCode, row.ErrorMessage = err.Wire()
		resp.Coordinators = append(resp.Coordinators, row)
		resp.ErrorCode, resp.ErrorMessage, resp.NodeID, resp.Host, resp.Port = row.ErrorCode, row.ErrorMessage, row.NodeID, row.Host, row.Port
	}
	c.reply(resp)
}

// obstacle says why no key has a coordinator.
func (call *findCall) obstacle(image *metadata.Image) *kafka.Error {
	switch {
	case call.topic == "":
		return kafka.InvalidRequest.Errorf("Only groups and transactions have coordinators. There are no share groups.")
	case image.Topic(call.topic) != nil:
		return nil
	}
	return notCreated(call.topic, call.settings, call.creation)
}

func (c *connection) locate(image *metadata.Image, t *metadata.Topic, row *kmsg.FindCoordinatorResponseCoordinator) *kafka.Error {
	index := journal.PartitionFor(row.Key, len(t.Partitions))
	if leader := image.Broker(t.Partitions[index].Leader); leader != nil {
		if at, ok := c.reach(leader); ok {
			row.NodeID, row.Host, row.Port = at.NodeID, at.Host, at.Port
			return nil
		}
	}
	return kafka.CoordinatorNotAvailable.Errorf("%s-%d has no leader.", t.Name, index)
}
