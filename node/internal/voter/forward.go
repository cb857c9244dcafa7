package voter

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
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
	case *kmsg.DescribeQuorumRequest:
		resp = r.describeQuorum(req)
	case *kmsg.DescribeClusterRequest:
		resp = r.describeControllers(d)
	default:
		return &call.Reply{Code: kafka.UnsupportedVersion, Message: "The controller does not serve this request."}
	}
	resp.SetVersion(f.Version)
	if body := resp.AppendTo([]byte{}); body != nil {
		return &call.Reply{Body: body}
	}
	return &call.Reply{Code: kafka.UnknownServerError, Message: "A field of the reply is too long for this version of the API."}
}

// metadataTopic is the name under which Kafka's tools ask for the quorum.
const metadataTopic = "__cluster_metadata"

func (r *reign) describeQuorum(req *kmsg.DescribeQuorumRequest) *kmsg.DescribeQuorumResponse {
	resp := kmsg.NewPtrDescribeQuorumResponse()
	if t := req.Topics; len(t) != 1 || t[0].Topic != metadataTopic || len(t[0].Partitions) != 1 || t[0].Partitions[0].Partition != 0 {
		resp.ErrorCode, resp.ErrorMessage = kafka.UnknownTopicOrPartition.Errorf("The only quorum is that of %s-0.", metadataTopic).Wire()
		return resp
	}
	// Kafka's offsets name the next entry, and Raft's indexes the last.
	q, voters := r.store.Describe(), map[kafka.BrokerID]bool{}
	row := kmsg.DescribeQuorumResponseTopicPartition{LeaderID: int32(q.Leader), LeaderEpoch: int32(q.Term), HighWatermark: int64(q.Commit) + 1}
	for _, m := range q.Members {
		state := kmsg.DescribeQuorumResponseTopicPartitionReplicaState{
			ReplicaID: int32(m.Node), ReplicaDirectoryID: m.ID, LogEndOffset: int64(m.End) + 1,
			LastFetchTimestamp: m.LastHeardMs, LastCaughtUpTimestamp: m.LastCaughtUpMs,
		}
		if voters[m.Node] = true; m.Learner {
			row.Observers = append(row.Observers, state)
			continue
		}
		row.CurrentVoters = append(row.CurrentVoters, state)
		if host, port := (config.Voter{Address: m.Address}).HostPort(); port != 0 {
			resp.Nodes = append(resp.Nodes, kmsg.DescribeQuorumResponseNode{NodeID: int32(m.Node), Listeners: []kmsg.DescribeQuorumResponseNodeListener{
				{Name: r.listenerName(), Host: host, Port: uint16(port)},
			}})
		}
	}
	for _, b := range r.decided.Brokers {
		if s := r.sessions[b.ID]; !voters[b.ID] && !b.Fenced && s.heardWallMs >= 0 {
			state := kmsg.DescribeQuorumResponseTopicPartitionReplicaState{
				ReplicaID: int32(b.ID), LogEndOffset: int64(s.position) + 1, LastFetchTimestamp: s.heardWallMs, LastCaughtUpTimestamp: -1,
			}
			if s.position >= r.log.image.Position { // the entries since then hold no records
				state.LogEndOffset, state.LastCaughtUpTimestamp = row.HighWatermark, s.heardWallMs
			}
			row.Observers = append(row.Observers, state)
		}
	}
	resp.Topics = []kmsg.DescribeQuorumResponseTopic{{Topic: metadataTopic, Partitions: []kmsg.DescribeQuorumResponseTopicPartition{row}}}
	return resp
}

func (r *reign) listenerName() string {
	for _, l := range r.settings.Listeners {
		if l.Controller {
			return l.Name
		}
	}
	return "CONTROLLER"
}

// describeControllers answers a DescribeCluster that came to a controller's listener (KIP-919).
func (r *reign) describeControllers(d *controller.Decision) *kmsg.DescribeClusterResponse {
	const controllerEndpoint = 2
	q, resp := r.store.Describe(), kmsg.NewPtrDescribeClusterResponse()
	resp.EndpointType, resp.ClusterID, resp.ControllerID = controllerEndpoint, d.Cluster.ID, int32(q.Leader)
	for _, m := range q.Members {
		if host, port := (config.Voter{Address: m.Address}).HostPort(); !m.Learner && port != 0 {
			resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: int32(m.Node), Host: host, Port: int32(port)})
		}
	}
	return resp
}
