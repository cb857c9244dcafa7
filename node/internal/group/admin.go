package group

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// everyOperation is all that a group has (KIP-430). The broker takes away what a client may not do.
const everyOperation = 1<<kmsg.ACLOperationRead | 1<<kmsg.ACLOperationDelete | 1<<kmsg.ACLOperationDescribe |
	1<<kmsg.ACLOperationDescribeConfigs | 1<<kmsg.ACLOperationAlterConfigs

// filter returns what tells whether a word is wanted. No words want all.
func filter(words []string) func(string) bool {
	wanted := map[string]bool{}
	for _, word := range words {
		wanted[strings.ToLower(strings.TrimSpace(word))] = true
	}
	return func(word string) bool { return len(wanted) == 0 || wanted[strings.ToLower(word)] }
}

func (c *Coordinator) list(req *kmsg.ListGroupsRequest) *kmsg.ListGroupsResponse {
	resp := &kmsg.ListGroupsResponse{}
	if c.groups.Len() == 0 {
		return resp
	}
	wantsState, wantsType := filter(req.StatesFilter), filter(req.TypesFilter)
	for _, g := range c.groups.Values() {
		row := kmsg.ListGroupsResponseGroup{Group: g.id}
		if g.classic != nil {
			row.ProtocolType, row.GroupState, row.GroupType = g.classic.protocolType, string(g.classic.state), "classic"
		} else {
			row.ProtocolType, row.GroupState, row.GroupType = consumerType, string(g.consumer.state()), "consumer"
		}
		if wantsState(row.GroupState) && wantsType(row.GroupType) {
			resp.Groups = append(resp.Groups, row)
		}
	}
	return resp
}

func notFound(g *group, id, kind string) *kafka.Error {
	if g == nil {
		return kafka.GroupIDNotFound.Errorf("Group %s not found.", id)
	}
	return kafka.GroupIDNotFound.Errorf("Group %s is not a %s group.", id, kind)
}

func (c *Coordinator) describeClassic(g *group, call *Call, req *kmsg.DescribeGroupsRequest) *kafka.Error {
	row := kmsg.NewDescribeGroupsResponseGroup()
	row.Group, row.State = call.Group, string(dead)
	switch {
	case g != nil && g.classic != nil:
		g.classic.describe(&row)
	case req.Version >= 6: // before KIP-1043 this was no error
		row.ErrorCode, row.ErrorMessage = notFound(g, call.Group, "classic").Wire()
	}
	if req.IncludeAuthorizedOperations && row.ErrorCode == 0 {
		row.AuthorizedOperations = everyOperation
	}
	c.reply(call, &kmsg.DescribeGroupsResponse{Groups: []kmsg.DescribeGroupsResponseGroup{row}})
	return nil
}

func (g *classicGroup) describe(row *kmsg.DescribeGroupsResponseGroup) {
	row.State, row.ProtocolType = string(g.state), g.protocolType
	for _, m := range g.members.Values() {
		described := kmsg.DescribeGroupsResponseGroupMember{MemberID: m.id, InstanceID: m.instance, ClientID: m.clientID, ClientHost: m.clientHost}
		if g.state == stable {
			row.Protocol, described.MemberAssignment = g.protocol, m.assignment
			described.ProtocolMetadata, _ = metadataFor(m.protocols, g.protocol)
		}
		row.Members = append(row.Members, described)
	}
}

func (c *Coordinator) describeConsumer(found *group, call *Call, req *kmsg.ConsumerGroupDescribeRequest) *kafka.Error {
	switch {
	case call.Group == "":
		return kafka.InvalidGroupID.Errorf("The group id is empty.")
	case found == nil || found.consumer == nil:
		return notFound(found, call.Group, "consumer")
	}
	g, row := found.consumer, kmsg.NewConsumerGroupDescribeResponseGroup()
	row.Group, row.State, row.Epoch, row.AssignmentEpoch, row.AssignorName = g.id, string(g.state()), g.epoch, g.targetEpoch, g.assignor()
	if req.IncludeAuthorizedOperations {
		row.AuthorizedOperations = everyOperation
	}
	for _, m := range g.members.Values() {
		described := kmsg.ConsumerGroupDescribeResponseGroupMember{
			MemberID: m.id, InstanceID: m.instance, RackID: m.rack, MemberEpoch: m.epoch, ClientID: m.clientID, ClientHost: m.clientHost,
			SubscribedTopics: m.topics, SubscribedTopicRegex: new(m.pattern), Assignment: c.described(m.assigned), TargetAssignment: c.described(m.target),
		}
		if m.classic == nil {
			described.MemberType = 1
		}
		row.Members = append(row.Members, described)
	}
	c.reply(call, &kmsg.ConsumerGroupDescribeResponse{Groups: []kmsg.ConsumerGroupDescribeResponseGroup{row}})
	return nil
}

func (c *Coordinator) described(s share) (a kmsg.Assignment) {
	for id, run := range s.byTopic() {
		if t := c.image.TopicByID(id); t != nil {
			a.TopicPartitions = append(a.TopicPartitions, kmsg.AssignmentTopicPartition{TopicID: id, Topic: t.Name, Partitions: run.indexes()})
		}
	}
	return a
}

func (c *Coordinator) deleteGroup(g *group, call *Call) *kafka.Error {
	switch {
	case g == nil:
		return notFound(nil, call.Group, "")
	case !g.empty():
		return kafka.NonEmptyGroup.Errorf("The group has members.")
	}
	g.delete()
	c.reply(call, &kmsg.DeleteGroupsResponse{Groups: []kmsg.DeleteGroupsResponseGroup{{Group: g.id}}})
	return nil
}
