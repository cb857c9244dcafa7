package protocol

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

type (
	binding   = kmsg.CreateACLsRequestCreation
	aclFilter = kmsg.DeleteACLsRequestFilter
)

const (
	clusterName = "kafka-cluster"
	aTopic      = kmsg.ACLResourceTypeTopic
)

func allow(user string, op kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) binding {
	return binding{
		ResourceType: kind, ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: "User:" + user, Host: "*", Operation: op, PermissionType: kmsg.ACLPermissionTypeAllow,
	}
}

func denied(b binding) binding { b.PermissionType = kmsg.ACLPermissionTypeDeny; return b }
func prefixed(b binding) binding {
	b.ResourcePatternType = kmsg.ACLResourcePatternTypePrefixed
	return b
}
func at(host string, b binding) binding { b.Host = host; return b }

func ofUser(user string) aclFilter {
	return aclFilter{
		ResourceType: kmsg.ACLResourceTypeAny, ResourcePatternType: kmsg.ACLResourcePatternTypeAny,
		Principal: new("User:" + user), Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	}
}

func exactly(b binding) aclFilter {
	return aclFilter{
		ResourceType: b.ResourceType, ResourceName: &b.ResourceName, ResourcePatternType: b.ResourcePatternType,
		Principal: &b.Principal, Host: &b.Host, Operation: b.Operation, PermissionType: b.PermissionType,
	}
}

func describeACLs(f aclFilter) *kmsg.DescribeACLsRequest {
	return &kmsg.DescribeACLsRequest{
		Version: 3, ResourceType: f.ResourceType, ResourceName: f.ResourceName, ResourcePatternType: f.ResourcePatternType,
		Principal: f.Principal, Host: f.Host, Operation: f.Operation, PermissionType: f.PermissionType,
	}
}

func (c *client) acls(f aclFilter) (found []binding) {
	c.Helper()
	resp := call[*kmsg.DescribeACLsResponse](c, describeACLs(f))
	c.expectCode("describing ACLs", resp.ErrorCode, nil)
	for _, r := range resp.Resources {
		for _, a := range r.ACLs {
			found = append(found, binding{
				ResourceType: r.ResourceType, ResourceName: r.ResourceName, ResourcePatternType: r.ResourcePatternType,
				Principal: a.Principal, Host: a.Host, Operation: a.Operation, PermissionType: a.PermissionType,
			})
		}
	}
	return found
}

func (c *client) createACLs(acls ...binding) []kmsg.CreateACLsResponseResult {
	return call[*kmsg.CreateACLsResponse](c, &kmsg.CreateACLsRequest{Version: 3, Creations: acls}).Results
}

// grant returns when the ACLs are in force.
func (c *client) grant(acls ...binding) {
	c.Helper()
	if len(acls) == 0 {
		return
	}
	for _, result := range c.createACLs(acls...) {
		c.must(kerr.ErrorForCode(result.ErrorCode))
	}
	for _, b := range acls {
		c.eventually("the ACL is there", func() bool { return len(c.acls(exactly(b))) == 1 })
	}
}

// revoke returns how many ACLs are no longer in force.
func (c *client) revoke(f aclFilter) int {
	c.Helper()
	result := call[*kmsg.DeleteACLsResponse](c, &kmsg.DeleteACLsRequest{Version: 3, Filters: []aclFilter{f}}).Results[0]
	c.must(kerr.ErrorForCode(result.ErrorCode))
	c.eventually("the ACLs are gone", func() bool { return len(c.acls(f)) == 0 })
	return len(result.MatchingACLs)
}

func bitsOf(allowed ...kmsg.ACLOperation) (bits int32) {
	for _, op := range allowed {
		bits |= 1 << op
	}
	return bits
}

func (c *client) writes(topic rawclient.Topic) bool {
	c.Helper()
	code := c.produce(topic.Produce(9, 0, batch("a").Bytes())).ErrorCode
	if code != 0 {
		c.expectCode("a refusal", code, kerr.TopicAuthorizationFailed)
	}
	return code == 0
}

