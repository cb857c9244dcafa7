package health

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// silentMs is how long the leader may not have heard from a voter that is well.
const silentMs = 5000

// QuorumRequest returns what to ask any broker of a cluster that is not on ZooKeeper.
func QuorumRequest() *kmsg.DescribeQuorumRequest {
	return &kmsg.DescribeQuorumRequest{Version: 2, Topics: []kmsg.DescribeQuorumRequestTopic{
		{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}},
	}}
}

// JudgeQuorum adds what the answer to that shows, or its absence.
func (r *Report) JudgeQuorum(response *kmsg.DescribeQuorumResponse, err error) {
	if err != nil || len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		r.Controller, r.Problems = -1, slices.Insert(r.Problems, 0, "no controller answers")
		return
	}
	q, nowMs := response.Topics[0].Partitions[0], int64(0)
	r.Controller = q.LeaderID
	for _, v := range q.CurrentVoters {
		nowMs = max(nowMs, v.LastFetchTimestamp)
	}
	for _, v := range q.CurrentVoters {
		if v.ReplicaID != q.LeaderID && v.LastFetchTimestamp < nowMs-silentMs {
			r.note("voter %d is down", v.ReplicaID)
		}
	}
	for _, o := range q.Observers {
		if slices.ContainsFunc(response.Nodes, func(n kmsg.DescribeQuorumResponseNode) bool { return n.NodeID == o.ReplicaID }) {
			r.note("node %d is to be a voter, and has not caught up", o.ReplicaID)
		}
	}
}
