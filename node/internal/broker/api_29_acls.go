package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/kafka"
)

func noAuthorizer() *kafka.Error {
	return kafka.SecurityDisabled.Errorf("The broker has no authorizer; set authorizer.class.name.")
}

func (c *connection) changeACLs(req kmsg.Request) {
	if c.broker.settings.Security.Authorizer {
		c.proposeOnce(req)
	} else {
		c.reply(refusal(req, noAuthorizer()))
	}
}

func (c *connection) describeACLs(req *kmsg.DescribeACLsRequest) {
	resp, filter := kmsg.NewPtrDescribeACLsResponse(), &acl.Filter{
		ResourceType: req.ResourceType, ResourceName: req.ResourceName, ResourcePatternType: req.ResourcePatternType,
		Principal: req.Principal, Host: req.Host, Operation: req.Operation, PermissionType: req.PermissionType,
	}
	err := filter.Check()
	if !c.broker.settings.Security.Authorizer {
		err = noAuthorizer()
	}
	if err != nil {
		c.reply(refusal(req, err))
		return
	}
	for l := range c.image().ACLs.Select(filter) {
		row := kmsg.DescribeACLsResponseResource{ResourceType: l.Kind, ResourceName: l.Name, ResourcePatternType: l.Type()}
		for _, e := range l.Entries {
			if filter.Takes(e) {
				row.ACLs = append(row.ACLs, kmsg.DescribeACLsResponseResourceACL{Principal: e.Principal, Host: e.Host, Operation: e.Operation, PermissionType: e.Permission()})
			}
		}
		if row.ACLs != nil {
			resp.Resources = append(resp.Resources, row)
		}
	}
	c.reply(resp)
}
