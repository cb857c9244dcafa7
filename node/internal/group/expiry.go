package group

import (
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// sweepSlice is about how many offsets are looked at between two runs of the shard.
const sweepSlice = 2000

// A sweep goes over all groups every offsets.retention.check.interval.ms.
type sweep struct {
	at   env.Time
	from string // the next group
}

func (c *Coordinator) sweepOffsets(image *metadata.Image) {
	var slice []*group
	work := 0
	from := c.sweep.from
	c.sweep = sweep{at: c.env.Clock.Now().Add(c.settings.RetentionCheckInterval)}
	c.groups.Ascend(from, func(id string, g *group) bool {
		if work >= sweepSlice {
			c.sweep = sweep{at: 0, from: id}
			return false
		}
		slice, work = append(slice, g), work+1+len(g.offsets)
		return true
	})
	for _, g := range slice {
		c.begin(image, g.id)
		g.expireOffsets()
	}
}

// expireOffsets keeps an offset while the group reads its topic, and for
// offsets.retention.minutes after its commit and after the last member (KIP-211).
func (g *group) expireOffsets() {
	nowMs, subscribed, emptySinceMs := g.env.Clock.WallMs(), g.subscriptions(), kafka.NoTimestamp
	switch {
	case g.empty() && g.classic != nil:
		emptySinceMs = g.classic.stateSinceMs
	case g.empty():
		emptySinceMs = g.consumer.emptySinceMs
	case g.classic != nil && g.classic.state != stable: // who reads what is about to change
		subscribed = nil
	}
	for _, tp := range g.keys() {
		o := g.offsets[tp]
		expiresMs := max(o.CommitTimestamp, emptySinceMs) + g.settings.Retention.Milliseconds()
		if o.ExpireTimestamp != kafka.NoTimestamp {
			expiresMs = o.ExpireTimestamp
		}
		if g.pending[tp] == nil && (g.outlived(tp, &o) || nowMs >= expiresMs && subscribed != nil && !subscribed(tp.Topic)) {
			g.forget(tp)
		}
	}
	if g.empty() && g.blank() && (g.classic == nil || len(g.classic.promised) == 0) {
		g.delete()
	}
}

// delete takes a group that has no members.
func (g *group) delete() {
	for _, tp := range g.keys() {
		g.forget(tp)
	}
	if g.classic != nil {
		g.classic.erase()
	} else {
		g.consumer.erase()
	}
	g.timers.Cancel(g.id)
	g.groups.Delete(g.id)
}
