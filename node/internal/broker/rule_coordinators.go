package broker

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/group"
	"odradek/node/internal/kafka"
	"odradek/node/internal/txn"
)

// The rights on groups and transactional ids are checked as each call is sent off. These
// screens are for the topics, and leave a request alone that will be refused there as a whole.

// topicAllowed takes a topic by name or by id. An id that this broker does not know is not allowed.
func (c *connection) topicAllowed(name string, id kafka.UUID) kafka.Code {
	if id != (kafka.UUID{}) {
		t := c.image().TopicByID(id)
		if t == nil {
			return kafka.UnknownTopicID
		}
		name = t.Name
	}
	if !c.mayTopic(name) {
		return kafka.TopicAuthorizationFailed
	}
	return kafka.None
}

func (c *connection) seesGroup(id string) bool { return c.sees(c.rule.groups, acl.Group, id) }

func refuseGroups(req kmsg.Request, err *kafka.Error) kmsg.Response {
	calls := group.Split(req)
	for _, call := range calls {
		call.Refuse(err)
	}
	return group.Merge(req, calls)
}

func refuseTransactions(req kmsg.Request, err *kafka.Error) kmsg.Response {
	calls := txn.Split(req)
	for _, call := range calls {
		call.Refuse(err)
	}
	return txn.Merge(req, calls)
}

func (c *connection) screenOffsetCommit(req *kmsg.OffsetCommitRequest) kmsg.Response {
	if c.seesGroup(req.Group) {
		withhold(&req.Topics, func(t *kmsg.OffsetCommitRequestTopic) bool {
			code := c.topicAllowed(t.Topic, t.TopicID)
			if code != kafka.None {
				c.refuseLater(&kmsg.OffsetCommitRequest{Topics: []kmsg.OffsetCommitRequestTopic{*t}}, &kafka.Error{Code: code})
			}
			return code == kafka.None
		})
	}
	return nil
}

func (c *connection) screenTxnOffsetCommit(req *kmsg.TxnOffsetCommitRequest) kmsg.Response {
	if !c.mayTransact(req.TransactionalID) {
		return refuseGroups(req, c.denied(acl.Write, acl.TransactionalID))
	}
	if c.seesGroup(req.Group) {
		withhold(&req.Topics, func(t *kmsg.TxnOffsetCommitRequestTopic) bool {
			code := c.topicAllowed(t.Topic, t.TopicID)
			if code != kafka.None {
				c.refuseLater(&kmsg.TxnOffsetCommitRequest{Version: req.Version, Topics: []kmsg.TxnOffsetCommitRequestTopic{*t}}, &kafka.Error{Code: code})
			}
			return code == kafka.None
		})
	}
	return nil
}

func (c *connection) screenOffsetDelete(req *kmsg.OffsetDeleteRequest) kmsg.Response {
	if !c.seesGroup(req.Group) {
		return nil
	}
	withheld := withhold(&req.Topics, func(t *kmsg.OffsetDeleteRequestTopic) bool { return c.mayTopic(t.Topic) })
	amend(c, func(resp *kmsg.OffsetDeleteResponse) {
		for _, t := range withheld {
			rows := kmsg.OffsetDeleteResponseTopic{Topic: t.Topic}
			for _, p := range t.Partitions {
				rows.Partitions = append(rows.Partitions, kmsg.OffsetDeleteResponseTopicPartition{Partition: p.Partition, ErrorCode: int16(kafka.TopicAuthorizationFailed)})
			}
			if resp.ErrorCode == 0 {
				resp.Topics = append(resp.Topics, rows)
			}
		}
	})
	return nil
}

// screenOffsetFetch blanks the offsets of topics that were asked for, and leaves out any others.
func (c *connection) screenOffsetFetch(req *kmsg.OffsetFetchRequest) kmsg.Response {
	named := map[string]bool{} // the groups whose topics are
	for _, call := range group.Split(req) {
		named[call.Group] = call.Request.(*kmsg.OffsetFetchRequest).Groups[0].Topics != nil
	}
	amend(c, func(resp *kmsg.OffsetFetchResponse) {
		for i := range resp.Groups {
			g := &resp.Groups[i]
			withhold(&g.Topics, func(t *kmsg.OffsetFetchResponseGroupTopic) bool {
				if !named[g.Group] {
					return c.sees(acl.Describe, acl.Topic, t.Topic)
				}
				if code := c.topicAllowed(t.Topic, t.TopicID); code != kafka.None {
					for j, p := range t.Partitions {
						t.Partitions[j] = group.NoOffset(p.Partition, code)
					}
				}
				return true
			})
		}
		if len(resp.Groups) == 1 && resp.Groups[0].ErrorCode == 0 {
			resp.Topics = group.Flattened(resp.Groups[0].Topics)
		}
	})
	return nil
}

func (c *connection) screenConsumerHeartbeat(req *kmsg.ConsumerGroupHeartbeatRequest) kmsg.Response {
	if c.seesGroup(req.Group) && slices.ContainsFunc(req.SubscribedTopicNames, func(name string) bool { return !c.mayTopic(name) }) {
		return refuseGroups(req, c.denied(acl.Describe, acl.Topic))
	}
	return nil
}

