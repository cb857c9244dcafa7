package reassign

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"odradek/cmd/odradek/internal/client"
)

// A puzzle is a cluster and a goal.
type puzzle struct {
	current Plan
	racks   map[int32]string // of the brokers that stay
	goal    Goal
}

func drawPuzzle(t *rapid.T, maxBrokers, maxPartitions int) puzzle {
	z := puzzle{current: Plan{}, racks: map[int32]string{}}
	brokers := rapid.SliceOfNDistinct(rapid.Int32Range(0, 20), 2, maxBrokers, rapid.ID).Draw(t, "brokers")
	drained := rapid.IntRange(0, min(2, len(brokers)-1)).Draw(t, "drained")
	z.goal = Goal{Drain: brokers[:drained], Balance: drained == 0 || rapid.Bool().Draw(t, "balance")}
	for _, id := range brokers[drained:] {
		z.racks[id] = rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "rack")
	}
	// The others have just joined.
	used := brokers[:rapid.IntRange(1, len(brokers)).Draw(t, "used")]
	for i := range int32(rapid.IntRange(1, maxPartitions).Draw(t, "partitions")) {
		p := client.Partition{Topic: rapid.SampledFrom([]string{"s", "t"}).Draw(t, "topic"), Index: i}
		factor := rapid.IntRange(1, min(4, len(used), len(z.racks))).Draw(t, "factor")
		z.current[p] = rapid.Permutation(used).Draw(t, "replicas")[:factor]
	}
	return z
}

func (z puzzle) solve(t rapid.TB) (after Plan) {
	plan, err := arrange(z.current, z.racks, z.goal)
	if err != nil {
		t.Fatal(err)
	}
	return survey{bound: z.current}.after(plan)
}

func squares[K comparable](counts map[K]int) (sum int) {
	for _, n := range counts {
		sum += n * n
	}
	return sum
}

func (z puzzle) inRacks(replicas []int32) map[string]int {
	counts := map[string]int{}
	for _, id := range replicas {
		counts[z.racks[id]]++
	}
	return counts
}

// rateReplicas and rateLeaders are lower for the better placement.
func (z puzzle) rateReplicas(after Plan) []int {
	var crowding, moves int
	for p, replicas := range after {
		crowding, moves = crowding+squares(z.inRacks(replicas)), moves+len(without(replicas, z.current[p]))
	}
	held, _ := after.loads()
	return []int{crowding, squares(held), moves}
}

func (z puzzle) rateLeaders(after Plan) []int {
	changes := 0
	for p, replicas := range after {
		changes += one(replicas[0] != z.current[p][0])
	}
	_, led := after.loads()
	return []int{squares(led), changes}
}

// bestOfAll tries every way to give each partition one of its choices.
func bestOfAll(choices map[client.Partition][][]int32, rate func(Plan) []int) (best []int) {
	partitions, trial := client.Sorted(choices), Plan{}
	var try func(rest []client.Partition)
	try = func(rest []client.Partition) {
		if len(rest) == 0 {
			if rating := rate(trial); best == nil || slices.Compare(rating, best) < 0 {
				best = rating
			}
			return
		}
		for _, trial[rest[0]] = range choices[rest[0]] {
			try(rest[1:])
		}
	}
	try(partitions)
	return best
}

func subsets(ids []int32, size int) (all [][]int32) {
	if size == 0 {
		return [][]int32{nil}
	}
	for i, id := range ids {
		for _, rest := range subsets(ids[i+1:], size-1) {
			all = append(all, append([]int32{id}, rest...))
		}
	}
	return all
}

func TestNoPlacementIsBetterThanThePlanned(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		z := drawPuzzle(t, 5, 4)
		after := z.solve(t)
		replicas, leaders := map[client.Partition][][]int32{}, map[client.Partition][][]int32{}
		for p, now := range z.current {
			kept := without(now, z.goal.Drain)
			replicas[p] = slices.DeleteFunc(subsets(slices.Sorted(maps.Keys(z.racks)), len(now)), func(set []int32) bool {
				return !z.goal.Balance && len(without(kept, set)) > 0
			})
			if leaders[p] = subsets(after[p], 1); !z.goal.Balance && len(kept) == len(now) {
				leaders[p] = [][]int32{now}
			}
		}
		if got, best := z.rateReplicas(after), bestOfAll(replicas, z.rateReplicas); !slices.Equal(got, best) {
			t.Fatalf("the replicas of %v rate %v, and the best %v", after, got, best)
		}
		if got, best := z.rateLeaders(after), bestOfAll(leaders, z.rateLeaders); !slices.Equal(got, best) {
			t.Fatalf("the leaders of %v rate %v, and the best %v", after, got, best)
		}
	})
}

func TestAPlanKeepsFactorsAndRacksAndNeedsNoSecond(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		z := drawPuzzle(t, 9, 60)
		after, racks := z.solve(t), len(z.inRacks(slices.Collect(maps.Keys(z.racks))))
		for p, now := range z.current {
			kept, span := without(now, z.goal.Drain), min(len(now), racks)
			if !z.goal.Balance {
				span = min(len(z.inRacks(kept))+len(now)-len(kept), racks)
			}
			switch target := after[p]; {
			case len(distinct(without(target, z.goal.Drain))) != len(now) || len(target) != len(now):
				t.Fatalf("%s goes from %v to %v", p, now, target)
			case len(z.inRacks(target)) != span:
				t.Fatalf("%s is on %v, which are not in %d racks", p, target, span)
			case !z.goal.Balance && len(without(kept, target)) > 0:
				t.Fatalf("a drain moves %s from %v to %v", p, now, target)
			}
		}
		if second, err := arrange(after, z.racks, z.goal); len(second) > 0 || err != nil {
			t.Fatalf("a second plan is %v, %v", second, err)
		}
	})
}

func TestANewBrokerGetsItsShareOfEachTopicAndNothingElseMoves(t *testing.T) {
	z := puzzle{current: Plan{}, racks: map[int32]string{0: "", 1: "", 2: "", 3: ""}, goal: Goal{Balance: true}}
	const topics, each = 10, 120
	for i := range int32(topics * each) {
		z.current[client.Partition{Topic: fmt.Sprint(i / each), Index: i % each}] = []int32{i % 3, (i + 1) % 3}
	}
	after, gained := z.solve(t), map[string]int{}
	for p, replicas := range after {
		gained[p.Topic] += one(slices.Contains(replicas, 3))
	}
	for topic, count := range gained {
		if share := 2 * each / 4; count < share-2 || count > share+2 {
			t.Errorf("it gets %d replicas of topic %s, want about %d", count, topic, share)
		}
	}
	if _, led := after.loads(); z.rateReplicas(after)[2] != 2*topics*each/4 || led[3] != topics*each/4 {
		t.Errorf("%d replicas move, and the brokers lead %v", z.rateReplicas(after)[2], led)
	}
}

func TestADrainThatLeavesTooFewBrokersIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		z := drawPuzzle(t, 5, 4)
		z.goal.Drain = append(slices.Clone(z.goal.Drain), 99)
		z.current[client.Partition{Topic: "wide"}] = append(slices.Sorted(maps.Keys(z.racks)), 99)
		if _, err := arrange(z.current, z.racks, z.goal); err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("wide-0 has %d replicas", len(z.racks)+1)) {
			t.Fatalf("got %v", err)
		}
	})
}
