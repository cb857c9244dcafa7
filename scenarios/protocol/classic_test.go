package protocol

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// newGroup returns the id of a group that does not exist, once its coordinator is ready.
func (c *client) newGroup() string {
	c.Helper()
	id := newName()
	c.eventually("the coordinator is ready", func() bool {
		return call[*kmsg.FindCoordinatorResponse](c, &kmsg.FindCoordinatorRequest{CoordinatorKey: id}).ErrorCode == 0 &&
			call[*kmsg.OffsetFetchResponse](c, &kmsg.OffsetFetchRequest{Version: 7, Group: id}).ErrorCode == 0
	})
	return id
}

// A member speaks the classic protocol on a connection of its own.
type member struct {
	*client
	request    kmsg.JoinGroupRequest
	generation int32
}

func (c *client) member(group string, version int16, protocols ...string) *member {
	m := &member{client: c.another(), request: kmsg.JoinGroupRequest{
		Version: version, Group: group, SessionTimeoutMillis: 30000, RebalanceTimeoutMillis: 30000, ProtocolType: "custom",
	}}
	for _, name := range protocols {
		m.request.Protocols = append(m.request.Protocols, kmsg.JoinGroupRequestProtocol{Name: name, Metadata: []byte(name + "!")})
	}
	return m
}

// startJoin gets an id first, if the member needs one.
func (m *member) startJoin() {
	m.Helper()
	if r := &m.request; r.MemberID == "" && r.InstanceID == nil && r.Version >= 4 {
		resp := call[*kmsg.JoinGroupResponse](m.client, r)
		m.expectCode("the first join", resp.ErrorCode, kerr.MemberIDRequired)
		r.MemberID = resp.MemberID
	}
	m.must(m.conn.Send(&m.request))
}

func (m *member) joined() *kmsg.JoinGroupResponse {
	m.Helper()
	resp := receive[*kmsg.JoinGroupResponse](m.client, &m.request)
	if resp.ErrorCode == 0 {
		m.request.MemberID, m.generation = resp.MemberID, resp.Generation
	}
	return resp
}

func (m *member) join() *kmsg.JoinGroupResponse {
	m.Helper()
	m.startJoin()
	return m.joined()
}

// sync gives each of the others its own id as its assignment.
func (m *member) sync(version int16, others ...*member) *kmsg.SyncGroupResponse {
	m.Helper()
	req := &kmsg.SyncGroupRequest{
		Version: version, Group: m.request.Group, Generation: m.generation, MemberID: m.request.MemberID, InstanceID: m.request.InstanceID,
		ProtocolType: &m.request.ProtocolType, Protocol: &m.request.Protocols[len(m.request.Protocols)-1].Name,
	}
	for _, o := range others {
		req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: o.request.MemberID, MemberAssignment: []byte(o.request.MemberID)})
	}
	return call[*kmsg.SyncGroupResponse](m.client, req)
}

func (m *member) heartbeat() int16 {
	m.Helper()
	return call[*kmsg.HeartbeatResponse](m.client, &kmsg.HeartbeatRequest{
		Version: 4, Group: m.request.Group, Generation: m.generation, MemberID: m.request.MemberID, InstanceID: m.request.InstanceID,
	}).ErrorCode
}

func (m *member) awaitRebalance() {
	m.Helper()
	for tries := 0; m.heartbeat() != kerr.RebalanceInProgress.Code; tries++ {
		if time.Sleep(5 * time.Millisecond); tries == 2000 {
			m.Fatal("no rebalance has begun")
		}
	}
}

func (m *member) settle() *member {
	m.Helper()
	m.expectCode("join", m.join().ErrorCode, nil)
	m.expectCode("sync", m.sync(3, m).ErrorCode, nil)
	return m
}

func (c *client) describeGroup(version int16, id string) kmsg.DescribeGroupsResponseGroup {
	c.Helper()
	return call[*kmsg.DescribeGroupsResponse](c, &kmsg.DescribeGroupsRequest{Version: version, Groups: []string{id}, IncludeAuthorizedOperations: true}).Groups[0]
}

