package voter

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
)

func (s raftStore) serve(r *reign, d *controller.Decision, request kmsg.Request, repeated bool) kmsg.Response {
	switch req := request.(type) {
	case *kmsg.DescribeQuorumRequest:
		return s.describeQuorum(r, req)
	case *kmsg.DescribeClusterRequest:
		return s.describeControllers()
	case *kmsg.AddRaftVoterRequest:
		return s.addVoter(r, d, req, repeated)
	case *kmsg.RemoveRaftVoterRequest:
		return s.removeVoter(d, req, repeated)
	}
	return nil
}

// metadataTopic is the name under which Kafka's tools ask for the quorum.
const metadataTopic = "__cluster_metadata"

func (s raftStore) describeQuorum(r *reign, req *kmsg.DescribeQuorumRequest) *kmsg.DescribeQuorumResponse {
	resp := kmsg.NewPtrDescribeQuorumResponse()
	if t := req.Topics; len(t) != 1 || t[0].Topic != metadataTopic || len(t[0].Partitions) != 1 || t[0].Partitions[0].Partition != 0 {
		resp.ErrorCode, resp.ErrorMessage = kafka.UnknownTopicOrPartition.Errorf("The only quorum is that of %s-0.", metadataTopic).Wire()
		return resp
	}
	// Kafka's offsets name the next entry, and Raft's indexes the last.
	q, voters := s.Describe(), map[kafka.BrokerID]bool{}
	row := kmsg.DescribeQuorumResponseTopicPartition{LeaderID: int32(q.Leader), LeaderEpoch: int32(q.Term), HighWatermark: int64(q.Commit) + 1}
	for _, m := range q.Members {
		state := kmsg.DescribeQuorumResponseTopicPartitionReplicaState{
			ReplicaID: int32(m.Node), ReplicaDirectoryID: m.ID, LogEndOffset: int64(m.End) + 1,
			LastFetchTimestamp: m.LastHeardMs, LastCaughtUpTimestamp: m.LastCaughtUpMs,
		}
		if voters[m.Node] = true; m.Learner {
			row.Observers = append(row.Observers, state)
		} else {
			row.CurrentVoters = append(row.CurrentVoters, state)
		}
		if slices.ContainsFunc(resp.Nodes, func(n kmsg.DescribeQuorumResponseNode) bool { return n.NodeID == state.ReplicaID }) {
			continue // it is rejoining
		}
		if host, port := (config.Voter{Address: m.Address}).HostPort(); port != 0 {
			resp.Nodes = append(resp.Nodes, kmsg.DescribeQuorumResponseNode{NodeID: int32(m.Node), Listeners: []kmsg.DescribeQuorumResponseNodeListener{
				{Name: r.listenerName(), Host: host, Port: uint16(port)},
			}})
		}
	}
	for _, b := range r.decided.Brokers {
		if c := r.contact(b.ID); !voters[b.ID] && !b.Fenced && c.heardWallMs >= 0 {
			state := kmsg.DescribeQuorumResponseTopicPartitionReplicaState{
				ReplicaID: int32(b.ID), LogEndOffset: int64(c.position) + 1, LastFetchTimestamp: c.heardWallMs, LastCaughtUpTimestamp: -1,
			}
			if c.position >= r.log.image.Position { // the entries since then hold no records
				state.LogEndOffset, state.LastCaughtUpTimestamp = row.HighWatermark, c.heardWallMs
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
func (s raftStore) describeControllers() *kmsg.DescribeClusterResponse {
	q, resp := s.Describe(), kmsg.NewPtrDescribeClusterResponse()
	resp.EndpointType, resp.ClusterID, resp.ControllerID = kafka.ControllerEndpoint, s.ClusterID(), int32(q.Leader)
	for _, m := range q.Members {
		if host, port := (config.Voter{Address: m.Address}).HostPort(); !m.Learner && port != 0 {
			resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: int32(m.Node), Host: host, Port: int32(port)})
		}
	}
	return resp
}
