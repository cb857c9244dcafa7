package group

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/acl"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A Call is a request about one group. It is mailed to a shard, and back with its Response.
type Call struct {
	// Group is empty for ListGroups.
	Group                string
	Request              kmsg.Request
	ClientID, ClientHost string
	Caller               acl.Subject
	Connected            env.Time // when its connection was opened
	Response             kmsg.Response

	// These are for the mail: who waits, and how the call was routed.
	From      env.Address
	Image     *metadata.Image
	Partition int32
	Vouched   bool // by the coordinator of the transaction that it belongs to
}

// Subject implements env.Message.
func (*Call) Subject() string { return "group call" }

// Writes reports whether the call is a commit, or a stable fetch. Members go on while nothing can be replicated.
func (call *Call) Writes() bool {
	key := kmsg.Key(call.Request.Key())
	return key == kmsg.OffsetCommit || key == kmsg.TxnOffsetCommit || call.StableFetch()
}

// StableFetch reports whether the call asks for offsets that must be the latest.
func (call *Call) StableFetch() bool {
	fetch, ok := call.Request.(*kmsg.OffsetFetchRequest)
	return ok && fetch.RequireStable
}

// Split returns a call for each group that a request names. ListGroups names none.
func Split(request kmsg.Request) (calls []*Call) {
	named := map[string]bool{}
	add := func(group string, part kmsg.Request) {
		if !named[group] {
			named[group], calls = true, append(calls, &Call{Group: group, Request: part})
		}
	}
	each := func(groups []string) {
		for _, group := range groups {
			add(group, request)
		}
	}
	switch req := request.(type) {
	case *kmsg.JoinGroupRequest:
		add(req.Group, req)
	case *kmsg.SyncGroupRequest:
		add(req.Group, req)
	case *kmsg.HeartbeatRequest:
		add(req.Group, req)
	case *kmsg.LeaveGroupRequest:
		add(req.Group, req)
	case *kmsg.ConsumerGroupHeartbeatRequest:
		add(req.Group, req)
	case *kmsg.OffsetCommitRequest:
		add(req.Group, req)
	case *kmsg.TxnOffsetCommitRequest:
		add(req.Group, req)
	case *kmsg.OffsetDeleteRequest:
		add(req.Group, req)
	case *kmsg.OffsetFetchRequest:
		groups := fetchedGroups(req)
		for i, g := range groups {
			add(g.Group, &kmsg.OffsetFetchRequest{Version: req.Version, Groups: groups[i : i+1], RequireStable: req.RequireStable})
		}
	case *kmsg.DescribeGroupsRequest:
		each(req.Groups)
	case *kmsg.ConsumerGroupDescribeRequest:
		each(req.Groups)
	case *kmsg.DeleteGroupsRequest:
		each(req.Groups)
	}
	return calls
}

// Merge returns the response to a request, from those of its calls.
func Merge(request kmsg.Request, calls []*Call) kmsg.Response {
	whole := request.ResponseKind()
	for _, call := range calls {
		switch resp := whole.(type) {
		case *kmsg.OffsetFetchResponse:
			resp.Groups = append(resp.Groups, call.Response.(*kmsg.OffsetFetchResponse).Groups...)
			flatten(resp, call.Request.(*kmsg.OffsetFetchRequest))
		case *kmsg.DescribeGroupsResponse:
			resp.Groups = append(resp.Groups, call.Response.(*kmsg.DescribeGroupsResponse).Groups...)
		case *kmsg.ConsumerGroupDescribeResponse:
			resp.Groups = append(resp.Groups, call.Response.(*kmsg.ConsumerGroupDescribeResponse).Groups...)
		case *kmsg.DeleteGroupsResponse:
			resp.Groups = append(resp.Groups, call.Response.(*kmsg.DeleteGroupsResponse).Groups...)
		case *kmsg.ListGroupsResponse:
			part := call.Response.(*kmsg.ListGroupsResponse)
			if part.ErrorCode != 0 {
				return part
			}
			resp.Groups = append(resp.Groups, part.Groups...)
		default:
			return call.Response
		}
	}
	return whole
}

// Refuse sets the response that gives all that the call names the same error.
func (call *Call) Refuse(err *kafka.Error) {
	code, message := err.Wire()
	switch req := call.Request.(type) {
	case *kmsg.JoinGroupRequest:
		call.Response = joinRefusal(req, err.Code, req.MemberID)
	case *kmsg.SyncGroupRequest:
		call.Response = &kmsg.SyncGroupResponse{ErrorCode: code}
	case *kmsg.HeartbeatRequest:
		call.Response = &kmsg.HeartbeatResponse{ErrorCode: code}
	case *kmsg.LeaveGroupRequest:
		call.Response = &kmsg.LeaveGroupResponse{ErrorCode: code}
	case *kmsg.ConsumerGroupHeartbeatRequest:
		call.Response = &kmsg.ConsumerGroupHeartbeatResponse{ErrorCode: code, ErrorMessage: message}
	case *kmsg.OffsetCommitRequest:
		call.Response = refusedCommit(req, err.Code)
	case *kmsg.TxnOffsetCommitRequest:
		call.Response = inTransaction(refusedCommit(asCommit(req), err.Code))
	case *kmsg.OffsetDeleteRequest:
		call.Response = &kmsg.OffsetDeleteResponse{ErrorCode: code}
	case *kmsg.OffsetFetchRequest:
		call.Response = &kmsg.OffsetFetchResponse{Groups: []kmsg.OffsetFetchResponseGroup{refusedFetch(&req.Groups[0], err.Code)}}
	case *kmsg.DescribeGroupsRequest:
		row := kmsg.NewDescribeGroupsResponseGroup()
		row.Group, row.ErrorCode, row.ErrorMessage = call.Group, code, message
		call.Response = &kmsg.DescribeGroupsResponse{Groups: []kmsg.DescribeGroupsResponseGroup{row}}
	case *kmsg.ConsumerGroupDescribeRequest:
		row := kmsg.NewConsumerGroupDescribeResponseGroup()
		row.Group, row.ErrorCode, row.ErrorMessage = call.Group, code, message
		call.Response = &kmsg.ConsumerGroupDescribeResponse{Groups: []kmsg.ConsumerGroupDescribeResponseGroup{row}}
	case *kmsg.DeleteGroupsRequest:
		call.Response = &kmsg.DeleteGroupsResponse{Groups: []kmsg.DeleteGroupsResponseGroup{{Group: call.Group, ErrorCode: code, ErrorMessage: message}}}
	case *kmsg.ListGroupsRequest:
		call.Response = &kmsg.ListGroupsResponse{ErrorCode: int16(journal.ForListing(err.Code))}
	}
}

func refusedCommit(req *kmsg.OffsetCommitRequest, code kafka.Code) *kmsg.OffsetCommitResponse {
	return commitResponse(req, func(*kmsg.OffsetCommitRequestTopic, *kmsg.OffsetCommitRequestTopicPartition) kafka.Code { return code })
}

func joinRefusal(req *kmsg.JoinGroupRequest, code kafka.Code, member string) *kmsg.JoinGroupResponse {
	resp := &kmsg.JoinGroupResponse{ErrorCode: int16(code), Generation: noGeneration, MemberID: member}
	if req.Version < 7 { // null came later
		resp.Protocol = new("")
	}
	return resp
}

func refusal(code kafka.Code) *kafka.Error { return &kafka.Error{Code: code} }