var classicBehaviours = map[string]behaviour{
	"FindCoordinator names the broker, and has made a compacted topic": func(c *client) {
		id := c.newGroup()
		for v := range c.versions(0, 6) {
			resp := call[*kmsg.FindCoordinatorResponse](c, &kmsg.FindCoordinatorRequest{Version: v, CoordinatorKey: id, CoordinatorKeys: []string{"g", id}})
			if v >= 4 {
				resp.ErrorCode, resp.NodeID = resp.Coordinators[1].ErrorCode, resp.Coordinators[1].NodeID
			}
			expect(c, "code and node", []int32{int32(resp.ErrorCode), resp.NodeID}, []int32{0, 1})
		}
		resp := call[*kmsg.DescribeConfigsResponse](c, &kmsg.DescribeConfigsRequest{Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{
			{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "__consumer_offsets", ConfigNames: []string{"cleanup.policy"}},
		}})
		expect(c, "cleanup.policy", resp.Resources[0].Configs[0].Value, new("compact"))
	},

	"a lone member joins, leads, syncs and leaves": func(c *client) {
		for v := range c.versions(0, 9) {
			m := c.member(c.newGroup(), v, "p")
			resp := m.join()
			id := resp.MemberID
			want := &kmsg.JoinGroupResponse{
				Version: v, Generation: 1, Protocol: new("p"), LeaderID: id, MemberID: id,
				Members: []kmsg.JoinGroupResponseMember{{MemberID: id, ProtocolMetadata: []byte("p!")}},
			}
			if v >= 7 {
				want.ProtocolType = new("custom")
			}
			expect(c, "join", resp, want)
			expect(c, "assignment", string(m.sync(min(v, 5), m).MemberAssignment), id)
			c.expectCode("heartbeat", m.heartbeat(), nil)
			left := call[*kmsg.LeaveGroupResponse](c, &kmsg.LeaveGroupRequest{
				Version: min(v, 5), Group: m.request.Group, MemberID: id, Members: []kmsg.LeaveGroupRequestMember{{MemberID: id}},
			})
			c.expectCode("leave", left.ErrorCode, nil)
			c.expectCode("a heartbeat afterwards", m.heartbeat(), kerr.UnknownMemberID)
			expect(c, "state", c.describeGroup(5, m.request.Group).State, "Empty")
		}
	},

	"a second member starts a rebalance, on a protocol that both offer": func(c *client) {
		a := c.member(c.newGroup(), 9, "own", "shared").settle()
		b := c.member(a.request.Group, 9, "shared")
		b.startJoin()
		a.awaitRebalance()
		c.expectCode("a sync meanwhile", a.sync(3).ErrorCode, kerr.RebalanceInProgress)
		first, second := a.join(), b.joined()
		expect(c, "the leader's reply", []any{first.Generation, *first.Protocol, len(first.Members)}, []any{int32(2), "shared", 2})
		expect(c, "the other's", []any{second.LeaderID, len(second.Members)}, []any{first.MemberID, 0})
		expect(c, "state", c.describeGroup(6, a.request.Group).State, "CompletingRebalance")
		c.expectCode("a heartbeat before the sync", b.heartbeat(), nil)
		c.expectCode("the leader's sync", a.sync(5, b).ErrorCode, nil)
		expect(c, "assignments", []string{string(a.sync(5).MemberAssignment), string(b.sync(5).MemberAssignment)}, []string{"", second.MemberID})
		expect(c, "a follower's repeated join", b.join().Generation, 2)
		b.generation--
		c.expectCode("an old generation", b.heartbeat(), kerr.IllegalGeneration)
		c.expectCode("its sync", b.sync(5).ErrorCode, kerr.IllegalGeneration)
	},

	"a join that cannot fit is refused": func(c *client) {
		group := c.member(c.newGroup(), 9, "p").settle().request.Group
		for _, test := range []struct {
			edit func(*kmsg.JoinGroupRequest)
			want *kerr.Error
		}{
			{func(r *kmsg.JoinGroupRequest) { r.Group = "" }, kerr.InvalidGroupID},
			{func(r *kmsg.JoinGroupRequest) { r.SessionTimeoutMillis = 1 }, kerr.InvalidSessionTimeout},
			{func(r *kmsg.JoinGroupRequest) { r.ProtocolType = "other" }, kerr.InconsistentGroupProtocol},
			{func(r *kmsg.JoinGroupRequest) { r.Protocols[0].Name = "other" }, kerr.InconsistentGroupProtocol},
			{func(r *kmsg.JoinGroupRequest) { r.Protocols = nil }, kerr.InconsistentGroupProtocol},
			{func(r *kmsg.JoinGroupRequest) { r.MemberID = "stranger" }, kerr.UnknownMemberID},
		} {
			m := c.member(group, 3, "p")
			test.edit(&m.request)
			c.expectCode(test.want.Message, m.join().ErrorCode, test.want)
		}
	},

	"a static member's twin takes over without a rebalance, and fences it": func(c *client) {
		for _, v := range []int16{5, 9} {
			old := c.member(c.newGroup(), v, "p")
			old.request.InstanceID = new("i")
			old.settle()
			twin := c.member(old.request.Group, v, "p")
			twin.request.InstanceID = new("i")
			resp := twin.join()
			expect(c, "generation, leads, skips", []any{resp.Generation, resp.LeaderID == resp.MemberID, resp.SkipAssignment}, []any{int32(1), v == 9, v == 9})
			expect(c, "assignment", string(twin.sync(5).MemberAssignment), old.request.MemberID)
			c.expectCode("the old process", old.heartbeat(), kerr.FencedInstanceID)
			left := call[*kmsg.LeaveGroupResponse](c, &kmsg.LeaveGroupRequest{
				Version: 5, Group: old.request.Group, Members: []kmsg.LeaveGroupRequestMember{{InstanceID: new("i")}, {InstanceID: new("j")}},
			})
			expect(c, "removed by an operator", []int16{left.ErrorCode, left.Members[0].ErrorCode, left.Members[1].ErrorCode}, []int16{0, 0, kerr.UnknownMemberID.Code})
		}
	},

	"groups are described, listed and deleted": func(c *client) {
		m, unknown := c.member(c.newGroup(), 9, "p").settle(), c.newGroup()
		id := m.request.Group
		expect(c, "described", c.describeGroup(6, id), kmsg.DescribeGroupsResponseGroup{
			Group: id, State: "Stable", ProtocolType: "custom", Protocol: "p", AuthorizedOperations: 0xd48,
			Members: []kmsg.DescribeGroupsResponseGroupMember{{
				MemberID: m.request.MemberID, ClientID: "raw", ClientHost: "/127.0.0.1", ProtocolMetadata: []byte("p!"), MemberAssignment: []byte(m.request.MemberID),
			}},
		})
		before, after := c.describeGroup(5, unknown), c.describeGroup(6, unknown)
		expect(c, "an unknown group", []any{before.ErrorCode, before.State, after.ErrorCode, after.State}, []any{int16(0), "Dead", kerr.GroupIDNotFound.Code, "Dead"})
		c.expectCode("by the other protocol's API", c.describeConsumers(id).ErrorCode, kerr.GroupIDNotFound)
		expect(c, "listed", c.listed(id, []string{"stable"}, []string{"Classic"}), []kmsg.ListGroupsResponseGroup{{Group: id, ProtocolType: "custom", GroupState: "Stable", GroupType: "classic"}})
		expect(c, "filtered", len(c.listed(id, []string{"Empty"}, nil))+len(c.listed(id, nil, []string{"consumer"})), 0)
		expect(c, "deleted", c.deleteGroups(id, unknown), map[string]int16{id: kerr.NonEmptyGroup.Code, unknown: kerr.GroupIDNotFound.Code})
	},
}

func (c *client) listed(id string, states, types []string) (rows []kmsg.ListGroupsResponseGroup) {
	c.Helper()
	var resp *kmsg.ListGroupsResponse
	c.eventually("all coordinators are ready", func() bool {
		resp = call[*kmsg.ListGroupsResponse](c, &kmsg.ListGroupsRequest{Version: 5, StatesFilter: states, TypesFilter: types})
		return resp.ErrorCode == 0
	})
	for _, row := range resp.Groups {
		if row.Group == id {
			rows = append(rows, row)
		}
	}
	return rows
}

func (c *client) deleteGroups(ids ...string) map[string]int16 {
	c.Helper()
	codes := map[string]int16{}
	for _, row := range call[*kmsg.DeleteGroupsResponse](c, &kmsg.DeleteGroupsRequest{Version: 2, Groups: ids}).Groups {
		codes[row.Group] = row.ErrorCode
	}
	return codes
}
