package reassign

import (
	"fmt"
	"maps"
	"slices"

	"odradek/cmd/odradek/internal/client"
)

// A Goal says what a cluster is to become.
type Goal struct {
	// Balance lets any replica move. Without it only those of the drained brokers do.
	Balance bool
	// Drain has the brokers that are to hold nothing.
	Drain       []int32
	IgnoreRacks bool
}

// arrange returns the partitions that must change to meet a goal. Racks has the
// brokers that stay, and every replica is on one of them or on a drained one.
func arrange(current Plan, racks map[int32]string, goal Goal) (Plan, error) {
	// The sites that stay come first.
	ids := slices.Concat(slices.Sorted(maps.Keys(racks)), goal.Drain)
	sites, staying := make([]site, len(ids)), make([]int, len(racks))
	for i, id := range ids {
		if sites[i] = (site{racks[id], i >= len(racks)}); !sites[i].drained {
			staying[i] = i
		}
	}

	partitions, topics := client.Sorted(current), current.topics()
	replicas := make([]holding, len(partitions))
	for i, p := range partitions {
		if len(current[p]) > len(staying) {
			return nil, fmt.Errorf("%s has %d %s, and without %s %s the cluster has %d %s: add a broker, or lower the replication factor first",
				p, len(current[p]), plural("replica", len(current[p])), plural("broker", len(goal.Drain)), client.JoinBrokers(goal.Drain...),
				len(staying), plural("live broker", len(staying)))
		}
		h := holding{allowed: staying}
		h.topic, _ = slices.BinarySearch(topics, p.Topic)
		for _, id := range current[p] {
			at := slices.Index(ids, id)
			if h.home = append(h.home, at); !goal.Balance && !sites[at].drained {
				h.pinned = append(h.pinned, at)
			}
		}
		h.at = slices.Clone(h.home)
		replicas[i] = h
	}
	settle(sites, replicas, len(topics))

	leaders := make([]holding, len(partitions))
	for i, h := range replicas {
		order := h.inOldOrder()
		leaders[i] = holding{topic: h.topic, home: h.home[:1], at: []int{order[0]}, allowed: order}
		if len(h.pinned) == len(h.home) {
			leaders[i].pinned = order
		}
	}
	settle(sites, leaders, len(topics))

	plan := Plan{}
	for i, p := range partitions {
		var target []int32
		for _, at := range slices.Concat(leaders[i].at, without(leaders[i].allowed, leaders[i].at)) {
			target = append(target, ids[at])
		}
		if !slices.Equal(target, current[p]) {
			plan[p] = target
		}
	}
	return plan, nil
}

// inOldOrder gives each new site the position of one that was left.
func (h holding) inOldOrder() []int {
	order, added := slices.Clone(h.home), without(h.at, h.home)
	for i, at := range order {
		if !slices.Contains(h.at, at) {
			order[i], added = added[0], added[1:]
		}
	}
	return order
}
