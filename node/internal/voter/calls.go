package voter

import (
	"encoding/json"
	"fmt"

	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
)

// A pending is a broker's call that has no answer yet.
type pending struct {
	call.Request
	letter *peer.Letter
	until  env.Time // while it waits for an election, or for new metadata
}

func (m *machine) called(letter *peer.Letter) error {
	p := &pending{letter: letter}
	if err := json.Unmarshal(letter.Body, &p.Request); err != nil {
		letter.Err = fmt.Errorf("the call is malformed: %w", err)
		m.env.Mail.Send(letter.From, letter)
		return nil
	}
	// Waiting here is quicker than the caller's asking again, and cheaper.
	cluster := &m.settings.Cluster
	p.until = m.env.Clock.Now().Add(min(cluster.ElectionTimeout, cluster.RequestTimeout) / 2)
	routed, err := m.route(p)
	if !routed {
		m.unrouted = append(m.unrouted, p)
	}
	return err
}

// route serves a call or sends its caller on, unless it is worth waiting to learn who leads.
func (m *machine) route(p *pending) (routed bool, err error) {
	m.followLeadership()
	switch cluster := m.store.ClusterID(); {
	case cluster != "" && p.Cluster != "" && p.Cluster != cluster:
		m.reply(p, fatal(kafka.InconsistentClusterID, "this node's data belongs to cluster %s, but its controllers to cluster %s", p.Cluster, cluster))
	case m.reign != nil:
		return true, m.reign.serve(p)
	case m.store.elsewhere() != nil || m.env.Clock.Now() >= p.until:
		m.redirect(p)
	default:
		return false, nil
	}
	return true, nil
}

func (m *machine) routeWaiting() error {
	waiting := m.unrouted
	m.unrouted = nil
	for _, p := range waiting {
		routed, err := m.route(p)
		if err != nil {
			return err
		}
		if !routed {
			m.unrouted = append(m.unrouted, p)
		}
	}
	return nil
}

func (m *machine) redirect(p *pending) {
	m.reply(p, &call.Reply{Code: kafka.NotController, Message: "it is not the active controller", Leader: m.store.elsewhere()})
}

func (m *machine) reply(p *pending, reply *call.Reply) {
	p.letter.Reply, p.letter.Err = json.Marshal(reply)
	m.env.Mail.Send(p.letter.From, p.letter)
}

func fatal(code kafka.Code, format string, args ...any) *call.Reply {
	return &call.Reply{Code: code, Message: fmt.Sprintf(format, args...), Fatal: true}
}
