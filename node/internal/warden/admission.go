package warden

import (
	"fmt"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quota"
)

const (
	// A connection that would have to wait longer is closed: for the rate of its address, as in Kafka, or for any other.
	maxAddressWait = time.Second
	maxWait        = 10 * time.Second
	// complaintInterval limits what refused connections add to the log.
	complaintInterval = time.Second
)

// An Arrival tells of a client's new connection. It comes back only if that Waits.
type Arrival struct {
	From           env.Address
	Listener, Host string
	Waits          bool

	// Until is when it may be served, unless it is Refused.
	Until   env.Time
	Refused bool
}

// A Departure follows each [Arrival].
type Departure struct{ From env.Address }

// Subject implements env.Message.
func (*Arrival) Subject() string { return "arrival" }

// Subject implements env.Message.
func (Departure) Subject() string { return "departure" }

// Limited reports whether anything could refuse or delay a connection. If not, it need not wait for the warden.
func Limited(image *metadata.Image, listener string) bool {
	limits, own := &image.Local.Limits, image.Local.Security.Guards[listener]
	least := min(limits.MaxConnections, limits.ConnectionRate, limits.PerAddress, own.MaxConnections, own.ConnectionRate)
	return least < config.Unlimited || len(limits.Addresses) > 0 || image.Quotas.Len() > 0
}

type place struct{ listener, host string }

// A census counts the connections that have been let in.
type census struct {
	open               map[env.Address]place
	byListener, byHost map[string]int
	nextComplaint      env.Time
}

func newCensus() census {
	return census{open: map[env.Address]place{}, byListener: map[string]int{}, byHost: map[string]int{}}
}

func (c *census) count(at place, change int) {
	c.byListener[at.listener] += change
	if c.byHost[at.host] += change; c.byHost[at.host] == 0 {
		delete(c.byHost, at.host)
	}
}

func (c *census) depart(from env.Address) {
	if at, admitted := c.open[from]; admitted {
		delete(c.open, from)
		c.count(at, -1)
	}
}

func (m *machine) arrive(a *Arrival) {
	var err error
	if a.Waits {
		if err = m.checkCounts(a); err == nil {
			err = m.checkRates(a)
		}
	}
	if a.Refused = err != nil; !a.Refused {
		m.open[a.From] = place{a.Listener, a.Host}
		m.count(m.open[a.From], 1)
	} else if now := m.env.Clock.Now(); now >= m.nextComplaint {
		m.nextComplaint = now.Add(complaintInterval)
		m.env.Log.Warn("refusing connections", "listener", a.Listener, "client", a.Host, "reason", err)
	}
}

// protected is true for the listener between brokers, if clients have another.
// They must not crowd replication out (KIP-402).
func protected(settings *config.Server, listener string) bool {
	for _, l := range settings.Listeners {
		if !l.Controller && l.Name != listener {
			return listener == settings.Cluster.InterBrokerListener
		}
	}
	return false
}

func (m *machine) checkCounts(a *Arrival) error {
	settings := m.settings()
	perAddress, overridden := settings.Limits.Addresses[a.Host]
	if !overridden {
		perAddress = settings.Limits.PerAddress
	}
	switch own := settings.Security.Guards[a.Listener].MaxConnections; {
	case m.byListener[a.Listener] >= own:
		return fmt.Errorf("the listener has its max.connections of %d", own)
	case protected(settings, a.Listener):
	case m.byHost[a.Host] >= perAddress:
		return fmt.Errorf("the address has its max.connections.per.ip of %d", perAddress)
	case len(m.open) >= settings.Limits.MaxConnections:
		return fmt.Errorf("the broker has its max.connections of %d", settings.Limits.MaxConnections)
	}
	return nil
}

// checkRates charges a connection only if it is let in, so that a flood which is refused ends at once.
func (m *machine) checkRates(a *Arrival) error {
	type limit struct {
		quota.Share
		name     string
		patience time.Duration
	}
	const key = "max.connection.creation.rate"
	settings, wait := m.settings(), time.Duration(0)
	limits := []limit{{quota.Share{Account: quota.AccountOf(key, a.Listener), Rate: int64(settings.Security.Guards[a.Listener].ConnectionRate)}, "the listener's " + key, maxWait}}
	if !protected(settings, a.Listener) {
		limits = append(limits, limit{quota.Share{Account: quota.AccountOf(key, ""), Rate: int64(settings.Limits.ConnectionRate)}, key, maxWait})
		if share := m.image().Quotas.OfAddress(a.Host); share.Rate > 0 {
			limits = append(limits, limit{share, "the address's " + string(quota.Connections), maxAddressWait})
		}
	}
	for _, l := range limits {
		trial := m.buckets[l.Account]
		if trial.Charge(m.env.Clock.Now(), 1, l.Rate, settings.Limits.QuotaBurst) > l.patience {
			return fmt.Errorf("they come faster than %s of %d", l.name, l.Rate)
		}
	}
	for _, l := range limits {
		wait = max(wait, m.charge(l.Share, 1, settings.Limits.QuotaBurst))
	}
	a.Until = m.env.Clock.Now().Add(wait)
	return nil
}
