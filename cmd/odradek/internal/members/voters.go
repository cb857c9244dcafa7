package members

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
	"odradek/node/health"
)

const pollInterval = 200 * time.Millisecond

type replicaState = kmsg.DescribeQuorumResponseTopicPartitionReplicaState

var errNoQuorum = errors.New("this cluster has no quorum: it keeps its metadata in ZooKeeper")

func quorum(ctx context.Context, s client.Session) (*kmsg.DescribeQuorumResponseTopicPartition, []kmsg.DescribeQuorumResponseNode, error) {
	if version, err := s.MaxVersion(ctx, kmsg.DescribeQuorum); version < 0 {
		return nil, nil, cmp.Or(err, errNoQuorum)
	}
	response, err := health.QuorumRequest().RequestWith(ctx, s.Client)
	if err != nil {
		return nil, nil, err
	}
	if err := client.Refusal(response.ErrorCode, response.ErrorMessage); err != nil || len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return nil, nil, cmp.Or(err, errNoQuorum)
	}
	row := &response.Topics[0].Partitions[0]
	return row, response.Nodes, client.Refusal(row.ErrorCode, row.ErrorMessage)
}

// DescribeQuorum prints the voters, and the nodes that only follow them.
func DescribeQuorum(ctx context.Context, s client.Session) error {
	q, nodes, err := quorum(ctx, s)
	if err != nil {
		return err
	}
	rows := table.New("NODE STATUS LAG ADDRESS")
	for i, r := range slices.Concat(q.CurrentVoters, q.Observers) {
		status, address := "Follower", ""
		for _, n := range nodes {
			if n.NodeID == r.ReplicaID && len(n.Listeners) > 0 {
				address = net.JoinHostPort(n.Listeners[0].Host, strconv.Itoa(int(n.Listeners[0].Port)))
			}
		}
		switch observes := i >= len(q.CurrentVoters); {
		case observes && address != "":
			status = "Joining"
		case observes:
			status = "Observer"
		case r.ReplicaID == q.LeaderID:
			status = "Leader"
		case slices.Contains(health.DownVoters(*q), r.ReplicaID):
			status = "Down"
		}
		rows.Add(r.ReplicaID, status, max(q.HighWatermark-r.LogEndOffset, 0), address)
	}
	return rows.Print(s.Out)
}

// AddVoter returns when the node has its vote.
func AddVoter(ctx context.Context, s client.Session, id int32, address string) error {
	host, portText, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return fmt.Errorf("--address: %q is not host:port", address)
	}
	if _, _, err := quorum(ctx, s); err != nil {
		return err
	}
	request := kmsg.NewPtrAddRaftVoterRequest()
	request.VoterID, request.TimeoutMillis = id, s.TimeoutMs()
	request.Listeners = []kmsg.AddRaftVoterRequestListener{{Name: "CONTROLLER", Host: host, Port: uint16(port)}}
	response, err := request.RequestWith(ctx, s.Client)
	if err == nil {
		err = client.Refusal(response.ErrorCode, response.ErrorMessage)
	}
	if err != nil {
		return err
	}
	return await(ctx, s, id, true, fmt.Sprintf("node %d gets its vote when it answers at %s and has caught up; start it, or take it back with remove-controller", id, address))
}

// RemoveVoter returns when the node has no vote.
func RemoveVoter(ctx context.Context, s client.Session, id int32) error {
	if _, _, err := quorum(ctx, s); err != nil {
		return err
	}
	response, err := (&kmsg.RemoveRaftVoterRequest{VoterID: id}).RequestWith(ctx, s.Client)
	if err == nil {
		err = client.Refusal(response.ErrorCode, response.ErrorMessage)
	}
	if err != nil {
		return err
	}
	return await(ctx, s, id, false, fmt.Sprintf("node %d loses its vote when most of the other voters are up", id))
}

func await(ctx context.Context, s client.Session, id int32, votes bool, otherwise string) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(pollInterval) {
		if q, nodes, err := quorum(ctx, s); err == nil && slices.ContainsFunc(q.CurrentVoters, func(r replicaState) bool { return r.ReplicaID == id }) == votes {
			var ids []int32
			for _, n := range nodes { // with any that is still joining
				ids = append(ids, n.NodeID)
			}
			slices.Sort(ids)
			fmt.Fprintf(s.Out, "The voters are %s. List them in every node's settings, for its next start.\n", client.JoinBrokers(ids...))
			return nil
		}
	}
	return errors.New(otherwise)
}
