package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// patience takes the timeouts that a swarm draws to about Kafka's defaults.
const patience = 5

// bePatient stretches the timeouts of a plan, and its faults and clients with them.
// The network and the disks keep their speed, so the run has the proportions of
// production, where a timeout is thousands of round trips. In the others it can be
// ten, which is where a slow answer races with giving up on it.
func (g *generator) bePatient() {
	stretch(&g.Length, &g.ZooKeeper.Tick, &g.Security.Reauth)
	for i, s := range g.Settings {
		g.Settings[i].Value = stretched(s.Key, s.Value)
	}
	for i := range g.Topics {
		t := &g.Topics[i]
		for _, key := range slices.Sorted(maps.Keys(t.Settings)) {
			t.Settings[key] = stretched(key, t.Settings[key])
		}
		stretch(&t.Churn)
	}
	g.stretchClients()
	// What is aimed at a message or a sync under way still has to hit it.
	moment := g.Nodes[0].Sync + 4*g.Network.Delay + 5*ms
	for i := range g.Steps {
		s := &g.Steps[i]
		if stretch(&s.At); s.Kind != JumpClock {
			stretch(&s.By)
		}
		for _, d := range []*time.Duration{&s.For, &s.After} {
			if *d > moment {
				stretch(d)
			}
		}
	}
}

func (g *generator) stretchClients() {
	all := []*Client{&g.Admin}
	if g.Janitor != nil {
		all = append(all, g.Janitor)
	}
	for i := range g.Producers {
		all = append(all, &g.Producers[i].Client)
		stretch(&g.Producers[i].Delivery)
	}
	for i := range g.Fetchers {
		f := &g.Fetchers[i]
		all = append(all, &f.Client)
		// One whose limits are below its minimum sits out its wait for each batch, and must still catch up.
		if f.MinBytes <= 1 {
			stretch(&f.Wait)
		}
	}
	for i := range g.Members {
		m := &g.Members[i]
		all = append(all, &m.Client)
		if stretch(&m.Session, &m.Heartbeat, &m.Rebalance, &m.Linger); m.Transactional {
			stretch(&m.Expiry)
		}
	}
	for i := range g.Writers {
		w := &g.Writers[i]
		all = append(all, &w.Client)
		stretch(&w.Delivery, &w.Expiry)
	}
	for i := range g.Streamers {
		s := &g.Streamers[i]
		stretch(&s.Timeout, &s.Commit, &s.Session, &s.Expiry)
	}
	for i := range g.Tenants {
		all = append(all, &g.Tenants[i].Client)
	}
	for i := range g.Hogs {
		all = append(all, &g.Hogs[i].Client)
	}
	for i := range g.Authors {
		stretch(&g.Authors[i].Every, &g.Authors[i].Timeout)
	}
	for _, c := range all {
		stretch(&c.Every, &c.Timeout, &c.Backoff)
	}
}

func stretch(durations ...*time.Duration) {
	for _, d := range durations {
		*d *= patience
	}
}

// stretched leaves alone a setting that is not a time, or that means never.
func stretched(key, value string) string {
	n, err := strconv.ParseInt(value, 10, 32)
	if err != nil || n < 0 || !strings.HasSuffix(key, ".ms") && !strings.HasSuffix(key, ".seconds") {
		return value
	}
	return strconv.FormatInt(n*patience, 10)
}
