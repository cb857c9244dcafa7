package broker

import (
	"math"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/quota"
	"odradek/node/internal/warden"
)

// The accounts of a broker's throttled replicas.
var (
	leaderAccount   = quota.AccountOf("leader.replication.throttled.rate", "")
	followerAccount = quota.AccountOf("follower.replication.throttled.rate", "")
)

// A throttle is one machine's part in a broker's replication throttle (KIP-73). All bytes of
// throttled replicas count, and only a replica that is out of sync is held back. Nothing
// waits for the warden, so the rate can be passed by one fetch, which is paid for later.
type throttle struct {
	owed   int64
	charge warden.Charge
	asking bool

	until env.Time
	rate  int64 // at which that was worked out
}

// heldUntil is in the past if nothing is held back.
func (t *throttle) heldUntil(rate int64) env.Time {
	if rate != t.rate {
		return 0
	}
	return t.until
}

// pay tells the warden what is owed.
func (t *throttle) pay(e *env.Env, b *Broker, share quota.Share) {
	switch {
	case share.Rate == math.MaxInt64:
		t.owed = 0
	case t.owed > 0 && !t.asking:
		t.charge = warden.Charge{From: e.Mail.Self(), Share: share, Amount: t.owed, Burst: b.settings.Limits.ThrottleBurst}
		t.owed, t.asking = 0, true
		e.Mail.Send(b.warden, &t.charge)
	}
}

func (t *throttle) paid() { t.asking, t.until, t.rate = false, t.charge.Until, t.charge.Rate }

func (p *partition) inSync(id kafka.BrokerID) bool { return slices.Contains(p.state().ISR, id) }

// holdBack keeps a follower's partition out of its fetches while the throttle says so.
func (s *shard) holdBack(p *partition) bool {
	if !p.topic.Settings.ThrottledFollowers.Has(p.key.index, int32(s.broker.id)) || p.inSync(s.broker.id) {
		return false
	}
	now, until := s.env.Clock.Now(), s.throttle.heldUntil(s.settings.Limits.FollowerRate)
	if now < until {
		p.retryAt = min(until, now.Add(reviewInterval))
	}
	return now < until
}
