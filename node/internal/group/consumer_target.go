package group

import (
	"cmp"
	"slices"

	"odradek/node/internal/assignor"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// refresh raises the epoch if the group or its topics have changed, and then
// computes the target, once the patterns are matched. Changes that come quickly share one (KIP-1263).
func (g *consumerGroup) refresh(changed bool) {
	if g.resolve(g.image, g.env.Clock) || changed || g.hasGap() {
		g.epoch = next(g.epoch)
		g.write(groupKey(epochKey, g.id), encodeEpoch(g.epoch, g.topicsHash))
	}
	if g.epoch != g.targetEpoch && !g.stale && (g.now >= g.assignAt || g.members.Len() == 0) {
		g.retarget()
	}
}

func (g *consumerGroup) retarget() {
	members := g.members.Values()
	slices.SortStableFunc(members, staticsFirst)
	topics, ids := g.question(members)
	if g.assignor() == "range" {
		assignor.Range(topics, len(members))
	} else {
		assignor.Uniform(topics, len(members))
	}
	targets := make([][]hold, len(members))
	for i, t := range topics {
		for index, owner := range t.Owners {
			targets[owner] = append(targets[owner], hold{partition: partition{ids[i], int32(index)}})
		}
	}
	for i, m := range members {
		if target := newShare(targets[i]); !target.equal(m.target) {
			m.target = target
			g.write(memberKey(targetKey, g.id, m.id), encodeTarget(target))
		}
	}
	if g.targetEpoch, g.assignAt = g.epoch, 0; len(members) > 0 {
		g.assignAt = g.now.Add(g.tuning().AssignmentInterval)
	}
	g.write(groupKey(targetEpochKey, g.id), encodeEpoch(g.targetEpoch, g.env.Clock.WallMs()))
}

// staticsFirst orders members by their instance ids, so that a range outlasts a restart.
func staticsFirst(a, b *member) int {
	first, second := value(a.instance), value(b.instance)
	if first == "" || second == "" { // the one without goes last
		return cmp.Compare(second, first)
	}
	return cmp.Compare(first, second)
}

// question returns the topics that exist and have subscribers, under the last target.
func (g *consumerGroup) question(members []*member) (topics []assignor.Topic, ids []kafka.UUID) {
	places := map[kafka.UUID]int{}
	subscribe := func(t *metadata.Topic, member int) {
		at, known := places[t.ID]
		if !known {
			at, places[t.ID] = len(topics), len(topics)
			topics, ids = append(topics, assignor.Topic{Owners: slices.Repeat([]int{assignor.Nobody}, len(t.Partitions))}), append(ids, t.ID)
		}
		if s := &topics[at].Subscribers; !endsWith(*s, member) {
			*s = append(*s, member)
		}
	}
	matches := map[string][]string{}
	for i, m := range members {
		if matches[m.pattern] == nil {
			matches[m.pattern] = g.matches(m.pattern)
		}
		for _, name := range slices.Concat(m.topics, matches[m.pattern]) {
			if t := g.image.Topic(name); t != nil {
				subscribe(t, i)
			}
		}
		for _, h := range m.target {
			if at, ok := places[h.topic]; ok && endsWith(topics[at].Subscribers, i) && h.index >= 0 && int(h.index) < len(topics[at].Owners) {
				topics[at].Owners[h.index] = i
			}
		}
	}
	return topics, ids
}

func endsWith(members []int, member int) bool {
	return len(members) > 0 && members[len(members)-1] == member
}

// assignor is the one that most members ask for, or else the broker's first.
func (g *consumerGroup) assignor() string {
	votes := map[string]int{}
	for _, m := range g.members.Values() {
		votes[value(m.assignor)]++
	}
	return slices.MaxFunc(g.settings.Assignors, func(a, b string) int { return cmp.Compare(votes[a], votes[b]) })
}
