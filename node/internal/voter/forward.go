package voter

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/call"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
)

// maxForwardedBytes is the largest request that a broker takes from a client to forward.
const maxForwardedBytes = 1 << 20

// forwarded decides a client's request. A copy of one that has had its turn is
// answered only if it would change nothing.
func (r *reign) forwarded(d *controller.Decision, p *pending) *call.Reply {
	if p.Forward.Serial == 0 || d.TakeTurn(p.Broker, p.Incarnation, p.Forward.Serial) {
		return r.decideRequest(d, p.Forward)
	}
	trial := controller.Decide(r.decided, r.env.Random)
	if reply := r.decideRequest(trial, p.Forward); len(trial.Records) == 0 {
		return reply
	}
	return &call.Reply{Code: kafka.RequestTimedOut, Message: "The answer was lost. The request may have taken effect, and was not made again."}
}

func (r *reign) decideRequest(d *controller.Decision, f *call.Forward) *call.Reply {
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
	case *kmsg.CreateACLsRequest:
		resp = d.CreateACLs(req)
	case *kmsg.DeleteACLsRequest:
		resp = d.DeleteACLs(req)
	case *kmsg.AlterUserSCRAMCredentialsRequest:
		resp = d.AlterUsers(req)
	case *kmsg.AlterClientQuotasRequest:
		resp = d.AlterQuotas(req)
	case *kmsg.ElectLeadersRequest:
		resp = d.ElectLeaders(req)
	case *kmsg.AlterPartitionAssignmentsRequest:
		resp = d.Reassign(req)
	case *kmsg.ListPartitionReassignmentsRequest:
		resp = d.ListReassignments(req)
	case *kmsg.UnregisterBrokerRequest:
		resp = d.Unregister(req, f.Repeated)
	case *kmsg.UpdateFeaturesRequest:
		resp = d.UpdateFeatures(req, r.store.behind)
	default:
		if resp = r.store.serve(r, d, request, f.Repeated); resp == nil {
			return &call.Reply{Code: kafka.UnsupportedVersion, Message: "The controller does not serve this request."}
		}
	}
	resp.SetVersion(f.Version)
	if body := resp.AppendTo([]byte{}); body != nil {
		return &call.Reply{Body: body}
	}
	return &call.Reply{Code: kafka.UnknownServerError, Message: "A field of the reply is too long for this version of the API."}
}