var aclBehaviours = map[string]guardedBehaviour{
	"an ACL counts by its pattern, principal and host, and a denial wins": func(o *operator) {
		for name, c := range map[string]struct {
			acls   func(b binding) []binding // from the one that plainly lets the user write
			writes bool
		}{
			"literal":               {func(b binding) []binding { return []binding{b} }, true},
			"a shorter literal":     {func(b binding) []binding { b.ResourceName = "topic"; return []binding{b} }, false},
			"a prefix":              {func(b binding) []binding { b.ResourceName = "topic"; return []binding{prefixed(b)} }, true},
			"all of it as a prefix": {func(b binding) []binding { return []binding{prefixed(b)} }, true},
			"a longer prefix":       {func(b binding) []binding { b.ResourceName += "x"; return []binding{prefixed(b)} }, false},
			"the wildcard":          {func(b binding) []binding { b.ResourceName = "*"; return []binding{b} }, true},
			"a star as a prefix":    {func(b binding) []binding { b.ResourceName = "*"; return []binding{prefixed(b)} }, false},
			"a star after a name":   {func(b binding) []binding { b.ResourceName = "topic*"; return []binding{b} }, false},
			"every user":            {func(b binding) []binding { b.Principal = "User:*"; return []binding{b} }, true},
			"another user":          {func(b binding) []binding { b.Principal += "x"; return []binding{b} }, false},
			"another kind of name":  {func(b binding) []binding { b.Principal = "user" + b.Principal[4:]; return []binding{b} }, false},
			"a group of that name":  {func(b binding) []binding { b.ResourceType = kmsg.ACLResourceTypeGroup; return []binding{b} }, false},
			"every operation":       {func(b binding) []binding { b.Operation = opAll; return []binding{b} }, true},
			"its host":              {func(b binding) []binding { return []binding{at("127.0.0.1", b)} }, true},
			"another host":          {func(b binding) []binding { return []binding{at("127.0.0.2", b)} }, false},
			"its range of hosts":    {func(b binding) []binding { return []binding{at("127.0.0.0/24", b)} }, true},
			"another range":         {func(b binding) []binding { return []binding{at("127.0.1.0/24", b)} }, false},
			"denied too":            {func(b binding) []binding { return []binding{b, denied(b)} }, false},
			"denied by a prefix":    {func(b binding) []binding { return []binding{b, denied(prefixed(b))} }, false},
			"denied at its host":    {func(b binding) []binding { return []binding{b, denied(at("127.0.0.1", b))} }, false},
			"denied elsewhere":      {func(b binding) []binding { return []binding{b, denied(at("127.0.0.2", b))} }, true},
			"denied everything":     {func(b binding) []binding { d := denied(b); d.Operation = opAll; return []binding{b, d} }, false},
			"denied to every user":  {func(b binding) []binding { d := denied(b); d.Principal = "User:*"; return []binding{b, d} }, false},
			"denied to describe":    {func(b binding) []binding { d := denied(b); d.Operation = opDescribe; return []binding{b, d} }, true},
		} {
			user, topic := newName(), o.topic(1)
			acls := c.acls(allow(user, opWrite, aTopic, topic.Name))
			o.grant(acls...)
			expect(o.client, name, o.as(user).writes(topic), c.writes)
			for _, b := range acls {
				o.revoke(exactly(b))
			}
		}
	},

	"some operations imply others, and their denials do not": func(o *operator) {
		topic := o.topic(1)
		for op, implied := range map[kmsg.ACLOperation]ops{
			opRead: nil, opWrite: nil, opDelete: nil, opAlter: nil, opAlterConfigs: {opDescribe, opDescribeConfigs}, opCreate: {opDescribe},
			opAll: {opRead, opWrite, opCreate, opDelete, opAlter, opDescribeConfigs, opAlterConfigs},
		} {
			user, req, want := newName(), metadata(12, topic.Name), bitsOf(append(implied, opDescribe)...)
			if o.grant(allow(user, op, aTopic, topic.Name)); op != opAll {
				want |= bitsOf(op)
			}
			if slices.Contains(implied, opDescribe) { // which the reply itself takes
				o.grant(allow(user, opDescribe, aTopic, topic.Name), denied(allow(user, opRead, aTopic, topic.Name)))
			}
			req.IncludeTopicAuthorizedOperations = true
			expect(o.client, op.String(), call[*kmsg.MetadataResponse](o.as(user), req).Topics[0].AuthorizedOperations, want)
		}
	},

	"a client is told what it may do to a group and to the cluster": func(o *operator) {
		user, group := newName(), o.newGroup()
		o.expectCode("a commit", o.commit(commitOf(8, group, o.topic(1), 0)), nil)
		c, req := o.as(user), &kmsg.DescribeClusterRequest{Version: 1, EndpointType: 1, IncludeClusterAuthorizedOperations: true}
		expect(c, "nothing", call[*kmsg.DescribeClusterResponse](c, req).ClusterAuthorizedOperations, 0)
		o.grant(allow(user, opAlter, kmsg.ACLResourceTypeCluster, clusterName), allow(user, opAll, kmsg.ACLResourceTypeGroup, group))
		expect(c, "the cluster", call[*kmsg.DescribeClusterResponse](c, req).ClusterAuthorizedOperations, bitsOf(opAlter, opDescribe))
		groups := call[*kmsg.DescribeGroupsResponse](c, &kmsg.DescribeGroupsRequest{Version: 5, Groups: []string{group}, IncludeAuthorizedOperations: true}).Groups
		expect(c, "the group", groups[0].AuthorizedOperations, bitsOf(opRead, opDelete, opDescribe, opDescribeConfigs, opAlterConfigs))
	},

	"a deleted ACL counts no more on a connection that is open": func(o *operator) {
		user, topic := newName(), o.topic(1)
		c := o.as(user)
		o.grant(allow(user, opWrite, aTopic, topic.Name), allow(user, opRead, aTopic, topic.Name))
		expect(c, "before", c.writes(topic), true)
		s := c.openSession(topic, 13, 1)
		expect(c, "deleted", o.revoke(ofUser(user)), 2)
		expect(c, "after", c.writes(topic), false)
		o.append(topic, 0, batch("b"))
		rows := c.fetch(s.stamp(topic.Fetch(13)))
		if len(rows) != 1 || rows[0].ErrorCode != kerr.TopicAuthorizationFailed.Code || len(rows[0].RecordBatches) > 0 {
			c.Errorf("the fetch session has %+v", rows)
		}
	},

	"the part of a request that is allowed is carried out": func(o *operator) {
		user, open, shut, group := newName(), o.topic(1), o.topic(1), o.newGroup()
		o.grant(allow(user, opAll, aTopic, open.Name), allow(user, opRead, kmsg.ACLResourceTypeGroup, group))
		c, produce, commit := o.as(user), shut.Produce(9, 0, batch("a").Bytes()), commitOf(8, group, shut, 1)
		produce.Topics = append(produce.Topics, open.Produce(9, 0, batch("a").Bytes()).Topics...)
		commit.Topics = append(commit.Topics, commitOf(8, group, open, 1).Topics...)
		want := map[string]int16{open.Name: 0, shut.Name: kerr.TopicAuthorizationFailed.Code}
		produced, committed, deleted := map[string]int16{}, map[string]int16{}, map[string]int16{}
		for _, t := range call[*kmsg.ProduceResponse](c, produce).Topics {
			produced[t.Topic] = t.Partitions[0].ErrorCode
		}
		for _, t := range call[*kmsg.OffsetCommitResponse](c, commit).Topics {
			committed[t.Topic] = t.Partitions[0].ErrorCode
		}
		expect(c, "ends", []int64{o.offsetAt(open, -1), o.offsetAt(shut, -1)}, []int64{1, 0})
		expect(c, "offsets", []int64{o.committed(7, group, open, 0)[0].Offset, o.committed(7, group, shut, 0)[0].Offset}, []int64{1, -1})
		for _, t := range call[*kmsg.DeleteTopicsResponse](c, deleteTopics(5, shut.Name, open.Name)).Topics {
			deleted[*t.Topic] = t.ErrorCode
		}
		expect(c, "produce, commit and delete", []map[string]int16{produced, committed, deleted}, []map[string]int16{want, want, want})
		expect(c, "what was refused is there", o.partitions(shut.Name), 1)
	},

	"a pattern subscribes to the topics that its member may describe": func(o *operator) {
		user, group, open, shut := newName(), o.newGroup(), o.topic(1), o.topic(2)
		o.grant(allow(user, opRead, kmsg.ACLResourceTypeGroup, group), allow(user, opDescribe, aTopic, open.Name))
		m := o.as(user).consumer(group, open)
		m.SubscribedTopicNames, m.SubscribedTopicRegex = []string{}, new(open.Name+"|"+shut.Name)
		m.eventually("it has a share", func() bool { return m.holds() > 0 })
		expect(m.client, "partitions", m.holds(), 1)
	},

	"a batch of a transaction takes a right to its id": func(o *operator) {
		user, x := newName(), o.transactor()
		x.begin(3, "a")
		o.grant(allow(user, opWrite, aTopic, x.topic.Name), allow(user, opWrite, kmsg.ACLResourceTypeTransactionalId, user))
		c, forged := o.as(user), batch("b").From(x.producer, x.epoch, x.sequence)
		forged.Attributes = 0x10
		c.expectCode("without an id", c.produce(x.topic.Produce(9, 0, forged.Bytes())).ErrorCode, kerr.TransactionalIDAuthorizationFailed)
		plain := x.topic.Produce(9, 0, batch("c").Bytes())
		plain.TransactionID = &x.id
		want := kerr.TransactionalIDAuthorizationFailed
		if o.kafka { // it looks at the id only for a batch that has the mark
			want = nil
		}
		c.expectCode("another's id, and a batch of no transaction", c.produce(plain).ErrorCode, want)
	},

	"a refusal by id does not tell the topic's name": func(o *operator) {
		c, topic := o.as(newName()), o.topic(1)
		for _, req := range []kmsg.Request{
			&kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{TopicID: topic.ID}}},
			&kmsg.DeleteTopicsRequest{Version: 6, TimeoutMillis: 30_000, Topics: []kmsg.DeleteTopicsRequestTopic{{TopicID: topic.ID}}},
			topic.Fetch(13, 0), topic.Produce(13, 0, batch("a").Bytes()),
		} {
			c.must(c.conn.Send(req))
			frame, err := c.conn.NextFrame()
			c.must(err)
			expect(c, kmsg.NameForKey(req.Key())+" has the name", bytes.Contains(frame, []byte(topic.Name)), false)
		}
	},

	"a filter selects by each of its fields": func(o *operator) {
		user := newName()
		acls := []binding{
			allow(user, opRead, aTopic, "orders"), prefixed(allow(user, opWrite, aTopic, "orders")), prefixed(allow(user, opRead, aTopic, "or")),
			allow(user, opAll, aTopic, "*"), denied(at("127.0.0.2", allow(user, opRead, kmsg.ACLResourceTypeGroup, "orders"))),
		}
		o.grant(acls...)
		o.grant(acls[0])
		named := func(how kmsg.ACLResourcePatternType) func(*aclFilter) {
			return func(f *aclFilter) { f.ResourceType, f.ResourceName, f.ResourcePatternType = aTopic, new("orders"), how }
		}
		for i, c := range []struct {
			narrow func(*aclFilter)
			want   []int
		}{
			{func(*aclFilter) {}, []int{0, 1, 2, 3, 4}},
			{named(kmsg.ACLResourcePatternTypeLiteral), []int{0}},
			{named(kmsg.ACLResourcePatternTypePrefixed), []int{1}},
			{named(kmsg.ACLResourcePatternTypeAny), []int{0, 1}},
			{named(kmsg.ACLResourcePatternTypeMatch), []int{0, 1, 2, 3}},
			{func(f *aclFilter) { f.ResourceName = new("orders") }, []int{0, 1, 4}},
			{func(f *aclFilter) { f.ResourcePatternType = kmsg.ACLResourcePatternTypePrefixed }, []int{1, 2}},
			{func(f *aclFilter) { f.Operation = opRead }, []int{0, 2, 4}},
			{func(f *aclFilter) { f.Operation = opAll }, []int{3}},
			{func(f *aclFilter) { f.Host = new("*") }, []int{0, 1, 2, 3}},
			{func(f *aclFilter) { f.PermissionType = kmsg.ACLPermissionTypeDeny }, []int{4}},
		} {
			f, got := ofUser(user), []int{}
			c.narrow(&f)
			for _, b := range o.acls(f) {
				got = append(got, slices.IndexFunc(acls, func(a binding) bool { return fmt.Sprint(a) == fmt.Sprint(b) }))
			}
			slices.Sort(got)
			expect(o.client, fmt.Sprint("filter ", i), got, c.want)
		}
		f := ofUser(user)
		named(kmsg.ACLResourcePatternTypeMatch)(&f)
		expect(o.client, "deleted", o.revoke(f), 4)
		expect(o.client, "left", o.acls(ofUser(user)), acls[4:])
	},

	"an ACL that cannot be is refused without the rest": func(o *operator) {
		for name, spoil := range map[string]func(*binding){
			"no name":             func(b *binding) { b.ResourceName = "" },
			"another cluster":     func(b *binding) { b.ResourceType = kmsg.ACLResourceTypeCluster },
			"no kind of a user":   func(b *binding) { b.Principal = "alice" },
			"a range that is not": func(b *binding) { b.Host = "127.0.0.0/99" },
		} {
			good := allow(newName(), opRead, aTopic, "orders")
			bad := good
			spoil(&bad)
			results := o.createACLs(bad, good)
			o.expectCode(name, results[0].ErrorCode, kerr.InvalidRequest)
			o.expectCode("beside "+name, results[1].ErrorCode, nil)
		}
	},
}

