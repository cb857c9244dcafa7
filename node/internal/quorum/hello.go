package quorum

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
)

const (
	maxGreetingBytes = 16 << 10
	// maxCallers is how many greetings of callers are remembered.
	maxCallers = 8
)

// A greeting is the body of a Hello and of its reply, in JSON. A later release may add fields.
type greeting struct {
	Version int     `json:"version"`
	ID      voterID `json:"id"`
	// Level is the highest of odradek.version that it supports.
	Level int16 `json:"level,omitempty"`
	// Life is drawn at each start. It tells a process from a copy or a successor.
	Life uint64 `json:"life"`
	// Voters is the configured list.
	Voters []string `json:"voters"`
	charter
	// Remembers is the cluster of a voter that has lost its log but not meta.properties.
	Remembers string `json:"remembers,omitempty"`
	// Sees is whom an empty voter would found with, once it has found all empty.
	Sees     []voterID `json:"sees,omitempty"`
	Resigned bool      `json:"resigned,omitempty"`
}

type hellos struct {
	life    uint64
	own     greeting
	encoded []byte
	callers [][]byte // the latest distinct greetings that came as requests
}

func parseGreeting(body []byte) (g greeting, err error) {
	if len(body) > maxGreetingBytes {
		return g, fmt.Errorf("a greeting of %d bytes", len(body))
	}
	if err := json.Unmarshal(body, &g); err != nil {
		return g, fmt.Errorf("a malformed greeting: %w", err)
	}
	if g.ID.node() < 0 || (g.Cluster == "") != (len(g.Founders) == 0) || len(nodesOf(g.Founders)) != len(g.Founders) {
		return g, errors.New("a greeting that names no voter or no quorum")
	}
	if g.Roster != nil && (g.Cluster == "" || len(g.Roster.Voters) == 0 || len(g.Roster.Voters)+len(g.Roster.Leaving) > 2*maxVoters) {
		return g, errors.New("a greeting whose roster is no quorum's")
	}
	return g, nil
}

// compose brings the own greeting up to date, and tells the others of a change.
func (q *Quorum) compose() {
	h := &q.hellos
	sees := q.sees()
	if h.encoded != nil && h.own.Cluster == q.ClusterID() && h.own.Roster == q.store.Roster && h.own.Resigned == q.resignation.asked && slices.Equal(h.own.Sees, sees) {
		return
	}
	h.own = greeting{Version: peer.Version, Level: metadata.NewestLevel, ID: q.store.id, Life: h.life, charter: q.store.charter, Sees: sees, Resigned: q.resignation.asked}
	if q.node == nil {
		h.own.Remembers = q.options.ClusterID
	}
	for _, voter := range q.options.Voters {
		h.own.Voters = append(h.own.Voters, voter.String())
	}
	var err error
	h.encoded, err = json.Marshal(h.own)
	q.fail(err)
	for _, l := range q.links {
		l.stale = true
	}
}

// answer takes a caller's greeting. Anybody may call, so it is believed in
// nothing: it is only a reason to ask at the configured addresses now.
func (q *Quorum) answer(body []byte) ([]byte, error) {
	h := &q.hellos
	if i := slices.IndexFunc(q.links, func(l *link) bool { return len(body) > 0 && bytes.Equal(l.encoded, body) }); i >= 0 {
		l := q.links[i]
		l.stale = l.stale || l.conn == nil
		return slices.Clone(h.encoded), nil
	}
	caller, err := parseGreeting(body)
	if err != nil {
		return nil, err
	}
	if caller.Life != h.life && !slices.ContainsFunc(h.callers, func(known []byte) bool { return bytes.Equal(known, body) }) {
		h.callers = append(h.callers[max(0, len(h.callers)+1-maxCallers):], body)
		for _, l := range q.links {
			l.stale = l.stale || l.node == caller.ID.node() || l.Node == kafka.NoBroker
		}
	}
	return slices.Clone(h.encoded), nil
}

// meet acts on a greeting that is new, or the first of a connection.
func (q *Quorum) meet(l *link) {
	g, self := &l.greeting, q.options.Node
	switch {
	case g.ID == q.store.id && g.Life == q.hellos.life && l.expects(self):
		l.node, l.own = self, true
		return
	case l.Node == self || l.Node == kafka.NoBroker && g.ID.node() == self:
		q.fail(fmt.Errorf("node.id is %d, but another process, with node.id %d, answers at that voter's address %s; give each node its own id and address",
			self, g.ID.node(), l.Address))
		return
	}
	if l.misfit = q.misfit(l); l.misfit != "" {
		q.env.Log.Warn("a voter does not fit this quorum", "voter", l.Voter, "why", l.misfit)
		q.fail(q.outnumbered(g.Cluster))
		return
	}
	if l.node = g.ID.node(); q.usable(l) {
		q.adopt(g.Roster)
	}
	q.hear(g.ID)
	switch {
	case q.follows(l.node) && g.ID != q.leader():
		q.loseLeader("it is back without its log")
	case !q.usable(l):
	case q.leads():
		q.election.tickAt = q.env.Clock.Now() // so that it learns who leads
	case q.leader() == 0:
		q.hurry() // it may complete a majority
	}
}

// misfit says why whoever answered cannot be that voter of this quorum, or nothing.
func (q *Quorum) misfit(l *link) string {
	g, o := &l.greeting, q.options
	switch cluster := q.knownCluster(); {
	case !l.expects(g.ID.node()):
		return fmt.Sprintf("it answers as node %d", g.ID.node())
	case cluster != "" && g.Cluster != "" && g.Cluster != cluster:
		return fmt.Sprintf("it belongs to cluster %s, and this node to %s", g.Cluster, cluster)
	case g.Roster != nil || q.store.Roster != nil: // the lists only help to find it
	case len(g.Voters) != len(o.Voters), len(g.Sees) > 0 && !o.fits(g.Sees):
		return fmt.Sprintf("it lists the voters %v, and this node %v", g.Voters, o.Voters)
	case g.Cluster == "":
	case !o.fits(g.Founders) || !slices.Contains(nodesOf(g.Founders), g.ID.node()):
		return fmt.Sprintf("its quorum has the nodes %v, and this node is %d and lists %v", nodesOf(g.Founders), o.Node, o.Voters)
	}
	return ""
}
