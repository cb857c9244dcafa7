package reassign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"odradek/cmd/odradek/internal/client"
)

// ParseBrokers reads a list such as 1,2,3.
func ParseBrokers(text string) (ids []int32, err error) {
	for field := range strings.SplitSeq(text, ",") {
		id, err := client.ParseBroker(field)
		if err != nil {
			return nil, err
		}
		if slices.Contains(ids, id) {
			return nil, fmt.Errorf("broker %d is there twice", id)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// Generate prints where the topics are, and a plan that spreads them over the brokers.
func Generate(ctx context.Context, s client.Session, topics []string, brokers []int32, rackAware bool) error {
	current, live, err := locate(ctx, s, topics)
	if err != nil {
		return err
	}
	racks, err := racksOf(brokers, live, rackAware)
	if err != nil {
		return err
	}
	proposed, err := spread(current, racks)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.Out, "Current partition replica assignment\n%s\n\nProposed partition reassignment configuration\n%s\n", current, proposed)
	return nil
}

// racksOf gives each broker its rack, or the same to all.
func racksOf(brokers []int32, live kadm.BrokerDetails, rackAware bool) (map[int32]string, error) {
	racks, without := map[int32]string{}, 0
	for _, id := range brokers {
		i := slices.IndexFunc(live, func(b kadm.BrokerDetail) bool { return b.NodeID == id })
		if i < 0 {
			return nil, fmt.Errorf("broker %d is not among the live brokers, which are %s", id, client.JoinBrokers(live.NodeIDs()...))
		}
		if rack := live[i].Rack; rackAware && rack != nil && *rack != "" {
			racks[id] = *rack
		} else {
			racks[id] = ""
			without++
		}
	}
	if without > 0 && without < len(brokers) {
		return nil, errors.New("only some of the brokers have a rack: add --disable-rack-aware to place replicas without regard to racks")
	}
	return racks, nil
}

// spread keeps each partition's number of replicas. Leaders go round the brokers.
// A follower goes to a rack that has the fewest of its partition, and there to
// the broker that has the fewest replicas.
func spread(current Plan, racks map[int32]string) (Plan, error) {
	brokers, partitions := slices.Sorted(maps.Keys(racks)), client.Sorted(current)
	proposed, load := Plan{}, map[int32]int{}
	for i, p := range partitions {
		if len(current[p]) > len(brokers) {
			return nil, fmt.Errorf("%s has %d replicas, but --broker-list has only %d brokers", p, len(current[p]), len(brokers))
		}
		proposed[p] = []int32{brokers[i%len(brokers)]}
		load[proposed[p][0]]++
	}
	for i, p := range partitions {
		inRack := map[string]int{racks[proposed[p][0]]: 1}
		// Ties fall differently each round, so that a broker's partitions fail over to all others.
		first := (i + 1 + i/len(brokers)) % len(brokers)
		candidates := slices.Concat(brokers[first:], brokers[:first])
		for len(proposed[p]) < len(current[p]) {
			candidates = slices.DeleteFunc(candidates, func(id int32) bool { return slices.Contains(proposed[p], id) })
			best := slices.MinFunc(candidates, func(a, b int32) int {
				return cmp.Or(inRack[racks[a]]-inRack[racks[b]], load[a]-load[b])
			})
			proposed[p] = append(proposed[p], best)
			inRack[racks[best]]++
			load[best]++
		}
	}
	return proposed, nil
}
