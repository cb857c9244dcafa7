package warden

import (
	"maps"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quota"
)

const (
	// maxBuckets bounds what clients can make the node remember, by new ids. Any further accounts share one.
	maxBuckets = 100_000
	// sweepInterval is the least between two searches for idle ones.
	sweepInterval = time.Second
)

// A Charge puts an amount on an account. It comes back with Until.
type Charge struct {
	From env.Address
	quota.Share
	Amount int64
	Burst  time.Duration
	// Until is when the account is back at its rate.
	Until env.Time
}

// Subject implements env.Message.
func (*Charge) Subject() string { return "charge" }

type machine struct {
	env *env.Env

	buckets map[quota.Account]quota.Bucket
	sweepAt env.Time

	census
	keySets map[string]*keySet // by URL
}

// New returns the warden of a node that has posted an image.
func New(e *env.Env) env.Machine {
	return &machine{env: e, buckets: map[quota.Account]quota.Bucket{}, census: newCensus(), keySets: map[string]*keySet{}}
}

func (m *machine) image() *metadata.Image   { return m.env.Mail.Posted().(*metadata.Image) }
func (m *machine) settings() *config.Server { return m.image().Local }

func (m *machine) Step(event *env.Event) {
	if event.Kind == env.Start {
		m.loadKeySets()
	}
	switch mail := event.Message.(type) {
	case *Charge:
		mail.Until = m.env.Clock.Now().Add(m.charge(mail.Share, mail.Amount, mail.Burst))
		m.env.Mail.Send(mail.From, mail)
	case *Arrival:
		if m.arrive(mail); mail.Waits {
			m.env.Mail.Send(mail.From, mail)
		}
	case Departure:
		m.depart(mail.From)
	case *KeysWanted:
		m.wanted(mail)
	case env.Fetched:
		m.fetched(mail)
	}
}

func (*machine) Flush() {}

func (*machine) Deadline() env.Time { return env.Never }

func (m *machine) charge(share quota.Share, amount int64, burst time.Duration) time.Duration {
	now := m.env.Clock.Now()
	if now >= m.sweepAt {
		m.sweepAt = now.Add(sweepInterval)
		maps.DeleteFunc(m.buckets, func(_ quota.Account, b quota.Bucket) bool { return b.Idle(now) })
	}
	bucket, known := m.buckets[share.Account]
	if !known && len(m.buckets) >= maxBuckets {
		share.Account = quota.Account{}
		bucket = m.buckets[share.Account]
	}
	wait := bucket.Charge(now, amount, share.Rate, burst)
	m.buckets[share.Account] = bucket
	return wait
}
