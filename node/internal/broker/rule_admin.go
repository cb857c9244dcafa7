package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/kafka"
)

func (c *connection) screenCreateTopics(req *kmsg.CreateTopicsRequest) kmsg.Response {
	withheld := withhold(&req.Topics, func(t *kmsg.CreateTopicsRequestTopic) bool { return c.mayTopic(t.Topic) })
	amend(c, func(resp *kmsg.CreateTopicsResponse) {
		for i := range resp.Topics {
			if t := &resp.Topics[i]; t.ErrorCode == 0 && !c.judge().May(acl.DescribeConfigs, acl.Topic, t.Topic) {
				t.Configs, t.ConfigErrorCode, t.NumPartitions, t.ReplicationFactor = nil, int16(kafka.TopicAuthorizationFailed), -1, -1
			}
		}
	})
	c.refuseLater(&kmsg.CreateTopicsRequest{Topics: withheld}, c.denied(acl.Create, acl.Topic))
	return nil
}

// screenDeleteTopics forwards no id that this broker does not know, as the controller might.
func (c *connection) screenDeleteTopics(req *kmsg.DeleteTopicsRequest) kmsg.Response {
	image, denied := c.image(), c.denied(acl.Delete, acl.Topic)
	var rows []kmsg.DeleteTopicsResponseTopic
	allowed := func(name *string, id kafka.UUID) bool {
		var err *kafka.Error
		switch byID := image.TopicByID(id); {
		case name == nil && id == kafka.UUID{}: // the controller refuses one with neither
			return true
		case name == nil && byID == nil:
			err = kafka.UnknownTopicID.Errorf("There is no topic with this id.")
		case name == nil && !c.mayTopic(byID.Name):
			if err = denied; c.sees(acl.Describe, acl.Topic, byID.Name) {
				name = &byID.Name
			}
		case name == nil || c.mayTopic(*name): // the controller refuses one with both
			return true
		case image.Topic(*name) == nil && c.sees(acl.Describe, acl.Topic, *name):
			err = kafka.UnknownTopicOrPartition.Errorf("There is no such topic.")
		default:
			err = denied
		}
		code, message := err.Wire()
		rows = append(rows, kmsg.DeleteTopicsResponseTopic{Topic: name, TopicID: id, ErrorCode: code, ErrorMessage: message})
		return false
	}
	withhold(&req.TopicNames, func(name *string) bool { return allowed(new(*name), kafka.UUID{}) })
	withhold(&req.Topics, func(t *kmsg.DeleteTopicsRequestTopic) bool { return allowed(t.Topic, t.TopicID) })
	amend(c, func(resp *kmsg.DeleteTopicsResponse) { resp.Topics = append(resp.Topics, rows...) })
	return nil
}

func (c *connection) screenCreatePartitions(req *kmsg.CreatePartitionsRequest) kmsg.Response {
	withheld := withhold(&req.Topics, func(t *kmsg.CreatePartitionsRequestTopic) bool { return c.mayTopic(t.Topic) })
	c.refuseLater(&kmsg.CreatePartitionsRequest{Topics: withheld}, c.denied(acl.Alter, acl.Topic))
	return nil
}

// mayConfigure returns why not. What is neither a topic nor a group counts as the cluster.
func (c *connection) mayConfigure(op acl.Operation, kind kmsg.ConfigResourceType, name string) *kafka.Error {
	resource := acl.Cluster
	switch kind {
	case kmsg.ConfigResourceTypeTopic:
		resource = acl.Topic
	case kmsg.ConfigResourceTypeGroupConfig:
		resource = acl.Group
	default:
		name = acl.ClusterName
	}
	if c.may(op, resource, name) {
		return nil
	}
	return c.denied(op, resource)
}

func (c *connection) screenDescribeConfigs(req *kmsg.DescribeConfigsRequest) kmsg.Response {
	withhold(&req.Resources, func(r *kmsg.DescribeConfigsRequestResource) bool {
		err := c.mayConfigure(acl.DescribeConfigs, r.ResourceType, r.ResourceName)
		if err != nil {
			c.refuseLater(&kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{*r}}, err)
		}
		return err == nil
	})
	return nil
}

func (c *connection) screenAlterConfigs(req kmsg.Request) kmsg.Response {
	c.vetAlterations(req, func(a *alteration) *kafka.Error {
		return c.mayConfigure(acl.AlterConfigs, a.ResourceType, a.ResourceName)
	})
	return nil
}

// screenDescribeCluster is for a controller's listener, where Kafka takes Alter.
func (c *connection) screenDescribeCluster(req *kmsg.DescribeClusterRequest) kmsg.Response {
	if c.listener.Controller && !c.mayOnCluster(acl.Alter) {
		return refusal(req, c.denied(acl.Alter, acl.Cluster))
	}
	return nil
}

// clusterOperations is what a client is told that it may do to the cluster.
func (c *connection) clusterOperations() int32 {
	if j := c.judge(); j.May(acl.Describe, acl.Cluster, acl.ClusterName) {
		return j.Operations(acl.Cluster, acl.ClusterName)
	}
	return 0
}
