package monitor

import (
	"slices"

	"odradek/node/internal/acl"
	"odradek/node/internal/envoy"
	"odradek/node/internal/http1"
	"odradek/node/internal/kafka"
	"odradek/node/internal/vitals"
	"odradek/node/internal/web"
)

// maxScrapes bounds those under way.
const maxScrapes = 8

// A scrape is a request for the metrics, until the shards and the coordinators have answered.
type scrape struct {
	call      *web.Call
	censuses  []*vitals.Census
	groups    []*envoy.Group
	groupsErr error
	away      int
}

func (s *scrape) whole() bool { return s.away == 0 }

func (m *machine) beginScrape(call *web.Call) {
	refusal := call.Need(acl.Describe, acl.Cluster, acl.ClusterName)
	if refusal == nil && len(m.scrapes) == maxScrapes {
		refusal = http1.Errorf(429, "The node is working on %d other scrapes.", maxScrapes)
	}
	if refusal != nil {
		call.Answer(m.env.Mail, refusal.Response())
		return
	}
	s := &scrape{call: call, away: len(m.shards)}
	m.scrapes = append(m.scrapes, s)
	for i, shard := range m.shards {
		s.censuses = append(s.censuses, &vitals.Census{From: m.env.Mail.Self()})
		m.env.Mail.Send(shard, s.censuses[i])
	}
	if m.standing.Serving && m.image.Live(m.self()) {
		s.away++
		m.envoy.For(call.User()).Groups([]kafka.BrokerID{m.self()}, call.SeesGroup, func(groups []*envoy.Group, err error) {
			s.groups, s.groupsErr, s.away = groups, err, s.away-1
		})
	}
}

func (m *machine) counted(c *vitals.Census) {
	m.scrapes[slices.IndexFunc(m.scrapes, func(s *scrape) bool { return slices.Contains(s.censuses, c) })].away--
}

func (m *machine) answerScrapes() {
	m.scrapes = slices.DeleteFunc(m.scrapes, func(s *scrape) bool {
		if s.whole() {
			s.call.Answer(m.env.Mail, plain(200, m.metrics(s)))
		}
		return s.whole()
	})
}
