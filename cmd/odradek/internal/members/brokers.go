// Package members describes and changes which nodes a cluster has, and which formats they use.
package members

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

func describeCluster(ctx context.Context, s client.Session, fenced bool) (*kmsg.DescribeClusterResponse, error) {
	request := kmsg.NewPtrDescribeClusterRequest()
	request.IncludeFencedBrokers = fenced
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return nil, err
	}
	return response, client.Refusal(response.ErrorCode, response.ErrorMessage)
}

// PrintID prints the cluster's.
func PrintID(ctx context.Context, s client.Session) error {
	response, err := describeCluster(ctx, s, false)
	if err == nil {
		fmt.Fprintln(s.Out, "Cluster ID:", table.Shown(response.ClusterID))
	}
	return err
}

// ListBrokers prints those that serve, and if asked the fenced ones too.
func ListBrokers(ctx context.Context, s client.Session, fenced bool) error {
	response, err := describeCluster(ctx, s, fenced)
	if err != nil {
		return err
	}
	rows := table.New("ID HOST PORT RACK STATE")
	for _, b := range response.Brokers {
		rack, state := "", "unfenced"
		if b.Rack != nil {
			rack = *b.Rack
		}
		if b.IsFenced {
			state = "fenced"
		}
		rows.Add(b.NodeID, b.Host, b.Port, rack, state)
	}
	return rows.Print(s.Out)
}

// Unregister has the cluster forget a broker.
func Unregister(ctx context.Context, s client.Session, id int32) error {
	response, err := (&kmsg.UnregisterBrokerRequest{BrokerID: id}).RequestWith(ctx, s.Client)
	if err == nil {
		err = client.Refusal(response.ErrorCode, response.ErrorMessage)
	}
	if err == nil {
		fmt.Fprintf(s.Out, "Broker %d is no longer registered.\n", id)
	}
	return err
}
