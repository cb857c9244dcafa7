package cluster

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const pollInterval = 10 * time.Millisecond

// await returns once each running node lists all of them as brokers. That a node
// serves is not enough: a topic created then could not have all its replicas.
func (c *Cluster) await(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-c.failed:
			cancel(errors.New("a node has halted"))
		case <-ctx.Done():
		}
	}()
	running := slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n.stop == nil })
	for _, n := range running {
		if err := n.awaitBrokers(ctx, running); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) awaitBrokers(ctx context.Context, wanted []*node) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(n.address), kgo.WithContext(ctx), kgo.DisableClientMetrics())
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}} // nil would ask for all
		if response, err := request.RequestWith(ctx, client.SeedBrokers()[0]); err == nil && listsAll(response, wanted) {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// listsAll compares ports too, since a restart on old data begins with the old ones.
func listsAll(response *kmsg.MetadataResponse, wanted []*node) bool {
	for _, n := range wanted {
		if !slices.ContainsFunc(response.Brokers, func(b kmsg.MetadataResponseBroker) bool {
			return int(b.NodeID) == n.id && net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))) == n.address
		}) {
			return false
		}
	}
	return true
}
