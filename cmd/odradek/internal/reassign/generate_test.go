package reassign

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"odradek/cmd/odradek/internal/client"
)

func TestAProposalSpreadsOverRacksAndBrokers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rackCount, perRack := rapid.IntRange(1, 4).Draw(t, "racks"), rapid.IntRange(1, 4).Draw(t, "brokers in each")
		racks, leads, holds := map[int32]string{}, map[int32]int{}, map[int32]int{}
		for id := range int32(rackCount * perRack) {
			racks[id], leads[id], holds[id] = strconv.Itoa(int(id)/perRack), 0, 0
		}
		replicas, current := rapid.IntRange(1, len(racks)).Draw(t, "replicas"), Plan{}
		for i := range rapid.Int32Range(1, 50).Draw(t, "partitions") {
			current[client.Partition{Topic: "t", Index: i}] = make([]int32, replicas)
		}
		proposed, err := spread(current, racks)
		if err != nil || len(proposed) != len(current) {
			t.Fatalf("got %v and %v", proposed, err)
		}
		for p, ids := range proposed {
			brokers, used := map[int32]bool{}, map[string]bool{}
			for _, id := range ids {
				brokers[id], used[racks[id]] = true, true
				holds[id]++
			}
			leads[ids[0]]++
			if len(brokers) != replicas || len(used) != min(replicas, rackCount) {
				t.Fatalf("%s is on %v", p, ids)
			}
		}
		gap := func(counts map[int32]int) int {
			sorted := slices.Sorted(maps.Values(counts))
			return sorted[len(sorted)-1] - sorted[0]
		}
		if gap(leads) > 1 || gap(holds) > 3 {
			t.Fatalf("the brokers lead %v and hold %v", leads, holds)
		}
	})
}
