package group

import (
	"maps"
	"slices"

	"odradek/node/internal/assignor"
)

// A log that has lost its end is not an earlier state of its groups, for compaction may have
// given up records in favour of the lost ones. A classic group is one record, and is whole or
// gone. A consumer group's members can be left in pieces, or from different moments.

func (s *stored) memberIDs() []string {
	ids := slices.Concat(slices.Sorted(maps.Keys(s.profiles)), slices.Sorted(maps.Keys(s.targets)), slices.Sorted(maps.Keys(s.progress)))
	slices.Sort(ids)
	return slices.Compact(ids)
}

// coherent says that each member is whole and has a group, that none is ahead of its target, and that no two claim the same.
func (s *stored) coherent() bool {
	ids := s.memberIDs()
	if n := len(ids); n > 0 && !s.isConsumer || len(s.profiles) < n || len(s.targets) < n || len(s.progress) < n {
		return false
	}
	var instances []string
	var held, targeted []hold
	for _, id := range ids {
		if instance := s.profiles[id].instance; instance != nil {
			instances = append(instances, *instance)
		}
		p := s.progress[id]
		if p.epoch > min(s.epoch, s.targetEpoch) || p.epoch == s.targetEpoch && p.stage == settled && !p.assigned.equal(s.targets[id]) {
			return false
		}
		held = append(append(held, p.assigned...), p.revoking...)
		targeted = append(targeted, s.targets[id]...)
	}
	slices.Sort(instances)
	return len(slices.Compact(instances)) == len(instances) && len(newShare(held)) == len(held) && len(newShare(targeted)) == len(targeted)
}

// dismiss has all members join again. It removes them from the log too, or a later load would find them among their successors.
func (c *Coordinator) dismiss(group string, s *stored) {
	c.env.Log.Warn("the log has lost some of a group's records, so its members must join again", "group", group)
	for _, id := range s.memberIDs() {
		c.eraseMember(group, id)
	}
	clear(s.profiles)
	s.isConsumer, s.epoch = s.isConsumer || s.classic == nil, max(s.epoch, s.targetEpoch)
}

// hasGap says, once after a load, that the target passes for current but gives some partition to nobody.
// The load cannot tell, as the patterns are not matched then.
func (g *consumerGroup) hasGap() bool {
	if !g.unchecked || g.stale {
		return false
	}
	g.unchecked = false
	topics, _ := g.question(g.members.Values())
	return g.epoch == g.targetEpoch && slices.ContainsFunc(topics, func(t assignor.Topic) bool { return slices.Contains(t.Owners, assignor.Nobody) })
}