func TestAResourceWithoutACLsCanBeOpenToAll(t *testing.T) {
	onBoth(t, func(o *operator) {
		c, topic := o.as("anyone"), o.topic(1)
		expect(c, "with no ACL", c.writes(topic), true)
		c.expectCode("a producer id", c.patiently(func() int16 {
			return call[*kmsg.InitProducerIDResponse](c, kmsg.NewPtrInitProducerIDRequest()).ErrorCode
		}), nil)
		for _, other := range []binding{
			allow("other", opRead, aTopic, topic.Name), denied(allow("other", opRead, aTopic, topic.Name)),
			prefixed(allow("other", opRead, aTopic, "topic")), allow("other", opRead, aTopic, "*"),
		} {
			o.grant(other)
			expect(c, fmt.Sprintf("with %+v", other), c.writes(topic), false)
			o.revoke(exactly(other))
		}
		o.grant(allow("other", opRead, aTopic, "elsewhere"), allow("other", opRead, kmsg.ACLResourceTypeGroup, topic.Name))
		expect(c, "with ACLs for other things", c.writes(topic), true)
		o.grant(denied(allow("ANONYMOUS", opAll, aTopic, topic.Name)))
		expect(c, "a super user who is denied", o.writes(topic), true)
	}, "allow.everyone.if.no.acl.found=true")
}

// These are for a broker with neither an authorizer nor SASL.
var unguardedBehaviours = map[string]behaviour{
	"without an authorizer there are no ACLs": func(c *client) {
		c.expectCode("create", c.createACLs(allow("alice", opRead, aTopic, "orders"))[0].ErrorCode, kerr.SecurityDisabled)
		c.expectCode("describe", call[*kmsg.DescribeACLsResponse](c, describeACLs(ofUser("alice"))).ErrorCode, kerr.SecurityDisabled)
		deleted := call[*kmsg.DeleteACLsResponse](c, &kmsg.DeleteACLsRequest{Version: 3, Filters: []aclFilter{ofUser("alice")}})
		c.expectCode("delete", deleted.Results[0].ErrorCode, kerr.SecurityDisabled)
	},

	"a listener without SASL refuses a login, and goes on serving": func(c *client) {
		c.expectCode("handshake", call[*kmsg.SASLHandshakeResponse](c, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}).ErrorCode, kerr.IllegalSaslState)
		c.expectCode("authenticate", call[*kmsg.SASLAuthenticateResponse](c, &kmsg.SASLAuthenticateRequest{Version: 2}).ErrorCode, kerr.IllegalSaslState)
		c.expectServed("afterwards")
	},
}
