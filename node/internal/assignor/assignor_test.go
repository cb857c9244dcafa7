package assignor

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func drawTopics(t *rapid.T, members int, alike bool) (topics []Topic) {
	var subscribers []int
	for range rapid.IntRange(1, 5).Draw(t, "topics") {
		if subscribers == nil || !alike {
			subscribers = slices.Sorted(slices.Values(rapid.SliceOfNDistinct(rapid.IntRange(0, members-1), 1, members, rapid.ID).Draw(t, "subscribers")))
		}
		owner := rapid.SampledFrom(append([]int{Nobody}, subscribers...))
		topics = append(topics, Topic{subscribers, rapid.SliceOfN(owner, 1, 20).Draw(t, "owners")})
	}
	return topics
}

func loadsOf(topics []Topic) map[int]int {
	loads := map[int]int{}
	for _, t := range topics {
		for _, owner := range t.Owners {
			loads[owner]++
		}
	}
	return loads
}

func TestUniformLeavesNoPartitionThatCouldEvenTheLoads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := rapid.IntRange(1, 8).Draw(t, "members")
		topics := drawTopics(t, members, rapid.Bool().Draw(t, "alike"))
		Uniform(topics, members)
		loads := loadsOf(topics)
		for _, topic := range topics {
			for _, owner := range topic.Owners {
				if !slices.Contains(topic.Subscribers, owner) || slices.ContainsFunc(topic.Subscribers, func(m int) bool { return loads[m]+1 < loads[owner] }) {
					t.Fatalf("%d should not own a partition of %v, with loads %v", owner, topic, loads)
				}
			}
		}
	})
}

func TestUniformTakesFromAMemberOnlyWhatItMustLose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := rapid.IntRange(1, 8).Draw(t, "members")
		topics := drawTopics(t, members, true)
		var before []Topic
		for _, topic := range topics {
			before = append(before, Topic{Owners: slices.Clone(topic.Owners)})
		}
		Uniform(topics, members)
		kept, had, has := map[int]int{}, loadsOf(before), loadsOf(topics)
		for i, topic := range topics {
			for j, owner := range topic.Owners {
				if before[i].Owners[j] == owner {
					kept[owner]++
				}
			}
		}
		for _, m := range topics[0].Subscribers {
			if kept[m] != min(had[m], has[m]) {
				t.Fatalf("member %d went from %d to %d partitions, and kept %d", m, had[m], has[m], kept[m])
			}
		}
	})
}

func TestRangeSplitsEachTopicIntoRuns(t *testing.T) {
	topics := []Topic{{[]int{0, 1, 2}, make([]int, 7)}, {[]int{1, 2, 3}, make([]int, 2)}}
	Range(topics, 4)
	if diff := cmp.Diff([][]int{{0, 0, 0, 1, 1, 2, 2}, {1, 2}}, [][]int{topics[0].Owners, topics[1].Owners}); diff != "" {
		t.Error(diff)
	}
}
