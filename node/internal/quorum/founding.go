package quorum

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"odradek/node/internal/kafka"
)

// A voter that waits says so after firstReport, and then every reportInterval.
const (
	firstReport    = time.Second
	reportInterval = 5 * time.Second
)

// knownCluster is that of the log, or else that of meta.properties.
func (q *Quorum) knownCluster() string { return cmp.Or(q.store.Cluster, q.options.ClusterID) }

// sees returns the identities of all voters if all answer and are empty, or nil.
func (q *Quorum) sees() []voterID {
	if q.knownCluster() != "" {
		return nil
	}
	ids := []voterID{q.store.id}
	for _, l := range q.others() {
		if !l.fit() || l.greeting.Cluster != "" || l.greeting.Remembers != "" {
			return nil
		}
		ids = append(ids, l.greeting.ID)
	}
	if slices.Sort(ids); len(ids) != len(q.options.Voters) || !q.options.fits(ids) {
		return nil
	}
	return ids
}

// others returns the links that are not known to lead to this voter.
func (q *Quorum) others() []*link {
	return slices.DeleteFunc(slices.Clone(q.links), func(l *link) bool { return l.node == q.options.Node })
}

// enter founds or joins a quorum, if an empty voter has heard enough.
//
// To found, it is not enough to have seen all empty: one may since have founded,
// committed and been wiped. Each must also have said that it sees the same
// identities. What a voter sees at an address only moves forward, so two
// different sets cannot both be agreed.
func (q *Quorum) enter() error {
	for _, l := range q.links {
		switch c := l.greeting.charter; {
		case !l.fit() || c.Cluster == "":
		case slices.Contains(c.Founders, q.store.id):
			return q.begin("founded the quorum", q.store.found, c)
		case c.Roster == nil && q.answerFor(c.Cluster) >= q.options.majority(), c.Roster != nil && c.Roster.wants(q.options.Node):
			return q.begin("found the quorum; waiting to be given a vote", q.store.join, c)
		}
	}
	ids := q.sees()
	if ids == nil || slices.ContainsFunc(q.others(), func(l *link) bool { return !slices.Equal(l.greeting.Sees, ids) }) {
		return nil
	}
	return q.begin("founded the quorum", q.store.found, charter{Cluster: uuidOf(ids...).String(), Founders: ids})
}

func (q *Quorum) begin(what string, record func(charter) error, c charter) error {
	if err := record(c); err != nil {
		return err
	}
	q.env.Log.Info(what, "cluster", c.Cluster, "voters", nodesOf(c.Founders))
	q.linkRoster()
	for _, l := range q.links {
		if l.up && l.greeting.Cluster == c.Cluster {
			q.adopt(l.greeting.Roster)
		}
	}
	return q.start()
}

// answerFor counts the voters that answer as members of a cluster.
func (q *Quorum) answerFor(cluster string) (count int) {
	for _, l := range q.links {
		if l.up && l.greeting.Cluster == cluster && l.expects(l.greeting.ID.node()) {
			count++
		}
	}
	return count
}

// outnumbered is an error if most voters belong to that cluster and this one to another. With a roster, the list proves nothing.
func (q *Quorum) outnumbered(cluster string) error {
	if own := q.knownCluster(); q.store.Roster == nil && own != "" && cluster != "" && cluster != own && q.answerFor(cluster) >= q.options.majority() {
		return fmt.Errorf("%s belongs to cluster %s, but most of the voters %v belong to cluster %s; correct the list, or start this node with empty directories",
			q.options.Dir, own, q.options.Voters, cluster)
	}
	return nil
}

// report tells the operator whom a voter without a leader waits for. It needs no
// timer of its own, as links wake the machine often enough.
func (q *Quorum) report() {
	now := q.env.Clock.Now()
	if q.leader() != 0 {
		q.reportAt = now.Add(reportInterval)
	}
	if now < q.reportAt {
		return
	}
	q.reportAt = now.Add(reportInterval)
	var reasons []string
	for _, l := range q.others() {
		if why := q.obstacle(l); why != "" && (l.node == kafka.NoBroker || q.store.Roster.wants(l.node)) {
			reasons = append(reasons, fmt.Sprintf("%s: %s", l.Voter, why))
		}
	}
	awaited := cmp.Or(strings.Join(reasons, "; "), "an election")
	switch {
	case q.node == nil && q.options.ClusterID != "":
		q.env.Log.Warn("this voter has lost its log, and waits for a majority that has kept theirs", "cluster", q.options.ClusterID, "awaited", awaited)
	case q.node == nil:
		q.env.Log.Info("waiting for all voters to found a quorum, or for a majority of one that exists", "awaited", awaited)
	case !q.votes(q.store.id):
		q.env.Log.Warn("waiting for the leader to add this voter; it dials the configured address", "awaited", awaited)
	default:
		q.env.Log.Warn("the quorum has no leader", "awaited", awaited)
	}
}

func (q *Quorum) obstacle(l *link) string {
	switch g := &l.greeting; {
	case !l.up && l.err != nil:
		return l.err.Error()
	case !l.up:
		return "no answer yet"
	case l.misfit != "":
		return l.misfit
	case g.Roster != nil && !g.Roster.wants(q.options.Node):
		return "its quorum does not have this node; see odradek quorum add-controller"
	case g.Remembers != "":
		return "it has lost its log of cluster " + g.Remembers
	case g.Cluster == "" && q.knownCluster() != "", q.node != nil && q.votes(q.store.id) && !q.votes(g.ID):
		return "it has lost its log"
	case g.Cluster == "" && len(g.Sees) == 0:
		return fmt.Sprintf("it is empty, and waits for some of %v", g.Voters)
	}
	return ""
}
