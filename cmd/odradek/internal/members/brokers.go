// Package members describes and changes which nodes a cluster has, and which formats they use.
package members

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

// ListBrokers prints all that are registered.
func ListBrokers(ctx context.Context, s client.Session) error {
	request := kmsg.NewPtrDescribeClusterRequest()
	request.IncludeFencedBrokers = true
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return err
	} else if err := client.Refusal(response.ErrorCode, response.ErrorMessage); err != nil {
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
