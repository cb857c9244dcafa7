package voter

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/call"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
)

// maxForwardedBytes is the largest request that a broker takes from a client to forward.
const maxForwardedBytes = 1 << 20

// forwarded decides a client's request.
func (r *reign) forwarded(d *controller.Decision, f *call.Forward) *call.Reply {
	request := kmsg.RequestForKey(f.Key)
	if request == nil || f.Version < 0 || f.Version > request.MaxVersion() {
		return &call.Reply{Code: kafka.UnsupportedVersion, Message: "The controller does not know this version of the request."}
	}
	if request.SetVersion(f.Version); len(f.Body) > maxForwardedBytes || request.ReadFrom(f.Body) != nil {
		return &call.Reply{Code: kafka.InvalidRequest, Message: "The controller cannot read the request."}
	}
	var resp kmsg.Response
	switch req := request.(type) {
	case *kmsg.CreateTopicsRequest:
		resp = d.CreateTopics(req)
	case *kmsg.DeleteTopicsRequest:
		known := map[kafka.UUID]bool{}
		for _, id := range f.Known {
			known[id] = true
		}
		resp = d.DeleteTopics(req, func(id kafka.UUID) bool { return !f.Repeated || known[id] })
	case *kmsg.CreatePartitionsRequest:
		resp = d.CreatePartitions(req)
	case *kmsg.AlterConfigsRequest:
		resp = d.AlterConfigs(req)
	case *kmsg.IncrementalAlterConfigsRequest:
		resp = d.IncrementalAlterConfigs(req)
	case *kmsg.ElectLeadersRequest:
		resp = d.ElectLeaders(req)
	case *kmsg.AlterPartitionAssignmentsRequest:
		resp = d.Reassign(req)
	case *kmsg.ListPartitionReassignmentsRequest:
		resp = d.ListReassignments(req)
	default:
		if resp = r.store.describe(r, request); resp == nil {
			return &call.Reply{Code: kafka.UnsupportedVersion, Message: "The controller does not serve this request."}
		}
	}
	resp.SetVersion(f.Version)
	if body := resp.AppendTo([]byte{}); body != nil {
		return &call.Reply{Body: body}
	}
	return &call.Reply{Code: kafka.UnknownServerError, Message: "A field of the reply is too long for this version of the API."}
}
