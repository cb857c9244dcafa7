package broker

import (
	"errors"
	"math"
	"strings"
	"time"

	"odradek/node/env"
	"odradek/node/internal/quota"
	"odradek/node/internal/warden"
)

// reviewInterval is how soon one who is held back notices a higher rate.
const reviewInterval = 500 * time.Millisecond

// errLater leaves a request where it is, to be started again.
var errLater = errors.New("not yet")

// A meter holds a connection to its client's quotas. A reply says how long the client is
// to wait, and the connection starts no request until then (KIP-219).
type meter struct {
	shares map[quota.Meter]quota.Share // as far as they have been looked up, for these two:
	quotas quota.Table
	client string

	charge   warden.Charge
	charged  quota.Meter
	produce  *produceCall // that waits for the charge
	asking   bool         // the warden's answer is awaited
	review   bool         // the charge is for a wait that is under way
	until    env.Time     // or 0 once it has passed
	reviewAt env.Time
}

func (m *meter) holds() bool { return m.asking || m.until != 0 }

func (m *meter) deadline() env.Time {
	if m.until == 0 || m.asking {
		return env.Never
	}
	if m.charged == "" { // it is the wait of a new connection
		return m.until
	}
	return min(m.until, m.reviewAt)
}

// share returns the client's quota, and whether it is news to this connection.
func (c *connection) share(of quota.Meter) (_ quota.Share, news bool) {
	m, quotas := &c.meter, c.image().Quotas
	if quotas.Len() == 0 {
		return quota.Share{}, false
	}
	if m.quotas != quotas || m.client != c.header.ClientID {
		m.quotas, m.client, m.shares = quotas, c.header.ClientID, map[quota.Meter]quota.Share{}
	}
	share, known := m.shares[of]
	if !known {
		share = quotas.OfClient(of, strings.TrimPrefix(c.login.judge.Principal, "User:"), m.client)
		m.shares[of] = share
	}
	return share, !known
}

// payDebts has a request wait for what its account owes, so that a new connection is no way round a quota.
func (c *connection) payDebts(of quota.Meter) error {
	if share, news := c.share(of); news && share.Rate > 0 {
		c.charge(of, 0)
		return errLater
	}
	return nil
}

// charge reports whether the client has a quota. If so, the answer follows by mail.
func (c *connection) charge(of quota.Meter, amount int64) bool {
	share, _ := c.share(of)
	if m := &c.meter; share.Rate > 0 {
		m.charge = warden.Charge{From: c.env.Mail.Self(), Share: share, Amount: amount, Burst: c.broker.settings.Limits.QuotaBurst}
		m.asking, m.charged = true, of
		c.away++
		c.env.Mail.Send(c.broker.warden, &m.charge)
	}
	return share.Rate > 0
}

func (c *connection) chargeBack() {
	m, now := &c.meter, c.env.Clock.Now()
	until := m.charge.Until
	if m.review { // others of the account may have added to it, which is for them to wait out
		until = min(until, m.until)
	}
	c.away--
	if m.asking, m.review, m.until, m.reviewAt = false, false, until, now.Add(reviewInterval); until <= now {
		m.until = 0
	}
	throttleMs := int32(min(max(until.Sub(now), 0).Milliseconds(), math.MaxInt32))
	switch {
	case m.produce != nil:
		m.produce.ThrottleMs = throttleMs
		m.produce.away--
		m.produce = nil
	case c.fetcher.charged && !c.closed:
		c.replyFetch(throttleMs)
	}
}

// tendMeter ends a wait that is over, and has one cut short whose quota has risen.
func (c *connection) tendMeter() {
	m := &c.meter
	if m.until == 0 || m.asking {
		return
	}
	switch now := c.env.Clock.Now(); {
	case now >= m.until:
		m.until, c.arriving = 0, false
	case now >= m.deadline():
		m.reviewAt = now.Add(reviewInterval)
		if share, _ := c.share(m.charged); share.Rate == 0 {
			m.until = 0
		} else if share != m.charge.Share {
			m.review = c.charge(m.charged, 0)
		}
	}
}