func (c *connection) screenDescribeGroups(req *kmsg.DescribeGroupsRequest) kmsg.Response {
	amend(c, func(resp *kmsg.DescribeGroupsResponse) {
		for i, g := range resp.Groups {
			if req.IncludeAuthorizedOperations && g.ErrorCode == 0 {
				resp.Groups[i].AuthorizedOperations = c.judge().Operations(acl.Group, g.Group)
			}
		}
	})
	return nil
}

// screenConsumerDescribe hides a whole group for one topic, since its assignment would name that.
func (c *connection) screenConsumerDescribe(req *kmsg.ConsumerGroupDescribeRequest) kmsg.Response {
	hidden := func(m kmsg.ConsumerGroupDescribeResponseGroupMember) bool {
		return slices.ContainsFunc(slices.Concat(m.Assignment.TopicPartitions, m.TargetAssignment.TopicPartitions),
			func(t kmsg.AssignmentTopicPartition) bool { return !c.mayTopic(t.Topic) })
	}
	amend(c, func(resp *kmsg.ConsumerGroupDescribeResponse) {
		for i := range resp.Groups {
			switch g := &resp.Groups[i]; {
			case slices.ContainsFunc(g.Members, hidden):
				row := kmsg.NewConsumerGroupDescribeResponseGroup()
				row.Group = g.Group
				row.ErrorCode, row.ErrorMessage = c.denied(acl.Describe, acl.Topic).Wire()
				*g = row
			case req.IncludeAuthorizedOperations && g.ErrorCode == 0:
				g.AuthorizedOperations = c.judge().Operations(acl.Group, g.Group)
			}
		}
	})
	return nil
}

func (c *connection) screenListGroups(*kmsg.ListGroupsRequest) kmsg.Response {
	amend(c, func(resp *kmsg.ListGroupsResponse) {
		withhold(&resp.Groups, func(g *kmsg.ListGroupsResponseGroup) bool { return c.seesGroup(g.Group) })
	})
	return nil
}

// screenInitProducerID lets anyone have an id who may write somewhere (KIP-679).
func (c *connection) screenInitProducerID(req *kmsg.InitProducerIDRequest) kmsg.Response {
	if req.TransactionalID != nil || c.judge().MaySome(acl.Write, acl.Topic) || c.mayOnCluster(acl.IdempotentWrite) {
		return nil
	}
	return &kmsg.InitProducerIDResponse{ErrorCode: int16(kafka.ClusterAuthorizationFailed), ProducerID: int64(kafka.NoProducer), ProducerEpoch: -1}
}

// screenAddPartitions adds all of them or none. The batched versions are for brokers.
func (c *connection) screenAddPartitions(req *kmsg.AddPartitionsToTxnRequest) kmsg.Response {
	const firstBatched = 4
	switch {
	case req.Version >= firstBatched && c.mayOnCluster(acl.ClusterAction):
		c.rule = &public
		return nil
	case req.Version >= firstBatched:
		return &kmsg.AddPartitionsToTxnResponse{ErrorCode: int16(kafka.ClusterAuthorizationFailed)}
	case !c.sees(acl.Write, acl.TransactionalID, req.TransactionalID),
		!slices.ContainsFunc(req.Topics, func(t kmsg.AddPartitionsToTxnRequestTopic) bool { return !c.mayTopic(t.Topic) }):
		return nil
	}
	resp := refuseTransactions(req, &kafka.Error{Code: kafka.OperationNotAttempted}).(*kmsg.AddPartitionsToTxnResponse)
	for _, t := range resp.Topics {
		for i := 0; i < len(t.Partitions) && !c.sees(acl.Write, acl.Topic, t.Topic); i++ {
			t.Partitions[i].ErrorCode = int16(kafka.TopicAuthorizationFailed)
		}
	}
	return resp
}

// screenAddOffsets checks both rights before the request can create a topic.
func (c *connection) screenAddOffsets(req *kmsg.AddOffsetsToTxnRequest) kmsg.Response {
	switch {
	case !c.mayTransact(req.TransactionalID):
		return refuseTransactions(req, c.denied(acl.Write, acl.TransactionalID))
	case !c.mayGroup(req.Group):
		return refuseTransactions(req, c.denied(acl.Read, acl.Group))
	}
	return nil
}

func (c *connection) screenDescribeTransactions(*kmsg.DescribeTransactionsRequest) kmsg.Response {
	amend(c, func(resp *kmsg.DescribeTransactionsResponse) {
		for i := range resp.TransactionStates {
			withhold(&resp.TransactionStates[i].Topics, func(t *kmsg.DescribeTransactionsResponseTransactionStateTopic) bool {
				return c.sees(acl.Describe, acl.Topic, t.Topic)
			})
		}
	})
	return nil
}

func (c *connection) screenListTransactions(*kmsg.ListTransactionsRequest) kmsg.Response {
	amend(c, func(resp *kmsg.ListTransactionsResponse) {
		withhold(&resp.TransactionStates, func(t *kmsg.ListTransactionsResponseTransactionState) bool {
			return c.sees(acl.Describe, acl.TransactionalID, t.TransactionalID)
		})
	})
	return nil
}
