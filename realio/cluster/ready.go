package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The pause between two questions doubles. A lone node is ready within the first few.
const firstPause, longestPause = 250 * time.Microsecond, 10 * time.Millisecond

// Settle waits until the cluster has got over the faults so far. Each node that
// runs, and is neither paused nor isolated, then lists just those as brokers, and
// just their replicas as in sync. A partition that has none of them is passed over.
// If ctx ends first, the error also says what is missing.
func (c *Cluster) Settle(ctx context.Context) error {
	// A request without topics asks for all.
	return c.askAll(ctx, kmsg.MetadataRequest{}, func(response *kmsg.MetadataResponse, well []*node) error {
		if err := listsAll(response, well); err != nil {
			return err
		}
		isWell := func(id int32) bool { return slices.ContainsFunc(well, func(n *node) bool { return n.id == int(id) }) }
		for _, b := range response.Brokers {
			if !isWell(b.NodeID) {
				return fmt.Errorf("broker %d is still listed", b.NodeID)
			}
		}
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				wrong := func(id int32) bool { return slices.Contains(p.ISR, id) != isWell(id) }
				if slices.ContainsFunc(p.Replicas, isWell) && (!isWell(p.Leader) || slices.ContainsFunc(p.Replicas, wrong)) {
					return fmt.Errorf("%s-%d has the leader %d, and %v of %v in sync", *topic.Topic, p.Partition, p.Leader, p.ISR, p.Replicas)
				}
			}
		}
		return nil
	})
}

// await returns once each node that is well lists all of them as brokers. That a node
// serves is not enough: a topic created then could not have all its replicas.
func (c *Cluster) await(ctx context.Context) error {
	return c.askAll(ctx, kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}, listsAll)
}

// askAll repeats a request at each node that is well, until the answer passes a check.
func (c *Cluster) askAll(ctx context.Context, request kmsg.MetadataRequest, check func(*kmsg.MetadataResponse, []*node) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-c.failed:
			cancel(errors.New("a node has halted"))
		case <-ctx.Done():
		}
	}()
	well := slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool {
		return n.stop == nil || n.process.Paused() || c.network.Isolated(n.id)
	})
	for _, n := range well {
		if err := n.ask(ctx, request, func(response *kmsg.MetadataResponse) error { return check(response, well) }); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) ask(ctx context.Context, request kmsg.MetadataRequest, check func(*kmsg.MetadataResponse) error) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(n.address), kgo.WithContext(ctx), kgo.DisableClientMetrics())
	if err != nil {
		return err
	}
	defer client.Close()
	missing := errors.New("no answer")
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		attempt := request // the client writes to it
		if response, err := attempt.RequestWith(ctx, client.SeedBrokers()[0]); err == nil {
			if missing = check(response); missing == nil {
				return nil
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w; at node %d, %w", context.Cause(ctx), n.id, missing)
		case <-time.After(pause):
		}
	}
}

// listsAll compares ports too, since a restart on old data begins with the old ones.
func listsAll(response *kmsg.MetadataResponse, wanted []*node) error {
	for _, n := range wanted {
		if !slices.ContainsFunc(response.Brokers, func(b kmsg.MetadataResponseBroker) bool {
			return int(b.NodeID) == n.id && net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))) == n.address
		}) {
			return fmt.Errorf("broker %d is not listed", n.id)
		}
	}
	return nil
}
