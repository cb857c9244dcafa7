package reassign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/configs"
)

// The settings of KIP-73. Topics say which replicas are throttled, and brokers how much.
const (
	leaderReplicas   = "leader.replication.throttled.replicas"
	followerReplicas = "follower.replication.throttled.replicas"
	leaderRate       = "leader.replication.throttled.rate"
	followerRate     = "follower.replication.throttled.rate"
	dirRate          = "replica.alter.log.dirs.io.max.bytes.per.second"
)

// A move has the brokers that hold a partition, any of which may lead, and those that are to get it.
type move struct{ from, to []int32 }

// movesOf keeps the moves that are under way, as a topic's list of throttled replicas is replaced whole.
func movesOf(plan, current Plan, moving map[client.Partition]client.Reassignment) map[client.Partition]move {
	moves := map[client.Partition]move{}
	for p, r := range moving {
		moves[p] = move{without(r.Replicas, r.Adding), r.Adding}
	}
	for p, target := range plan {
		from := current[p]
		if m, underWay := moves[p]; underWay {
			from = m.from
		}
		moves[p] = move{from, without(target, from)}
	}
	return moves
}

func without[ID comparable](brokers, others []ID) []ID {
	return slices.DeleteFunc(slices.Clone(brokers), func(id ID) bool { return slices.Contains(others, id) })
}

func throttle(ctx context.Context, s client.Session, moves map[client.Partition]move, bytesPerSecond int64) error {
	leaders, followers := map[string][]string{}, map[string][]string{}
	var brokers []int32
	for _, p := range client.Sorted(moves) {
		m := moves[p]
		leaders[p.Topic], followers[p.Topic] = appendReplicas(leaders[p.Topic], p, m.from), appendReplicas(followers[p.Topic], p, m.to)
		brokers = append(append(brokers, m.from...), m.to...)
	}
	for _, topic := range slices.Sorted(maps.Keys(leaders)) {
		lists := configs.Changes{leaderReplicas: new(strings.Join(leaders[topic], ",")), followerReplicas: new(strings.Join(followers[topic], ","))}
		if err := alterTopic(ctx, s, topic, lists); err != nil {
			return err
		}
	}
	live, err := liveBrokers(ctx, s)
	if err != nil {
		return err
	}
	rate := strconv.FormatInt(bytesPerSecond, 10)
	if err := alterBrokers(ctx, s, distinct(brokers), live, configs.Changes{leaderRate: &rate, followerRate: &rate}); err != nil {
		return err
	}
	fmt.Fprintf(s.Out, "The inter-broker throttle limit was set to %s B/s\n", rate)
	return nil
}

func appendReplicas(list []string, p client.Partition, brokers []int32) []string {
	for _, id := range distinct(brokers) {
		list = append(list, fmt.Sprintf("%d:%d", p.Index, id))
	}
	return list
}

func distinct(brokers []int32) []int32 { return slices.Compact(slices.Sorted(slices.Values(brokers))) }

// clearThrottles takes every live broker, as a plan does not say where its partitions came from.
func clearThrottles(ctx context.Context, s client.Session, plan Plan) error {
	live, err := liveBrokers(ctx, s)
	if err != nil {
		return err
	}
	brokers, topics := slices.Clone(live), plan.topics()
	for _, replicas := range plan {
		brokers = append(brokers, replicas...)
	}
	brokers = distinct(brokers)
	fmt.Fprintf(s.Out, "Clearing broker-level throttles on %s %s\n", plural("broker", len(brokers)), client.JoinBrokers(brokers...))
	if err := alterBrokers(ctx, s, brokers, live, configs.Changes{leaderRate: nil, followerRate: nil, dirRate: nil}); err != nil {
		return err
	}
	fmt.Fprintf(s.Out, "Clearing topic-level throttles on %s %s\n", plural("topic", len(topics)), strings.Join(topics, ","))
	for _, topic := range topics {
		if err := alterTopic(ctx, s, topic, configs.Changes{leaderReplicas: nil, followerReplicas: nil}); err != nil {
			return err
		}
	}
	return nil
}

func liveBrokers(ctx context.Context, s client.Session) ([]int32, error) {
	brokers, err := kadm.NewClient(s.Client).ListBrokers(ctx)
	return brokers.NodeIDs(), err
}

func alterTopic(ctx context.Context, s client.Session, name string, changes configs.Changes) error {
	topic := configs.Entity{Kind: configs.Topic, Name: name}
	response, err := changes.Request(topic).RequestWith(ctx, s.Client)
	if err != nil {
		return err
	}
	return topic.Outcome(response)
}

// alterBrokers asks each broker itself, and another for one that is down, which is
// often why partitions are moved. Apache Kafka refuses that, and it is only a warning.
func alterBrokers(ctx context.Context, s client.Session, brokers, live []int32, changes configs.Changes) error {
	for _, id := range brokers {
		broker, asked := configs.Entity{Kind: configs.Broker, Name: client.JoinBrokers(id)}, live
		if slices.Contains(live, id) {
			asked = slices.Concat([]int32{id}, without(live, []int32{id}))
		}
		response, answering, err := askInTurn(ctx, s, asked, changes.Request(broker))
		if err != nil {
			return fmt.Errorf("%s: %w", broker, err)
		}
		if err := broker.Outcome(response); answering != id && (errors.Is(err, kerr.InvalidRequest) || errors.Is(err, kerr.BrokerIDNotRegistered)) {
			fmt.Fprintf(s.Warnings, "warning: %s does not answer, and its throttle stays as it is\n", broker)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// askInTurn returns the reply of the first broker that has one.
func askInTurn(ctx context.Context, s client.Session, brokers []int32, request *kmsg.IncrementalAlterConfigsRequest) (response *kmsg.IncrementalAlterConfigsResponse, from int32, err error) {
	err = errors.New("the cluster lists no broker")
	for _, id := range brokers {
		if response, err = request.RequestWith(ctx, s.Client.Broker(int(id))); err == nil {
			return response, id, nil
		}
	}
	return nil, 0, err
}
