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
	q := response.Topics[0].Partitions[0]
	r.Controller = q.LeaderID
	for _, id := range DownVoters(q) {
		r.note("voter %d is down", id)
	}
	for _, o := range q.Observers {
		if slices.ContainsFunc(response.Nodes, func(n kmsg.DescribeQuorumResponseNode) bool { return n.NodeID == o.ReplicaID }) {
			r.note("node %d is to be a voter, and has not caught up", o.ReplicaID)
		}
	}
}

// DownVoters returns those that the leader has not heard from for five seconds.
func DownVoters(q kmsg.DescribeQuorumResponseTopicPartition) (down []int32) {
	var nowMs int64
	for _, v := range q.CurrentVoters {
		nowMs = max(nowMs, v.LastFetchTimestamp)
	}
	for _, v := range q.CurrentVoters {
		if v.ReplicaID != q.LeaderID && v.LastFetchTimestamp < nowMs-silentMs {
			down = append(down, v.ReplicaID)
		}
	}
	return down
}
